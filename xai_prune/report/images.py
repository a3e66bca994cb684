"""The report's plots, each as the address of an SVG image."""

import base64
import io
from collections.abc import Callable
from functools import partial
from typing import Any

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from xai_prune.analysis import losses, reliance, usage
from xai_prune.analysis.findings import Findings
from xai_prune.plotting.errors import error_curve, horizon_curve, period_curve
from xai_prune.plotting.moran import moran_scatter
from xai_prune.plotting.traces import example_forecast, training_curves
from xai_prune.plotting.usage import usage_histogram
from xai_prune.schema.runs import LEARNED, RANDOM

WIDTH = 4.6
"""In inches. Two fit side by side on a laptop, and one is legible on a phone."""
MOST_HISTOGRAM_LEVELS = 6


def images(findings: Findings) -> dict[str, Any]:
    kept = findings.focus
    result, weeks = findings.sets[kept], losses.whole_weeks(findings, findings.sets[kept])
    hours, epochs = losses.by_hour(findings, result), findings.by_epoch(kept)
    clusters = findings.has_geography and partial(
        findings.spatial.clusters, findings.sensors_of(result)
    )
    explanation, seconds = (
        findings.record.explanations.get(result.run),
        findings.manifest.data.step_seconds,
    )
    return {
        "curve": _image(partial(error_curve, findings), 3.9, 5.2),
        "horizon": _image(partial(horizon_curve, findings.by_step(kept))),
        "training": len(epochs) and _image(partial(training_curves, epochs)),
        "weeks": len(weeks) > 1 and _image(partial(period_curve, weeks)),
        "hours": len(hours) > 1 and _image(partial(period_curve, hours)),
        "moran": clusters and _image(partial(moran_scatter, clusters())),
        "examples": [
            {
                "sensor": name,
                "status": "kept" if is_kept else "dropped",
                "image": _image(partial(example_forecast, trace, seconds), 2.7),
            }
            for name, is_kept, trace in (
                reliance.example(findings, result, explanation) if explanation else []
            )
        ],
        "histograms": _histograms(findings),
    }


def _histograms(findings: Findings) -> list[dict[str, Any]]:
    counts = findings.usage
    counts = counts[counts["method"].isin([LEARNED, RANDOM]) & (counts["runs"] > 1)]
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
