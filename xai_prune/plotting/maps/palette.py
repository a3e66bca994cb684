"""The colours of every map. None sets red against green."""

import numpy as np

KEPT, DROPPED = "#0072b2", "#aab1ba"
CLOSING = "#e69f00"
"""Of the dropped sensors in an interactive map, whose reader looks for them."""
CLUSTERS = {
    "high-high": "#b2182b",
    "high-low": "#f4a582",
    "low-high": "#92c5de",
    "low-low": "#2166ac",
    "none": DROPPED,
}
# From ColorBrewer's YlOrRd and from cividis, without the ends, which would vanish in a border.
_WARM = ("#fede81", "#feb04b", "#fd7c37", "#ed3321", "#bb0026")
SCALES = {
    "mae": _WARM,
    "frequency": _WARM,
    "skill": ("#c5b569", "#958f78", "#6a6c71", "#3f4b6c", "#1a386f"),
}


def shades(quantity: str, count: int = 64) -> list[str]:
    """From low to high.

    >>> shades("mae", 3)
    ['#fede81', '#fd7c37', '#bb0026']
    """
    stops = np.array([list(bytes.fromhex(each[1:])) for each in SCALES[quantity]])
    places = np.linspace(0, len(stops) - 1, count)
    channels = [np.interp(places, range(len(stops)), channel).round() for channel in stops.T]
    return [f"#{rgb.tobytes().hex()}" for rgb in np.column_stack(channels).astype(np.uint8)]
