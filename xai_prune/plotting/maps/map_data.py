"""All that the interactive map and its table can show, as plain values for `sensors.js`."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import pandas as pd

from xai_prune.analysis import accuracy, reliance
from xai_prune.analysis.findings import Findings
from xai_prune.plotting.maps.palette import CLUSTERS, DROPPED, KEPT, SCALES, shades
from xai_prune.plotting.maps.tiles import tiles
from xai_prune.schema.results import Result

if TYPE_CHECKING:
    import geopandas as gpd

Layer = dict[str, Any]


def map_data(findings: Findings, kept: int) -> dict[str, Any]:
    """A study's layers: at each level the recommended set, then each method's best run."""
    data, layers = findings.manifest.data, []

    def table(result: Result) -> pd.DataFrame:
        known = findings.with_clusters if findings.has_geography else findings.by_sensor
        return known(result).assign(missing=data.missing_shares)

    for level in findings.levels:
        first, methods = (
            findings.sets[level],
            accuracy.pruned(findings.metrics).dropna(subset="mae"),
        )
        explained = table(first)
        if explanation := findings.record.explanations.get(first.run):
            why = reliance.why(findings, first, explanation)
            explained = explained.join(why.drop(columns="selected"))
        layers.append(layer(level, f"recommended ({first.run.method})", explained))
        for method in methods.query(f"kept == {level}")["method"].unique():
            layers.append(layer(level, method, table(findings.best(level, method))))
    points = findings.points if findings.has_geography else None
    return collect(data.ids, points, layers, kept, findings.options.basemap)


def layer(kept: int, title: str, table: pd.DataFrame) -> Layer:
    """`table` has a row per sensor, in order, and `selected` with any other known columns."""

    def plain(column: pd.Series) -> list[Any]:
        if column.dtype.kind == "f" and column.name != "cost":
            column = column.map(lambda number: float(f"{number:.5g}"))
        return column.astype(object).where(column.notna(), None).tolist()

    columns = {name: plain(column) for name, column in table.items() if column.notna().any()}
    return {"kept": kept, "title": title, "columns": columns}


def collect(
    ids: Sequence[str], points: "gpd.GeoSeries | None", layers: list[Layer], kept: int, basemap: str
) -> dict[str, Any]:
    """`points` is in degrees, by id. The map opens at the first layer with `kept` sensors."""
    places = (
        {} if points is None else points.get_coordinates()[["y", "x"]].round(6).T.to_dict("list")
    )
    return {
        "names": list(ids),
        "points": [places.get(sensor) for sensor in ids],
        "layers": layers,
        "start": kept,
        "basemap": tiles(basemap),
        "colours": {
            "kept": KEPT,
            "dropped": DROPPED,
            "clusters": CLUSTERS,
            **{name: shades(name) for name in SCALES},
        },
    }
