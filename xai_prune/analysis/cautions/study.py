"""Reasons to doubt a whole study."""

from collections.abc import Iterator

import numpy as np

from xai_prune.analysis.accuracy import pruned
from xai_prune.analysis.findings import Findings
from xai_prune.schema.results import NOTICEABLE, WEEK_SECONDS
from xai_prune.schema.runs import PERSISTENCE
from xai_prune.wording import counted, listed

TRUSTED_SEEDS = 5
TRUSTED_STEPS = 500
STILL_FALLING = 0.05
UNLIKE = 2.0
"""A test period is unlike the rest if its share of high readings differs by this factor."""


def of_study(findings: Findings) -> list[str]:
    preparation = findings.manifest.preparation
    return [
        *integrity(findings),
        *preparation.notes,
        *_short_period(findings),
        *_periods(findings),
        *_training(findings),
        *_speedups(findings),
    ]


def integrity(findings: Findings) -> Iterator[str]:
    manifest, again = findings.manifest, "Repeat its 'xai-prune analyze' command"
    if (unfinished := len(manifest.runs) - len(findings.results)) or not manifest.complete:
        lacking = f", with {counted(unfinished, 'run')} still to do" if unfinished else ""
        yield f"This study is partial{lacking}, so its answer may change. {again} to finish it."
    if damaged := findings.record.damaged:
        yield f"These parts are damaged and left out: {listed(damaged)}. {again} to make them anew."
    trained = [*findings.results, *filter(None, [findings.record.shared])]
    if diverged := [each.run.name for each in trained if each.history.diverged]:
        yield f"These runs diverged and are in no average: {listed(diverged)}."


def _short_period(findings: Findings) -> Iterator[str]:
    manifest, steps = findings.manifest, findings.manifest.preparation.edges[1]
    seconds = steps * (manifest.data.step_seconds or np.nan)
    if manifest.data.start and findings.support.holds and seconds < 2 * WEEK_SECONDS:
        yield (
            "The training rows span less than two weeks. That gives a rough calendar, which "
            "sensors can beat merely by telling the time. Close none without more data."
        )


def _periods(findings: Findings) -> Iterator[str]:
    preparation, floor = findings.manifest.preparation, findings.floor
    remedy = (
        "See the table of folds." if findings.manifest.folds else "--folds tests on every season."
    )
    if preparation.high_shares and floor:
        *before, in_test = preparation.high_shares
        usual = np.average(before, weights=np.diff(preparation.edges)[:2])
        harder = (
            floor.errors.error(findings.settings.power) / floor.val_error if floor.val_error else 1
        )
        if usual * UNLIKE < in_test or in_test * UNLIKE < usual:
            yield (
                f"The test period is unlike the rest: {in_test:.1%} of its readings are among the "
                f"highest, against {usual:.1%} before it. {remedy}"
            )
        elif not 1 / UNLIKE < harder < UNLIKE:
            yield (
                f"The test period is unlike the rest: without sensors, its error is {harder:.1f} "
                f"times that of the validation period. {remedy}"
            )


def _training(findings: Findings) -> Iterator[str]:
    metrics, whole, floor = findings.metrics, findings.whole, findings.floor
    if whole and floor:
        error, without = (each.errors.error(findings.settings.power) for each in (whole, floor))
        if findings.support.holds and error > without:
            yield "The test rows disagree: there, all sensors do worse than none."
        repeated = metrics.loc[metrics["method"] == PERSISTENCE, findings.settings.metric].mean()
        if error > (1 + NOTICEABLE) * repeated:
            yield "With every sensor the model loses to repeating the last reading."
    if reason := _why_too_short(findings):
        yield f"Training was too short to trust: {reason}. Start a new study with more --epochs."
    if (seeds := pruned(metrics).groupby(["method", "kept"]).size().min()) < TRUSTED_SEEDS:
        yield (
            f"With just {counted(seeds, 'seed')}, only large differences can show. "
            "Repeat the command with --seeds 10 to add more."
        )


def _speedups(findings: Findings) -> Iterator[str]:
    trained = [*findings.results, *filter(None, [findings.record.shared])]
    causes = {name: cause for each in trained for name, cause in each.failed_speedups.items()}
    for name, cause in causes.items():
        yield (
            f"{name} failed its check ({cause}), so training went on without it and took longer. "
            "'xai-prune doctor' on that machine prints what a bug report needs."
        )


def _why_too_short(findings: Findings) -> str:
    settings, train_steps = findings.settings, findings.manifest.preparation.edges[1]
    trained = findings.whole if settings.per_set else findings.record.shared
    if not trained or len(epochs := trained.history.epochs) < settings.epochs:
        return ""
    per_epoch = settings.epoch_steps or train_steps / settings.batch_size
    if (steps := round(settings.epochs * per_epoch)) < TRUSTED_STEPS:
        return f"it took only {counted(steps, 'step')}"
    if len(epochs) > 2 and epochs[-1].val_mae < (1 - STILL_FALLING) * epochs[-2].val_mae:
        fall = 1 - epochs[-1].val_mae / epochs[-2].val_mae
        return f"the error still fell by {fall:.0%} in the last epoch"
    return ""
