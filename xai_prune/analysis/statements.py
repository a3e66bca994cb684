"""The results in sentences, for someone who knows the network and not the methods."""

import math
from datetime import timedelta
from typing import Any

import pandas as pd

from xai_prune.analysis import losses
from xai_prune.analysis.findings import Findings
from xai_prune.analysis.recommendation import Rule
from xai_prune.schema.results import Result
from xai_prune.schema.study import Manifest
from xai_prune.wording import counted, duration, figure, listed, printable, variable_names


def question(manifest: Manifest) -> str:
    settings, data = manifest.settings, manifest.data
    opening = f"Which of the {len(data.ids)} sensors are enough to"
    what = f"{variable_names(data.variables)} at " if data.variables else ""
    if not settings.horizon:
        return f"{opening} estimate {what}every other one now?"
    return f"{opening} forecast {what}every one, up to {length(manifest, settings.horizon)} ahead?"


def length(manifest: Manifest, steps: int) -> str:
    seconds = manifest.data.step_seconds
    return duration(timedelta(seconds=steps * seconds)) if seconds else counted(steps, "step")


def error_name(findings: Findings) -> str:
    return "mean error" if findings.settings.metric == "mae" else "root mean squared error"


def amount(findings: Findings, value: float, variable: str | None = None) -> str:
    """A number with its unit. An error over several variables is in their floors."""
    names = findings.manifest.data.variables
    if names and variable is None:
        return f"{figure(value)} (in which 1 is a variable's usual error without sensors)"
    unit = findings.manifest.units[names.index(variable) if variable else 0]
    return f"{figure(value)} {unit}".strip()


def called(findings: Findings, sensor: str) -> str:
    names = findings.manifest.data.names
    name = names[findings.ids.index(sensor)] if names else ""
    return printable(f"{name} ({sensor})" if name and name != sensor else sensor)


def unsupported(findings: Findings) -> list[str]:
    support, name = findings.support, error_name(findings)
    if math.isnan(support.error):
        return [
            "This study cannot tell which sensors matter: its model with all sensors has no result."
        ]
    who = (
        "all sensors"
        if findings.settings.horizon
        else f"{counted(support.kept, 'sensor')}, at the others"
    )
    relation = "worse than" if support.error > support.floor else "within noise of"
    remedies = ["more data", "a longer training (--epochs)"]
    remedies += ["a shorter --horizon"] if findings.settings.horizon else []
    return [
        "This study cannot tell which sensors matter, and recommends no set.",
        f"With {who}, the {name} on validation rows is {amount(findings, support.error)}, which is "
        f"{relation} the {figure(support.floor)} that needs no sensor at all.",
        f"Try {', '.join(remedies)} or, if the readings are noisy, --resample.",
    ]


def recommendation(findings: Findings, rule: Rule, kept: int) -> list[str]:
    sensors, row = len(findings.ids), findings.curve.set_index("kept").loc[kept]
    if kept == sensors:
        return [f"Keep all {sensors} sensors: no smaller set {goal(findings, rule)}."]
    reasons = {"budget": "the best size within your budget", "own": "the size of your own set"}
    reason = reasons.get(rule.kind) or f"the smallest size that {goal(findings, rule)}"
    if rule.kind not in reasons and len(findings.sets) < sensors:
        reason = reason.replace("smallest size", "smallest of the sizes tried")
    return [
        f"Keep {kept} of the {sensors} sensors.",
        *at_dropped(findings, findings.sets[kept]),
        f"That is {reason}: {standing(findings, rule, row)}.",
    ]


def standing(findings: Findings, rule: Rule, row: Any) -> str:
    """Where a row of the curve stands, in the rule's own measure."""
    on_validation, on_test = (
        _judged(findings, rule, row[column]) for column in rule.column(findings.manifest)
    )
    if "of the value" in on_validation:
        on_test = on_test.removesuffix(" of the value")
    chosen = f"{on_validation} on the validation rows that chose it"
    return f"{chosen}, and {on_test} on the later test rows"


def none_enough(findings: Findings, rule: Rule) -> list[str]:
    if findings.record.damaged:
        return [
            "No set is recommended while the study is damaged: the best one may be what is lost."
        ]
    column, allowed = rule.column(findings.manifest)[0], findings.allowed
    sentences = [f"No set is recommended: none of the sizes tried {goal(findings, rule)}."]
    for _, row in allowed.nsmallest(1, f"val_{findings.settings.metric}").iterrows():
        sentences.append(
            f"The nearest, of {counted(row['kept'], 'sensor')}, has "
            f"{_judged(findings, rule, row[column])} on validation rows."
        )
    if not findings.settings.shared:
        sentences.append("Repeat 'xai-prune analyze' with a larger --keep, or with --tolerance.")
    return sentences


def goal(findings: Findings, rule: Rule) -> str:
    """What a set does that meets the rule."""
    where = "over all sensors" if findings.settings.horizon else "at the dropped sensors"
    limit = amount(findings, rule.limit)
    goals = {
        "value": f"keeps {rule.limit:.0%} of the network's value (the error that all sensors save)",
        "tolerance": f"raises the error with all sensors by at most {rule.limit:g}%",
        "max_error": f"has a {error_name(findings)} {where} of at most {limit}",
    }
    if rule.kind not in goals:
        return "is better than no sensor at all"
    also = (
        ", and leaves no variable worse than with no sensor"
        if findings.manifest.data.variables
        else ""
    )
    return goals[rule.kind] + also


