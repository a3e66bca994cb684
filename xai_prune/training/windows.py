"""The readings on the training device, served as windows."""

import functools
import math
from typing import Any

import numpy as np
import torch
from numpy.typing import ArrayLike, NDArray
from torch import Tensor

from xai_prune.data.dataset import Dataset
from xai_prune.errors import InputError
from xai_prune.preprocessing.calendar import Calendar
from xai_prune.preprocessing.profile import Profile
from xai_prune.preprocessing.regions import regions
from xai_prune.preprocessing.split import Split
from xai_prune.selection.constraints import Constraints, Rules
from xai_prune.selection.sample import Sample
from xai_prune.selection.top_k import varying
from xai_prune.settings import Settings
from xai_prune.training.pipeline import Windows

WEEK_SECONDS = 7 * 86_400


class WindowDataset:
    """Holds each reading once; windows are gathered batch by batch."""

    def __init__(
        self, data: Dataset, settings: Settings, device: torch.device, rules: Rules | None = None
    ) -> None:
        self.data, self.settings, self.device, self.sensors = data, settings, device, len(data.ids)
        self.split = Split.from_dataset(data, settings.window, settings.horizon)
        self.train_readings = train = data.values[: self.split.train_rows]
        self.usable = varying(train)
        if not self.usable.any():
            raise InputError(
                f"{data.name}: no sensor's readings vary in the first 60% of the rows, "
                "so there is nothing to learn from. Check the data with 'xai-prune inspect'."
            )
        self.rules = rules or Rules()
        self.constraints = Constraints.from_rules(self.rules, data.ids, self.usable)
        self.calendar = Calendar.from_dataset(data)
        centre, spread = _z_score(train, self.usable, settings.scaling)
        expected = np.broadcast_to(centre.astype(np.float32), data.values.shape)
        if settings.calendar:
            expected = self._profile.expected
            # A sensor that nearly repeats itself must not blow up its profile.
            _, remaining = _z_score(train - expected[: len(train)], self.usable, settings.scaling)
            spread = remaining.clip(min=spread / 10)
        self._scales = {"centre": centre.astype(np.float32), "spread": spread.astype(np.float32)}
        self.unit = float(spread.mean())
        """The loss is in this unit, so that training is the same for mph and km/h."""

        # A window of missing readings after the last row fills up short batches at no weight.
        self.blank = len(data.values)
        self._readings = self.spans(data.values, np.nan)
        self._expected = self.spans(expected, 0)
        self._clock = self.spans(self.calendar.clock() * settings.calendar, 0)

    @property
    def epoch_steps(self) -> int:
        one_pass = math.ceil(len(self.split.train) / self.settings.batch_size)
        return self.settings.epoch_steps or one_pass

    @functools.cached_property
    def fitted(self) -> dict[str, NDArray[Any]]:
        """With these, a run's weights forecast without the training data."""
        fitted: dict[str, NDArray[Any]] = dict(self._scales)
        if self.settings.calendar:
            fitted["profile"] = self._profile.table
        if self.settings.model == "lite":
            fitted["regions"] = regions(self.unit_residuals)
            fitted["correlation"] = np.array([*map(self.correlation, fitted["regions"])])
        return fitted

    def correlation(self, among: NDArray[np.int64] | slice = slice(None)) -> NDArray[np.float32]:
        """[sensor, source]: of a sensor's training residuals with the source's earlier ones."""
        lag, unit = self.settings.horizon // 2, self.unit_residuals[:, among]
        return np.asarray(unit[lag:].T @ unit[: len(unit) - lag], np.float32)

    @functools.cached_property
    def unit_residuals(self) -> NDArray[np.float32]:
        """[training row, sensor] from the profile, each sensor's scaled to a length of 1."""
        norms = np.linalg.norm(self._residuals, axis=0)
        return np.asarray(self._residuals / np.where(norms > 0, norms, 1), np.float32)

    @functools.cached_property
    def weeks_since_training(self) -> NDArray[np.int64]:
        """[row] in whole weeks; 0 throughout where the step is unknown."""
        seconds = self.data.step.total_seconds() if self.data.step else 0
        steps = (self.data.ticks - self.data.ticks[self.split.train_rows]).clip(min=0)
        return (steps * seconds // WEEK_SECONDS).astype(np.int64)

    def sample(self, seed: int) -> Sample:
        rows = self.split.train_rows
        ticks, repeats = self.data.ticks[:rows], self.repeats(seed)[:rows]
        return Sample(
            self.train_readings,
            self._residuals,
            ticks,
            repeats,
            self.settings.horizon,
            seed,
            self.constraints,
        )

    def repeats(self, seed: int) -> NDArray[np.int64]:
        """[row] how often a row counts in the choice of sensors."""
        repeats, rows = np.zeros(self.blank + 1, dtype=np.int64), self.split.train_rows
        repeats[:rows] = self.calendar.resample(rows, seed) if self.settings.bootstrap else 1
        return repeats

    def windows(self, starts: Tensor) -> Windows:
        """`starts` [run, batch] holds the first row of each window."""
        window = self.settings.window
        readings, expected = (
            each[:, starts].transpose(0, 1) for each in (self._readings, self._expected)
        )
        clock = self._clock[:, starts].permute(1, 2, 3, 0)[:, :, :window]
        return Windows(readings[..., :window], readings[..., window:], expected, clock, starts)

    def batches(self, starts: NDArray[np.int64], size: int) -> Tensor:
        """[step, batch]"""
        padded = np.pad(starts, (0, -len(starts) % size), constant_values=self.blank)
        return torch.from_numpy(padded).view(-1, size).to(self.device)

    def shuffled(self, rng: np.random.Generator) -> Tensor:
        """[step, batch] for one epoch of training."""
        size, starts = self.settings.batch_size, self.split.train
        wanted = self.settings.epoch_steps * size or len(starts)
        passes = [rng.permutation(starts) for _ in range(math.ceil(wanted / len(starts)))]
        return self.batches(np.concatenate(passes)[:wanted], size)

    def tensor(self, values: ArrayLike) -> Tensor:
        return torch.from_numpy(np.array(values, dtype=np.float32, order="C")).to(self.device)

    def spans(self, columns: NDArray[np.floating], blank: float) -> Tensor:
        """From [row, column] to a view [column, first row, step] of every window."""
        span = self.settings.window + self.settings.horizon
        padded = np.pad(columns.T, [(0, 0), (0, span)], constant_values=blank)
        return self.tensor(padded).unfold(1, span, 1)

    @functools.cached_property
    def _profile(self) -> Profile:
        return Profile.from_training(self.calendar, self.train_readings)

    @functools.cached_property
    def _residuals(self) -> NDArray[np.float32]:
        return (
            np.nan_to_num(self.train_readings - self._profile.expected[: self.split.train_rows])
            * self.usable
        )


def _z_score(
    readings: NDArray[np.floating], usable: NDArray[np.bool_], scaling: str
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    centre = np.full(len(usable), np.nanmean(readings, dtype=np.float64))
    spread = np.full(len(usable), np.nanstd(readings, dtype=np.float64))
    if scaling == "sensor":
        read = ~np.isnan(readings).all(axis=0)
        centre[read] = np.nanmean(readings[:, read], axis=0, dtype=np.float64)
        spread[usable] = np.nanstd(readings[:, usable], axis=0, dtype=np.float64)
        spread[~usable] = np.median(spread[usable])
    return centre, spread
