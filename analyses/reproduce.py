"""Run the paper's studies, draw its figures, and set our results beside the published ones."""

import tomllib
from pathlib import Path
from typing import Annotated, Any

import pandas as pd
import published
import typer

import xai_prune as xp
from xai_prune.api.exports import writing_to
from xai_prune.cli import run
from xai_prune.cli.declared import with_options
from xai_prune.data.catalog import Benchmark, find_benchmark
from xai_prune.data.options import DataOptions
from xai_prune.options import build, names, spelled
from xai_prune.settings import Plan, Settings
from xai_prune.study.files import write_table

HERE = Path(__file__).resolve().parent
STUDIES = HERE.parent / "studies"
PUBLISHED = tomllib.loads((HERE / "published" / "results.toml").read_text(encoding="utf-8"))

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)


@app.command()
@with_options({"Study": Plan, "Training": Settings})
def reproduce(
    datasets: Annotated[
        list[str] | None, typer.Argument(help="Any of the paper's five; all by default.")
    ] = None,
    studies: Annotated[
        Path, typer.Option(metavar="DIR", help="Holds each study, as DATASET-paper.")
    ] = STUDIES,
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where to write.")] = Path("figures"),
    data: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Your own copy of the one dataset named.")
    ] = None,
    coords: Annotated[Path | None, typer.Option(metavar="FILE", help="Its coordinates.")] = None,
    train: Annotated[bool, typer.Option(help="--no-train uses the stored runs only.")] = True,
    **options: Any,
) -> None:
    """Train what the paper's studies lack, write its figures, and compare. Options win over the
    recipes, and --compact is on, for Table 3."""
    benchmarks = list(dict.fromkeys(map(_benchmark, datasets or PUBLISHED["errors"])))
    if (data or coords) and len(benchmarks) > 1:
        raise xp.InputError("--data and --coords belong to one dataset. Name it, such as pemsd8.")
    given = {"compact": True} | {name: each for name, each in options.items() if each is not None}
    found = {}
    for benchmark in benchmarks:
        folder = studies / f"{benchmark.name}-paper"
        if train:
            _train(benchmark, folder, data, coords, given)
        if not folder.exists():
            typer.echo(f"{benchmark.name}: not measured, as there is no {folder}.")
            continue
        study = found[benchmark] = xp.Study.open(folder)
        published.check_size(benchmark, study.data.name, len(study.data.ids), study.data.rows)
    if not found:
        raise xp.InputError(f"{studies} holds none of the studies. Leave out --no-train.")
    for line in xp.write_figures(found.values(), out, names=[each.name for each in found]).notes:
        typer.echo(line)
    with writing_to(out):
        _compare(found, out)
    typer.echo(f"\nFigures, tables and the comparison are in {out}")


def _benchmark(name: str) -> Benchmark:
    benchmark = find_benchmark(name)
    if benchmark is None or benchmark.name not in PUBLISHED["errors"]:
        known = ", ".join(PUBLISHED["errors"])
        raise xp.InputError(f"The paper has no dataset '{name}'. Give any of: {known}.")
    return benchmark


def _recipe(benchmark: Benchmark) -> dict[str, Any]:
    return tomllib.loads((HERE / f"{benchmark.name}-paper.toml").read_text(encoding="utf-8"))


def _train(
    benchmark: Benchmark,
    folder: Path,
    data: Path | None,
    coords: Path | None,
    given: dict[str, Any],
) -> None:
    """The data is loaded here, so that a wrong file is refused before hours of training."""
    recipe = _recipe(benchmark)
    reading = {name: recipe.pop(name) for name in names(DataOptions) if name in recipe}
    readings = xp.load(data or recipe["data"], coords, **(benchmark.defaults() | reading))
    published.check_size(benchmark, readings.name, len(readings.ids), len(readings.values))
    if "keep" in given:
        del recipe["prune"]
    del recipe["data"], recipe["out"]
    xp.analyze(readings, folder, **(recipe | given))


def _compare(found: dict[Benchmark, xp.Study], out: Path) -> None:
    tables = []
    for benchmark, study in found.items():
        name, recipe = benchmark.name, vars(build(Settings, _recipe(benchmark)))
        changed = " ".join(
            spelled(option, value)
            for option, value in vars(study.settings).items()
            if value != recipe[option]
        )
        table = published.errors(study.findings, PUBLISHED, name)
        tables.append(table.assign(dataset=name, changed=changed)[["dataset", *table, "changed"]])
        typer.echo(f"\nTest MAE on {name}, from {study.data.name}:")
        typer.echo(_text(table.query("metric == 'mae' and seeds > 0").drop(columns="metric"), 2))
        typer.echo("\n".join(published.verdict(table)))
        if changed:
            typer.echo(f"These are not the paper's settings: {changed}")
        if name in PUBLISHED["moran"]:
            _compare_moran(study, name, out)
    write_table(out / "published-errors.csv", pd.concat(tables))


def _compare_moran(study: xp.Study, name: str, out: Path) -> None:
    try:
        table = published.moran(study.findings, PUBLISHED["moran"][name])
    except xp.InputError as reason:
        typer.echo(f"Moran's I is not measured: {reason}")
    else:
        typer.echo(f"\nMoran's I of the error on {name}:\n{_text(table, 4)}")
        write_table(out / "published-moran.csv", table)


def _text(table: pd.DataFrame, decimals: int) -> str:
    return table.round(decimals).to_string(index=False, na_rep="")


if __name__ == "__main__":
    run(app, "python analyses/reproduce.py")
