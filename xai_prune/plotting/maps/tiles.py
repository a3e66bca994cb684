"""The street map that a reader can turn on.

There is none by default: OpenStreetMap's servers require a Referer, which a page opened from a file
does not send, and other providers require registration or limit who may use them.
"""

from typing import Any

from xai_prune.errors import InputError


def is_address(basemap: str) -> bool:
    return basemap.startswith("http") and all(f"{{{axis}}}" in basemap for axis in "xyz")


def tiles(basemap: str) -> dict[str, Any] | None:
    if basemap == "none":
        return None
    if is_address(basemap):
        return {"url": basemap}
    import xyzservices

    try:
        provider = xyzservices.providers.query_name(basemap)
        return {
            "url": provider.build_url(),
            "attribution": provider.html_attribution,
            "maxNativeZoom": provider.get("max_zoom", 18),
        }
    except ValueError as error:
        raise InputError(
            f"--basemap cannot be '{basemap}'. Give none, a tile server's address with "
            "{z}/{x}/{y}, or an xyzservices provider that needs no key and whose terms you meet."
        ) from error
