"""The commands that put a question to a stored study. Each shows its one verdict."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from xai_prune.cli.declared import with_options
from xai_prune.cli.terminal import say, say_cautions, say_json, say_table
from xai_prune.data.options import DataOptions
from xai_prune.errors import InputError
from xai_prune.wording import counted, listed

if TYPE_CHECKING:
    import pandas as pd

    from xai_prune.api.study import Study

Folder = Annotated[Path, typer.Argument(help="The folder that 'analyze' wrote.")]
Keep = Annotated[
    int | None, typer.Option(metavar="K", min=1, help="A size; by default the recommended one.")
]
Data = Annotated[
    list[Path] | None,
    typer.Option(metavar="FILE", help="The study's readings, if they have moved."),
]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]
Out = Annotated[Path, typer.Option(metavar="FILE", help="The CSV file to write.")]
Holidays = Annotated[str | None, typer.Option(metavar="FILE", help="Holidays besides the study's.")]
WORST = 10


def need(
    study: Folder,
    tolerance: Annotated[
        float | None, typer.Option(help="The rise in error to accept, in percent.")
    ] = None,
    max_error: Annotated[
        float | None, typer.Option(help="The error to accept, in the data's unit.")
    ] = None,
    as_json: Json = False,
) -> None:
    """How many sensors do I need, and which? By default, enough for 90% of the value."""
    verdict = _open(study).needed(tolerance, max_error)
    if as_json:
        return say_json(verdict.to_dict())
    say(
        verdict.question,
        *verdict.answer,
        *([f"Keep: {', '.join(verdict.sensors)}"] if verdict.kept else []),
    )
    return say_cautions(verdict.cautions)


@with_options({"Data": DataOptions})
def score(
    study: Folder,
    own: Annotated[str, typer.Option(metavar="IDS", help="Ids with commas, or a file of them.")],
    data: Data = None,
    as_json: Json = False,
    **options: Any,
) -> None:
    """How good is my own set? Any set, without training."""
    scored = _open(study, data, **_given(options)).score(own)
    if as_json:
        return say_json(scored.to_dict())
    say(
        f"Your set of {scored['kept']} has a test MAE of {scored['mae']:.4g} over all sensors.",
        *scored["answer"],
    )
    if scored["recommended_mae"] >= 0:
        say(f"The study's best set of that size has {scored['recommended_mae']:.4g}.")
    return say_cautions(scored["cautions"])


def why(
    study: Folder,
    sensor: Annotated[str | None, typer.Argument(help="An id; by default every kept one.")] = None,
    keep: Keep = None,
    data: Data = None,
) -> None:
    """Why this sensor? What its failure adds, who relies on it, and what could replace it."""
    from xai_prune.analysis.statements import called
    from xai_prune.data.ids import match

    opened = _open(study, data)
    table, has_shapley = opened.why(keep), len(opened.explained(keep)[1].shapley)
    values = opened.importance(keep).dropna() if has_shapley else table[:0]
    shown = table[table["selected"] == 1]
    if sensor is not None:
        if (place := match([sensor], list(table.index))[0]) < 0:
            raise InputError(f"The study has no sensor '{sensor}'. It has: {listed(table.index)}.")
        shown = table.iloc[[place]]
    say(*opened.remarks(keep), "")
    for row in shown.itertuples():
        name = called(opened.findings, row.Index)
        if not row.selected:
            say(f"{name}: dropped, covered by {listed(row.covered_by) or 'none'}")
            continue
        substitutes = [f"{other} ({share:.0%})" for other, share in row.substitutes.items()]
        say(f"{name}: kept; if it fails, the MAE changes by {row.added_mae:+z.4f}")
        if row.Index in values.index:
            say(
                "  its share:    {value:z.1%} ± {error:.1%} of the value".format_map(
                    values.loc[row.Index]
                )
            )
        say(f"  relied on by: {listed(row.relied_on_by, len(table) if sensor else 8) or 'none'}")
        say(f"  substitutes:  {listed(substitutes) or 'none'}")


def risks(study: Folder, keep: Keep = None, data: Data = None) -> None:
    """How long does it hold, and who loses? Test errors by week, at peak hours and by sensor."""
    from xai_prune.analysis import statements

    opened = _open(study, data)
    hours, failures = opened.by_hour(keep), opened.failures(keep)
    say(*opened.remarks(keep), "")
    say_table(
        "Error by week since the training rows, with the days of it that were tested",
        opened.by_week(keep),
    )
    if hours["peak"].any():
        say_table("Error in the peak hours of the day", hours[hours.pop("peak")])
    losers = opened.losers(keep).head(WORST).rename(partial(statements.called, opened.findings))
    say_table("The dropped sensors whose MAE rises most", losers)
    say_table(
        "The worst failures of kept sensors",
        failures.assign(sensors=failures["sensors"].map(listed)),
    )
    if opened.findings.manifest.folds:
        shown = ["start", "end", "kept", "in_common", "error", "recommended_error"]
        shown += ["mae_dropped", "recommended_mae_dropped"]
        say_table("A fresh choice in each fold, beside the study's set", opened.folds()[shown])
    say(*statements.risks(opened.findings, opened.result(keep, whole=True)))


def export(
    study: Folder,
    out: Annotated[Path, typer.Option(metavar="FILE", help="A .csv, .geojson or .gpkg file.")],
    keep: Keep = None,
    closed: Annotated[
        bool, typer.Option("--closed", help="The sensors that can close instead.")
    ] = False,
    data: Data = None,
) -> None:
    """Write the recommended set for a spreadsheet or a GIS."""
    opened = _open(study, data)
    opened.export(out, keep, closed=closed)
    what = (
        "the sensors that it drops" if closed else counted(len(opened.recommended(keep)), "sensor")
    )
    say(*opened.remarks(keep), f"Wrote {what} to {out}")


@with_options({"Data": DataOptions})
def predict(
    study: Folder,
    recent: Annotated[list[Path], typer.Argument(help="The latest readings of the kept sensors.")],
    out: Out,
    keep: Keep = None,
    method: Annotated[str | None, typer.Option(metavar="M", help="This method's set.")] = None,
    seed: Annotated[int | None, typer.Option(metavar="S", help="This seed's set.")] = None,
    holidays: Holidays = None,
    **options: Any,
) -> None:
    """Forecast every sensor from the kept ones, with 90% intervals."""
    _write(
        out,
        _open(study).predict(
            _source(recent), keep, method, seed, holidays=holidays, **_given(options)
        ),
    )


@with_options({"Data": DataOptions})
def fill(
    study: Folder,
    readings: Annotated[
        list[Path], typer.Argument(help="The kept sensors' readings, of any period.")
    ],
    out: Out,
    keep: Keep = None,
    holidays: Holidays = None,
    **options: Any,
) -> None:
    """What would the dropped sensors have read? Their series, with 90% intervals."""
    _write(out, _open(study).fill(_source(readings), keep, holidays=holidays, **_given(options)))


def _write(out: Path, table: "pd.DataFrame") -> None:
    from xai_prune.api.exports import write_estimates

    write_estimates(out, table)
    say(*table.attrs["remarks"])
    say_cautions(table.attrs["cautions"])
    say(f"Wrote {out}, from run {table.attrs['run']}.")
    say(f"Its 90% intervals held {table.attrs['test_coverage']:.1%} of the test readings.")


def _open(path: Path, data: list[Path] | None = None, **options: Any) -> "Study":
    from xai_prune.api.study import Study

    study = Study.open(path)
    study.use(data=_source(data) if data else None, **options)
    return study


def _source(paths: list[Path]) -> Path | list[Path]:
    return paths if len(paths) > 1 else paths[0]


def _given(options: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}
