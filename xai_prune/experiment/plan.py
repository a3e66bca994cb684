"""The runs and sizes that a plan asks for."""

import itertools
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from xai_prune.errors import InputError
from xai_prune.nn import is_closed_form, linear
from xai_prune.schema.runs import (
    CALENDAR,
    COMPACT,
    LEARNED,
    LINEAR_REFERENCE,
    PERSISTENCE,
    REFIT,
    UNPRUNED,
    Run,
)
from xai_prune.selection.constraints import Constraints
from xai_prune.selection.top_k import kept_count
from xai_prune.settings import Plan, Settings

EVERY_SIZE_UP_TO = 256
CURVE_SIZES = 32


def planned_runs(
    plan: Plan, settings: Settings, sensors: int, own_sizes: Mapping[str, int] | None = None
) -> list[Run]:
    """Seed by seed, so that an interrupted study has whole seeds; runs on others' masks last.

    The unpruned runs serve every method, and equal levels count once. Each of the user's own sets
    adds its size as a level. A shared model scores a fixed set the same in every seed.
    """
    own_sizes, model = own_sizes or {}, settings.model
    kept = levels(plan, sensors, own_sizes.values())
    runs = [Run(model, CALENDAR, 0, 0)]
    if settings.horizon:
        runs.append(Run(model, PERSISTENCE, sensors, 0))
    if model != linear.FORECASTER.name:  # which needs no reference but itself
        runs += [Run(model, LINEAR_REFERENCE, size, 0) for size in [sensors, *kept]]
    for seed in range(plan.seeds):
        if settings.per_set or not seed:
            runs.append(Run(model, UNPRUNED, sensors, seed))
        runs += [Run(model, method, size, seed) for size in kept for method in plan.methods]
        runs += [Run(model, method, size, seed) for method, size in own_sizes.items()]
    if plan.refit and not is_closed_form(model):
        runs += [run._replace(method=REFIT) for run in runs if run.method == LEARNED]
    if plan.compact:
        method = leading_method(plan)
        runs += [Run(COMPACT, method, size, seed) for size in kept for seed in range(plan.seeds)]
    return runs


def levels(plan: Plan, sensors: int, own_sizes: Iterable[int] = ()) -> list[int]:
    return sorted({*_counts(plan, sensors), *own_sizes} - {sensors}, reverse=True)


def leading_method(plan: Plan) -> str:
    return LEARNED if LEARNED in plan.methods else plan.methods[0]


def allowed_levels(plan: Plan, constraints: Constraints) -> tuple[int, ...]:
    """Levels for a user who named none: the preset's, moved to the nearest allowed sizes.

    A budget buys many cheap sensors or fewer good ones, so its levels span that range instead.
    """
    sensors, counts = len(constraints.usable), np.array(constraints.counts)
    wanted = _counts(plan, sensors)
    if not len(counts):
        return tuple(wanted)
    if constraints.budget < constraints.costs.sum():
        typical = int(constraints.budget / constraints.costs.mean())
        wanted = [typical // 2, typical, counts[-1]]
    return tuple(int(counts[np.abs(counts - each).argmin()]) for each in wanted)


def curve_sizes(constraints: Constraints) -> list[int]:
    """Every allowed size or, in a large network, some that crowd where the curve bends."""
    counts = np.array(constraints.counts, dtype=int)
    if len(counts) <= EVERY_SIZE_UP_TO:
        return counts.tolist()
    places = (
        np.linspace(1, len(counts), CURVE_SIZES) + 3 * np.geomspace(1, len(counts), CURVE_SIZES)
    ) / 4
    return counts[np.unique(places.round().astype(int)) - 1].tolist()


def in_batches(runs: Sequence[Run]) -> list[list[Run]]:
    """Runs that can train side by side. A batch may need the masks of earlier ones."""

    def stage(run: Run) -> tuple[int, bool]:
        return run.kept if run.model == COMPACT else 0, run.method == REFIT

    return [list(alike) for _, alike in itertools.groupby(sorted(runs, key=stage), key=stage)]


def mask_source(run: Run, model: str) -> Run | None:
    """The run whose mask a refit or a compact run takes over."""
    if run.method == REFIT:
        return run._replace(method=LEARNED)
    return run._replace(model=model) if run.model == COMPACT else None


def _counts(plan: Plan, sensors: int) -> Sequence[int]:
    if sensors < 2:
        raise InputError("Choosing sensors takes at least two, and the data has one.")
    if max(plan.keep, default=0) > sensors:
        raise InputError(f"--keep {max(plan.keep)} is more than the data's {sensors} sensors.")
    return plan.keep or [kept_count(sensors, percent) for percent in plan.prune]
