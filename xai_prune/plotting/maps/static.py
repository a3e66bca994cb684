"""Static maps. `sensors` is a GeoDataFrame by id, with `selected` and the column to colour by."""

from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import ListedColormap, Normalize, to_hex
from matplotlib.font_manager import FontProperties, findfont, get_font
from matplotlib.lines import Line2D
from matplotlib.patches import Rectangle
from matplotlib.ticker import PercentFormatter

from xai_prune.analysis.clusters import kept_clusters
from xai_prune.errors import InputError
from xai_prune.plotting.maps.backdrop import Backdrop
from xai_prune.plotting.maps.frame import Frame, projected
from xai_prune.plotting.maps.palette import CLUSTERS, DROPPED, KEPT, shades
from xai_prune.wording import listed

SCALE_TITLES = {"mae": "Test MAE", "skill": "Skill", "frequency": "Share of runs that keep it"}
COLOURINGS = ("plain", "selected", *SCALE_TITLES, "cluster")
MOST_NAMES = 7
LONGEST_NAME = 14
NO_PLACES = "No kept sensors stand close together. Try a level that keeps more."


def static_map(sensors: gpd.GeoDataFrame, colour: str, backdrop: Backdrop, axes: Axes) -> Axes:
    """Kept sensors have a black border and dropped ones a white, as in the paper's Figure 8."""
    check_colouring(sensors, colour)
    sensors = projected(sensors)
    if colour in ("plain", "frequency"):  # these describe no single run
        sensors = sensors.assign(selected=0)
    fills: Any
    if colour in SCALE_TITLES:
        sensors = sensors.sort_values(colour, kind="stable", na_position="first")  # high on top
        fills, keys = _shaded(sensors[colour], axes), {}
    elif colour == "cluster":
        fills = sensors["cluster"].map(CLUSTERS).fillna(DROPPED)
        keys = {
            "in no cluster" if kind == "none" else kind: (fill, "white")
            for kind, fill in CLUSTERS.items()
            if fill in set(fills)
        }
    else:
        fills, keys = _by_choice(sensors) if colour == "selected" else KEPT, {}
    if sensors["selected"].any():
        keys |= _choice_keys(KEPT if colour == "selected" else DROPPED)
    if colour == "cluster":  # there, grey means in no cluster
        keys.pop("dropped", None)
    _draw(sensors.assign(fill=fills), Frame.around(sensors), backdrop, axes)
    _legend(keys, axes)
    return axes


def places(sensors: gpd.GeoDataFrame) -> list[list[str]]:
    """The ids in each gathering of kept sensors."""
    return kept_clusters(projected(sensors).get_coordinates(), sensors["selected"])


def close_up(sensors: gpd.GeoDataFrame, group: list[str], backdrop: Backdrop, axes: Axes) -> Axes:
    """The surroundings of one of `places`, with the names of its sensors."""
    ids, sensors = sensors.index, projected(sensors)
    frame = Frame.close_to(sensors.loc[group], Frame.around(sensors))
    near = sensors.cx[frame.west : frame.east, frame.south : frame.north]
    _draw(near.assign(fill=_by_choice(near)), frame, backdrop, axes)
    # In a column, since sensors on opposite carriageways share one spot.
    named = sensors.loc[group[:MOST_NAMES]].get_coordinates().sort_values("y", kind="stable")
    for row, (name, x, y) in enumerate(named.itertuples()):
        axes.annotate(
            _label(name, ids.get_loc(name) + 1),
            (x, y),
            (0.97, 0.55 + 0.115 * (row - (len(named) - 1) / 2)),
            textcoords="axes fraction",
            ha="right",
            va="center",
            size="small",
            parse_math=False,
            bbox={"facecolor": "white", "linewidth": 0, "pad": 1, "alpha": 0.8},
            arrowprops={"arrowstyle": "-", "linewidth": 0.4, "relpos": (0, 0.5), "shrinkA": 0},
            zorder=4,
        )
    return axes


