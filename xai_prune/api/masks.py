"""Masks from someone else's model, for the analyses that need no training."""

from collections.abc import Iterable
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from xai_prune.analysis import usage
from xai_prune.analysis.findings import FEWEST_LOCATED
from xai_prune.data.dataset import DEGREES, Dataset
from xai_prune.data.io import positions
from xai_prune.data.io.masks import read_errors, read_masks
from xai_prune.data.io.sites import read_sites
from xai_prune.data.options import DataOptions
from xai_prune.display import card, labelled
from xai_prune.errors import InputError
from xai_prune.options import build, refuse_unknown
from xai_prune.schema.runs import OWN
from xai_prune.settings import MapOptions
from xai_prune.wording import listed

if TYPE_CHECKING:
    import folium
    import geopandas as gpd

    from xai_prune.analysis.spatial import Spatial
    from xai_prune.api.plots import MaskPlots

MOST_SHOWN = 8


class Masks:
    """The sensors that repeated runs of one method kept, for the analyses that need no training.

    Args:
        masks: A row per run and a column per sensor, of 0 and 1: a DataFrame, or an array. Or a
            mapping from each run to its kept ids. Runs may keep different numbers.
        errors: Such a table of MAEs.
        sensors: All ids, in the order of an array's columns. A mapping needs them.
        coords, crs: As for `load`. A `Dataset` as `coords` gives the sensors too.
        name: What plots and displays call the masks.
        options: As for `Study.open`.

    >>> kept = {"a": ["north"], "b": ["north"], "c": ["east"]}
    >>> xp.Masks(kept, sensors=["east", "north"]).usage().set_index("sensor")["times"].to_dict()
    {'north': 2, 'east': 1}
    """

    def __init__(
        self,
        masks: Any,
        errors: Any = None,
        *,
        sensors: Iterable[Any] | None = None,
        coords: Any = None,
        crs: str | None = None,
        name: str = "masks",
        **options: Any,
    ) -> None:
        refuse_unknown(options, MapOptions)
        self.name, self._options = name, build(MapOptions, options)
        if sensors is None and isinstance(coords, Dataset):
            sensors = coords.ids
        self._masks = read_masks(masks, sensors)
        self._errors = None if errors is None else read_errors(errors, self._masks)
        named = sensors is not None or isinstance(masks, pd.DataFrame | pd.Series)
        self._positions, self._crs = _locate(tuple(self._masks.columns), named, coords, crs)
        self.simulated = isinstance(coords, Dataset) and coords.simulated

    @property
    def plot(self) -> "MaskPlots":
        """`usage`, `map`, `close_up` and `moran`, on matplotlib axes."""
        from xai_prune.api.plots import MaskPlots

        return MaskPlots(self)

    def usage(self) -> pd.DataFrame:
        """How often each sensor was kept, most often first. `kept` is the runs' mean.

        >>> int(masks.usage()["times"].sum())
        15
        """
        counts = usage.usage(self._rows(scored=False)).assign(method=self.name)
        return counts.sort_values("times", ascending=False, kind="stable", ignore_index=True)

    def stability(self) -> pd.Series:
        """How far the runs agree, with a 95% interval: 0 is chance, 1 is always the same.

        >>> float(xp.Masks([[1, 0, 0]] * 3).stability()["stability"])
        1.0
        """
        return pd.Series(usage.nogueira(self._masks.to_numpy(float)), ["stability", "low", "high"])

    def moran(self) -> pd.DataFrame:
        """Moran's I of the errors: a row per run and kind of weights.

        >>> masks.moran()["run"].value_counts().tolist()
        [2, 2, 2]
        """
        table = self._spatial.moran(self._rows(scored=True))
        table.insert(0, "run", self._masks.index[table["seed"]])
        return table.drop(columns=["model", "method", "kept", "seed"])

    def clusters(self, run: Any = None) -> pd.DataFrame:
        """Local Moran clusters of one run's errors.

        Args:
            run: A row's label; by default the first.

        >>> len(masks.clusters(1)["cluster"])
        10
        """
        return self._spatial.clusters(self._table(run).reset_index())

    def by_sensor(self, run: Any = None) -> "gpd.GeoDataFrame":
        """One run's choice and errors, how often each sensor was kept, and where it is.

        Args:
            run: A row's label; by default the first.

        >>> list(masks.by_sensor())
        ['selected', 'frequency', 'mae', 'cluster', 'geometry']
        """
        table = self._table(run)
        if self._errors is not None:
            table = table.join(self.clusters(run)["cluster"])
        from xai_prune.analysis.geography import located

        return located(table, self._points)

    def map(self) -> "folium.Map":
        """The interactive map, with a layer for each run.

        >>> masks.map().save("masks.html")
        """
        from xai_prune.plotting.maps.leaflet import sensor_map
        from xai_prune.plotting.maps.map_data import collect, layer

        name = labelled(self.name, self.simulated)
        layers = [
            layer(kept, f"{name}, run {run}", self.by_sensor(run).drop(columns="geometry"))
            for run, kept in self._masks.sum(axis=1).items()
        ]
        ids, basemap = list(self._masks.columns), self._options.basemap
        return sensor_map(collect(ids, self._points, layers, layers[0]["kept"], basemap))

    def __repr__(self) -> str:
        runs, sensors = self._masks.shape
        return f"<Masks {self.name}: {runs} runs, {sensors} sensors>"

    def _repr_html_(self) -> str:
        (runs, sensors), sizes = self._masks.shape, self._masks.sum(axis=1)
        stability = self.stability()["stability"]
        facts = {
            "Runs": runs,
            "Sensors": sensors,
            "Kept": " to ".join(map(str, sorted({sizes.min(), sizes.max()}))),
            "Stability (0 is chance)": None if np.isnan(stability) else f"{stability:.2f}",
        }
        most = self.usage().set_index("sensor")[["times", "frequency"]].head(MOST_SHOWN)
        return card(labelled(self.name, self.simulated), facts, tables={"Most often kept": most})

    def _table(self, run: Any) -> pd.DataFrame:
        runs = self._masks.index
        run = runs[0] if run is None else run
        if run not in runs:
            raise InputError(f"The masks have no run {run!r}. They have: {listed(runs)}.")
        table = pd.DataFrame({"selected": self._masks.loc[run], "frequency": self._masks.mean()})
        return table if self._errors is None else table.assign(mae=self._errors.loc[run])

    def _rows(self, scored: bool) -> pd.DataFrame:
        """As a study's `sensors`. There, a run without errors has diverged and is left out."""
        if scored and self._errors is None:
            raise InputError("Moran's I is of the errors. Give them to Masks as errors=.")
        runs, sensors = self._masks.shape
        return pd.DataFrame(
            {
                "model": OWN,
                "method": OWN,
                "kept": self._masks.sum(axis=1).mean(),
                "seed": np.repeat(np.arange(runs), sensors),
                "sensor": list(self._masks.columns) * runs,
                "selected": self._masks.to_numpy().ravel(),
                "mae": np.asarray(self._errors).ravel() if scored else 0.0,
            }
        )

    @cached_property
    def _points(self) -> "gpd.GeoSeries":
        from xai_prune.analysis.geography import locate

        known = self._positions.dropna()
        if len(known) < FEWEST_LOCATED:
            raise InputError("The masks have no coordinates. Give them to Masks as coords=.")
        return locate(list(known.index), known.to_numpy().tolist(), self._crs)

    @cached_property
    def _spatial(self) -> "Spatial":
        from xai_prune.analysis.spatial import Spatial

        options, rows = self._options, self._rows(scored=True)
        if rows.dropna(subset="mae")["sensor"].drop_duplicates().isin(self._points.index).sum() < 2:
            raise InputError("Too few sensors have both an error and a position. Check the ids.")
        return Spatial.from_points(self._points, rows, options.neighbours, options.band)


def _locate(
    ids: tuple[str, ...], named: bool, coords: Any, crs: str | None
) -> tuple[pd.DataFrame, str]:
    """Positions by id, matched as they are for data, and their system."""
    if coords is None:
        return pd.DataFrame(), DEGREES
    if isinstance(coords, Dataset):
        if set(ids) != set(coords.ids):
            raise InputError("The data in coords= has other sensors. Leave out sensors=.")
        known = np.nan if coords.positions is None else coords.positions
        return pd.DataFrame(known, coords.ids, ["x", "y"]), coords.crs
    options = DataOptions(crs=crs)
    places = positions.place(ids, named, read_sites(coords, options), options)
    return pd.DataFrame(places.positions, ids, ["x", "y"]), places.crs
