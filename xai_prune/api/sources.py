"""A study's readings, and finding them again. A study holds no path, so the cache notes it."""

import json
import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from xai_prune.data.dataset import Dataset
from xai_prune.data.downloads import cache_folder
from xai_prune.data.loading import load
from xai_prune.data.options import DataOptions
from xai_prune.data.recent import load_like
from xai_prune.data.simulate import simulate
from xai_prune.errors import InputError
from xai_prune.options import flag, names
from xai_prune.preprocessing.facts import data_facts
from xai_prune.schema.study import DataFacts
from xai_prune.study.files import write_atomically

OF_COORDINATES = ("coords", "crs", "name_column")


def from_options(options: Mapping[str, Any]) -> tuple[Dataset, dict[str, Any]]:
    """The `data` among the options of `analyze`, and those of them that say how to read it."""
    reading = {name: options[name] for name in ["coords", *names(DataOptions)] if name in options}
    if not isinstance(source := options.get("data"), Dataset):
        return load(source, **reading), reading
    if reading:
        raise InputError(f"The data is already loaded. Give {flag(next(iter(reading)))} to load().")
    return source, reading


def remember(facts: DataFacts, source: Any, reading: Mapping[str, Any]) -> None:
    paths = source if isinstance(source, list | tuple) else [source]
    if not all(isinstance(each, str | os.PathLike) for each in paths):
        return
    found = [_from_anywhere(each) for each in paths]
    options = {name: each for name, each in reading.items() if name not in OF_COORDINATES}
    note = {"source": found if len(found) > 1 else found[0], "options": options}
    with suppress(OSError):  # the readings can still be given
        write_atomically(_note_path(facts), json.dumps(note, default=str).encode())


def find(facts: DataFacts, given: Any, options: Mapping[str, Any], near: Path) -> Dataset:
    """The `given` readings, or else those that the study was made from, with its positions."""
    note = json.loads(path.read_bytes()) if (path := _note_path(facts)).is_file() else {}
    if given is not None:
        data = given if isinstance(given, Dataset) else _load(facts, given, note, options)
        if data.fingerprint() != facts.fingerprint:
            raise InputError(
                f"{data.name} is not the study's data ({facts.difference(data_facts(data))}). "
                f"Give {facts.name}, read as it was then."
            )
    elif found := next(_candidates(facts, note, near), None):
        data = found
    else:
        raise InputError(
            f"That takes the study's readings, and {facts.name} is no longer where it was, or has "
            "changed. Give it with --data, or data= in Python."
        )
    if facts.positions is None:
        return data
    positions = np.array([each or [np.nan] * 2 for each in facts.positions])
    return replace(data, positions=positions, crs=facts.crs)


def _candidates(facts: DataFacts, note: dict[str, Any], near: Path) -> Iterator[Dataset]:
    ways: list[Any] = [partial(load, note["source"], **note["options"])] if note else []
    files = [folder / Path(facts.name).name for folder in (near, Path())]
    ways += [partial(_load, facts, file, note, {}) for file in files if file.is_file()]
    for way in [*ways, simulate] if facts.simulated else ways:
        with suppress(InputError):
            if (data := way()).fingerprint() == facts.fingerprint:
                yield data


def _load(
    facts: DataFacts, source: Any, note: dict[str, Any], options: Mapping[str, Any]
) -> Dataset:
    if note and not options and isinstance(source, str | os.PathLike | list):
        with suppress(InputError):
            return load(source, **note["options"])
    return load_like(source, facts.reading, **options)


def _from_anywhere(source: Any) -> str:
    """The name of a public dataset stays as it is."""
    path = Path(source).expanduser()
    return str(path.resolve() if path.exists() else source)


def _note_path(facts: DataFacts) -> Path:
    return cache_folder() / "sources" / f"{Path(facts.fingerprint).name}.json"
