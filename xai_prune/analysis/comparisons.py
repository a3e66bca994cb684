"""How the methods and models compare, in sentences for a researcher."""

import pandas as pd

from xai_prune.analysis.accuracy import pruned
from xai_prune.analysis.findings import Findings
from xai_prune.schema.results import NOTICEABLE, Result
from xai_prune.schema.runs import LEARNED, LINEAR_REFERENCE, REFIT
from xai_prune.wording import counted, figure, in_words

UNSTABLE = 0.4
VERDICTS = {"better": "beats", "worse": "loses to", "no evidence": "does not clearly beat"}


def comparisons(findings: Findings, kept: int) -> list[str]:
    """At one level."""
    return [
        *_learned_against_rivals(findings, kept),
        *_own_sets(findings),
        *_linear(findings, kept),
    ]


def overview(findings: Findings) -> pd.DataFrame:
    """The mean test error by method and size. Compact runs go by their model."""
    table = findings.summary
    method = table["method"].where(table["model"] == findings.settings.model, table["model"])
    errors = table.assign(method=method).set_index(["method", "kept"])[findings.settings.metric]
    return errors.unstack(sort=False)


def contenders(findings: Findings) -> pd.DataFrame:
    """By model, the validation error of its shared training at a few sizes, and their `mean`."""
    if not findings.manifest.contest:
        return pd.DataFrame()
    table = pd.DataFrame(findings.manifest.contest).astype({"val_error": float})
    table = table.pivot(index="model", columns="kept", values="val_error")
    table = table.assign(mean=table.mean(axis=1), chosen=table.index == findings.settings.model)
    return table.sort_values("mean")


def agreement(findings: Findings, result: Result) -> str:
    """How sure a set is: how often its method came back to the same sensors."""
    run = result.run
    measured = findings.stability.dropna(subset="stability").set_index(["method", "kept"])
    if (run.chosen_by, run.kept) not in measured.index:
        return ""
    row = measured.loc[run.chosen_by, run.kept]
    always = findings.by_sensor(result).query("selected == 1 and frequency == 1")
    return (
        f"The choice was made {row.runs} times, and {len(always) or 'none'} of these {run.kept} "
        f"were kept every time. Its stability is {row.stability:z.2f}, where 0 is chance and 1 "
        "always the same set."
    ) + (" Quite different sets may do as well." if row.stability < UNSTABLE else "")


def _learned_against_rivals(findings: Findings, kept: int) -> list[str]:
    table = findings.differences.query(f"kept == {kept}")
    rivals = table[(table["method"] == LEARNED) & (table["against"] != REFIT)]
    tested = rivals.dropna(subset="p_value")
    groups = {phrase: tested[tested["verdict"] == verdict] for verdict, phrase in VERDICTS.items()}
    untested = rivals.drop(tested.index)
    groups["scores no better than"] = untested[untested["difference"] >= 0]
    clauses = [
        f"{phrase} {in_words(list(rows['against']))}"
        for phrase, rows in groups.items()
        if len(rows)
    ]
    size = counted(kept, "sensor")
    return [f"With {size}, the learned mask {'; it '.join(clauses)}."] if clauses else []


def _own_sets(findings: Findings) -> list[str]:
    """Means against means: the recommended run is a best of many, which would be unfair."""
    if not findings.manifest.own_sets:
        return []
    means, metric, sentences = pruned(findings.summary), findings.settings.metric, []
    is_own = means["method"].isin(findings.manifest.own_sets)
    for _, own in means[is_own].iterrows():
        rivals = means[~is_own & (means["kept"] == own["kept"])].nsmallest(1, metric).iterrows()
        against = "".join(
            f", against {each[metric]:.4g} for {each['method']}" for _, each in rivals
        )
        subject = f"your own set of {own['kept']} ({own['method']})"
        sentences.append(f"Over seeds, {subject} averages {own[metric]:.4g}{against}.")
    return sentences


def _linear(findings: Findings, kept: int) -> list[str]:
    ours = findings.sets[kept].val_error
    return [
        f"A linear model does at least as well as {findings.settings.model} here (validation error "
        f"{figure(each.val_error, 4)} against {figure(ours, 4)}), and --model linear takes seconds."
        for each in findings.results
        if (each.run.method, each.run.kept) == (LINEAR_REFERENCE, kept)
        and each.val_error <= (1 + NOTICEABLE) * ours
    ]
