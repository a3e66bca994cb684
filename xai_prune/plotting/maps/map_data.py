"""All that the interactive map and its table can show, as plain values for `view.js`."""

import base64
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from xai_prune.analysis import accuracy, losses, reliance
from xai_prune.analysis.findings import Findings
from xai_prune.plotting.maps import palette
from xai_prune.plotting.maps.tiles import tiles
from xai_prune.schema.results import Explanation, Result
from xai_prune.wording import decimals

if TYPE_CHECKING:
    import geopandas as gpd

Layer = dict[str, Any]


def map_data(findings: Findings, kept: int | None) -> dict[str, Any]:
    """A study's layers: the best set of every size and, at the levels, each method's best."""
    manifest, data, metric = findings.manifest, findings.manifest.data, findings.settings.metric
    rivals = accuracy.pruned(findings.metrics).dropna(subset="mae")[["kept", "method"]]
    results = [*findings.sets.values()]
    results += [findings.best(*each) for each in rivals.drop_duplicates().to_numpy().tolist()]
    layers = [_study_layer(findings, result) for result in dict.fromkeys(results)]
    ends = {"no_sensors": findings.floor, "all_sensors": findings.whole}
    facts: dict[str, list[Any]] = {
        "name": data.names,
        "cost": [manifest.rules.costs.get(each) for each in data.ids],
        "group": [manifest.rules.groups.get(each) for each in data.ids],
        "missing": data.missing_shares if max(data.missing_shares) >= 0.005 else [],
    }
    points = findings.points if findings.has_geography else None
    return collect(data.ids, points, layers, kept, findings.options.basemap) | {
        "title": manifest.title,
        "recommended": findings.recommended_size(),
        "metric": metric.upper(),
        "variables": [
            {"name": name, "unit": unit, "scale": scale}
            for name, unit, scale in zip(
                data.variables or [""],
                manifest.units,
                manifest.preparation.variable_scales,
                strict=True,
            )
        ],
        "ends": {
            name: packed(losses.series_errors(end, findings.settings.power))
            for name, end in ends.items()
            if end
        },
        "decimals": decimals(findings.floor.val_mae if findings.floor else 1),
        "facts": {name: values for name, values in facts.items() if any(values)},
        "unjudged": [data.ids.index(each) for each in manifest.preparation.unjudged],
    }


def layer(kept: int, method: str, table: pd.DataFrame) -> Layer:
    """`table` has a row per sensor, in order: `selected`, and any of `mae`, `frequency` and
    `cluster`."""
    known = table.dropna(axis="columns", how="all")
    content = {"kept": kept, "method": method, "mask": _bits(table["selected"])}
    if "mae" in known:
        content["errors"] = packed(known["mae"])
    if "frequency" in known:
        content["frequency"] = packed(known["frequency"])
    if "cluster" in known:
        kinds = known["cluster"].fillna("none")
        content["clusters"] = {place: kind for place, kind in enumerate(kinds) if kind != "none"}
    return content


def collect(
    ids: Sequence[str],
    points: "gpd.GeoSeries | None",
    layers: list[Layer],
    kept: int | None,
    basemap: str,
) -> dict[str, Any]:
    """`points` is in degrees, by id. The map opens at `kept` sensors, or else with no set."""
    places, far = {}, []
    if points is not None:
        from xai_prune.analysis.geography import far_sensors

        far = [ids.index(sensor) for sensor in far_sensors(points)]
        degrees = points.get_coordinates()[["y", "x"]].round(6)
        places = dict(zip(degrees.index, degrees.to_numpy().tolist(), strict=True))
    return {
        "ids": list(ids),
        "points": [places.get(sensor) for sensor in ids],
        "far": far,
        "layers": layers,
        "start": kept,
        "basemap": tiles(basemap),
        "colours": {
            "kept": palette.KEPT,
            "dropped": palette.CLOSING,
            "unknown": palette.DROPPED,
            "clusters": palette.CLUSTERS,
            **{name: palette.shades(name) for name in palette.SCALES},
        },
    }


def packed(values: ArrayLike) -> str:
    """As short as three digits in JSON, but unrounded, so that the page rounds only once."""
    return base64.b64encode(np.asarray(values, "<f4").tobytes()).decode()


def _bits(mask: ArrayLike) -> str:
    return base64.b64encode(np.packbits(np.asarray(mask, bool)).tobytes()).decode()


def _study_layer(findings: Findings, result: Result) -> Layer:
    run = result.run
    content = {"kept": run.kept, "method": run.method, "mask": _bits(result.mask)}
    if run.kept in findings.levels:
        known = findings.with_clusters if findings.has_geography else findings.by_sensor
        content = layer(run.kept, run.method, known(result))
    content |= {
        "seed": run.seed,
        "best": result is findings.sets[run.kept],
        "sampled": result.sampled,
        "errors": packed(losses.series_errors(result, findings.settings.power)),
    }
    explanation = findings.record.explanations.get(run)
    return content | (_explained(findings, result, explanation) if explanation else {})


def _explained(findings: Findings, result: Result, explanation: Explanation) -> Layer:
    """Sensors go by their places."""
    why = reliance.why(findings, result, explanation).reindex(findings.ids)
    place = {sensor: number for number, sensor in enumerate(findings.ids)}
    content = {
        "added": packed(why["added_mae"]),
        "reliant": [[place[each] for each in others] for others in why["relied_on_by"]],
        "covering": [[place[each] for each in others] for others in why["covered_by"]],
        "substitutes": [
            [[place[each], f"{share:.0%}"] for each, share in shares.items()]
            for shares in why["substitutes"]
        ],
    }
    if len(explanation.shapley):
        shares = reliance.importance(findings, result, explanation.shapley)["value"]
        content["share"] = packed(shares.reindex(findings.ids))
    if len(explanation.graph):
        content["graph"] = explanation.graph[:, :2].astype(int).tolist()
    return content
