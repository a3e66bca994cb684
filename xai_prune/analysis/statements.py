"""The results in sentences."""

import math

import numpy as np
import pandas as pd

from xai_prune.analysis.accuracy import pruned
from xai_prune.analysis.decisions import NOTICEABLE, rises
from xai_prune.analysis.findings import Findings
from xai_prune.schema.records import CALENDAR, LEARNED, PERSISTENCE, REFIT, UNPRUNED
from xai_prune.wording import counted, listed

TRUSTED_SEEDS = 5
TRUSTED_STEPS = 500
STILL_FALLING = 0.05
UNSTABLE = 0.4
USUAL_TOLERANCES = (5, 10, 25)
VERDICTS = {"better": "beats", "worse": "loses to", "no evidence": "does not clearly beat"}


def headline(findings: Findings) -> list[str]:
    whole, floor = _mean_mae(findings, UNPRUNED), _mean_mae(findings, CALENDAR)
    sentences = [_best_set(findings)] if findings.levels else []
    if not math.isnan(whole + floor):
        sentences.append(
            f"With every sensor, runs average an MAE of {whole:.4g}; with none it is {floor:.4g}."
        )
    if findings.profile_mae < (1 - NOTICEABLE) * floor:
        sentences.append(
            f"Part of that gap needs no sensor: the model's finer calendar alone scores "
            f"{findings.profile_mae:.4g}."
        )
    if not findings.levels:
        return sentences
    if findings.manifest.tolerance is not None:
        sentences.append(need(findings, findings.manifest.tolerance))
    return sentences + _learned_against_rivals(findings) + _own_sets(findings)


def cautions(findings: Findings) -> list[str]:
    metrics, found = findings.metrics, []
    if unfinished := len(findings.manifest.runs) - len(metrics):
        found.append(
            f"This study is partial, with {counted(unfinished, 'run')} still to train. "
            "Repeat its 'xai-prune analyze' command to finish it."
        )
    if damaged := [run.name for run in findings.stored.damaged]:
        found.append(f"These runs are damaged and left out: {listed(damaged)}.")
    if diverged := [each.run.name for each in findings.results if each.history.diverged]:
        found.append(f"These runs diverged and are in no average: {listed(diverged)}.")
    whole = _mean_mae(findings, UNPRUNED)
    if whole > (1 - NOTICEABLE) * np.fmin(_mean_mae(findings, CALENDAR), findings.profile_mae):
        found.append(
            "With every sensor the model does hardly better than the calendar alone, "
            "so this study cannot say which sensors matter."
        )
    if whole > _mean_mae(findings, PERSISTENCE):
        found.append("With every sensor the model loses to repeating the last reading.")
    if reason := _why_too_short(findings):
        found.append(
            f"Training was too short to trust: {reason}. Start a new study with more --epochs."
        )
    if (seeds := pruned(metrics).groupby(["method", "kept"]).size().min()) < TRUSTED_SEEDS:
        found.append(
            f"With just {counted(seeds, 'seed')}, only large differences can show. "
            "Repeat the command with --seeds 10 to add more."
        )
    return found


def need(findings: Findings, tolerance: float) -> str:
    answer = findings.needed(tolerance)
    opening = f"For a rise in error of at most {tolerance:g}% over the best run with all sensors,"
    if answer.kept not in findings.levels:
        nearest = rises(findings.metrics)["validation_rise"].nsmallest(1)
        return f"{opening} none of the sets that were tried is enough." + "".join(
            f" The nearest, of {kept}, adds {rise:.1f}% on validation rows."
            for kept, rise in nearest.items()
        )
    outcome = "confirms it" if answer.confirmed else "does not confirm it"
    return (
        f"{opening} keep {counted(answer.kept, 'sensor')}: the rise is "
        f"{answer.validation_rise:.1f}% on validation rows, and the test rows' "
        f"{answer.test_rise:.1f}% {outcome}."
    )


def needs(findings: Findings) -> str:
    if findings.manifest.tolerance is not None:
        return need(findings, findings.manifest.tolerance)
    answers = [f"{findings.needed(each).kept} for {each}%" for each in USUAL_TOLERANCES]
    return (
        f"Of these sizes and the whole network, the smallest within a tolerated rise is "
        f"{_in_words(answers)}."
    )


