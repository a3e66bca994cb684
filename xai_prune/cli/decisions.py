"""The commands that put a question to a stored study."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from xai_prune.cli.declared import with_options
from xai_prune.data.options import DataOptions
from xai_prune.errors import InputError
from xai_prune.wording import counted, listed

if TYPE_CHECKING:
    import pandas as pd

    from xai_prune.api.study import Study

Folder = Annotated[Path, typer.Argument(help="The folder that 'analyze' wrote.")]
Keep = Annotated[int | None, typer.Option(metavar="K", help="The level; by default the report's.")]
WORST = 10


def need(
    study: Folder,
    tolerance: Annotated[float, typer.Option(help="The rise in error to accept, in percent.")],
) -> None:
    """How many sensors do I need? Among the trained levels; 'analyze --tolerance' searches on."""
    from xai_prune.analysis import statements

    opened = _open(study)
    answer = opened.needed(tolerance)
    typer.echo(statements.need(opened.findings, tolerance))
    if answer.kept in opened.levels:
        typer.echo(", ".join(opened.recommended(answer.kept)))
    if opened.findings.manifest.tolerance != tolerance:
        typer.echo(
            f"To try other sizes, repeat 'xai-prune analyze' with --tolerance {tolerance:g}."
        )


def why(
    study: Folder,
    sensor: Annotated[str | None, typer.Argument(help="An id; by default every kept one.")] = None,
    keep: Keep = None,
) -> None:
    """Why this sensor? What its failure adds, who relies on it, and what could replace it."""
    from xai_prune.data.ids import match

    table = _open(study).why(keep)
    shown = table[table["selected"] == 1]
    if sensor is not None:
        if (place := match([sensor], list(table.index))[0]) < 0:
            raise InputError(f"The study has no sensor '{sensor}'. It has: {listed(table.index)}.")
        shown = table.iloc[[place]]
    for row in shown.itertuples():
        if not row.selected:
            typer.echo(f"{row.Index}: dropped, covered by {listed(row.covered_by) or 'none'}")
            continue
        substitutes = [f"{name} ({share:.0%})" for name, share in row.substitutes.items()]
        typer.echo(f"{row.Index}: kept; if it fails, the MAE changes by {row.added_mae:+.3g}")
        typer.echo(f"  relied on by: {listed(row.relied_on_by) or 'none'}")
        typer.echo(f"  substitutes:  {listed(substitutes) or 'none'}")


def risks(study: Folder, keep: Keep = None) -> None:
    """How long does it hold, and who loses? Test MAE by week, at peak hours and by sensor."""
    opened = _open(study)
    hours = opened.by_hour(keep)
    _print_table(
        "MAE by week since the training rows, after the validation weeks", opened.by_week(keep)
    )
    if hours["peak"].any():
        _print_table("MAE in the peak hours of the day", hours[hours.pop("peak")])
    _print_table("The dropped sensors whose MAE rises most", opened.losers(keep).head(WORST))
    typer.echo("A removed sensor gives no more targets: retraining needs temporary readings there.")


def export(
    study: Folder,
    out: Annotated[Path, typer.Option(metavar="FILE", help="A .csv, .geojson or .gpkg file.")],
    keep: Keep = None,
) -> None:
    """Write the recommended set for a spreadsheet or a GIS."""
    opened = _open(study)
    opened.export(out, keep)
    typer.echo(f"Wrote {counted(len(opened.recommended(keep)), 'sensor')} to {out}")


@with_options({"Data": DataOptions})
def predict(
    study: Folder,
    recent: Annotated[Path, typer.Argument(help="The latest readings of the kept sensors.")],
    out: Annotated[Path, typer.Option(metavar="FILE", help="The CSV file to write.")],
    keep: Keep = None,
    method: Annotated[str | None, typer.Option(metavar="M", help="This method's set.")] = None,
    seed: Annotated[int | None, typer.Option(metavar="S", help="This seed's set.")] = None,
    **options: Any,
) -> None:
    """Forecast every sensor from the kept ones, with 90% intervals."""
    from xai_prune.api.exports import write_forecast

    given = {name: value for name, value in options.items() if value is not None}
    forecast = _open(study).predict(recent, keep, method, seed, **given)
    write_forecast(out, forecast)
    typer.echo(f"Wrote {out}, from run {forecast.attrs['run']}.")
    typer.echo(
        f"Its 90% intervals held {forecast.attrs['test_coverage']:.1%} of the test readings."
    )


def _open(path: Path) -> "Study":
    from xai_prune.api.study import Study

    return Study.open(path)


def _print_table(title: str, table: "pd.DataFrame") -> None:
    text = table.reset_index().to_string(index=False, float_format="{:#.4g}".format)
    typer.echo(f"{title}:\n{text}\n")
