"""What the quick preset finds in networks whose truth is known."""

import dataclasses

import numpy as np
import pytest

import xai_prune as xp
from tests.analysis.networks import CLUSTERS, IDS, clusters_of, planted, study_of
from tests.helpers import forecast_of
from xai_prune.evaluation import search
from xai_prune.nn import linear
from xai_prune.nn.masks import Swap
from xai_prune.preprocessing.prepared import PreparedData
from xai_prune.selection.selector import log_ranks

QUICK = {"preset": "quick", "device": "cpu", "quiet": True, "out": False, "refit": False}


def entries_found(study, kept):
    chosen = study.sensors.query(f"method == 'learned' and kept == {kept} and selected == 1")
    return chosen["sensor"].str.contains("entry").mean()


@pytest.mark.parametrize(
    ("model", "roads", "followers"), [("prunegcrn", 2, 5), ("lite", 3, 4), ("linear", 4, 3)]
)
def test_learned_sets_recover_the_entries_among_loud_decoys(model, roads, followers):
    data = xp.simulate(roads=roads, followers=followers, side_streets=4, days=14, seed=roads)
    study = xp.analyze(data, model=model, keep=roads, methods="learned", **QUICK)
    assert entries_found(study, roads) >= 0.9
    mae = study.summary().query(f"kept in [0, {roads}, {len(data.ids)}]").set_index("method")["mae"]
    assert mae["all"] < mae["persistence"]
    assert mae["learned"] < 0.8 * mae["calendar"]


@pytest.mark.parametrize("shared", [False, True], ids=["mask", "ranking"])
def test_training_finds_the_planted_set_from_a_wrong_start(monkeypatch, shared):
    """Every mask and ranking begins with all of one cluster, then all of the next."""
    scores = log_ranks(-np.argsort(np.argsort(IDS)))
    monkeypatch.setattr(Swap, "initial", staticmethod(lambda *_: scores))
    monkeypatch.setattr(linear, "ranking", lambda *_: scores)
    monkeypatch.setattr(search, "ROUNDS", 0)  # swaps after the training would mend it too
    options = {"model": "lite", "shared": shared, "seeds": 1, "refit": False, "epoch_steps": 200}
    assert clusters_of(study_of(planted(), **options).recommended(3)) == CLUSTERS
    assert (
        clusters_of(study_of(planted(), mask_rate=0, epochs=1, **options).recommended(3)) == "aaa"
    )


def test_binary_clamp_alone_finds_most_entries():
    clamp = {"mask": "clamp", "mask_rate": 0.05, "mask_share": 0.5, "methods": "learned"}
    data = xp.simulate(roads=2, followers=5, side_streets=4, days=14)
    study = xp.analyze(data, model="prunegcrn", keep=2, seeds=3, epoch_steps=300, **clamp, **QUICK)
    assert entries_found(study, 2) >= 4 / 6


def test_on_pure_noise_no_method_is_called_better():
    data = xp.simulate(roads=2, followers=3, side_streets=4, days=28)
    noise = np.random.default_rng(0).normal(50, 5, data.values.shape).astype(np.float32)
    options = QUICK | {"epochs": 1, "model": "lite", "keep": [2, 6]}
    study = xp.analyze(dataclasses.replace(data, values=noise), **options)
    assert study.differences()["p_value"].notna().all()
    assert "better" not in set(study.differences()["verdict"])
    assert not study.needed().supported


@pytest.mark.parametrize("model", ["prunegcrn", "lite"])
def test_a_kept_sensor_that_fails_does_not_spoil_the_others(model):
    data = xp.simulate(roads=2, followers=4, side_streets=1, days=14)
    broken = data.ids.index("road1-entry")
    road = [place for place, name in enumerate(data.ids) if "road1" in name and place != broken]

    def error_of_its_road(study, reading):
        prepared = PreparedData(data, study.settings)
        windows = prepared.windows(prepared.split.test)
        windows.past[broken] = reading
        return np.abs(forecast_of(study, study.result(2))(windows) - windows.targets)[road].mean()

    options = QUICK | {"model": model, "keep": 2, "seeds": 1, "methods": "greedy"}
    hardened, naive = xp.analyze(data, **options), xp.analyze(data, outages=0, **options)
    floor = hardened.sensors.query("method == 'calendar'")["mae"].iloc[road].mean()
    assert error_of_its_road(hardened, np.nan) < 1.1 * floor
    assert error_of_its_road(hardened, 0) < 1.2 * floor < error_of_its_road(naive, 0)
