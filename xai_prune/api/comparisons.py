"""A researcher's tables: every run, and how the methods and models compare."""

import math
from itertools import chain

import pandas as pd

from xai_prune.analysis import comparisons, paper, tables
from xai_prune.api.base import StudyBase
from xai_prune.errors import InputError


class Comparisons(StudyBase):
    @property
    def metrics(self) -> pd.DataFrame:
        """A row per run: `tables/metrics.csv`."""
        return self._findings.metrics.copy()

    @property
    def sensors(self) -> pd.DataFrame:
        """A row per run and sensor: `tables/sensors.csv`."""
        return self._findings.sensors.copy()

    @property
    def horizon(self) -> pd.DataFrame:
        """A row per run and step ahead: `tables/horizon.csv`."""
        return tables.horizon(self._findings.results, self.settings)

    @property
    def profile_mae(self) -> float:
        """The test MAE of the floor, the best forecast that needs no sensor."""
        return self._findings.floor.errors.error() if self._findings.floor else math.nan

    def summary(self) -> pd.DataFrame:
        """Mean and standard deviation over seeds, per method and level, with an interval.

        >>> mae = study.summary().set_index(["method", "kept"])["mae"]
        >>> bool(mae["learned", 2] < mae["random", 2])
        True
        """
        return self._findings.summary.copy()

    def differences(self) -> pd.DataFrame:
        """Differences in error between methods, with intervals: `tables/differences.csv`.

        >>> list(study.differences())
        ['kept', 'method', 'against', 'difference', 'low', 'high', 'p_value', 'verdict']
        """
        return self._findings.differences.copy()

    def stability(self) -> pd.DataFrame:
        """How far each method's sets agree between seeds: 0 is chance, 1 is always the same.

        >>> study.stability().query("method == 'learned' and kept == 2")["stability"].tolist()
        [1.0]
        """
        return self._findings.stability.copy()

    def contenders(self) -> pd.DataFrame:
        """The validation error, at a few sizes, of each model that the study chose among.

        >>> study.contenders().query("chosen").index.tolist()
        ['linear']
        """
        return comparisons.contenders(self._findings)

    def usage(self, keep: int | None = None, method: str | None = None) -> pd.DataFrame:
        """How often each sensor was kept, most often first.

        Args:
            keep: One of `levels`; by default the nearest to the recommended size.
            method: By default, the learned mask.

        >>> study.usage(2).set_index("sensor")["times"].head(2).to_dict()
        {'road1-entry': 3, 'road2-entry': 3}
        """
        return self._findings.counts(self._findings.level(keep), method)

    def adjacency(
        self, keep: int | None = None, method: str | None = None, seed: int | None = None
    ) -> pd.DataFrame:
        """The learned graph: how much each row's sensor listens to each column's. It takes torch.

        It is that of the model behind the set or, if that has no graph, of another contender.

        Args:
            keep, method, seed: Which set; see `Study`.

        >>> brief = {"keep": 2, "seeds": 1, "epochs": 1, "epoch_steps": 4, "quiet": True}
        >>> graph = xp.analyze(data, out=False, model="lite", **brief).adjacency()
        >>> graph.shape, round(float(graph.loc["road1-2"].sum()), 3)
        ((10, 10), 1.0)
        """
        ids, fitted = self.data.ids, self._store.load_inputs()
        own = self._model(self.result(keep, method, seed))
        others = [name for name in self.contenders().index if name != self.settings.model]
        for model in chain([own], (self._model(name=name) for name in others)):
            if (graph := model.adjacency(fitted, len(ids))) is not None:
                sensors = pd.Index(ids, name="sensor")
                return pd.DataFrame(graph, sensors, sensors.rename("source"))
        raise InputError(f"The model {self.settings.model} learns no graph. Try --model prunegcrn.")

    def cost(self) -> pd.DataFrame:
        """The time and memory to forecast one batch, by level, as `compact=True` measured them.

        >>> brief = {"keep": 2, "seeds": 1, "epochs": 1, "epoch_steps": 4, "quiet": True}
        >>> small = xp.analyze(data, False, model="prunegcrn", compact=True, hidden=4, **brief)
        >>> small.cost()["kept"].tolist()
        [10, 2]
        """
        return paper.costs(self._findings)
