"""A study's model, put to work on new readings or in your own code."""

from typing import TYPE_CHECKING, Any

import pandas as pd

from xai_prune.analysis import tables
from xai_prune.api.answers import Answers
from xai_prune.errors import InputError

if TYPE_CHECKING:
    import torch

    from xai_prune.api.prepare import Parts


class Predictions(Answers):
    def predict(
        self,
        recent: Any,
        keep: int | None = None,
        method: str | None = None,
        seed: int | None = None,
        *,
        model: Any = None,
        **options: Any,
    ) -> pd.DataFrame:
        """Forecast all sensors from the latest readings of the kept ones, with 90% intervals.

        `attrs` has the set's `run`, `test_coverage`, `remarks`, and `cautions` about the readings.

        Args:
            recent: At least the last window of the kept sensors, in any form that `load` reads.
            keep, method, seed: Which set; see `Study`.
            model: As for `use`.
            options: As for `load`; `holidays` adds to the study's.

        >>> recent = data.to_frame()[study.recommended()].tail(12)
        >>> list(study.predict(recent))
        ['time', 'step', 'sensor', 'kept', 'forecast', 'low', 'high']
        """
        self.use(model=model)
        return self._estimate(recent, options, keep, method, seed, latest=True)

    def fill(
        self, readings: Any, keep: int | None = None, *, model: Any = None, **options: Any
    ) -> pd.DataFrame:
        """Every sensor's series over a whole period, from the kept ones alone. `attrs` is as for
        `predict`.

        Args:
            readings: Those of the kept sensors, in any form that `load` reads.
            keep, model, options: As for `predict`.

        >>> list(study.fill(data.to_frame()[study.recommended()].tail(288)))
        ['time', 'sensor', 'kept', 'estimate', 'low', 'high']
        """
        self.use(model=model)
        return self._estimate(readings, options, keep, latest=False)

    def module(
        self, keep: int | None = None, method: str | None = None, seed: int | None = None
    ) -> "torch.nn.Module":
        """A set's trained model as a torch module, on the CPU and in evaluation mode.

        A `PruneGCRN` has its mask fixed to the set. A module of your own has no mask, so give it
        the windows of `prepare().test.only(sensors)`.

        Args:
            keep, method, seed: Which set; see `Study`.

        >>> brief = {"keep": 2, "seeds": 1, "epochs": 1, "epoch_steps": 4, "quiet": True}
        >>> net = xp.analyze(data, out=False, model="prunegcrn", **brief).module(2)
        >>> type(net).__name__, int(net.mask.kept.sum())
        ('PruneGCRN', 2)
        """
        result = self.result(keep, method, seed)
        module = self._model(result).to_module(self._store.load_inputs(), result.mask)
        if module is None:
            raise InputError(
                f"The model {self.settings.model} is no torch module. Use predict() or fill(), or "
                "start a study with --model prunegcrn."
            )
        return module

    def prepare(self, data: Any = None) -> "Parts":
        """This study's own split and scaled windows, as `xp.prepare` gives them.

        Args:
            data: As for `use`.

        >>> study.prepare().test.x.shape
        (783, 12, 10)
        """
        from xai_prune.api.prepare import Parts

        self.use(data=data)
        return Parts.from_prepared(self._readings().prepared)

    def _estimate(
        self, source: Any, options: dict[str, Any], *which: Any, latest: bool
    ) -> pd.DataFrame:
        from xai_prune.api.estimating import estimate

        manifest, result = self._findings.manifest, self.result(*which)
        model, fitted = self._model(result), self._store.load_inputs()
        table = estimate(manifest, result, model, fitted, source, options, latest)
        table.attrs |= {
            "run": result.run.name,
            "test_coverage": tables.coverage(result, self.settings),
            "remarks": self.remarks(*which),
        }
        return table
