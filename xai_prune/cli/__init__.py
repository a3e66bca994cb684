"""The `xai-prune` command. Commands import heavy packages only when they run."""

import sys
from typing import Annotated, Any

import typer

from xai_prune.cli import data, doctor, figures, questions, study
from xai_prune.cli.terminal import say
from xai_prune.errors import InputError

app = typer.Typer(
    help="Which sensors matter, how sure that is, and what dropping the rest costs.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
)
PANELS: dict[str, list[Any]] = {
    "Make a study": [study.analyze, study.report, figures.figures],
    "Ask a study": [
        questions.need,
        questions.score,
        questions.why,
        questions.risks,
        questions.export,
        questions.predict,
        questions.fill,
    ],
    "Look at data": [data.inspect, data.datasets],
    "Look at this machine": [doctor.doctor],
}
for panel, commands in PANELS.items():
    for command in commands:
        app.command(rich_help_panel=panel)(command)


def _show_version(asked: bool) -> None:
    if asked:
        from importlib import metadata

        say(f"xai-prune {metadata.version('xai-prune')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    pass


def main() -> None:
    run(app, "xai-prune")


def run(commands: typer.Typer, name: str) -> None:
    """Bad input ends in a message and exit status 2."""
    # Ids can be in a script that the terminal's encoding lacks.
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        commands(prog_name=name)
    except InputError as error:
        say(*f"Error: {error}".split("\n"), err=True)
        sys.exit(2)
