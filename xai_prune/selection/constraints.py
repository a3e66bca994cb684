"""Which sets of sensors are allowed, and the best allowed set for some scores."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from xai_prune.errors import InputError
from xai_prune.schema.study import Rules
from xai_prune.selection.top_k import highest
from xai_prune.wording import counted, listed

SLACK = 1 + 1e-9  # so that costs of 0.1 and 0.2 fit a budget of 0.3


@dataclass(frozen=True, eq=False)
class Constraints:
    """Every array is by sensor. A group stays or goes whole, so it shares its members' rules."""

    usable: NDArray[np.bool_]
    """Neither dead, constant nor stopped. Others are kept only if nothing else is allowed."""
    required: NDArray[np.bool_]
    banned: NDArray[np.bool_]
    leader: NDArray[np.int64]
    """The first sensor of the same group."""
    costs: NDArray[np.float64]
    budget: float

    @classmethod
    def from_rules(
        cls, rules: Rules, ids: Sequence[str], usable: NDArray[np.bool_]
    ) -> "Constraints":
        firsts: dict[object, int] = {}
        leader = np.array(
            [firsts.setdefault(rules.groups.get(each, n), n) for n, each in enumerate(ids)]
        )
        required, banned = (
            np.isin(leader, leader[pd.Index(ids).isin(named)])
            for named in (rules.must_keep, rules.never_keep)
        )
        if (clash := required & banned).any():
            raise InputError(
                f"{listed(np.array(ids)[clash])} would have to be both kept and dropped. "
                "Check --must-keep, --never-keep and --groups."
            )
        if rules.budget is not None and not rules.costs:
            raise InputError("--budget needs each sensor's cost. Give --costs FILE.")
        costs = np.array([rules.costs.get(each, 0.0) for each in ids])
        budget = np.inf if rules.budget is None else rules.budget * SLACK
        return cls(usable, required, banned, leader, costs, budget)

    @property
    def eligible(self) -> NDArray[np.bool_]:
        return (self.usable | self.required) & ~self.banned

    @property
    def useful(self) -> NDArray[np.bool_]:
        """The eligible sensors, and the others of their groups."""
        return np.isin(self.leader, self.leader[self.eligible])

    @property
    def fixed(self) -> NDArray[np.bool_]:
        """The sensors that no method has a say in."""
        return self.required | ~self.eligible

    @property
    def has_groups(self) -> bool:
        return bool((self.leader != np.arange(len(self.leader))).any())

    @cached_property
    def counts(self) -> list[int]:
        """The sizes that an allowed set can have, short of all sensors, from the fewest."""
        cheapest = self._cheapest[:-1]
        return [
            int(k) for k in np.flatnonzero(np.isfinite(cheapest) & (cheapest <= self.budget)) if k
        ]

    def check(self, count: int) -> None:
        if count in self.counts:
            return
        if count < self.required.sum():
            cause = f"--must-keep holds {self.required.sum()}"
        elif count > (~self.banned).sum():
            cause = f"--never-keep leaves {(~self.banned).sum()}"
        elif np.isinf(self._cheapest[count]):
            cause = "the groups do not add up to that"
        else:
            cause = f"the cheapest costs {self._cheapest[count]:,.10g}, more than --budget"
        nearest = sorted(sorted(self.counts, key=lambda other: abs(other - count))[:2])
        remedy = f"Try --keep {','.join(map(str, nearest))}." if nearest else "Loosen them."
        raise InputError(
            f"No set of {counted(count, 'sensor')} meets the constraints: {cause}. {remedy}"
        )

    def allows(self, kept: NDArray[np.bool_]) -> bool:
        listed_right = kept[self.required].all() and not kept[self.banned].any()
        return bool(listed_right and (kept == kept[self.leader]).all() and self.affords(kept))

    def affords(self, kept: NDArray[np.bool_]) -> bool:
        return bool(self.costs[kept].sum() <= self.budget)

    def top(self, scores: ArrayLike, count: int) -> NDArray[np.bool_]:
        """The highest scores within the two lists, whatever their groups and costs."""
        return highest(scores, count, self.usable + 4 * self.required - 4 * self.banned)

    def best(self, scores: ArrayLike, count: int) -> NDArray[np.bool_]:
        """The allowed set of `count` sensors with the highest sum of scores."""
        if self.allows(kept := self.top(scores, count)):
            return kept
        from scipy.optimize import Bounds, LinearConstraint, milp  # slow to import

        # Measured from the k-th score, as the solver's tolerance is relative to the total.
        worth, free = np.asarray(scores, dtype=float), self.eligible & ~self.required
        worth = np.where(free, worth - worth[kept & self.usable].min(initial=worth.max()), 0)
        worth[~self.eligible] = worth.min()  # a dead sensor must not rule out its whole group
        worth[~self.useful] = -1 - np.abs(worth).sum()
        leaders, group = np.unique(self.leader, return_inverse=True)
        unit = self.costs.max() or 1
        # In millionths of the highest cost, the solver's tolerance cannot break the budget.
        costs, budget = np.bincount(group, self.costs) * 1e6 / unit, self.budget * 1e6 / unit
        solved = milp(
            -np.bincount(group, worth),
            integrality=1,
            bounds=Bounds(self.required[leaders], ~self.banned[leaders]),
            constraints=LinearConstraint([np.bincount(group), costs], [count, 0], [count, budget]),
        )
        return (solved.x > 0.5)[group]

    @cached_property
    def _cheapest(self) -> NDArray[np.float64]:
        """[size] the least that a set of whole groups costs; infinite if there is none."""
        cheapest = np.full(len(self.leader) + 1, np.inf)
        cheapest[self.required.sum()] = self.costs[self.required].sum()
        free = ~self.required & ~self.banned
        sizes, costs = (np.bincount(self.leader[free], each) for each in (None, self.costs[free]))
        for size, cost in zip(sizes[sizes > 0], costs[sizes > 0], strict=True):
            cheapest[size:] = np.minimum(cheapest[size:], cheapest[:-size] + cost)
        return cheapest
