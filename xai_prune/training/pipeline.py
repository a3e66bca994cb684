"""A forecaster with its scaling: from readings to forecasts in original units."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from xai_prune.nn.compact import Compact
from xai_prune.nn.engine import Engine
from xai_prune.nn.forecaster import Forecaster, Inputs, Weights
from xai_prune.nn.lite import Lite
from xai_prune.nn.prunegcrn import PruneGCRN
from xai_prune.schema.records import COMPACT, Run
from xai_prune.settings import Settings


class Windows(NamedTuple):
    """[run, sensor, batch, step] in original units, and the clock [run, batch, step, feature]."""

    past: Tensor
    future: Tensor
    expected: Tensor
    """Over window and horizon: the calendar profile or, without a calendar, the training mean."""
    clock: Tensor
    starts: Tensor | None = None
    """[run, batch]: the first rows in the study's data."""


class Pipeline:
    """Needs no readings: `fitted` is what `Series.fitted` took from the training rows."""

    def __init__(
        self,
        run: Run,
        settings: Settings,
        fitted: Mapping[str, NDArray[Any]],
        device: torch.device,
        graph_start: Tensor | None = None,
    ) -> None:
        self.settings, self.device = settings, device
        self.centre, self.spread = (
            self._tensor(fitted[name])[:, None, None] for name in ("centre", "spread")
        )
        sensors = len(self.centre)
        self.model: Forecaster
        if run.model == "lite":
            correlation, regions = (
                self._tensor(fitted[each]) for each in ("correlation", "regions")
            )
            self.model = Lite(correlation, regions, settings)
        elif run.model == COMPACT:
            self.model = Compact(sensors, run.kept, settings, graph_start)
        else:
            self.model = PruneGCRN(sensors, settings, graph_start)

    def forecast(
        self, weights: Weights, windows: Windows, visible: Tensor, mask: Tensor, engine: Engine
    ) -> Tensor:
        """[run, sensor, batch, horizon] from the sensors in `visible` [run, sensor, batch or 1]."""
        centre, spread = self.centre, self.spread
        before, ahead = windows.expected.split([self.settings.window, self.settings.horizon], -1)
        # Selected, not multiplied, and before anything is filled in: a dropped sensor is gone.
        readings = torch.where(visible[..., None], (windows.past - before) / spread, torch.nan)
        suspect = (windows.past == 0) & (readings.abs() > 2) if self.settings.outages else None
        inputs = Inputs(
            readings, mask, (windows.expected - centre) / spread, windows.clock, suspect
        )
        return torch.addcmul(ahead, self.model.forecast(weights, inputs, engine), spread)

    def trained(
        self, stored: Mapping[str, NDArray[np.float32]], kept: NDArray[np.bool_]
    ) -> Callable[[Windows], Tensor]:
        """One run's forecast from its stored weights, always in fp32."""
        weights = {name: self._tensor(weight[None]) for name, weight in stored.items()}
        visible, engine = self._tensor(kept[None]), Engine(self.device)
        mask = visible.float()
        return lambda windows: self.forecast(weights, windows, visible[..., None], mask, engine)

    def _tensor(self, values: NDArray[Any]) -> Tensor:
        return torch.tensor(values, device=self.device)
