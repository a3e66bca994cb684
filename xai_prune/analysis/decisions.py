"""How many sensors are needed, why each one is kept, and who loses."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from xai_prune.analysis import accuracy
from xai_prune.schema.records import CALENDAR, UNPRUNED, Explanation, Run

MOST_NAMES = 5
NOTICEABLE = 0.01
"""A sensor relies on another if its error rises by this share without it."""
WORTHWHILE = 0.2
"""A substitute wins back at least this share of a loss."""
PEAK_SHARE = 0.25


class Need(NamedTuple):
    """The rises are in percent, over the all-sensor run with the lowest validation MAE."""

    tolerance: float
    kept: int
    validation_rise: float
    test_rise: float
    confirmed: bool
    """Whether the test rows, which had no part in the choice, meet the tolerance too."""


def rises(metrics: pd.DataFrame) -> pd.DataFrame:
    """By level, from most sensors to fewest: the recommended set's rises, as in `Need`."""
    errors = ["val_mae", "mae"]
    whole = metrics[metrics["method"] == UNPRUNED].nsmallest(1, "val_mae")[errors].min()
    levels = accuracy.best_runs(metrics, by=["kept"]).set_index("kept")[errors]
    return (100 * (levels / whole - 1)).set_axis(["validation_rise", "test_rise"], axis=1)


def needed(metrics: pd.DataFrame, tolerance: float, sensors: int) -> Need:
    """The smallest trained level that meets `tolerance` on validation rows, or else all sensors."""
    table = rises(metrics)
    for kept, validation, test in table[table["validation_rise"] <= tolerance].tail(1).itertuples():
        return Need(tolerance, int(kept), validation, test, test <= tolerance)
    return Need(tolerance, sensors, 0.0, 0.0, True)


def why(one_run: pd.DataFrame, explanation: Explanation) -> pd.DataFrame:
    """By sensor, from a run's rows of `sensors`; the kept ones first, by what their failure adds.

    `substitutes` maps ids to the share of that loss which they win back.
    """
    ids, kept = one_run["sensor"].to_numpy(), one_run["selected"].to_numpy(bool)
    links = pd.DataFrame(explanation.links, columns=["silent", "harmed"])
    links = links.assign(added=explanation.link_added).sort_values("added", ascending=False)
    threshold = NOTICEABLE * one_run["mae"].to_numpy()[links["harmed"]]
    links = links[(links["silent"] != links["harmed"]) & (links["added"] > threshold)]

    def partners(of: str, other: str, among: np.ndarray) -> list[list[str]]:
        found = links.groupby(of)[other].agg(list).to_dict()
        return [ids[found.get(n, [])[:MOST_NAMES]].tolist() * int(on) for n, on in enumerate(among)]

    added, substitutes = np.full(len(ids), np.nan), [dict[str, float]() for _ in ids]
    added[kept] = explanation.added
    trials = zip(explanation.substitutes, explanation.substitute_added, strict=True)
    for sensor, (candidates, left) in zip(np.flatnonzero(kept), trials, strict=True):
        if added[sensor] > 0:
            won = pd.Series(1 - left / added[sensor], ids[candidates]).clip(upper=1)
            substitutes[sensor] = won[won >= WORTHWHILE].sort_values(ascending=False).to_dict()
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


def example(explanation: Explanation, ids: Sequence[str]) -> dict[str, pd.DataFrame]:
    """Readings and forecasts of two typical sensors, by step. A gap in time is NaN."""
    steps = pd.RangeIndex(explanation.example_ticks[-1] + 1, name="step")
    return {
        ids[sensor]: pd.DataFrame(
            explanation.example[:, place].T, explanation.example_ticks, ["reading", "forecast"]
        )
        .reindex(steps)
        .reset_index()
        for place, sensor in enumerate(explanation.example_sensors)
    }


def beside_references(table: pd.DataFrame, run: Run, key: str) -> pd.DataFrame:
    """By `key` (a week, an hour, a sensor): a run's MAE beside that with all sensors and none."""
    columns = {
        "mae": accuracy.rows_of(table, run),
        "all_sensors": table[table["method"] == UNPRUNED],
        "no_sensors": table[table["method"] == CALENDAR],
    }
    return pd.DataFrame({name: rows.groupby(key)["mae"].mean() for name, rows in columns.items()})


def with_peaks(by_hour: pd.DataFrame) -> pd.DataFrame:
    """Marks the quarter of the day in which the calendar alone errs most, whatever is measured."""
    hardest = by_hour["no_sensors"].nlargest(int(PEAK_SHARE * len(by_hour)))
    return by_hour.assign(peak=by_hour.index.isin(hardest.index))
