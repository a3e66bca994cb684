"""A dataset made ready for a study: screened, split, profiled and scaled."""

import math
from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from xai_prune.data.dataset import Dataset
from xai_prune.errors import InputError
from xai_prune.preprocessing import imputation, scaling
from xai_prune.preprocessing.calendar import Calendar
from xai_prune.preprocessing.day_kinds import learn_kinds
from xai_prune.preprocessing.profile import Profile
from xai_prune.preprocessing.regions import regions
from xai_prune.preprocessing.screening import Screening
from xai_prune.preprocessing.split import Split, split_edges
from xai_prune.preprocessing.thresholds import episode_thresholds
from xai_prune.preprocessing.windows import Values, Windows, WindowSource
from xai_prune.schema.results import loss_weights
from xai_prune.schema.runs import Arrays
from xai_prune.settings import Settings

TRAIN, VALIDATION, TEST = range(3)
KEPT_CELLS = 300_000


class PreparedData:
    """All that is fitted comes from the training rows. A series is one variable of one sensor."""

    def __init__(
        self, data: Dataset, settings: Settings, fitted: Arrays | None = None, trains: bool = True
    ) -> None:
        """`fitted` is a stored study's. Unless it `trains` more, nothing is then fitted again."""
        self.settings, self.sensors = settings, len(data.ids)
        self.series = data.values.shape[1]
        self.variables = self.series // self.sensors
        edges = split_edges(data, settings.split)
        Split.from_edges(data, edges, settings.span, settings.outputs)  # refuses too few rows
        screen = Screening.from_checks if settings.robust else Screening.from_trust
        self.screening = screen(data, edges)
        if not self.screening.judged.any():
            raise InputError(
                f"{data.name}: no sensor's readings vary in the training rows, so there is nothing "
                "to learn from. Check the data with 'xai-prune inspect'."
            )
        self.data = data = replace(data, values=self.screening.values)
        self.split = Split.from_edges(data, edges, settings.span, settings.outputs)
        self.train_readings = train = data.values[: edges[1]]
        calendar = Calendar.from_times(len(data.values), data.times, data.step, settings.holidays)
        kinds = fitted["day_kinds"] if fitted else learn_kinds(calendar, train)
        self.calendar = calendar = replace(calendar, kinds=kinds)
        if fitted and not trains:
            self.profile = Profile(fitted["profile"], fitted["profile"][calendar.cell])
            self.fitted = fitted
        else:
            self.profile = Profile.from_training(calendar, train)
            self.fitted = self._fit_scales() | (fitted or {})
            self.fitted = self._fit_graph() | self.fitted
        self.windows = WindowSource(data.values, self.expected, calendar.clock(), settings)
        self._batches: dict[tuple[bytes, int], list[Windows]] = {}
        self.thresholds = episode_thresholds(data, train, settings.threshold)

    @property
    def usable(self) -> NDArray[np.bool_]:
        """[sensor] whether a set can rely on it."""
        return self.by_sensor(self.screening.judged & ~self.screening.stopped).sum(axis=1) > 0

    def by_sensor(self, by_series: NDArray[Any]) -> NDArray[Any]:
        """From [series, ...] to [sensor, variable, ...]."""
        return by_series.reshape(self.sensors, self.variables, *by_series.shape[1:])

    @cached_property
    def size_limits(self) -> NDArray[np.float64]:
        """[part, series] below 1 where a series' errors would drown the others' in that part."""
        if not self.settings.robust:
            return np.ones((3, self.series))
        train = self.fitted["error_size"]
        later = [self._error_size(*rows) for rows in pairwise(self.split.edges[1:])]
        return np.array(
            [scaling.size_limits(each, train, self.variables) for each in [train, *later]]
        )

    def weights(self, part: int) -> NDArray[np.float64]:
        """[(of an error, of a count), series] in the network's metrics."""
        scales = scaling.variable_scales(self.fitted["error_size"], self.variables)
        shares = scaling.variable_shares(self.screening.judged, self.variables)
        return np.array([shares * self.size_limits[part] / np.tile(scales, self.sensors), shares])

    def loss_weights(self, part: int) -> NDArray[np.float64]:
        """`weights`, for errors raised to the power of the study's metric."""
        return loss_weights(self.weights(part), self.settings.power)

    @property
    def loss_unit(self) -> float:
        """The loss is divided by this, so that training is the same for mph and km/h."""
        errors, counts = self.weights(TRAIN)
        return float((self.fitted["scale"] * errors / counts).mean()) ** self.settings.power

    def epoch_steps(self, settings: Settings) -> int:
        return settings.epoch_steps or math.ceil(len(self.split.train) / settings.batch_size)

    @cached_property
    def residuals(self) -> Values:
        """[training row, series] from what a model expects, weighted; 0 where missing."""
        residuals = np.nan_to_num(self.train_readings - self.expected[: self.split.train_rows])
        return residuals * (self.screening.judged * self.weights(TRAIN)[0]).astype(np.float32)

    @cached_property
    def unit_residuals(self) -> Values:
        """`residuals`, each series' scaled to a length of 1."""
        norms = np.linalg.norm(self.residuals, axis=0)
        return np.asarray(self.residuals / np.where(norms > 0, norms, 1), np.float32)

    def completed_residuals(self, members: NDArray[np.int64]) -> Values:
        """[training row, slot] of one region, in scales and without gaps. Under the MAE they are
        squashed."""
        residuals = (
            self.train_readings[:, members] - self.expected[: self.split.train_rows, members]
        )
        scaled = np.where(members >= 0, residuals / self.fitted["scale"][members], 0)
        return imputation.completed(
            imputation.squash(scaled) if self.settings.power == 1 else scaled
        )

    @cached_property
    def validation_starts(self) -> NDArray[np.int64]:
        """The windows on which every model and set is validated."""
        return self.sample(VALIDATION, self.settings.validation_windows or len(self.data.values))

    def sample(self, part: int, most: int) -> NDArray[np.int64]:
        """Windows of a part in time order, whose mean error is close to that of all its windows.

        One is drawn from each of equal strata of how hard a window is for the calendar.
        """
        starts = (self.split.train, self.split.validation, self.split.test)[part]
        if len(starts) <= most:
            return starts
        hardness = self._hardness[part]
        first = starts - self.split.edges[part] + self.settings.span
        order = np.argsort(hardness[first] - hardness[first - self.settings.outputs], kind="stable")
        edges = np.arange(most + 1) * len(starts) // most
        return np.sort(starts[order[np.random.default_rng(0).integers(edges[:-1], edges[1:])]])

    def batches(self, starts: NDArray[np.int64], size: int) -> Iterable[Windows]:
        """Those of a small sample are kept, as every set is scored on the same."""
        if len(starts) * self.series > KEPT_CELLS:
            return self.windows.batches(starts, size)
        key = (starts.tobytes(), size)
        if key not in self._batches:
            self._batches[key] = list(self.windows.batches(starts, size))
        return self._batches[key]

    @cached_property
    def _hardness(self) -> list[NDArray[np.float64]]:
        """By part, the running total over its rows of the calendar's loss."""
        totals = []
        for part, (first, stop) in enumerate(pairwise(self.split.edges)):
            errors = np.abs(self.data.values[first:stop] - self.profile.expected[first:stop])
            weights = self.loss_weights(part)[0].astype(np.float32)
            by_row = np.nan_to_num(errors, copy=False) ** self.settings.power @ weights
            totals.append(np.r_[0, np.cumsum(by_row, dtype=np.float64)])
        return totals

    @property
    def expected(self) -> Values:
        """[row, series] what a model takes for usual."""
        if self.settings.calendar:
            return self.profile.expected
        return np.broadcast_to(self.fitted["mean"], self.data.values.shape)

    def _error_size(self, first: int, stop: int) -> NDArray[np.float64]:
        return scaling.mean_size(self.data.values[first:stop] - self.profile.expected[first:stop])

    def _fit_scales(self) -> Arrays:
        train, how = self.train_readings, (self.screening.judged, self.settings.scaling)
        mean, scale = scaling.z_score(train, *how, self.variables)
        if self.settings.calendar:
            residuals = train - self.profile.expected[: len(train)]
            # A sensor that nearly repeats itself must not blow up its profile.
            scale = scaling.z_score(residuals, *how, self.variables)[1].clip(min=scale / 10)
        return {
            "mean": mean.astype(np.float32),
            "scale": scale.astype(np.float32),
            "profile": self.profile.table,
            "day_kinds": self.calendar.kinds,
            "error_size": self._error_size(0, len(train)),
        }

    def _fit_graph(self) -> Arrays:
        """Within each region, [series, source]: a series' residuals with the source's earlier."""
        lag, grouped = self.settings.horizon // 2, regions(self.unit_residuals, self.variables)
        units = (self.unit_residuals[:, members] for members in grouped)
        correlation = [unit[lag:].T @ unit[: len(unit) - lag] for unit in units]
        fitted: Arrays = {"regions": grouped, "correlation": np.array(correlation, np.float32)}
        if self.settings.horizon:
            return fitted
        present = (self.completed_residuals(members) for members in grouped)
        return fitted | {"covariance": np.array([*map(imputation.covariance, present)])}
