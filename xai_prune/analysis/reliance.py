"""Why each sensor is kept: who relies on it, what could replace it, and what it is worth."""

import numpy as np
import pandas as pd

from xai_prune.analysis.findings import Findings
from xai_prune.schema.results import NOTICEABLE, Explanation, Result

WORTHWHILE = 0.2
"""A substitute wins back at least this share of a loss."""


def why(findings: Findings, result: Result, explanation: Explanation) -> pd.DataFrame:
    """By sensor; the kept ones first, by what their failure adds.

    `substitutes` maps ids to the share of that loss which they win back.
    """
    ids, kept = np.array(findings.ids, dtype=object), result.mask
    links = pd.DataFrame(explanation.links, columns=["silent", "harmed"])
    links = links.assign(added=explanation.link_added).sort_values("added", ascending=False)
    threshold = NOTICEABLE * findings.sensors_of(result)["mae"].to_numpy()[links["harmed"]]
    links = links[(links["silent"] != links["harmed"]) & (links["added"] > threshold)]

    def partners(of: str, other: str, among: np.ndarray) -> list[list[str]]:
        found = links.groupby(of)[other].agg(list).to_dict()
        return [ids[found.get(n, [])].tolist() if on else [] for n, on in enumerate(among)]

    added, substitutes = np.full(len(ids), np.nan), [dict[str, float]() for _ in ids]
    added[kept] = explanation.added
    trials = zip(explanation.substitutes, explanation.substitute_added, strict=True)
    for sensor, (candidates, left) in zip(np.flatnonzero(kept), trials, strict=True):
        if added[sensor] > 0:
            won = np.minimum(1 - left / added[sensor], 1)
            best = [n for n in np.argsort(-won, kind="stable") if won[n] >= WORTHWHILE]
            substitutes[sensor] = {ids[candidates[n]]: float(won[n]) for n in best}
    table = pd.DataFrame(
        {
            "selected": kept.astype(int),
            "added_mae": added,
            "relied_on_by": partners("silent", "harmed", kept),
            "substitutes": substitutes,
            "covered_by": partners("harmed", "silent", ~kept),
        },
        pd.Index(ids, name="sensor"),
    )
    return table.sort_values("added_mae", ascending=False, kind="stable")


def importance(findings: Findings, result: Result, shapley: np.ndarray) -> pd.DataFrame:
    """By kept sensor, most important first: its Shapley `value` as a share of the network's, with
    its standard `error`, and the same in the study's metric."""
    saved, error = shapley.astype(float)
    whole = findings.ends.floor - findings.ends.whole
    whole = whole if whole > 0 else np.nan
    columns = {"value": saved / whole, "error": error / whole, "saved": saved, "saved_error": error}
    table = pd.DataFrame(columns, pd.Index(findings.kept_ids(result), name="sensor"))
    return table.sort_values("saved", ascending=False, kind="stable")


def failures(findings: Findings, result: Result, explanation: Explanation) -> pd.DataFrame:
    """By the number that fail together: the worst `sensors` to lose, and their `added_mae`."""
    worst = int(np.nan_to_num(explanation.added).argmax())
    rows = [([findings.kept_ids(result)[worst]], float(explanation.added[worst]))]
    if len(explanation.worst_pair):
        *pair, added = explanation.worst_pair.tolist()
        rows.append(([findings.ids[int(sensor)] for sensor in pair], added))
    return pd.DataFrame(
        rows, pd.RangeIndex(1, len(rows) + 1, name="failed"), ["sensors", "added_mae"]
    )


def example(
    findings: Findings, result: Result, explanation: Explanation
) -> list[tuple[str, bool, pd.DataFrame]]:
    """Of typical series: the name, whether it is kept, and its readings and forecasts by step."""
    steps, names = (
        pd.RangeIndex(explanation.example_ticks[-1] + 1, name="step"),
        findings.manifest.data.series,
    )
    return [
        (
            names[series],
            not result.dropped_series[series],
            pd.DataFrame(trace.T, explanation.example_ticks, ["reading", "forecast"])
            .reindex(steps)
            .reset_index(),
        )
        for series, trace in zip(
            explanation.example_sensors, explanation.example.swapaxes(0, 1), strict=True
        )
    ]
