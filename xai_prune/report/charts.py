"""The report's plots, for `chart.js`."""

from dataclasses import replace
from itertools import zip_longest
from typing import Any

from xai_prune.analysis import losses, reliance, usage
from xai_prune.analysis.findings import Findings
from xai_prune.plotting.errors import error_curve, horizon_curve, period_curve, size_curve
from xai_prune.plotting.moran import moran_scatter
from xai_prune.plotting.traces import example_forecast, training_curves
from xai_prune.plotting.usage import usage_histogram
from xai_prune.schema.runs import LEARNED, RANDOM


def charts(findings: Findings) -> dict[Any, Any]:
    """The two curves by name, and each level's plots by its size."""
    if not findings.levels:
        return {}
    curves: dict[Any, Any] = {"sizes": size_curve(findings), "methods": error_curve(findings)}
    return curves | {kept: _at_level(findings, kept) for kept in findings.levels}


def _at_level(findings: Findings, kept: int) -> dict[str, Any]:
    """A plot that would show nothing is None."""
    result = findings.sets[kept]
    weeks, hours = losses.whole_weeks(findings, result), losses.by_hour(findings, result)
    explanation = findings.record.explanations.get(result.run)
    examples = reliance.example(findings, result, explanation) if explanation else []
    counts = findings.usage.query(f"kept == {kept} and runs > 1 and method in {[LEARNED, RANDOM]}")
    training = training_curves(findings, kept)
    data = findings.manifest.data
    names = [name or sensor for sensor, name in zip_longest(data.ids, data.names)]
    called = dict(zip(data.series, replace(data, ids=names).series, strict=True))
    plots: dict[str, Any] = {
        "weeks": period_curve(findings, weeks) if len(weeks) > 1 else None,
        "hours": period_curve(findings, hours) if len(hours) > 1 else None,
        "examples": [
            {"name": called[name], "kept": is_kept, "chart": example_forecast(findings, trace)}
            for name, is_kept, trace in examples
        ],
        "horizon": horizon_curve(findings, kept) if findings.settings.horizon > 1 else None,
        "training": training if training.marks else None,
        "histograms": {
            method: usage_histogram(usage.histogram(rows), str(method))
            for method, rows in counts.groupby("method")
        },
    }
    if findings.has_geography:
        clusters = findings.spatial.clusters(findings.sensors_of(result))
        plots |= {"moran": moran_scatter(clusters), "clusters": sum(clusters["cluster"] != "none")}
    return plots
