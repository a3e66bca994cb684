"""A study's model, put to work on new readings."""

from typing import Any

import pandas as pd

from xai_prune.analysis import tables
from xai_prune.api.answers import Answers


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
