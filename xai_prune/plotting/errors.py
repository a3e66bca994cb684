"""Test error against the number of sensors, the step ahead and the time."""

from typing import Any

import pandas as pd

from xai_prune.analysis.accuracy import pruned
from xai_prune.analysis.findings import Findings
from xai_prune.plotting.chart import Chart, Mark
from xai_prune.plotting.style import BLUE, look
from xai_prune.schema.runs import CALENDAR, UNPRUNED

DODGE = 0.008
CLOSEST_LABELS = 0.07
ROUND_SIZES = [step * 10**power for power in range(5) for step in (1, 2, 5)]
BEST_SET = "best set"


def error_label(findings: Findings, name: str = "") -> str:
    """The study's metric, or another `name` for an error, with its unit."""
    name, manifest = name or f"Test {findings.settings.metric.upper()}", findings.manifest
    unit = "variables scaled alike" if manifest.data.variables else manifest.units[0]
    return f"{name}, {unit}" if unit else name


def size_curve(findings: Findings) -> Chart:
    """The best set of every size, and no method. Dots are scored on every test window."""
    metric = findings.settings.metric
    lines: dict[str, tuple[str, str]] = {metric: ("whole network", BLUE)}
    if not findings.settings.horizon:  # kept sensors have no error then, which flatters the whole
        lines[f"{metric}_dropped"] = ("dropped sensors", "#d55e00")
    curve, marks = findings.curve, _ends(findings)
    dots = curve[curve["test_windows"] == "all"]
    for column, (name, colour) in lines.items():
        marks.append(Mark("line", curve["kept"], curve[column], name, colour, size=1.3))
        marks.append(Mark("dots", dots["kept"], dots[column], None, colour, "o", size=0.75))
    label = error_label(findings, "Mean error" if metric == "mae" else "RMSE")
    # Magnified, the noise of an unsupported study would pass for a best size.
    is_noise = not findings.support.holds
    return Chart("Sensors kept", label, marks, "x", from_zero=is_noise)


def error_curve(findings: Findings) -> Chart:
    """The best set of every size, and the methods at the levels with 95% intervals of their loss
    against all sensors."""
    table, metric, marks = pruned(findings.summary), findings.settings.metric, _ends(findings)
    sizes, has_curve = list(findings.levels), bool(findings.record.curve)
    if has_curve:
        curve = findings.curve.query("kept > 0")
        marks.append(Mark("line", curve["kept"], curve[metric], BEST_SET, "#1c2430", size=0.7))
        least, most = int(curve["kept"].min()), int(curve["kept"].max())
        sizes += [least, most, *(size for size in ROUND_SIZES if least < size < most)]
    span = max(sizes) / min(sizes) if len(set(sizes)) > 1 else 2
    methods = table.groupby("method", sort=False)
    for place, (method, rows) in enumerate(methods):
        # Slightly apart, so that methods with equal errors do not hide each other.
        kept = rows["kept"] * span ** (DODGE * (place - (len(methods) - 1) / 2))
        style = look(str(method)) | {"low": rows["low"], "high": rows["high"]}
        marks.append(Mark("dots" if has_curve else "line", kept, rows[metric], **style))
    ticks: list[int] = []
    for size in sizes:
        if all(max(size / tick, tick / size) > span**CLOSEST_LABELS for tick in ticks):
            ticks.append(size)
    return Chart("Sensors kept", error_label(findings), marks, log_ticks=tuple(sorted(ticks)))


def horizon_curve(findings: Findings, kept: int) -> Chart:
    """By step ahead at one level, as the mean over seeds, with a line per method."""
    table, marks = findings.by_step(kept), []
    marker: dict[str, Any] = {"marker": None if table["step"].max() > 1 else "o"}
    for method, rows in table.groupby("method", sort=False):
        errors = rows.groupby("step")[findings.settings.metric].mean()
        marks.append(Mark("line", errors.index, errors, **look(str(method)) | marker))
    return Chart("Steps ahead", error_label(findings), marks, "x")


def period_curve(findings: Findings, by_period: pd.DataFrame) -> Chart:
    """`by_period` is from `losses.by_week` or `by_hour`. Peak hours are shaded."""
    when, marker = by_period.index, "o" if len(by_period) == 1 else None
    marks = (
        [Mark("bands", when[by_period["peak"]], colour="#fdf1d6")] if "peak" in by_period else []
    )
    marks += [
        Mark("line", when, by_period[column], marker=marker, **look(method))
        for column, method in (("all_sensors", UNPRUNED), ("no_sensors", CALENDAR))
        if by_period[column].any()
    ]
    marks.append(Mark("line", when, by_period["mae"], "this set", BLUE, "o"))
    label = {"week": "Week since the end of the training data", "hour": "Hour of the day"}
    return Chart(label[str(when.name)], error_label(findings), marks, "x", from_zero=True)


def _ends(findings: Findings) -> list[Mark]:
    """At horizon 0 all sensors have no error, which needs no line."""
    whole = findings.whole if findings.settings.horizon else None
    return [
        Mark("rule", y=[end.errors.error(findings.settings.power)], **look(method))
        for method, end in ((UNPRUNED, whole), (CALENDAR, findings.floor))
        if end
    ]
