"""The colours of every map. None sets red against green."""

import numpy as np
from matplotlib import colormaps
from matplotlib.colors import to_hex

KEPT, DROPPED = "#0072b2", "#aab1ba"
CLUSTERS = {
    "high-high": "#b2182b",
    "high-low": "#f4a582",
    "low-high": "#92c5de",
    "low-low": "#2166ac",
    "none": DROPPED,
}
SCALES = {"mae": "YlOrRd", "frequency": "YlOrRd", "skill": "cividis_r"}


def shades(quantity: str) -> list[str]:
    """From low to high, without the ends, which would vanish in a white or a black border."""
    return [to_hex(colour) for colour in colormaps[SCALES[quantity]](np.linspace(0.22, 0.88, 64))]
