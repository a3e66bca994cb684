"""The report's plots, each as the address of an SVG image."""

import base64
import io
from collections.abc import Callable
from functools import partial
from typing import Any

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from xai_prune.analysis import decisions, lookup, usage
from xai_prune.analysis.findings import Findings
from xai_prune.plotting.errors import error_curve, horizon_curve, period_curve
from xai_prune.plotting.moran import moran_scatter
from xai_prune.plotting.traces import example_forecast, training_curves
from xai_prune.plotting.usage import usage_histogram
from xai_prune.schema.records import LEARNED
from xai_prune.study import tables

WIDTH = 4.6
"""In inches. Two fit side by side on a laptop, and one is legible on a phone."""
MOST_HISTOGRAM_LEVELS = 6


def images(findings: Findings) -> dict[str, Any]:
    kept, run = findings.focus, findings.recommended_run(findings.focus)

    at_focus = partial(lookup.with_references, kept=kept)
    hours, dated = findings.by_hour(kept), findings.manifest.data.step_seconds
    clusters = findings.has_geography and partial(
        findings.spatial.clusters, findings.sensors_of(run)
    )
    return {
        "curve": _image(partial(error_curve, findings.summary, findings.profile_mae), 3.9, 5.2),
        "horizon": _image(partial(horizon_curve, at_focus(tables.horizon(findings.results)))),
        "training": _image(partial(training_curves, at_focus(tables.epochs(findings.results)))),
        "weeks": dated and _image(partial(period_curve, findings.by_week(kept))),
        "hours": len(hours) > 1 and _image(partial(period_curve, hours)),
        "moran": clusters and _image(partial(moran_scatter, clusters())),
        "examples": _examples(findings),
        "histograms": _histograms(findings),
    }


def _examples(findings: Findings) -> list[dict[str, Any]]:
    data, kept = findings.manifest.data, findings.recommended_sensors(findings.focus)
    explanation = findings.explanations.get(findings.recommended_run(findings.focus))
    return [
        {
            "sensor": sensor,
            "status": "kept" if sensor in kept else "dropped",
            "image": _image(partial(example_forecast, trace, data.step_seconds), 2.7),
        }
        for sensor, trace in (
            decisions.example(explanation, data.ids) if explanation else {}
        ).items()
    ]


def _histograms(findings: Findings) -> list[dict[str, Any]]:
    counts = findings.usage
    counts = counts[counts["method"].isin([LEARNED, "random"]) & (counts["runs"] > 1)]
    nearest = sorted(findings.levels, key=lambda kept: abs(kept - findings.focus))
    return [
        {
            "kept": kept,
            "method": method,
            "image": _image(partial(usage_histogram, usage.histogram(rows), method), 2.2),
        }
        for kept in nearest[:MOST_HISTOGRAM_LEVELS]
        for method, rows in counts[counts["kept"] == kept].groupby("method")
    ]


def _image(draw: Callable[[Axes], Axes], height: float = 3.3, width: float = WIDTH) -> str:
    """The fixed salt and empty date give the same bytes every time."""
    with mpl.rc_context({"svg.hashsalt": "xai-prune", "font.size": 9.5}):
        figure, svg = Figure(figsize=(width, height), layout="constrained"), io.BytesIO()
        draw(figure.subplots())
        figure.savefig(svg, format="svg", metadata={"Date": None}, dpi=200)
    return "data:image/svg+xml;base64," + base64.b64encode(svg.getvalue()).decode()
