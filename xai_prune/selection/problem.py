"""Prepared data and its constraints: all that choosing, training and scoring need."""

import math
import threading
from collections.abc import Callable, Hashable
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from xai_prune.preprocessing.prepared import PreparedData
from xai_prune.schema.study import Rules
from xai_prune.selection.constraints import Constraints
from xai_prune.selection.sample import Sample
from xai_prune.selection.selector import Scores, Selector, affordable_scores

NESTED_DEPTH = 512
"""A selector that stops early ranks at least this many sensors at a time."""

Value = TypeVar("Value")


class Problem:
    def __init__(self, prepared: PreparedData, rules: Rules | None = None) -> None:
        self.prepared, self.rules, self.sensors = prepared, rules or Rules(), prepared.sensors
        self.constraints = Constraints.from_rules(self.rules, prepared.data.ids, prepared.usable)
        self._known: dict[Hashable, Any] = {}
        self._locks: dict[Hashable, threading.Lock] = {}

    def remember(self, key: Hashable, compute: Callable[[], Value]) -> Value:
        """Threads that ask for the same key wait for the first."""
        with self._locks.setdefault(key, threading.Lock()):
            if key not in self._known:
                self._known[key] = compute()
        return self._known[key]

    def repeats(self, seed: int) -> NDArray[np.int64]:
        """[training row] how often it counts in the choice of sensors.

        Beside a shared model, seed 0 has every day once: its sets are those of the curve.
        """
        settings, rows = self.prepared.settings, self.prepared.split.train_rows
        if settings.bootstrap and (seed or not settings.shared):
            return self.prepared.calendar.resample(rows, seed)
        return np.ones(rows, dtype=np.int64)

    def sample(self, seed: int) -> Sample:
        """Its columns are series, and its constraints those of the sensors."""
        prepared = self.prepared
        return Sample(
            prepared.train_readings,
            prepared.residuals,
            prepared.data.ticks[: prepared.split.train_rows],
            self.repeats(seed),
            prepared.settings.horizon,
            seed,
            self.constraints,
        )

    def scores(self, selector: Selector, seed: int, count: int) -> Scores:
        """[sensor] for a set of `count`."""
        depth = self.sensors if selector.nested else count
        if selector.stops_early:
            depth = min(self.sensors, NESTED_DEPTH * math.ceil(count / NESTED_DEPTH))

        def score(sample: Sample, _: int) -> Scores:
            key = (selector.name, seed, depth, sample.cost_exponent)
            return self.remember(key, lambda: self._by_best_series(selector, sample, depth))

        return affordable_scores(score, self.sample(seed), count)

    def _by_best_series(self, selector: Selector, sample: Sample, count: int) -> Scores:
        """A selector sees each variable of a sensor as a sensor in that sensor's group."""
        prepared, ours = self.prepared, self.constraints
        if prepared.variables == 1:
            return selector.score(sample, count)

        def each(by_sensor: NDArray[Any]) -> NDArray[Any]:
            return by_sensor.repeat(prepared.variables)

        usable = prepared.screening.judged & each(ours.usable)
        rules = (
            usable,
            each(ours.required),
            each(ours.banned),
            each(ours.leader),
            each(ours.costs),
        )
        wanted = math.ceil(count * usable.sum() / self.sensors)
        scores = selector.score(replace(sample, constraints=Constraints(*rules, np.inf)), wanted)
        return prepared.by_sensor(np.where(usable, scores, scores.min())).max(axis=1)
