"""Ways to choose sensors before training. Each is a module with one `Selector`."""

import importlib

from xai_prune.selection.selector import Selector

_BUILT_IN = (
    "random",
    "correlation",
    "greedy",
    "qr",
)
"""Each is a module of this package with a `SELECTOR` of that name."""

SELECTORS: dict[str, Selector] = {
    name: importlib.import_module(f"{__name__}.{name}").SELECTOR for name in _BUILT_IN
}
