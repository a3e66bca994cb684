"""`analyze`: check the whole request, do what the study lacks, then write its report."""

import os
from concurrent.futures import Executor
from contextlib import nullcontext, suppress
from pathlib import Path
from typing import Any, Literal

from xai_prune.analysis.statements import question
from xai_prune.api import sources
from xai_prune.api.study import Study, check_report_packages
from xai_prune.experiment.config import gather
from xai_prune.experiment.experiment import Experiment
from xai_prune.experiment.progress import ProgressBar
from xai_prune.options import build
from xai_prune.settings import MapOptions
from xai_prune.study.files import DamagedError
from xai_prune.study.folder import StudyFolder
from xai_prune.study.memory import MemoryStore
from xai_prune.wording import in_words


def analyze(
    data: Any = None,
    out: str | os.PathLike[str] | Literal[False] | None = None,
    *,
    coords: Any = None,
    report: bool = True,
    config: str | os.PathLike[str] | None = None,
    executor: Executor | None = None,
    quiet: bool = False,
    **options: Any,
) -> Study:
    """Find out which sensors matter. Calling again resumes, or adds seeds, levels and methods.

    Args:
        data: What `load` returns or accepts. Without it, a simulated road network is used.
        out: The study's folder, by default `study`. False keeps it in memory and writes nothing.
        coords: As for `load`.
        report: Whether to write `report.html`.
        config: A TOML file of options.
        executor: Any of `concurrent.futures`, to do the work.
        quiet: Show no progress.
        options: Those of `xai-prune analyze --help`, such as `prune=[75, 95]` or `seeds=10`. They
            win over `config`. `model` also takes a function `make(n_sensors, window, horizon)`
            that returns a torch module, and `methods` functions `score(readings, k, rng)`.

    >>> def loudest(readings, k, rng):
    ...     return readings.std(axis=0)
    >>> mine = xp.analyze(data, out=False, model="linear", methods=[loudest], keep=2, quiet=True)
    >>> mine.result(2, "loudest", seed=0).run.name
    'linear-loudest-k2-s0'
    """
    given = options | {"data": data, "coords": coords, "out": out}
    options = gather(given, None if config is None else Path(config))
    folder = None if out is False else StudyFolder(Path(options.get("out", "study")).expanduser())
    if report and folder:
        _check_report_is_possible(options)
    stored, fitted = folder.load_manifest() if folder and folder.exists() else None, None
    if folder and stored:
        with suppress(DamagedError):
            fitted = folder.load_inputs()
    dataset, reading = sources.from_options(options)
    experiment = Experiment.from_options(dataset, options, executor, stored, fitted)
    if folder and stored:
        folder.refuse_another(experiment.manifest)
    store, progress = folder or MemoryStore(experiment.manifest), ProgressBar(quiet)
    _introduce(experiment, progress)
    with (
        experiment.backend(dataset, experiment.problem) as backend,
        folder.writing() if folder else nullcontext(),
    ):
        if folder:
            folder.accept(experiment.manifest)
            sources.remember(experiment.manifest.data, options.get("data"), reading)
        experiment.run(store, backend, progress)
        study = Study(
            store, build(MapOptions, options), experiment.config.own_model, experiment.problem
        )
        if folder:
            study.write_tables(folder)
    if report and folder:
        study.write_report()
    return study


def _introduce(experiment: Experiment, progress: ProgressBar) -> None:
    manifest, data = experiment.manifest, experiment.data
    models = in_words(list(manifest.contenders))
    label = "Models to try" if len(manifest.contenders) > 1 else "Model"
    progress.say(f"{label}: {models}, preset {manifest.settings.preset}, on {manifest.device}.")
    progress.say(f"Data: {data.name}, {len(data.ids)} sensors, {len(data.values):,} rows.")
    for line in [*data.notes, question(manifest)]:
        progress.say(line)


def _check_report_is_possible(options: dict[str, Any]) -> None:
    check_report_packages()
    if "basemap" in options:
        from xai_prune.plotting.maps.tiles import tiles

        tiles(options["basemap"])
