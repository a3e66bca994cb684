"""The command that regenerates the paper."""

from pathlib import Path
from typing import Annotated, Any

import typer

from xai_prune.cli.declared import with_options
from xai_prune.cli.terminal import say
from xai_prune.plotting.options import FigureOptions
from xai_prune.wording import counted


@with_options({"Figures": FigureOptions})
def figures(
    studies: Annotated[
        list[Path], typer.Argument(metavar="STUDY", help="Folders that 'analyze' wrote.")
    ],
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where to write.")] = Path("figures"),
    **options: Any,
) -> None:
    """Write the paper's figures and tables, without training. Several studies share the tables."""
    from xai_prune.api.figures import write_figures

    written = write_figures(studies, out, **options)
    say(*written.notes, f"Wrote {counted(len(written.files), 'file')} to {written.folder}")
