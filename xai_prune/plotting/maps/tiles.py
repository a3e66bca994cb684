"""The street map that a reader can turn on."""

from typing import Any

import xyzservices

from xai_prune.errors import InputError


def tiles(basemap: str) -> dict[str, Any] | None:
    if basemap == "none":
        return None
    try:
        provider = xyzservices.providers.query_name(basemap)
        return {
            "url": provider.build_url(),
            "attribution": provider.html_attribution,
            "maxNativeZoom": provider.get("max_zoom", 18),
        }
    except ValueError as error:
        raise InputError(
            f"--basemap cannot be '{basemap}'. Give none, or an xyzservices provider that needs "
            "no key, such as Esri.WorldStreetMap or OpenTopoMap."
        ) from error
