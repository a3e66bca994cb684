"""Copy a study's metrics, curve, masks and commands into `reports/`, and no reading or position."""

from pathlib import Path

import typer

import xai_prune as xp
from xai_prune.analysis.accuracy import pruned
from xai_prune.cli import run
from xai_prune.study.files import write_table

REPORTS = Path(__file__).resolve().parents[1] / "reports"

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)


@app.command()
def collect(studies: list[Path]) -> None:
    """Each study goes to the folder of the same name."""
    for study in map(xp.Study.open, studies):
        folder = REPORTS / study.path.name
        write_table(folder / "metrics.csv", study.metrics.drop(columns="seconds").round(4))
        write_table(folder / "curve.csv", study.curve().round(4))
        kept = pruned(study.sensors).query("selected == 1").groupby(["method", "kept", "seed"])
        write_table(folder / "masks.csv", kept["sensor"].agg(" ".join).reset_index(name="sensors"))
        commands = "".join(f"{each}\n" for each in study.findings.manifest.commands)
        (folder / "commands.txt").write_text(commands, encoding="utf-8")


if __name__ == "__main__":
    run(app, "python analyses/collect.py")
