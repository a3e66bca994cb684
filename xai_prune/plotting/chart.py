"""A plot as plain values. `axes.draw` puts it on matplotlib axes, and `chart.js` in the report."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike


@dataclass(frozen=True, eq=False)
class Mark:
    kind: Literal["line", "dots", "bars", "rule", "bands"]
    """A rule runs across the chart at its one `y`, and bands from top to bottom at each `x`."""
    x: ArrayLike = ()
    y: ArrayLike = ()
    label: str | None = None
    colour: str = "black"
    marker: str | None = None
    """By matplotlib's names, like `dash`."""
    dash: str = "-"
    size: float = 1.0
    """Of a line or a dot, against the usual; of a bar or a band, along x."""
    low: ArrayLike = ()
    """With `high`, an interval around each y."""
    high: ArrayLike = ()

    def to_dict(self) -> dict[str, Any]:
        """For JSON, to the digits that a screen can show."""
        numbers = {
            name: [
                float(f"{each:.5g}") if np.isfinite(each) else None
                for each in np.asarray(getattr(self, name), float).tolist()
            ]
            for name in ("x", "y", "low", "high")
        }
        return vars(self) | numbers


@dataclass(frozen=True, eq=False)
class Chart:
    x_label: str
    y_label: str
    marks: list[Mark]
    """From the back to the front."""
    whole_numbers: Literal["", "x", "xy"] = ""
    """The axes that count something."""
    from_zero: bool = False
    log_ticks: tuple[int, ...] = ()
    """If there are any, x is on a logarithmic scale."""

    def to_dict(self) -> dict[str, Any]:
        return vars(self) | {"marks": [mark.to_dict() for mark in self.marks]}
