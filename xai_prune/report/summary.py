"""All that the report says, as plain values. It shows the study's verdict, and decides nothing."""

from typing import Any

from xai_prune.analysis import cautions, comparisons, losses, reliance, statements, tables
from xai_prune.analysis.findings import Findings
from xai_prune.analysis.plain import plain
from xai_prune.analysis.recommendation import Rule
from xai_prune.analysis.verdict import Verdict
from xai_prune.report import research
from xai_prune.schema.results import Result


def summarise(findings: Findings) -> dict[str, Any]:
    """The verdict's own fields are at the top, as in `xai-prune need --json`."""
    manifest, verdict = findings.manifest, Verdict.from_findings(findings)
    doubts = cautions.of_study(findings)
    rows = findings.curve.query("kept > 0").to_dict("records") if findings.sets else []
    return plain(
        {
            "title": manifest.title,
            **verdict.to_dict(),
            "study_cautions": doubts,
            "metric": findings.settings.metric,
            "horizon": findings.settings.horizon,
            "constraints": statements.constraints(findings),
            "data": _data(findings),
            "sizes": [_size(findings, row, verdict, doubts) for row in rows],
            "levels": [_level(findings, findings.sets[kept]) for kept in findings.levels],
            "folds": tables.folds(manifest) if manifest.folds else [],
            "research": research.summarise(findings),
        }
    )


def _data(findings: Findings) -> dict[str, Any]:
    manifest, data = findings.manifest, findings.manifest.data
    told = ("name", "simulated", "ids", "names", "rows", "start", "end", "quality", "notes")
    return {name: getattr(data, name) for name in told} | {
        "located": findings.located,
        "variables": [
            {
                "name": name,
                "unit": unit,
                "counts_episodes": statements.counts_episodes(findings, name),
                "threshold": statements.threshold(findings, name),
            }
            for name, unit in zip(data.variables or [""], manifest.units, strict=True)
        ],
    }


def _size(
    findings: Findings, row: dict[Any, Any], verdict: Verdict, doubts: list[str]
) -> dict[str, Any]:
    """A row of the curve with its set, and what the verdict says or would say of that."""
    kept, costs = row["kept"], findings.manifest.rules.costs
    result, is_scored = findings.sets[kept], findings.floor and findings.whole
    lost = statements.at_dropped(findings, result)
    if kept == verdict.kept:
        headline, *rest = verdict.answer
        sure = [each for each in rest if each not in lost]
        own_cautions = [each for each in verdict.cautions if each not in doubts]
    else:
        headline = f"With {kept} of the {len(findings.ids)} sensors"
        rule = Rule.from_options(findings.manifest)
        standing = statements.standing(findings, rule, row)
        lead = "Its error is" if rule.kind == "max_error" else "This set has"
        sure = [f"{lead} {standing}."] if verdict.supported and kept < len(findings.ids) else []
        own_cautions = cautions.of_set(findings, result)
    if kept in findings.levels:
        sure += filter(None, [comparisons.agreement(findings, result)])
    return row | {
        "mask": "".join(map(str, result.mask.astype(int).tolist())),
        "cost": sum(costs.get(each, 0) for each in findings.kept_ids(result)) if costs else None,
        "headline": headline,
        "lost": lost,
        "sure": sure,
        "cautions": own_cautions,
        "variables": losses.variable_rows(findings, result) if is_scored else [],
    }


def _level(findings: Findings, result: Result) -> dict[str, Any]:
    """What is stored only at the sizes where the methods are compared."""
    run, explanation = result.run, findings.record.explanations.get(result.run)
    level: dict[str, Any] = {
        "kept": run.kept,
        "method": run.method,
        "seed": run.seed,
        "risks": statements.risks(findings, result),
        "comparisons": comparisons.comparisons(findings, run.kept),
        **{name: [] for name in ("assessment", "why", "failures")},
        "fidelity": None,
    }
    if findings.floor:
        table = losses.assessment(findings, result, explanation).reset_index()
        level["assessment"] = table[~table["sensor"].isin(findings.manifest.preparation.unjudged)]
    if explanation is None:
        return level
    why = reliance.why(findings, result, explanation).query("selected == 1")
    why = why.drop(columns=["selected", "covered_by"])
    if len(explanation.shapley):
        why = reliance.importance(findings, result, explanation.shapley).join(why)
    if len(explanation.fidelity):
        values = explanation.fidelity.tolist()
        level["fidelity"] = dict(zip(("fidelity", "infidelity"), values, strict=True))
    return level | {"why": why, "failures": reliance.failures(findings, result, explanation)}
