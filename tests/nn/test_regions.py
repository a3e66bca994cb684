import numpy as np
import pytest
import torch

import xai_prune as xp
from tests.helpers import make_learner
from xai_prune.preprocessing import regions
from xai_prune.schema.runs import Run


@pytest.fixture
def learner(monkeypatch):
    """Three roads and a side street in regions of at most 7: the last has two empty places."""
    monkeypatch.setattr(regions, "MOST_SERIES", 7)
    data = xp.simulate(roads=3, followers=5, side_streets=1, days=14)
    return make_learner(data=data, model="lite", run=Run("lite", "all", 19, 0))


def test_sensors_that_move_alike_share_a_region(monkeypatch):
    monkeypatch.setattr(regions, "MOST_SERIES", 10)
    rng = np.random.default_rng(0)
    family = rng.permutation(np.arange(40) // 10)
    patterns = rng.normal(size=(500, 4)) @ [[2, 2, -2, -2], [1, -1, 0, 0], [0, 0, 1, -1], [1] * 4]
    found = regions.regions((patterns[:, family] + rng.normal(size=(500, 40))).astype(np.float32))
    assert sorted(family[found].tolist()) == [[each] * 10 for each in range(4)]


def test_a_sensor_hears_exactly_its_own_region(learner):
    prepared = learner.problem.prepared
    grouped, kept = prepared.fitted["regions"], np.ones(19, dtype=bool)
    assert sorted(grouped.flatten()) == [-1, -1, *range(19)]
    flat = torch.tensor(learner.start(Run("lite", "all", 19, 0), kept).weights[None])
    weights = {name: each[0].numpy() for name, each in learner.named(flat).items()}
    forecast, windows = learner.frozen(weights)(kept), prepared.windows(np.array([9]))
    for sensor in range(19):
        past = windows.past.copy()
        past[sensor] += 30
        moved = (forecast(windows._replace(past=past)) != forecast(windows)).any(axis=-1).flatten()
        region = grouped[(grouped == sensor).any(axis=1)]
        assert set(np.flatnonzero(moved)) == set(region.flatten()) - {-1}