def agreement(findings: Findings) -> str:
    """How sure the recommended set is: how often its method came back to the same sensors."""
    run = findings.recommended_run(findings.focus)
    measured = findings.stability.dropna(subset="stability").set_index(["method", "kept"])
    if (run.chosen_by, run.kept) not in measured.index:
        return ""
    row = measured.loc[run.chosen_by, run.kept]
    always = findings.by_sensor(run).query("selected == 1 and frequency == 1")
    return (
        f"That method chose {len(always) or 'none'} of these in all of its {row.runs} runs. "
        f"Its stability is {row.stability:z.2f}, where 0 is chance and 1 always the same set."
    ) + " Quite different sets may do as well." * int(row.stability < UNSTABLE)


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


def risks(findings: Findings, kept: int) -> list[str]:
    weeks, hours, sentences = findings.by_week(kept), findings.by_hour(kept), []

    def against_all(rows: pd.DataFrame) -> str:
        mae, whole = rows[["mae", "all_sensors"]].mean()
        return f"{mae:.4g}" + ("" if math.isnan(whole) else f" ({whole:.4g} with all sensors)")

    if len(weeks) > 1:
        sentences.append(
            f"With {counted(kept, 'sensor')}, the MAE is {against_all(weeks.head(1))} in week "
            f"{weeks.index[0]} after the training data ends, and {against_all(weeks.tail(1))} in "
            f"week {weeks.index[-1]}. The data shows nothing later."
        )
    else:
        sentences.append("The test rows do not span dated weeks, so ageing cannot be seen.")
    if hours["peak"].any():
        sentences.append(
            f"In peak hours it is {against_all(hours[hours['peak']])}, and "
            f"{against_all(hours[~hours['peak']])} in the others."
        )
    return [
        *sentences,
        "A removed sensor gives no more training targets, so retraining needs temporary "
        "measurements there.",
    ]


def _best_set(findings: Findings) -> str:
    sensors = len(findings.manifest.data.ids)
    best = findings.recommended.set_index("kept").loc[findings.focus]
    s, they = ("s", "it") if findings.focus == 1 else ("", "they")
    share = "all" if best["value_kept"] >= 0.995 else f"{best['value_kept']:.0%} of"
    worth = f"keep{s} {share} the value of the whole network: {they} " * int(best["value_kept"] > 0)
    return (
        f"{findings.focus} of {sensors} sensors {worth}forecast{s} all {sensors} with a mean "
        f"absolute error (MAE) of {best['mae']:.4g}, in the recommended run."
    )


def _learned_against_rivals(findings: Findings) -> list[str]:
    table = findings.differences.query(f"kept == {findings.focus}")
    rivals = table[(table["method"] == LEARNED) & (table["against"] != REFIT)]
    tested = rivals.dropna(subset="p_value")
    groups = {phrase: tested[tested["verdict"] == verdict] for verdict, phrase in VERDICTS.items()}
    untested = rivals.drop(tested.index)
    groups["scores no better than"] = untested[untested["difference"] >= 0]
    clauses = [
        f"{phrase} {_in_words(list(rows['against']))}"
        for phrase, rows in groups.items()
        if len(rows)
    ]
    size = counted(findings.focus, "sensor")
    return [f"With {size}, the learned mask {'; it '.join(clauses)}."] if clauses else []


def _own_sets(findings: Findings) -> list[str]:
    """Means against means: the recommended run is a best of many, which would be unfair."""
    means, sentences = pruned(findings.summary), []
    is_own = means["method"].isin(findings.manifest.own_sets)
    for own in means[is_own].itertuples():
        rivals = means[~is_own & (means["kept"] == own.kept)].nsmallest(1, "mae").itertuples()
        against = "".join(f", against {each.mae:.4g} for {each.method}" for each in rivals)
        subject = f"your own set of {own.kept} ({own.method})"
        sentences.append(f"Over seeds, {subject} averages {own.mae:.4g}{against}.")
    return sentences


def _why_too_short(findings: Findings) -> str:
    settings = findings.manifest.settings
    per_epoch = settings.epoch_steps or 0.6 * findings.manifest.data.rows / settings.batch_size
    histories = [each.history.epochs for each in findings.results if each.run.method == UNPRUNED]
    if histories and all(len(epochs) == settings.epochs for epochs in histories):
        if (steps := round(settings.epochs * per_epoch)) < TRUSTED_STEPS:
            return f"each run took only {counted(steps, 'step')}"
        falls = [1 - each[-1].val_mae / each[-2].val_mae for each in histories if len(each) > 2]
        if falls and np.median(falls) > STILL_FALLING:
            return f"the error still fell by {np.median(falls):.0%} in the last epoch"
    return ""


def _mean_mae(findings: Findings, method: str) -> float:
    return findings.metrics.loc[findings.metrics["method"] == method, "mae"].mean()


def _in_words(names: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))
