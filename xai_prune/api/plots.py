"""`study.plot`: every plot of the report and the paper, on matplotlib axes."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import geopandas as gpd
import pandas as pd
from matplotlib.axes import Axes

from xai_prune.analysis import reliance, usage
from xai_prune.errors import InputError
from xai_prune.plotting.axes import draw
from xai_prune.plotting.errors import error_curve, horizon_curve, period_curve
from xai_prune.plotting.maps import static
from xai_prune.plotting.maps.backdrop import Backdrop
from xai_prune.plotting.maps.links import link_map
from xai_prune.plotting.moran import moran_scatter
from xai_prune.plotting.style import GREY
from xai_prune.plotting.traces import example_forecast, training_curves
from xai_prune.plotting.usage import usage_histogram
from xai_prune.wording import listed

if TYPE_CHECKING:
    from xai_prune.api.masks import Masks
    from xai_prune.api.study import Study


class _Plots:
    def __init__(self, simulated: bool) -> None:
        self._simulated = simulated

    def _on(self, ax: Axes | None, plot: Callable[..., Axes], *content: Any) -> Axes:
        if ax is None:
            from matplotlib import pyplot

            ax = pyplot.figure(layout="constrained").subplots()
        if self._simulated:
            ax.set_title("Simulated data", loc="right", size="small", color=GREY)
        return plot(*content, ax)

    def _usage(self, counts: pd.DataFrame, ax: Axes | None) -> Axes:
        return self._on(
            ax, draw, usage_histogram(usage.histogram(counts), counts["method"].iloc[0])
        )

    def _map(
        self, sensors: gpd.GeoDataFrame, colour: str, under: Backdrop, ax: Axes | None
    ) -> Axes:
        static.check_colouring(sensors, colour)  # before an empty figure is opened
        return self._on(ax, static.static_map, sensors, colour, under)

    def _close_up(
        self, sensors: gpd.GeoDataFrame, place: int, under: Backdrop, ax: Axes | None
    ) -> Axes:
        places = static.places(sensors)
        if not places:
            raise InputError(static.NO_PLACES)
        if place not in range(len(places)):
            raise InputError(f"There is no place {place}. Give: {listed(range(len(places)))}.")
        return self._on(ax, static.close_up, sensors, places[place], under)


class StudyPlots(_Plots):
    """Each plot is drawn on `ax`, or else on a new figure, and returns its axes.

    `keep`, `method` and `seed` name a set; see `Study`. Beneath a map, `roads` draws lines or areas
    from a file or a GeoDataFrame, and `basemap` tiles, as in `xai-prune figures --help`.
    """

    def __init__(self, study: "Study") -> None:
        super().__init__(study.data.simulated)
        self._study, self._findings = study, study.findings

    def error_curve(self, *, ax: Axes | None = None) -> Axes:
        """Test error against the number of sensors: the whole curve, and methods at the levels."""
        self._findings.level()  # refuses a study that pruned nothing
        return self._on(ax, draw, error_curve(self._findings))

    def horizon(self, keep: int | None = None, *, ax: Axes | None = None) -> Axes:
        """Test error by step ahead."""
        return self._on(ax, draw, horizon_curve(self._findings, self._findings.level(keep)))

    def training(self, keep: int | None = None, *, ax: Axes | None = None) -> Axes:
        """Validation error by epoch."""
        return self._on(ax, draw, training_curves(self._findings, self._findings.level(keep)))

    def by_week(self, keep: int | None = None, *, ax: Axes | None = None) -> Axes:
        """The recommended set's test error by week since training."""
        return self._by_period(self._study.by_week(keep), ax)

    def by_hour(self, keep: int | None = None, *, ax: Axes | None = None) -> Axes:
        """The recommended set's test error by hour of the day."""
        return self._by_period(self._study.by_hour(keep), ax)

    def forecast(
        self, keep: int | None = None, *, kept: bool = False, ax: Axes | None = None
    ) -> Axes:
        """The readings and forecasts of a typical dropped sensor, or of a `kept` one."""
        result, explanation = self._study.explained(keep)
        for name, is_kept, trace in reliance.example(self._findings, result, explanation):
            if is_kept == kept:
                axes = self._on(ax, draw, example_forecast(self._findings, trace))
                axes.set_title(name, loc="left", parse_math=False)
                return axes
        raise InputError(f"No such sensor has test readings. Try kept={not kept}.")

    def usage(
        self, keep: int | None = None, method: str | None = None, *, ax: Axes | None = None
    ) -> Axes:
        """How many sensors were kept how often, beside chance: the paper's Figures 2 and 3."""
        return self._usage(self._study.usage(keep, method), ax)

    def moran(self, keep: int | None = None, *, ax: Axes | None = None) -> Axes:
        """Each sensor's error against its neighbours', for the recommended set."""
        return self._on(ax, draw, moran_scatter(self._study.clusters(keep)))

    def map(
        self,
        keep: int | None = None,
        method: str | None = None,
        seed: int | None = None,
        *,
        colour: str = "selected",
        roads: Any = None,
        basemap: str = "none",
        ax: Axes | None = None,
    ) -> Axes:
        """A static map. `colour` is plain, selected, mae, skill, frequency or cluster."""
        sensors = self._study.by_sensor(keep, method, seed)
        return self._map(sensors, colour, Backdrop.from_options(roads, basemap), ax)

    def close_up(
        self,
        keep: int | None = None,
        method: str | None = None,
        seed: int | None = None,
        *,
        place: int = 0,
        roads: Any = None,
        basemap: str = "none",
        ax: Axes | None = None,
    ) -> Axes:
        """A place where kept sensors gather; 0 is the largest. The paper's Figure 6."""
        sensors = self._study.by_sensor(keep, method, seed)
        return self._close_up(sensors, place, Backdrop.from_options(roads, basemap), ax)

    def adjacency(
        self,
        keep: int | None = None,
        method: str | None = None,
        seed: int | None = None,
        *,
        links: int | None = None,
        roads: Any = None,
        basemap: str = "none",
        ax: Axes | None = None,
    ) -> Axes:
        """The strongest `links` of `Study.adjacency` on the map; by default as many as sensors."""
        graph = self._study.adjacency(keep, method, seed)
        sensors = self._study.by_sensor(keep, method, seed)
        under = Backdrop.from_options(roads, basemap)
        return self._on(ax, link_map, sensors, graph, links or len(graph), under)

    def _by_period(self, by_period: pd.DataFrame, ax: Axes | None) -> Axes:
        if not self._study.data.step_seconds or by_period.empty:
            raise InputError("The study's data has no clock. Analyse it with --start and --step.")
        return self._on(ax, draw, period_curve(self._findings, by_period))


