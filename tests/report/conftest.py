import os
import shutil
from dataclasses import replace

import numpy as np
import pytest
from playwright.sync_api import sync_playwright

import xai_prune as xp
from tests.report.pages import HOSTILE, LONG_NAME, linear_study


@pytest.fixture(scope="module")
def browser():
    names = ["chromium", "chromium-browser", "google-chrome"]
    path = next(filter(None, map(shutil.which, names)), None)
    if not path and not os.environ.get("CI"):
        pytest.skip("needs Chromium or Chrome on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def visit(browser):
    """Opens a study's report, or a file, offline. It must log no error, and ask for nothing."""
    contexts, trouble = [], []

    def open_page(what, fragment="", **options):
        desktop = {"offline": True, "viewport": {"width": 1366, "height": 768}}
        contexts.append(browser.new_context(**desktop | options))
        page = contexts[-1].new_page()
        page.set_default_timeout(20_000)
        page.on("console", lambda said: said.type == "error" and trouble.append(said.text))
        page.on("pageerror", lambda error: trouble.append(error.message))
        page.on("dialog", lambda dialog: trouble.append(dialog.message))
        if options.get("offline", True):
            page.on("request", lambda sent: sent.url[:4] == "http" and trouble.append(sent.url))
        path = what.path / "report.html" if isinstance(what, xp.Study) else what
        page.goto(path.as_uri() + fragment)
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert trouble == []


def loudest(readings, k, rng):
    """The sensors that vary most."""
    return np.nanstd(readings, axis=0)


@pytest.fixture(scope="session")
def roads():
    """Two entries, each with eight followers that rely on it. The others have hostile ids."""
    data = xp.simulate(roads=2, followers=8, side_streets=2, days=14)
    hostile = iter(HOSTILE)
    ids = tuple(each if "entry" in each else next(hostile, each) for each in data.ids)
    positions = data.positions.copy()
    positions[1:3] = positions[0] + [[0, 0], [0.00003, 0]]  # on one mast, and across the road
    return replace(data, ids=ids, positions=positions, notes=("<u>note</u>",))


@pytest.fixture(scope="session")
def study(tmp_path_factory, roads):
    return linear_study(
        tmp_path_factory.mktemp("study"),
        roads,
        keep=[2, 6],
        seeds=3,
        methods=["learned", "random", "greedy", loudest],
        title="<i>{{ Ring }} road</i>",
        unit="<km/h>",
    )


@pytest.fixture(scope="session")
def present(tmp_path_factory):
    """Two variables at horizon 0, with long names, and a station with too few readings."""
    data = xp.simulate(roads=1, followers=7, side_streets=0, days=7)
    rng = np.random.default_rng(0)
    common = rng.normal(size=(len(data.values), 1, 2))
    values = (50 + 10 * common + rng.normal(size=(len(common), 8, 2))) * [1, 0.01]
    values[:-5, 7] = np.nan
    data = replace(
        data,
        ids=tuple(f"s{number}" for number in range(8)),
        names=tuple(f"{LONG_NAME} {number}" for number in range(8)),
        variables=("NO2", "CO"),
        values=values.reshape(len(values), -1).astype(np.float32),
    )
    options = {"horizon": 0, "unit": "µg/m³,mg/m³", "threshold": "NO2=60", "folds": 2}
    return linear_study(tmp_path_factory.mktemp("present"), data, title="Air", **options)
