"""The options of `xai-prune figures`. Imported by `--help`, so no heavy packages here."""

from dataclasses import dataclass
from typing import Any, Literal

from xai_prune.options import option
from xai_prune.settings import MapOptions


@dataclass(frozen=True)
class FigureOptions(MapOptions):
    basemap: str = option(
        "none", "Tiles beneath the maps, fetched online: a provider, or a {z}/{x}/{y} address."
    )
    roads: Any = option(None, "Your own lines or areas beneath the maps.", shown_as="FILE")
    keep: int | None = option(
        None, "The level of the maps and of Table 4; by default the report's.", least=1
    )
    names: tuple[str, ...] = option(
        (), "What the tables call the studies, in order; by default their titles."
    )
    format: tuple[Literal["pdf", "svg", "png"], ...] = option(
        ("pdf",), "Any of pdf,svg,png; pdf by default."
    )
    columns: tuple[Literal["one", "two"], ...] = option(
        ("one", "two"), "The widths to draw, of one,two columns; both by default."
    )
