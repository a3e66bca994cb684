"""All that the report shows, as plain values. The template computes nothing."""

import dataclasses
from typing import Any

import pandas as pd

from xai_prune.analysis import accuracy, comparisons, losses, reliance, statements
from xai_prune.analysis.findings import Findings
from xai_prune.analysis.verdict import Verdict
from xai_prune.options import spelled
from xai_prune.plotting.maps import assets
from xai_prune.plotting.maps.map_data import map_data
from xai_prune.report.images import images
from xai_prune.wording import counted

MOST_EXPLAINED = 20
MOST_LOSERS = 8
MOST_CHIPS = 60


def summarise(findings: Findings) -> dict[str, Any]:
    manifest, verdict = findings.manifest, Verdict.from_findings(findings)
    return {
        "data": manifest.data,
        "about": _about(findings),
        "horizon": statements.length(findings.manifest, manifest.settings.horizon),
        "headline": verdict.answer + verdict.comparisons,
        "cautions": verdict.cautions,
        "choice": _choice(findings) if findings.levels else None,
        "accuracy": findings.summary.to_dict("records"),
        "differences": findings.differences.to_dict("records"),
        "stability": findings.stability.to_dict("records"),
        "geography": _geography(findings) if findings.has_geography and findings.levels else None,
        "cost": manifest.costs,
        "located": findings.located,
        "commands": manifest.commands,
        "settings": [spelled(*each) for each in dataclasses.asdict(manifest.settings).items()],
        "trained_on": sorted({result.trained_on for result in findings.results} - {""}),
        "versions": manifest.versions,
    }


def _about(findings: Findings) -> list[str]:
    data, settings = findings.manifest.data, findings.manifest.settings
    period = f", {data.start[:10]} to {data.end[:10]}" if data.start and data.end else ""
    horizon, window = (
        statements.length(findings.manifest, steps) for steps in (settings.horizon, settings.window)
    )
    return [
        counted(len(data.ids), "sensor"),
        counted(data.rows, "row") + period,
        f"forecasts {horizon} from the last {window}",
        f"model {settings.model}, preset {settings.preset}",
    ]


def _choice(findings: Findings) -> dict[str, Any]:
    kept, costs = findings.focus, findings.manifest.rules.costs
    result, sensors = findings.sets[kept], findings.kept_ids(findings.sets[kept])
    explanation = findings.record.explanations.get(result.run)
    why = reliance.why(findings, result, explanation) if explanation else None
    levels = findings.curve.set_index("kept").loc[findings.levels].reset_index()
    levels["cost"] = [
        sum(costs.get(each, 0) for each in findings.kept_ids(findings.sets[level]))
        for level in findings.levels
    ]
    losers = losses.losers(findings, result).head(MOST_LOSERS)
    return {
        "kept": kept,
        "run": result.run,
        "sensors": sensors[:MOST_CHIPS],
        "more_sensors": len(sensors[MOST_CHIPS:]),
        "constraints": statements.constraints(findings),
        "agreement": comparisons.agreement(findings, result),
        "levels": levels.to_dict("records"),
        "has_costs": bool(costs),
        "needs": "",
        "risks": statements.risks(findings, result),
        "why": [] if why is None else _records(why[why["selected"] == 1].head(MOST_EXPLAINED)),
        "losers": _records(losers.assign(covered_by=_covering(why))),
        "images": images(findings),
        "assets": assets.head(with_leaflet=findings.has_geography),
        "map_data": assets.inert_json(map_data(findings, kept)),
    }


def _covering(why: pd.DataFrame | None) -> pd.Series | str:
    return "" if why is None else why["covered_by"]


def _records(by_sensor: pd.DataFrame) -> list[dict[str, Any]]:
    return by_sensor.reset_index().to_dict("records")


def _geography(findings: Findings) -> dict[str, Any]:
    spatial, runs = findings.spatial, [findings.sets[kept] for kept in findings.levels]
    moran = pd.concat(accuracy.rows_of(findings.moran, run.run) for run in runs)
    return {
        "moran": moran.to_dict("records"),
        "distance": [
            {
                "kept": run.run.kept,
                **spatial.skill_against_distance(findings.sensors_of(run))._asdict(),
            }
            for run in runs
        ],
        "neighbours": spatial.knn.counts.max(),
        "band": spatial.distance.band,
        "islands": spatial.distance.islands,
    }
