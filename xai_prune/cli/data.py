"""The commands that look at data without training."""

import json
from datetime import timedelta
from typing import Annotated, Any

import typer

from xai_prune.cli.declared import with_options
from xai_prune.data.catalog import BENCHMARKS
from xai_prune.data.downloads import CACHE_VARIABLE, cache_folder
from xai_prune.data.options import DataOptions
from xai_prune.wording import counted, duration, listed, printable


@with_options({"Data": DataOptions})
def inspect(
    data: Annotated[
        list[str], typer.Argument(help="Files of readings, their folder, or a dataset's name.")
    ],
    coords: Annotated[
        str | None, typer.Option(metavar="FILE", help="The sensors' ids and coordinates.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
    **options: Any,
) -> None:
    """Show what was understood of the data."""
    from xai_prune.data.loading import load
    from xai_prune.data.summary import summarise

    summary = summarise(load(data, coords, **options))
    typer.echo(json.dumps(summary) if as_json else describe(summary))


def datasets() -> None:
    """List the public datasets that can be named instead of a file."""
    folder = cache_folder()
    rows = [("Name", "Measures", "Sensors", "Rows", "From", "Zero is", "Positions", "File")]
    rows += [
        (
            each.name,
            each.measures,
            str(each.sensors),
            f"{each.rows:,}",
            each.start,
            "missing" if each.zero_is_missing else "a value",
            "yes" if each.positions else "no",
            each.readings.file + " (cached)" * (folder / each.readings.file).is_file(),
        )
        for each in BENCHMARKS
    ]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        typer.echo("  ".join(map(str.ljust, row, widths)).rstrip())
    typer.echo(f"\nFiles are downloaded on first use to {folder} (set by {CACHE_VARIABLE}).")


def describe(summary: dict[str, Any]) -> str:
    """A summary of data as lines of text."""
    period = "no dates (give --start and --step)"
    if summary["start"]:
        period = f"{summary['start']} to {summary['end']}".replace("T", " ")
    if summary["step_seconds"]:
        period += f", every {duration(timedelta(seconds=summary['step_seconds']))}"
    counts = "{observed:,} ({missing:,} missing, {zeros:,} zero)".format_map(summary)
    facts = {
        "Data": summary["name"],
        "Sensors": f"{summary['sensors']:,} ({listed(summary['ids'], most=5)})",
        "Names": listed(filter(None, summary["names"]), most=5),
        "Rows": f"{summary['rows']:,}",
        "Time": period,
        "Readings": counts,
        "Values": "" if summary["variables"] else _range(summary),
        "Positions": "{located:,} in {crs}".format_map(summary) if summary["located"] else "none",
    }
    lines = [f"{label:<11}{fact}" for label, fact in facts.items() if fact]
    lines += [
        f"{'Variable':<11}{each['name']} at {counted(each['sensors'], 'sensor')}: {_range(each)}"
        for each in summary["variables"]
    ]
    return "\n".join(map(printable, lines + [f"Note: {note}" for note in summary["notes"]]))


def _range(figures: dict[str, Any]) -> str:
    if not figures["observed"]:
        return "no readings"
    return "{min:g} to {max:g}, mean {mean:.6g} {unit}".format_map(figures).rstrip()