def overview(
    sensors: gpd.GeoDataFrame, groups: dict[str, list[str]], backdrop: Backdrop, axes: Axes
) -> Axes:
    """The mask, with a labelled box around each close-up."""
    sensors = projected(sensors)
    network = Frame.around(sensors)
    boxes = {label: Frame.close_to(sensors.loc[ids], network) for label, ids in groups.items()}
    shown = gpd.GeoSeries([*sensors.geometry, *(shapely.box(*box) for box in boxes.values())])
    square = Frame.around(shown, shapes=(1, 1))  # as the close-ups beside it are
    _draw(sensors.assign(fill=_by_choice(sensors)), square, backdrop, axes)
    _legend(_choice_keys(KEPT), axes)
    for label, box in boxes.items():
        corner = (box.west, box.south)
        axes.add_patch(Rectangle(corner, box.width, box.height, fill=False, lw=0.6, zorder=4))
        axes.annotate(
            label, (box.east, box.north), (1.5, 0), textcoords="offset points", va="top", zorder=5
        )
    return axes


def check_colouring(sensors: gpd.GeoDataFrame, colour: str) -> None:
    known = sensors[~sensors.geometry.isna()].dropna(axis="columns", how="all")
    offered = [each for each in COLOURINGS if each in ("plain", *known.columns)]
    if colour not in offered:
        raise InputError(f"The map cannot be coloured by '{colour}'. Give: {listed(offered)}.")


def _choice_keys(kept_fill: str) -> dict[str, tuple[str, str]]:
    return {"kept": (kept_fill, "black"), "dropped": (DROPPED, "white")}


def _label(name: str, number: int) -> str:
    """A name that the font cannot draw gives way to the sensor's number in the data."""
    font = get_font(findfont(FontProperties()))
    if not all(font.get_char_index(ord(sign)) for sign in name):
        return f"no. {number}"
    return name if len(name) <= LONGEST_NAME else f"{name[:6]}…{name[-7:]}"


def _by_choice(sensors: gpd.GeoDataFrame) -> pd.Series:
    return sensors["selected"].map({1: KEPT, 0: DROPPED})


def _shaded(values: pd.Series, axes: Axes) -> list[str]:
    """The fill of each value. Adds the colour bar."""
    name, known = str(values.name), np.sort(values.dropna())
    # A few extreme sensors would leave all others in one shade.
    tail = 0 if name == "frequency" else len(known) // 50
    low, high = (0, 1) if name == "frequency" else (known[tail], known[-1 - tail])
    colours = ListedColormap(shades(name)).with_extremes(bad=DROPPED)
    scale = ScalarMappable(Normalize(low, high), colours)
    axes.figure.colorbar(
        scale,
        cax=axes.inset_axes((1.025, 0, 0.035, 1)),
        label=SCALE_TITLES[name],
        format=None if name == "mae" else PercentFormatter(1, decimals=0),
        extend="both" if tail else "neither",
    ).outline.set(linewidth=0.5)
    return [to_hex(rgba) for rgba in scale.to_rgba(values.to_numpy(float))]


def _draw(sensors: gpd.GeoDataFrame, frame: Frame, backdrop: Backdrop, axes: Axes) -> None:
    frame.show(axes)
    backdrop.draw(frame, sensors.crs, axes)
    points_across = 72 * axes.get_position(original=True).width * axes.figure.bbox.width
    size = np.clip(0.3 * points_across / axes.figure.dpi / np.sqrt(len(sensors)), 2.2, 6.5)
    for kept, rows in sensors.groupby("selected"):
        rows.plot(
            ax=axes,
            color=rows["fill"].tolist(),
            markersize=(size + 1.2 * kept) ** 2,
            edgecolor="black" if kept else "white",
            linewidth=size / (6 if kept else 12),
            zorder=2 + kept,
        )
    axes.set(xlabel="", ylabel="")  # geopandas names the projection's axes


def _legend(keys: dict[str, tuple[str, str]], axes: Axes) -> None:
    handles = [
        Line2D([], [], linestyle="", marker="o", color=fill, markeredgecolor=border, label=label)
        for label, (fill, border) in keys.items()
    ]
    if handles:
        axes.legend(
            handles=handles,
            loc="upper center",
            bbox_to_anchor=(0.5, 0),
            ncols=3,
            frameon=False,
            borderaxespad=0.1,
            handletextpad=0,
            columnspacing=0.8,
        )
