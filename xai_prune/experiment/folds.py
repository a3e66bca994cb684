"""Tests on blocks from all over the data, each by a model and a choice that have not seen it."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import replace
from fractions import Fraction
from typing import Any

import numpy as np

from xai_prune.analysis import tables
from xai_prune.analysis.findings import Findings
from xai_prune.data.dataset import Dataset
from xai_prune.errors import InputError
from xai_prune.experiment.config import Config
from xai_prune.experiment.plan import leading_method
from xai_prune.experiment.progress import ProgressBar
from xai_prune.experiment.runner import Runner
from xai_prune.preprocessing.prepared import PreparedData
from xai_prune.preprocessing.split import Split
from xai_prune.schema.results import EPISODES, Result
from xai_prune.schema.runs import CALENDAR, OWN, Run
from xai_prune.schema.study import Rules
from xai_prune.selection.problem import Problem
from xai_prune.settings import Settings
from xai_prune.study.memory import MemoryStore
from xai_prune.training.backends.local import Backend

VALIDATION_SHARE = Fraction(15, 100)

OpenBackend = Callable[[Dataset, Problem], AbstractContextManager[Backend]]


def check(data: Dataset, settings: Settings, count: int) -> None:
    for number in range(count):
        rotated, edges = _rotated(data, number, count)
        try:
            Split.from_edges(rotated, edges, settings.span, settings.outputs)
        except InputError:
            raise InputError(
                f"With --folds {count}, a block has too few readings. Give fewer."
            ) from None


def run_folds(
    data: Dataset,
    findings: Findings,
    tested: Result,
    config: Config,
    open_backend: OpenBackend,
    progress: ProgressBar,
) -> list[dict[str, Any]]:
    """A row per block: a fresh choice of as many sensors as `tested` has, beside that set."""
    model, kept, count = findings.settings.model, tested.run.kept, config.plan.folds or 0
    runs = [Run(model, CALENDAR, 0, 0)]
    runs += [Run(model, method, kept, 0) for method in (leading_method(config.plan), OWN)]
    manifest = replace(findings.manifest, runs=runs, own_sets={OWN: findings.kept_ids(tested)})
    rules, rows = _without_stopped(findings, tested), []
    for number in range(count):
        rotated, edges = _rotated(data, number, count)
        shares = ",".join(str(Fraction(100 * int(each), edges[-1])) for each in np.diff(edges))
        settings = replace(manifest.settings, split=shares, per_set=not manifest.settings.shared)
        problem, alone = Problem(PreparedData(rotated, settings), rules), {model: settings}
        store = MemoryStore(replace(manifest, settings=settings, contenders=alone))
        with open_backend(rotated, problem) as backend:
            Runner(store, problem, replace(config, contenders=alone), backend, progress).make_runs(
                runs
            )
        first, stop = _block(len(data.values), number, count)
        rows.append(
            {"fold": number + 1, "start": _moment(data, first), "end": _moment(data, stop - 1)}
            | _scores(settings, *map(store.load_result, runs))
            | {"recommended_run": tested.run.name}
        )
    return rows


def _without_stopped(findings: Findings, tested: Result) -> Rules:
    """What has stopped by the end of the data cannot be kept, wherever the block lies."""
    rules = findings.manifest.rules
    stopped = np.array(findings.ids)[~findings.constraints.eligible & ~tested.mask].tolist()
    alone = [sensor for sensor in stopped if sensor not in rules.groups]
    return replace(rules, never_keep=[*rules.never_keep, *alone])


def _moment(data: Dataset, row: int) -> str:
    return f"row {row + 1}" if data.times is None else f"{data.times[row]:%Y-%m-%d %H:%M}"


def _block(rows: int, number: int, count: int) -> tuple[int, int]:
    return rows * number // count, rows * (number + 1) // count


def _scores(
    settings: Settings, floor: Result, chosen: Result, recommended: Result
) -> dict[str, Any]:
    errors, dropped, power = chosen.errors, chosen.dropped_series, settings.power
    closed = recommended.dropped_series
    numbers = {
        "mae": errors.error(),
        "mae_dropped": errors.error(1, dropped),
        "coverage": tables.coverage(chosen, settings),
        "error": errors.error(power),
        "floor": floor.errors.error(power),
        "recommended_error": recommended.errors.error(power),
        "recommended_mae_dropped": recommended.errors.error(1, closed),
        "recommended_error_dropped": recommended.errors.error(power, closed),
        "floor_dropped": floor.errors.error(power, closed),
    }
    return {
        "kept": chosen.run.kept,
        "in_common": int((chosen.mask & recommended.mask).sum()),
        **numbers,
        **dict(
            zip(EPISODES, errors.episodes[:, dropped].sum(axis=1).astype(int).tolist(), strict=True)
        ),
        "sensors": np.flatnonzero(chosen.mask).tolist(),
    }


def _rotated(data: Dataset, number: int, count: int) -> tuple[Dataset, list[int]]:
    """The rows in a circle that ends with the block, and the edges of its split. Where the data's
    end meets its start there is a gap, so no window crosses it."""
    rows = len(data.values)
    first, stop = _block(rows, number, count)
    order = np.roll(np.arange(rows), -stop)
    ticks = data.ticks[order] + np.where(order < stop, data.ticks[-1] + 2, 0)
    times = None if data.times is None else data.times[order]
    test_from = rows - (stop - first)
    edges = [0, test_from - int(rows * VALIDATION_SHARE), test_from, rows]
    return replace(data, values=data.values[order], ticks=ticks - ticks[0], times=times), edges
