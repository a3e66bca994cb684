"""The commands that train and report."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from xai_prune.cli.declared import with_options
from xai_prune.cli.terminal import say, say_cautions, say_table
from xai_prune.data.options import DataOptions
from xai_prune.options import names
from xai_prune.settings import MapOptions, Plan, ReportOptions, SensorOptions, Settings

if TYPE_CHECKING:
    from xai_prune.api.study import Study


@with_options(
    {
        "Study": Plan,
        "Sensors": SensorOptions,
        "Training": Settings,
        "Data": DataOptions,
        "Report": ReportOptions,
        "Maps": MapOptions,
    }
)
def analyze(
    data: Annotated[
        list[str] | None,
        typer.Argument(
            help="Files or a folder of readings, or a dataset's name; else a simulation."
        ),
    ] = None,
    coords: Annotated[
        str | None, typer.Option(metavar="FILE", help="The sensors' ids and coordinates.")
    ] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="The study's folder; 'study' by default.")
    ] = None,
    config: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A TOML file with any of these options.")
    ] = None,
    report: Annotated[bool, typer.Option(help="--no-report only trains.")] = True,
    **options: Any,
) -> None:
    """Find out which sensors matter. Running it again resumes, or adds to the study."""
    from xai_prune.api.analyze import analyze

    source = data[0] if data and len(data) == 1 else data or None
    study = analyze(source, out, coords=coords, config=config, report=report, **options)
    _print_summary(study)
    if report:
        say(f"Report: {study.path / 'report.html'}")
    else:
        say(f"Stored in {study.path}. 'xai-prune report' writes its report.")


@with_options({"Report": ReportOptions, "Maps": MapOptions})
def report(
    study: Annotated[Path, typer.Argument(help="The folder that 'analyze' wrote.")],
    as_json: Annotated[bool, typer.Option("--json", help="Print the report's summary.")] = False,
    **options: Any,
) -> None:
    """Write a study's report again, without training."""
    from xai_prune.api.study import Study
    from xai_prune.study.folder import StudyFolder

    labels = {name: options.pop(name) for name in names(ReportOptions)}
    opened = Study.open(study, **options)
    path = opened.write_report(**labels)
    if as_json:
        return say(StudyFolder(opened.path).summary_path.read_text())
    verdict = opened.needed()
    say(*verdict.answer)
    say_cautions(verdict.cautions)
    return say(f"Report: {path}")


def _print_summary(study: "Study") -> None:
    from xai_prune.analysis.comparisons import overview

    verdict = study.needed()
    scaled = ", with the variables scaled alike" if study.data.variables else ""
    say("")
    say_table(
        f"Mean test {study.settings.metric.upper()} over seeds, by sensors kept{scaled}",
        overview(study.findings),
    )
    say(*verdict.comparisons, "", verdict.question, *verdict.answer)
    say_cautions(verdict.cautions)
