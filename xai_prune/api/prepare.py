"""`prepare`: a study's split and scaled windows, for your own code."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from xai_prune.api import sources
from xai_prune.data.io.listings import read_ids
from xai_prune.data.options import DataOptions
from xai_prune.errors import InputError
from xai_prune.experiment.config import gather, resolve
from xai_prune.experiment.contest import with_better_calendar
from xai_prune.preprocessing.prepared import PreparedData
from xai_prune.preprocessing.scaling import INPUT_BOUND, SUSPECT_ZERO
from xai_prune.preprocessing.windows import Values, Windows
from xai_prune.schema.runs import Mask
from xai_prune.selection.problem import Problem


@dataclass(frozen=True, eq=False, repr=False)
class Part:
    """Windows in time order. Index it for a batch, as an array is made only when it is read.

    Arrays are [batch, step, sensor]. With several variables, each sensor has that many columns.

    >>> batch = xp.prepare(data).train[:32]
    >>> len(batch), batch.x.shape, batch.seen.dtype
    (32, (32, 12, 10), dtype('bool'))
    """

    _prepared: PreparedData
    starts: NDArray[np.int64]
    """[batch] the row of the data at which each window begins."""
    _visible: Mask

    @cached_property
    def x(self) -> Values:
        """The scaled readings as a study's model gets them: 0 wherever `seen` is false."""
        bound = INPUT_BOUND if self._prepared.settings.robust else np.inf
        past = self._windows.past
        scaled = self._scaled(past - self._windows.expected[..., : past.shape[-1]])
        return np.where(self.seen, scaled.clip(-bound, bound), np.float32(0))

    @cached_property
    def seen(self) -> NDArray[np.bool_]:
        """Like `x`: whether there is a reading."""
        return _batch_first(~np.isnan(self._windows.past)) & self._visible

    @cached_property
    def y(self) -> Values:
        """The targets, scaled as `x` is, and NaN where there is no reading."""
        return self._scaled(self._windows.targets - self._windows.usual)

    @cached_property
    def targets(self) -> Values:
        """`y` in the data's unit."""
        return _batch_first(self._windows.targets)

    @cached_property
    def context(self) -> dict[str, NDArray[Any]]:
        """What a study's `PruneGCRN` reads besides: the scaled calendar `profile` over the window
        and horizon, the `clock`, and the zeros that are `suspect` of being outages."""
        windows, prepared = self._windows, self._prepared
        suspect = (_batch_first(windows.past) == 0) & (np.abs(self.x) > SUSPECT_ZERO)
        return {
            "profile": self._scaled(windows.expected - prepared.fitted["mean"][:, None, None]),
            "clock": windows.clock,
            "suspect": suspect & bool(prepared.settings.outages),
        }

    @property
    def times(self) -> pd.Index:
        """[batch] when each window's last reading was taken: a time, or else a step."""
        data, last = self._prepared.data, self.starts + self._prepared.settings.window - 1
        return pd.Index(data.ticks[last]) if data.times is None else data.times[last]

    def only(self, sensors: Any) -> "Part":
        """The same windows, with the other sensors hidden from `x` and `seen`.

        Args:
            sensors: Ids, or a file of them.

        >>> int(xp.prepare(data).test.only(["side1", "side2"]).seen[0, 0].sum())
        2
        """
        ids = self._prepared.data.ids
        kept = np.isin(ids, read_ids(sensors, ids, "only()", DataOptions()))
        return replace(self, _visible=self._visible & kept.repeat(self._prepared.variables))

    def unscale(self, forecast: ArrayLike) -> Values:
        """A forecast for these windows, in the data's unit.

        Args:
            forecast: Like `y`. Detach a tensor, and bring it to the CPU.

        >>> test = xp.prepare(data).test
        >>> np.allclose(test.unscale(test.y), test.targets)
        True
        """
        usual, scaled = _batch_first(self._windows.usual), np.asarray(forecast, np.float32)
        if scaled.shape != usual.shape:
            raise InputError(
                f"The forecast has the shape {scaled.shape}, and these windows' targets "
                f"{usual.shape}. Call unscale() on the batch that the forecast was made from."
            )
        return usual + scaled * self._prepared.fitted["scale"]

    def __len__(self) -> int:
        return len(self.starts)

    def __getitem__(self, index: Any) -> "Part":
        return replace(self, starts=np.atleast_1d(self.starts[index]))

    def __repr__(self) -> str:
        return f"<Part: {len(self):,} windows>"

    @cached_property
    def _windows(self) -> Windows:
        return self._prepared.windows(self.starts)

    def _scaled(self, residuals: Values) -> Values:
        return _batch_first(residuals) / self._prepared.fitted["scale"]


class Parts(NamedTuple):
    train: Part
    validation: Part
    test: Part

    @classmethod
    def from_prepared(cls, prepared: PreparedData) -> "Parts":
        split, everyone = prepared.split, np.ones(prepared.series, dtype=bool)
        parts = (split.train, split.validation, split.test)
        return cls(*(Part(prepared, starts, everyone) for starts in parts))


def prepare(data: Any = None, **options: Any) -> Parts:
    """The split and the scaled windows that `analyze` would use: `train, validation, test`.

    No window crosses a gap or the edge of its part. Scales and the calendar profile come from the
    training rows. Outside the paper preset, `x` and `y` are residuals from that profile,
    unless at horizon 0 validation prefers residuals from the mean.

    Args:
        data: What `load` returns or accepts.
        options: As for `analyze`, such as `preset`, `window`, `horizon` or `split`.

    >>> train, validation, test = xp.prepare(data, horizon=3, split="2024-01-11,2024-01-13")
    >>> test.y.shape, str(test.times[0])
    ((562, 3, 10), '2024-01-13 00:55:00')
    """
    options = gather(options | {"data": data}, config=None)
    dataset, _ = sources.from_options(options)
    config = resolve(options, dataset)
    problem = Problem(PreparedData(dataset, config.settings))
    return Parts.from_prepared(with_better_calendar(dataset, options, config, problem)[1].prepared)


def _batch_first(values: NDArray[Any]) -> NDArray[Any]:
    return np.ascontiguousarray(values.transpose(1, 2, 0))
