"""Reasons to doubt one set."""

from collections.abc import Iterable, Iterator

import numpy as np
import pandas as pd

from xai_prune.analysis import losses, tables
from xai_prune.analysis.findings import Findings
from xai_prune.analysis.recommendation import VALUE_TO_KEEP, Rule, better_than_all
from xai_prune.analysis.statements import called, error_name
from xai_prune.schema.results import NOTICEABLE, Result
from xai_prune.schema.runs import RANDOM, UNPRUNED, Mask
from xai_prune.wording import counted, figure, listed, variable_names

HELD = (0.85, 0.95)
VALUE_SLACK = 0.05
MUCH_WORSE = 0.1
SMALL_GAP = 0.15
"""Of what a set saves. A larger gap to random sets is unproven only as they vary so much."""
EXACT = 1e-5
"""An error below this share of the readings is rounding."""
LITTLE_VALUE, MANY = 0.25, 0.25
"""A share of one sensor's own value, and a share of the sensors."""


def of_set(findings: Findings, result: Result) -> list[str]:
    return [
        *of_errors(findings, result),
        *_random_sets(findings, result),
        *_folds(findings, result),
    ]


def of_errors(findings: Findings, result: Result) -> Iterator[str]:
    floor, power, size = findings.floor, findings.settings.power, counted(result.run.kept, "sensor")
    if not floor:
        return
    repeating = ~result.mask & _repeat_the_calendar(floor)
    if (error := result.errors.error(power)) > (without := floor.errors.error(power)):
        yield (
            f"On test rows, the set of {size} is worse than no sensor at all: its "
            f"{error_name(findings)} is {figure(error)} against {figure(without)}."
        )
    elif power == 1:
        yield from _worse_than_floor(findings, result, floor, ~result.mask & ~repeating)
    if repeating.any():
        names = _names(findings, np.flatnonzero(repeating))
        yield (
            f"The test readings of {counted(repeating.sum(), 'dropped sensor')} repeat earlier "
            f"days exactly, as those that a publisher has filled in do: {names}. Their errors "
            "flatter the set, and say nothing of what a working sensor there would read."
        )
    yield from _variables_lost(findings, result)
    held = tables.coverage(result, findings.settings)
    if held < HELD[0] or held > HELD[1]:
        outcome = "too narrow" if held < HELD[0] else "wider than they need be"
        yield f"The 90% intervals held {held:.0%} of the test readings, so they are {outcome}."
    unread = result.mask & np.isnan(tables.sensor_mae(result, findings.manifest))
    if unread.any() and result.run.method != UNPRUNED and not result.sampled:
        yield f"Kept, but without a usable test reading: {listed(np.array(findings.ids)[unread])}."


def of_rule(findings: Findings, rule: Rule, kept: int) -> Iterator[str]:
    best = better_than_all(findings.allowed)
    if best is not None and rule.kind in ("value", "tolerance"):
        yield (
            f"The model does clearly better with {counted(best['kept'], 'sensor')} than with all, "
            "so the sizes were judged against that set instead."
        )
    if rule.kind == "value":
        yield from _variables_behind(findings, findings.sets[kept])
        yield from _left_behind(findings, findings.sets[kept])
    if rule.kind == "own":
        enough = findings.recommended_size(Rule("value", VALUE_TO_KEEP)) or 0
        if enough > kept:
            yield (
                f"This size is that of your own set. To keep {VALUE_TO_KEEP:.0%} of the value "
                f"takes {enough} sensors: give --keep {enough} for that set."
            )
    if not is_confirmed(findings, rule, kept):
        yield (
            "The test rows disagree with the validation rows: there, this set does not do what it "
            "was chosen for. Consider a larger one."
        )


def is_confirmed(findings: Findings, rule: Rule, kept: int) -> bool:
    """The smallest size that keeps 90% keeps barely that, so on other rows it has some slack."""
    on_test = findings.curve.query(f"kept == {kept}")[rule.column(findings.manifest)[1]]
    if any(_variables_lost(findings, findings.sets[kept])):
        return False
    if rule.kind in ("own", "budget"):
        return bool((on_test > 0).all())
    return bool(rule.is_met(on_test + (VALUE_SLACK if rule.kind == "value" else 0)).all())


