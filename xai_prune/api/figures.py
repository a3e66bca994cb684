"""`write_figures`: the paper's figures and tables, from stored studies."""

import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from xai_prune.analysis import cautions, paper
from xai_prune.api.exports import writing_to
from xai_prune.api.study import Study
from xai_prune.display import card, labelled
from xai_prune.errors import InputError
from xai_prune.options import build, flag, refuse_unknown
from xai_prune.plotting import paper_tables
from xai_prune.plotting.maps.backdrop import Backdrop
from xai_prune.plotting.options import FigureOptions
from xai_prune.plotting.paper import PaperFigures
from xai_prune.plotting.sheet import render
from xai_prune.study.files import write_atomically, write_table

Source = Study | str | os.PathLike[str]


@dataclass(frozen=True)
class Written:
    folder: Path
    files: list[Path] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)
    """What a study could not give, and why."""
    cautions: list[str] = field(default_factory=list)
    """The report's reasons to doubt a study, which its figures do not show."""

    @property
    def notes(self) -> list[str]:
        return self.skipped + self.cautions

    def _repr_html_(self) -> str:
        names = pd.Series([file.relative_to(self.folder).as_posix() for file in self.files])
        parts = names.str.rpartition(".")
        kinds = parts.groupby(0, sort=False)[2].agg(", ".join).rename_axis(None).to_frame("formats")
        return card(f"Figures in {self.folder}", {}, self.notes, {"Files": kinds})


def write_figures(
    studies: Source | Iterable[Source], out: str | os.PathLike[str] = "figures", **options: Any
) -> Written:
    """Write the paper's Figures 2 to 9, the error curve and Tables 1 to 4.

    Args:
        studies: One or several, open or as folders. Several share the tables, and each gets a
            subfolder for its figures.
        out: The folder to write into.
        options: Those of `xai-prune figures --help`, such as `format=["pdf", "png"]`.

    >>> written = xp.write_figures(study, "figures", format="svg", columns="one")
    >>> written.folder / "table2-errors.tex" in written.files
    True
    """
    refuse_unknown(options, FigureOptions)
    chosen = build(FigureOptions, options)
    for name in ("format", "columns"):
        if not getattr(chosen, name):
            raise InputError(f"{flag(name)} is empty. Give at least one value.")
    sources = [studies] if isinstance(studies, Study | str | os.PathLike) else studies
    opened = _open(sources, options)
    if chosen.keep and not any(chosen.keep in study.levels for study in opened):
        opened[0].findings.level(chosen.keep)
    backdrop = Backdrop.from_options(chosen.roads, chosen.basemap)
    folders = _distinct(
        [each.path.resolve().name if each.is_stored else "study" for each in opened]
    )
    titles = _titles(opened, folders, chosen.names)
    written = Written(Path(out).expanduser())
    with writing_to(written.folder):
        _write_tables(dict(zip(titles, opened, strict=True)), chosen.keep, written)
        for study, title, folder in zip(opened, titles, folders, strict=True):
            written.cautions.extend(
                f"{title}: {each}" for each in cautions.of_study(study.findings)
            )
            figures = PaperFigures(study.findings, chosen.keep, backdrop)
            place = written.folder / folder if len(opened) > 1 else written.folder
            _write_sheets(figures, title, place, chosen, written)
    return written


def _open(sources: Iterable[Source], options: dict[str, Any]) -> list[Study]:
    """An open study keeps its own neighbours and band, unless `options` name others."""
    given = {
        name: options[name] for name in ("neighbours", "band") if options.get(name) is not None
    }
    opened: dict[object, Study] = {}
    for source in sources:
        if isinstance(source, Study):
            study = source.with_options(**given)
        else:
            study = Study.open(source, **given)
        opened[study.path.resolve() if study.is_stored else id(source)] = study
    if not opened:
        raise InputError("No study is named. Give at least one folder that 'analyze' wrote.")
    return list(opened.values())


def _titles(studies: list[Study], folders: list[str], given: Sequence[str]) -> list[str]:
    """Two studies of the same data are told apart by their folders."""
    if given and len(given) != len(studies):
        raise InputError(f"--names needs one name for each study, all different: {len(studies)}.")
    plain = given or [study.findings.manifest.title for study in studies]
    names = [labelled(name, each.data.simulated) for name, each in zip(plain, studies, strict=True)]
    return [
        f"{name} ({folder})" if names.count(name) > 1 else name
        for name, folder in zip(names, folders, strict=True)
    ]


def _distinct(names: list[str]) -> list[str]:
    """
    >>> _distinct(["a", "b"]), _distinct(["study", "study"])
    (['a', 'b'], ['1-study', '2-study'])
    """
    if len({name.casefold() for name in names}) == len(names):
        return names
    return [f"{number}-{name}" for number, name in enumerate(names, start=1)]


def _write_tables(studies: dict[str, Study], keep: int | None, written: Written) -> None:
    tables: dict[str, tuple[Callable[[Study], pd.DataFrame], Callable[[pd.DataFrame], str]]] = {
        "table1-hyperparameters": (
            lambda study: paper.hyperparameters(study.findings),
            paper_tables.hyperparameters,
        ),
        "table2-errors": (lambda study: paper.errors(study.findings), paper_tables.errors),
        "table3-cost": (Study.cost, paper_tables.costs),
        "table4-moran": (lambda study: paper.moran(study.findings, keep), paper_tables.moran),
    }
    for name, (numbers, typeset) in tables.items():
        parts = []
        for title, study in studies.items():
            try:
                parts.append(_titled(numbers(study), title))
            except InputError as reason:
                written.skipped.append(f"Skipped {name} for {title}: {reason}")
        if parts:
            table = pd.concat(parts, ignore_index=True)
            csv, tex = (written.folder / f"{name}.{kind}" for kind in ("csv", "tex"))
            write_table(csv, table)
            write_atomically(tex, typeset(table).encode())
            written.files.extend([csv, tex])


def _write_sheets(
    figures: PaperFigures, title: str, folder: Path, options: FigureOptions, written: Written
) -> None:
    simulated = figures.findings.manifest.data.simulated
    for name, compose in figures.by_name().items():
        try:
            sheet = compose()
        except InputError as reason:
            written.skipped.append(f"Skipped {name} for {title}: {reason}")
            continue
        write_table(folder / f"{name}.csv", _titled(sheet.numbers, title))
        written.files.append(folder / f"{name}.csv")
        for columns in options.columns:
            for kind, content in render(sheet, columns, options.format, simulated).items():
                written.files.append(folder / f"{name}-{columns}-column.{kind}")
                write_atomically(written.files[-1], content)


def _titled(table: pd.DataFrame, title: str) -> pd.DataFrame:
    return table.assign(study=title)[["study", *table.columns]]
