"""What a set loses: when, at which sensors, in which variables, and how many episodes."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from xai_prune.analysis import tables
from xai_prune.analysis.findings import Findings
from xai_prune.schema.results import EPISODES, Explanation, Result

PEAK_SHARE = 0.25
WHOLE_WEEK = 6.5
"""In days."""


def by_week(findings: Findings, result: Result) -> pd.DataFrame:
    """By week since training, from 1, with the `days` of it that the test rows span."""
    table = _by_period(findings, result, "week")
    _, trained, first, stop = findings.manifest.preparation.edges
    first, stop = (
        (np.array([first, stop]) - trained)
        * (findings.manifest.data.step_seconds or np.nan)
        / 86_400
    )
    days = np.minimum(7 * table.index + 7, stop) - np.maximum(7 * table.index, first)
    return table.assign(days=days).set_axis(table.index + 1)


def whole_weeks(findings: Findings, result: Result) -> pd.DataFrame:
    """A part of a week has other weekdays than the rest, which would pass for ageing."""
    return by_week(findings, result).query(f"days >= {WHOLE_WEEK}")


def by_hour(findings: Findings, result: Result) -> pd.DataFrame:
    """`peak` marks the quarter of the day in which the floor errs most, whatever is measured."""
    table = _by_period(findings, result, "hour")
    hardest = table["no_sensors"].nlargest(int(PEAK_SHARE * len(table)))
    return table.assign(peak=table.index.isin(hardest.index))


def losers(findings: Findings, result: Result) -> pd.DataFrame:
    """The dropped sensors, from the one whose error rises most."""
    ids = pd.Index(findings.ids, name="sensor")
    table = _beside_ends(
        findings, result, lambda each: pd.Series(tables.sensor_mae(each, findings.manifest), ids)
    )
    dropped = table[~result.mask].dropna(subset="mae")
    dropped = dropped.assign(rise=dropped["mae"] - dropped["all_sensors"])
    return dropped.sort_values("rise", ascending=False)


def assessment(
    findings: Findings, result: Result, explanation: Explanation | None = None
) -> pd.DataFrame:
    """A row per dropped sensor and variable, in the data's units, on test rows.

    With an `explanation` come the best-correlated kept neighbour and interpolation's error.
    """
    table = _by_series(findings, result)
    if explanation and len(explanation.neighbours):
        place, correlation = explanation.neighbours
        neighbours = pd.Series(findings.ids).reindex(place.astype(int)).to_numpy()
        table = table.assign(neighbour=neighbours, correlation=correlation)
        if findings.has_geography:
            from xai_prune.analysis.geography import in_metres

            metres = in_metres(findings.points)
            here, there = (
                metres.reindex(table[each]).to_numpy() for each in ("sensor", "neighbour")
            )
            table["distance_km"] = np.hypot(*(here - there).T) / 1000
    if explanation and len(explanation.interpolation):
        table["interpolation_mae"] = explanation.interpolation
    keys = ["sensor", "variable"] if findings.manifest.data.variables else ["sensor"]
    dropped = table[result.dropped_series & (table["readings"] > 0)]
    return dropped.drop(columns=["variable"][len(keys) - 1 :]).set_index(keys)


def by_variable(findings: Findings, result: Result) -> pd.DataFrame:
    """Each variable's errors and episodes at its dropped sensors, in its own unit, on test rows."""
    return pd.DataFrame(variable_rows(findings, result)).set_index("variable")


def variable_rows(findings: Findings, result: Result) -> list[dict[str, Any]]:
    """`by_variable` without pandas, which is too slow for every size of a curve."""
    assert findings.floor and findings.whole
    names, rows = findings.manifest.data.variables or [""], []
    scales, power = findings.manifest.preparation.variable_scales, findings.settings.power
    measured, errors = result.errors.observed.sum(axis=1) > 0, series_errors(result, power)
    for number, scale in enumerate(scales):
        among = measured & (np.arange(len(measured)) % len(names) == number)
        dropped = among & result.dropped_series
        ends = tables.Ends(
            *(each.errors.error(power, among) for each in (findings.floor, findings.whole))
        )
        worst = np.where(dropped, errors, -1).argmax()
        rows.append(
            {
                "variable": names[number],
                "sensors": among.sum(),
                "dropped": dropped.sum(),
                "mae_dropped": scale * result.errors.error(1, dropped),
                "error_dropped": scale * result.errors.error(power, dropped),
                "all_sensors": scale * findings.whole.errors.error(power, dropped),
                "no_sensors": scale * findings.floor.errors.error(power, dropped),
                "value_kept": ends.value_kept(result.errors.error(power, among)),
                **dict(zip(EPISODES, result.errors.episodes[:, dropped].sum(axis=1), strict=True)),
                "worst_sensor": findings.ids[worst // len(names)] if dropped.any() else None,
                "worst_error": errors[worst] if dropped.any() else np.nan,
            }
        )
    return rows


def series_errors(result: Result, power: int) -> NDArray[np.float64]:
    """[series] the test MAE or, with a `power` of 2, the RMSE, in each variable's own unit."""
    sums = result.errors.absolute if power == 1 else result.errors.squared
    with np.errstate(invalid="ignore"):
        return (sums.sum(axis=1) / result.errors.observed.sum(axis=1)) ** (1 / power)


def _by_series(findings: Findings, result: Result) -> pd.DataFrame:
    assert findings.floor
    errors, manifest = result.errors, findings.manifest
    variables, readings = manifest.data.variables or [""], errors.observed.sum(axis=1)
    count = np.where(readings > 0, readings, np.nan)
    mae, rmse, bias = series_errors(result, 1), series_errors(result, 2), errors.signed / count
    floor = findings.floor.errors
    columns = {
        "sensor": np.repeat(findings.ids, len(variables)),
        "variable": variables * len(findings.ids),
        "readings": readings.astype(int),
        "mae": mae,
        "rmse": rmse,
        "no_sensors": floor.absolute.sum(axis=1) / floor.observed.sum(axis=1).clip(min=1),
        "bias": bias,
        "spread": np.sqrt((rmse**2 - bias**2).clip(min=0)),
        "relative_error": mae * count / np.where(errors.level > 0, errors.level, np.nan),
        "threshold": np.array(manifest.preparation.thresholds or np.nan, dtype=float),
    }
    counts = pd.DataFrame(errors.episodes.T, columns=EPISODES).astype("Int64")
    return pd.DataFrame(columns).join(counts)


def _by_period(findings: Findings, result: Result, period: str) -> pd.DataFrame:
    return _beside_ends(
        findings, result, lambda each: tables.by_period(each, period, findings.settings)["mae"]
    )


def _beside_ends(
    findings: Findings, result: Result, error: Callable[[Result], pd.Series]
) -> pd.DataFrame:
    results = {"mae": result, "all_sensors": findings.whole, "no_sensors": findings.floor}
    return pd.DataFrame({name: error(each) if each else np.nan for name, each in results.items()})
