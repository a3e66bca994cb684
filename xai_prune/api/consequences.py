"""What a set's sensors do, and who loses, and when, by dropping the rest."""

from typing import Any

import pandas as pd

from xai_prune.analysis import losses, reliance, tables
from xai_prune.api.base import StudyBase
from xai_prune.errors import InputError

SHAPLEY_ORDERS = 32


class Consequences(StudyBase):
    def why(self, keep: int | None = None) -> pd.DataFrame:
        """For each kept sensor, what its failure adds, who relies on it and its substitutes; for
        each dropped one, who covers it.

        Args:
            keep: Which set; see `Study`.

        >>> "road1-entry" in study.why().loc["road1-3", "covered_by"]
        True
        """
        return reliance.why(self._findings, *self.explained(keep))

    def importance(
        self,
        keep: int | None = None,
        *,
        orders: int | None = None,
        data: Any = None,
        model: Any = None,
    ) -> pd.DataFrame:
        """Each kept sensor's Shapley `value`, with its standard `error`. They add up to the value
        kept on test rows; `saved` is the same in the data's unit.

        Args:
            keep: Which set; see `Study`.
            orders: Random orders of adding the sensors. More lower the error, and take the
                readings.
            data, model: As for `use`.

        >>> sorted(study.importance(5)["value"].nlargest(2).index)
        ['road1-entry', 'road2-entry']
        """
        from xai_prune.evaluation.importance import shapley

        self.use(model=model, data=data)
        findings, result = self._findings, self.result(keep, whole=True)
        stored = self._explanations.get(result.run)
        if orders is None and stored and len(stored.shapley):
            return reliance.importance(findings, result, stored.shapley)
        predictor, prepared = self._model().on(self._store.load_inputs()), self._readings().prepared
        values = shapley(
            prepared, predictor, result.mask, findings.saved(result), orders or SHAPLEY_ORDERS
        )
        return reliance.importance(findings, result, values)

    def fidelity(self, keep: int | None = None) -> pd.Series:
        """The paper's Equations 1 and 2, in the data's unit: how far the forecast from all sensors
        moves without the set (`fidelity`), and with the set alone (`infidelity`).

        Args:
            keep: Which set; see `Study`.

        >>> study.fidelity().idxmax()
        'fidelity'
        """
        values = self.explained(keep)[1].fidelity
        if not len(values):
            raise InputError("Fidelity takes a shared model, which this study has not trained.")
        return pd.Series(values.astype(float), ["fidelity", "infidelity"])

    def failures(self, keep: int | None = None) -> pd.DataFrame:
        """The worst kept sensor to fail, and the worst two, with what they add to the MAE.

        Args:
            keep: Which set; see `Study`.

        >>> study.failures()["added_mae"].index.tolist()
        [1, 2]
        """
        return reliance.failures(self._findings, *self.explained(keep))

    def by_week(self, keep: int | None = None) -> pd.DataFrame:
        """The set's test error by week since training, beside all sensors and none, and the
        `days` of each week that the test rows span.

        Args:
            keep: Which set; see `Study`.

        >>> study.by_week().eval("mae < no_sensors").tolist()
        [True]
        """
        return losses.by_week(self._findings, self.result(keep, whole=True))

    def by_hour(self, keep: int | None = None) -> pd.DataFrame:
        """The set's test error by hour of the day. `peak` marks those in which the floor errs most.

        Args:
            keep: Which set; see `Study`.

        >>> len(study.by_hour().query("peak"))
        6
        """
        return losses.by_hour(self._findings, self.result(keep, whole=True))

    def by_variable(self, keep: int | None = None) -> pd.DataFrame:
        """Each variable's errors and episodes at its dropped sensors, in its own unit.

        Args:
            keep: Which set; see `Study`.

        >>> study.by_variable()["dropped"].tolist()
        [8]
        """
        return losses.by_variable(self._findings, self.result(keep, whole=True))

    def losers(self, keep: int | None = None) -> pd.DataFrame:
        """The dropped sensors, from the one whose test MAE rises most.

        Args:
            keep: Which set; see `Study`.

        >>> study.losers()["rise"].is_monotonic_decreasing
        True
        """
        return losses.losers(self._findings, self.result(keep, whole=True))

    def assessment(self, keep: int | None = None) -> pd.DataFrame:
        """For each dropped sensor and variable: its errors, bias, episodes and best neighbour.

        Args:
            keep: Which set; see `Study`.

        >>> study.assessment().loc["road2-1", "neighbour"]
        'road2-entry'
        """
        return losses.assessment(self._findings, *self.explained(keep))

    def folds(self) -> pd.DataFrame:
        """A row per block of `--folds`: `tables/folds.csv`.

        >>> study.folds()["in_common"].tolist()
        [2, 2]
        """
        if not self._findings.manifest.folds:
            raise InputError("The study has no folds. Repeat 'xai-prune analyze' with --folds 5.")
        return tables.folds(self._findings.manifest)
