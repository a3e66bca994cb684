"""What the examples of the public docstrings start from. It is no part of the wheel."""

from collections.abc import Iterator
from contextlib import chdir
from typing import Any

import pytest

import xai_prune as xp

WITH_EXAMPLES = ("api.", "analysis.verdict.", "data.dataset.")


@pytest.fixture(scope="session")
def examples(tmp_path_factory: pytest.TempPathFactory) -> dict[str, Any]:
    """The lines at the top of docs/api.md."""
    data = xp.simulate(roads=2, followers=3, side_streets=2, days=14)
    out = tmp_path_factory.mktemp("examples") / "study"
    study = xp.analyze(
        data, out, model="linear", keep=[2, 5], seeds=3, folds=2, report=False, quiet=True
    )
    return {"data": data, "study": study}


@pytest.fixture(autouse=True)
def _example_names(
    request: pytest.FixtureRequest, doctest_namespace: dict[str, Any]
) -> Iterator[None]:
    doctest_namespace["xp"] = xp
    if not request.node.name.removeprefix("xai_prune.").startswith(WITH_EXAMPLES):
        yield
        return
    names = request.getfixturevalue("examples")
    runs = names["study"].sensors.query("method == 'random' and kept == 5")
    runs = runs.set_index(["seed", "sensor"])
    masks = xp.Masks(runs["selected"].unstack(), runs["mae"].unstack(), coords=names["data"])
    doctest_namespace |= names | {"masks": masks}
    with chdir(names["study"].path.parent):
        yield
