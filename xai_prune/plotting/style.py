"""A method looks the same in every figure. The colours are Okabe and Ito's, safe for all eyes."""

import zlib
from typing import Any

from xai_prune.schema.runs import CALENDAR, LEARNED, OWN, REFIT, UNPRUNED
from xai_prune.selection import SELECTORS

GREY, BLUE = "#5b6470", "#0072b2"
REFERENCE_LINES: dict[str, dict[str, Any]] = {
    UNPRUNED: {"colour": GREY, "dash": "--", "label": "all sensors"},
    CALENDAR: {"colour": GREY, "dash": ":", "label": "no sensors"},
}
_LOOKS = [
    (BLUE, "o"),
    ("#56b4e9", "o"),
    ("#8c8c8c", "s"),
    ("#d55e00", "^"),
    ("#e69f00", "D"),
    ("#cc79a7", "v"),
]
_BY_METHOD = dict(zip([LEARNED, REFIT, *SELECTORS], _LOOKS, strict=False))


def look(method: str) -> dict[str, Any]:
    """The fields of a `Mark`. The user's sets are black, and further methods green, each with a
    marker by its name."""
    if method in REFERENCE_LINES:
        return REFERENCE_LINES[method]
    is_own = method.rstrip("0123456789") == OWN
    number = int(method.removeprefix(OWN) or 1) - 1 if is_own else zlib.crc32(method.encode())
    other = ("black" if is_own else "#009e73", "*PXph<>"[number % 7])
    colour, marker = _BY_METHOD.get(method, other)
    return {"colour": colour, "marker": marker, "label": method}