class MaskPlots(_Plots):
    """As `StudyPlots`, with `run` in the place of a level, a method and a seed."""

    def __init__(self, masks: "Masks") -> None:
        super().__init__(masks.simulated)
        self._masks = masks

    def usage(self, *, ax: Axes | None = None) -> Axes:
        # The name is the user's, and goes into a legend, which leaves out one with a leading _.
        axes = self._usage(self._masks.usage().assign(method="masks"), ax)
        if legend := axes.get_legend():
            legend.get_texts()[-1].set_text(self._masks.name)
        return axes

    def moran(self, run: Any = None, *, ax: Axes | None = None) -> Axes:
        return self._on(ax, draw, moran_scatter(self._masks.clusters(run)))

    def map(
        self,
        run: Any = None,
        *,
        colour: str = "selected",
        roads: Any = None,
        basemap: str = "none",
        ax: Axes | None = None,
    ) -> Axes:
        under = Backdrop.from_options(roads, basemap)
        return self._map(self._masks.by_sensor(run), colour, under, ax)

    def close_up(
        self,
        run: Any = None,
        *,
        place: int = 0,
        roads: Any = None,
        basemap: str = "none",
        ax: Axes | None = None,
    ) -> Axes:
        under = Backdrop.from_options(roads, basemap)
        return self._close_up(self._masks.by_sensor(run), place, under, ax)
