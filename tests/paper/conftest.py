import shutil
from dataclasses import replace

import numpy as np
import pytest
from matplotlib import pyplot

import xai_prune as xp
from tests.helpers import analyze, network
from xai_prune.study.folder import StudyFolder

IDS = ("{{ x }}", "<b>", "a\\u", "$x_{1", "=1+1", "$a^$", "_low", "007", "50%&#", "北京")
SITES = [(10.0, 60.0), (10.2, 60.0), (10.0, 60.1), (10.2, 60.1), (10.09, 60.04)]


@pytest.fixture(scope="session")
def data():
    """Five sites of two sensors each, so that any six sensors hold a pair of neighbours."""
    shifts = np.random.default_rng(0).uniform(0, 0.002, (10, 2))
    return network(ids=IDS, name="=$x_{1 <b>", positions=np.repeat(SITES, 2, axis=0) + shifts)


@pytest.fixture(scope="session")
def study(tmp_path_factory, data):
    methods = ["learned", "random", "correlation"]
    options = {"keep": [6, 8], "seeds": 3, "epochs": 2, "epoch_steps": 3, "compact": True}
    return analyze(tmp_path_factory.mktemp("study"), data, methods=methods, refit=False, **options)


@pytest.fixture
def part_of(study, tmp_path):
    """The study as an interruption would leave it, with only the runs that match a pattern."""

    def cut(*patterns):
        folder = shutil.copytree(study.path, tmp_path / "part")
        for run in filter(lambda path: path.is_dir(), list((folder / "runs").iterdir())):
            if not any(map(run.match, ["*-calendar-*", *patterns])):
                shutil.rmtree(run)
        stored = StudyFolder(folder)
        stored.save_manifest(replace(stored.load_manifest(), costs=[], complete=False))
        return xp.Study.open(folder)

    return cut


@pytest.fixture(autouse=True)
def close_figures():
    pyplot.switch_backend("agg")
    yield
    pyplot.close("all")
