"""The scripts, styles and data of a map, to be written into a page that works offline."""

import json
import re
from importlib.resources import files
from importlib.resources.abc import Traversable
from pathlib import Path

from xstatic.pkg import leaflet

OURS = files("xai_prune.plotting.maps")
SOURCES = ("view.js", "sets.js", "controls.js", "sensors.css")
MAP_SOURCES = ("colours.js", "placing.js", "navigation.js", "sensors.js")


def head(with_map: bool = True) -> str:
    sources: list[Traversable] = [OURS / name for name in SOURCES]
    if with_map:
        library = [Path(leaflet.BASE_DIR, f"leaflet.{kind}") for kind in ("js", "css")]
        sources = [*library, *sources, *(OURS / name for name in MAP_SOURCES)]
    tags = ["script" if source.name.endswith(".js") else "style" for source in sources]
    return "\n".join(
        f"<{tag}>{source.read_text(encoding='utf-8')}</{tag}>"
        for tag, source in zip(tags, sources, strict=True)
    )


def inert_json(content: object) -> str:
    """Safe inside a script tag and, as folium renders its output twice, inside Jinja."""

    def escape(string: re.Match[str]) -> str:
        return re.sub(r"[<>&{}]", lambda sign: f"\\u{ord(sign[0]):04x}", string[0])

    text = json.dumps(content, separators=(",", ":"), allow_nan=False)
    return re.sub(r'"(?:[^"\\]|\\.)*"', escape, text)