def at_dropped(findings: Findings, result: Result) -> list[str]:
    """What is lost at the sensors that a set drops, on test rows."""
    if not (findings.floor and findings.whole):
        return []
    sentences = []
    for row in losses.variable_rows(findings, result):
        if not row["dropped"]:
            continue
        variable, ends = row["variable"] or None, f"{figure(row['no_sensors'])} with no sensor"
        if row["error_dropped"] > row["no_sensors"]:
            ends = f"which is worse than the {ends}"
        elif findings.settings.horizon:
            ends = f"against {figure(row['all_sensors'])} with all sensors and {ends}"
        else:
            ends = f"against {ends}"
        where = counted(row["dropped"], "dropped sensor")
        where += f" of {variable_names([variable])}" if variable else ""
        sentences.append(
            f"At the {where}, the {error_name(findings)} is "
            f"{amount(findings, row['error_dropped'], variable)}, {ends}. The worst is "
            f"{called(findings, row['worst_sensor'])}, at "
            f"{amount(findings, row['worst_error'], variable)}."
        )
        # Without a threshold of its own, each of many variables would add a long sentence.
        if counts_episodes(findings, variable) and (not variable or threshold(findings, variable)):
            sentences += _episodes(findings, result, row)
    return sentences


def counts_episodes(findings: Findings, variable: str | None) -> bool:
    """In a forecast, as of speeds, high readings need not be what matters, unless the user says."""
    return not findings.settings.horizon or bool(threshold(findings, variable))


def threshold(findings: Findings, variable: str | None) -> str:
    """The user's, with its unit; empty where each sensor has its own highest 5%."""
    names, manifest = findings.manifest.data.variables or [""], findings.manifest
    limits = {*manifest.preparation.thresholds[names.index(variable or "") :: len(names)]} - {None}
    if len(limits) != 1 or not findings.settings.threshold:
        return ""
    return f"{limits.pop():g} {manifest.units[names.index(variable or '')]}".strip()


def risks(findings: Findings, result: Result) -> list[str]:
    weeks, hours, sentences = (
        losses.whole_weeks(findings, result),
        losses.by_hour(findings, result),
        [],
    )

    def against_all(rows: pd.DataFrame) -> str:
        error, whole = rows[["mae", "all_sensors"]].mean()
        ours = figure(error) if findings.manifest.data.variables else amount(findings, error)
        return ours + (f" ({figure(whole)} with all sensors)" if whole > 0 else "")

    if len(weeks) > 1:
        sentences.append(
            f"With {counted(result.run.kept, 'sensor')}, the {error_name(findings)} over all "
            f"sensors is {against_all(weeks.head(1))} in week {weeks.index[0]} after the training "
            f"data ends, and {against_all(weeks.tail(1))} in week {weeks.index[-1]}. The data "
            "shows no later whole week."
        )
    else:
        sentences.append("The test rows do not span two whole weeks, so ageing cannot be seen.")
    if hours["peak"].any():
        sentences.append(
            f"In peak hours the error is {against_all(hours[hours['peak']])}, and "
            f"{against_all(hours[~hours['peak']])} in the others."
        )
    return [
        *sentences,
        "A removed sensor gives no more training targets, so retraining needs temporary "
        "measurements there.",
    ]


def constraints(findings: Findings) -> str:
    rules = findings.manifest.rules
    held = {
        f"keeps {listed(rules.must_keep)}": rules.must_keep,
        f"leaves out {listed(rules.never_keep)}": rules.never_keep,
        "keeps or drops each group whole": rules.groups,
        f"costs at most {rules.budget or 0:,.10g}": rules.budget is not None,
    }
    clauses = [clause for clause, applies in held.items() if applies]
    return f"Every set {'; '.join(clauses)}." if clauses else ""


def _episodes(findings: Findings, result: Result, row: dict[str, Any]) -> list[str]:
    episodes = row["hits"] + row["misses"]
    if math.isnan(episodes):
        return []
    limit = threshold(findings, row["variable"])
    high = f"above {limit}" if limit else "as high as a sensor's top 5% in training"
    if not episodes:
        return [f"The test rows hold no reading {high} there, so episodes are untested."]
    counts = "in a sample of the test rows " if result.sampled else ""
    what = "target" if findings.settings.horizon > 1 else "reading"
    verb = "was" if episodes == 1 else "were"
    return [
        f"Of the {counted(episodes, what)} {counts}there that {verb} {high}, the estimates catch "
        f"{row['hits'] / episodes:.0%}, with {counted(row['false_alarms'], 'false alarm')}. An "
        f"alarm on the interval's upper bound catches {row['upper_hits'] / episodes:.0%}, with "
        f"{row['upper_false_alarms']:,.0f}."
    ]


def _judged(findings: Findings, rule: Rule, value: float) -> str:
    if rule.kind == "tolerance":
        return f"a rise of {value:z.1f}%"
    if rule.kind == "max_error":
        return amount(findings, value)
    if math.isnan(value):
        return "no value to keep"
    # Rounded down, so that a set that just misses the rule is not shown as meeting it.
    return (
        f"{math.floor(100 * value)}% of the value" if value >= 0 else "a worse error than no sensor"
    )
