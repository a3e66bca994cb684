"""Writes api.md from the docstrings: python docs/write_api.py"""

import inspect
import re
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

import xai_prune as xp
from xai_prune.api.plots import MaskPlots, StudyPlots
from xai_prune.api.prepare import Part

PAGE = Path(__file__).with_name("api.md")
PLOTS = {"study.plot": StudyPlots, "masks.plot": MaskPlots}
NOT_FOR_USERS = ("extra_repr", "from_findings", "set_output", "write_tables")
"""Hooks of torch and scikit-learn, and what the package's own modules call."""
HEAD = """# Python reference

`python docs/write_api.py` writes this page from the docstrings. The examples run as tests, on this
simulated network:

```python
import numpy as np
import pandas as pd
import torch

import xai_prune as xp
from xai_prune.nn import NodeMask, PruneGCRN

data = xp.simulate(roads=2, followers=3, side_streets=2, days=14)
study = xp.analyze(data, "study", model="linear", keep=[2, 5], seeds=3, folds=2)

runs = study.sensors.query("method == 'random' and kept == 5").set_index(["seed", "sensor"])
masks = xp.Masks(runs["selected"].unstack(), runs["mae"].unstack(), coords=data)
```
"""


def public() -> dict[str, Any]:
    """By the name that the page gives each: the functions, and then the classes."""
    from xai_prune import nn

    named = {f"xp.{name}": getattr(xp, name) for name in xp.__all__}
    named = dict(sorted(named.items(), key=lambda each: inspect.isclass(each[1])))
    return named | {"Part": Part} | {name: getattr(nn, name) for name in nn.__all__} | PLOTS


def members(owner: Any) -> dict[str, Any]:
    """Those of a class that this package defines, in the order of their source."""
    bases = [each for each in getattr(owner, "__mro__", ()) if "xai_prune" in each.__module__]
    return {
        name: getattr(owner, name)
        for base in bases
        for name, member in vars(base).items()
        if isinstance(member, property | cached_property | classmethod)
        or inspect.isfunction(member)
        if not name.startswith("_") and name not in NOT_FOR_USERS
    }


def parameters(function: Any) -> list[inspect.Parameter]:
    found = inspect.signature(function).parameters.values()
    return [each.replace(annotation=each.empty) for each in found if each.name != "self"]


def section(level: str, name: str, thing: Any, is_called: bool) -> Iterator[str]:
    yield f"{level} `{name}`"
    if is_called:
        yield f"`{name.rpartition('.')[2]}{inspect.Signature(parameters(thing))}`"
    for paragraph in filter(None, inspect.cleandoc(thing.__doc__ or "").split("\n\n")):
        if paragraph.startswith(">>>"):
            yield f"```pycon\n{paragraph}\n```"
        elif paragraph.startswith(("Args:", "Attributes:")):
            rows = re.findall(r"^ {4}(\S.*?): (.*)", re.sub(r"\n {8}", " ", paragraph), re.M)
            title = "Parameter" if paragraph.startswith("Args:") else "Attribute"
            lines = [f"| `{names.replace(', ', '`, `')}` | {text} |" for names, text in rows]
            yield "\n".join([f"| {title} | Meaning |", "|---|---|", *lines])
        else:
            yield paragraph


def page() -> str:
    things = public()
    anchors = {name: re.sub(r"\W", "", name.lower()) for name in things}
    parts = [HEAD.strip(), ", ".join(f"[`{name}`](#{each})" for name, each in anchors.items())]
    for name, thing in things.items():
        parts += section("##", name, thing, "Args:" in (thing.__doc__ or ""))
        for attribute, member in members(thing).items():
            title = f"{name.removeprefix('xp.')}.{attribute}"
            parts += section("###", title, member, callable(member))
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
