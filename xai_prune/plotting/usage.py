"""The paper's Figures 2 and 3."""

import pandas as pd

from xai_prune.plotting.chart import Chart, Mark
from xai_prune.plotting.style import look


def usage_histogram(histogram: pd.DataFrame, method: str) -> Chart:
    """How many sensors were kept how often, in front of what chance would give."""
    times = histogram["times"]
    marks = [
        Mark("bars", times, histogram["by_chance"], "by chance", "#dfe3e8"),
        Mark("bars", times, histogram["sensors"], method, look(method)["colour"], size=0.55),
    ]
    return Chart(f"Times kept in {times.max()} runs", "Sensors", marks, "xy", from_zero=True)
