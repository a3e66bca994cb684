"""A figure of several panels, and its files at a journal's widths."""

import io
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from string import ascii_lowercase

import matplotlib.style
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.transforms import Bbox

from xai_prune.plotting.style import GREY

INCHES = {"one": 3.5, "two": 7.16}
TALLEST_PANEL = 4.4
PAD = 0.03
STYLE = {
    "font.size": 8,
    "axes.titlesize": 8,
    "axes.linewidth": 0.6,
    "legend.fontsize": 7,
    "lines.linewidth": 1.2,
    "lines.markersize": 5,
    "pdf.fonttype": 42,  # TrueType: publishers refuse matplotlib's default, Type 3
    "svg.hashsalt": "xai-prune",
}
UNDATED: dict[str, dict[str, str | None]] = {
    "pdf": {"CreationDate": None},
    "svg": {"Date": None},
    "png": {},
}

Draw = Callable[[Axes], Axes]


@dataclass(frozen=True, eq=False)
class Sheet:
    panels: list[tuple[str, Draw]]
    """Each with its title."""
    numbers: pd.DataFrame
    shape: float
    """A panel's height per width."""
    across_one_column: int = 1
    margin: float = 0.5
    """The inches of a panel's height that do not grow with its width, such as the labels'."""


def render(sheet: Sheet, columns: str, formats: Sequence[str], simulated: bool) -> dict[str, bytes]:
    """By format. The bytes depend neither on the day nor on the user's matplotlib settings."""
    count, width = len(sheet.panels), INCHES[columns]
    across = min(count, sheet.across_one_column) if columns == "one" else count
    down = math.ceil(count / across)
    height = down * (min(sheet.shape * width / across, TALLEST_PANEL) + sheet.margin)
    with matplotlib.style.context(["default", STYLE]):
        figure = Figure(figsize=(width, height), layout="constrained")
        for place, (title, draw) in enumerate(sheet.panels):
            letter = f"({ascii_lowercase[place]}) " if count > 1 else ""
            draw(figure.add_subplot(down, across, place + 1)).set_title(letter + title, loc="left")
        if simulated:
            figure.suptitle("Simulated data", x=0.99, ha="right", size="medium", color=GREY)
        # Laid out once, or each format would start from where the last one left the panels.
        figure.draw_without_rendering()
        figure.set_layout_engine("none")
        ink = figure.get_tightbbox()
        left = (ink.x0 + ink.x1 - width) / 2  # a colour bar pushes its map off centre
        page = Bbox.from_bounds(left, ink.y0 - PAD, width, ink.height + 2 * PAD)
        files = {kind: io.BytesIO() for kind in formats}
        for kind, file in files.items():
            figure.savefig(file, format=kind, metadata=UNDATED[kind], dpi=300, bbox_inches=page)
    return {kind: file.getvalue() for kind, file in files.items()}