def _worse_than_floor(
    findings: Findings, result: Result, floor: Result, among: Mask
) -> Iterator[str]:
    """Variable by variable, as a station's mean would hide one."""
    variables = findings.manifest.data.variables or [""]
    ours, theirs = (
        losses.series_errors(each, 1).reshape(len(among), -1) for each in (result, floor)
    )
    places = []
    for variable, own, usual in zip(variables, ours.T, theirs.T, strict=True):
        if len(worse := np.flatnonzero(among & (own > (1 + MUCH_WORSE) * usual))):
            what = f"for {variable_names([variable])} " if variable else ""
            names = _names(findings, worse[np.argsort(-own[worse])])
            places.append(f"{what}at {counted(len(worse), 'sensor')}: {names}")
    if places:
        yield f"On test rows, the estimates are worse than with no sensor {'; '.join(places)}."


def _variables_behind(findings: Findings, result: Result) -> Iterator[str]:
    """A rare variable that loses no station keeps all of its value, and lifts the mean."""
    rows = losses.variable_rows(findings, result) if findings.manifest.data.variables else []
    if shares := [
        f"{row['value_kept']:.0%} for {variable_names([row['variable']])}"
        for row in rows
        if 0 <= row["value_kept"] < VALUE_TO_KEEP - VALUE_SLACK
    ]:
        yield (
            "The share of the value is one for all variables together. On test rows, it is only "
            f"{', '.join(shares)}. If one of them matters most, study it alone."
        )


def _names(findings: Findings, sensors: Iterable[int]) -> str:
    return listed(called(findings, findings.ids[each]) for each in sensors)


def _repeat_the_calendar(floor: Result) -> Mask:
    errors, readings = (
        each.reshape(len(floor.mask), -1).sum(axis=1)
        for each in (floor.errors.absolute, floor.errors.level)
    )
    return errors < EXACT * readings


def _variables_lost(findings: Findings, result: Result) -> Iterator[str]:
    """The rule keeps every variable above its floor on validation rows only."""
    if findings.manifest.data.variables and findings.whole:
        rows = losses.variable_rows(findings, result)
        if worse := [row["variable"] for row in rows if row["error_dropped"] > row["no_sensors"]]:
            yield (
                f"On test rows, the estimates of {variable_names(worse)} at the dropped sensors "
                "are worse than with no sensor."
            )


def _left_behind(findings: Findings, result: Result) -> Iterator[str]:
    """Where some sensors read far larger numbers than the rest, 90% of the value can be theirs."""
    assert findings.floor and findings.whole
    ours, floor, whole = (
        tables.sensor_mae(each, findings.manifest)
        for each in (result, findings.floor, findings.whole)
    )
    has_value = whole < (1 - MUCH_WORSE) * floor
    behind = ~result.mask & has_value & (floor - ours < LITTLE_VALUE * (floor - whole))
    if findings.settings.power == 1 and behind.mean() >= MANY:
        names = _names(findings, np.flatnonzero(behind))
        yield (
            f"This set does next to nothing for {counted(behind.sum(), 'dropped sensor')}, whose "
            f"errors weigh little in the network's: {names}. If their unit differs, convert it."
        )


def _random_sets(findings: Findings, result: Result) -> Iterator[str]:
    run, metric = result.run, findings.settings.metric
    if run.kept not in findings.levels:
        return
    chance = findings.metrics.query(f"method == '{RANDOM}' and kept == {run.kept}")[metric].mean()
    error = result.errors.error(findings.settings.power)
    if np.isnan(chance):
        return
    tests = findings.differences.query(f"kept == {run.kept} and against == '{RANDOM}'")
    is_unproven = tests["p_value"].notna().any() and not (tests["verdict"] == "better").any()
    numbers = (
        f"a test error over all sensors of {figure(chance, 4)} on average, against "
        f"{figure(error, 4)}"
    )
    if chance <= (1 + NOTICEABLE) * error:
        yield (
            f"Random sets of {run.kept} do as well ({numbers}), so the number of sensors matters "
            "more than which they are."
        )
    elif is_unproven and chance - error < SMALL_GAP * findings.saved(result):
        yield f"Random sets of {run.kept} may do as well: the gap ({numbers}) is within noise."


def _folds(findings: Findings, result: Result) -> Iterator[str]:
    folds = findings.manifest.folds
    if not folds or folds[0]["recommended_run"] != result.run.name:
        return
    failed = pd.DataFrame(folds).query(
        f"recommended_error > {1 + MUCH_WORSE} * error or recommended_error_dropped > floor_dropped"
    )
    if len(failed):
        blocks = listed(f"{row.start} to {row.end}" for row in failed.itertuples())
        yield (
            "This set does not hold throughout. Another choice, or no sensor, does clearly "
            f"better from {blocks}."
        )
