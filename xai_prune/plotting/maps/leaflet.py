"""Map data as a folium map, with its menus and Leaflet itself inlined."""

from typing import Any

import folium
from branca.element import Element, MacroElement
from jinja2 import Template

from xai_prune.plotting.maps import assets


def sensor_map(map_data: dict[str, Any]) -> folium.Map:
    """The map contacts nobody until its reader turns the basemap on."""
    chart = folium.Map(tiles=None, scrollWheelZoom=False, zoomSnap=0.1, maxZoom=20)
    chart.default_js, chart.default_css = [], []
    chart.add_child(_Sensors(assets.inert_json(map_data)))
    chart.get_root().header.add_child(_Verbatim(assets.head()))  # type: ignore[attr-defined]
    return chart


class _Sensors(MacroElement):
    _template = Template(
        "{% macro script(this, kwargs) %}"
        "drawMapPage({{ this._parent.get_name() }}, {{ this.content }});"
        "{% endmacro %}"
    )

    def __init__(self, content: str) -> None:
        super().__init__()
        self.content = content


class _Verbatim(Element):
    def __init__(self, html: str) -> None:
        super().__init__()
        self.html = html

    def render(self, **kwargs: Any) -> str:
        return self.html
