"""The runs that a plan asks for."""

import itertools
from collections.abc import Mapping, Sequence

import numpy as np

from xai_prune.errors import InputError
from xai_prune.schema.records import CALENDAR, COMPACT, LEARNED, PERSISTENCE, REFIT, UNPRUNED, Run
from xai_prune.selection.constraints import Constraints
from xai_prune.selection.top_k import kept_count
from xai_prune.settings import Plan


def planned_runs(
    plan: Plan, model: str, sensors: int, own_sizes: Mapping[str, int] | None = None
) -> list[Run]:
    """Seed by seed, so that an interrupted study has whole seeds; runs on others' masks last.

    One unpruned run per seed serves every method, and equal levels are trained once. Each of the
    user's own sets adds its size as a level.
    """
    own_sizes = own_sizes or {}
    levels = sorted({*_counts(plan, sensors), *own_sizes.values()} - {sensors}, reverse=True)
    runs = [Run(model, CALENDAR, 0, 0), Run(model, PERSISTENCE, sensors, 0)]
    for seed in range(plan.seeds):
        runs.append(Run(model, UNPRUNED, sensors, seed))
        runs += [Run(model, method, kept, seed) for kept in levels for method in plan.methods]
        runs += [Run(model, method, kept, seed) for method, kept in own_sizes.items()]
    if plan.refit:
        runs += [run._replace(method=REFIT) for run in runs if run.method == LEARNED]
    if plan.compact:
        method = leading_method(plan)
        runs += [Run(COMPACT, method, kept, seed) for kept in levels for seed in range(plan.seeds)]
    return runs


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


def in_batches(runs: Sequence[Run]) -> list[list[Run]]:
    """Runs that can train side by side. A batch may need the masks of earlier ones."""
    batches = itertools.groupby(
        runs, key=lambda run: (run.method == REFIT, run.model == COMPACT and run.kept)
    )
    return [list(alike) for _, alike in batches]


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
