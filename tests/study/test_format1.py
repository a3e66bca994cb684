"""Studies that release 0.1.0 stored. They are never made again: later versions must read them."""

import shutil
from pathlib import Path

import pandas as pd
import pytest

import xai_prune as xp
from tests.helpers import network
from xai_prune.training.stack import RunStack

ASKED = {
    "format1": {"methods": "learned", "must_keep": "road1-entry", "own": "road1-entry,side1,side2"},
    "format1-prunegcrn": {"methods": "learned,random", "compact": True},
}
RUN = ["model", "method", "kept", "seed"]


@pytest.fixture(params=ASKED)
def original(request):
    return Path(__file__).parent / request.param


@pytest.fixture
def copy(original, tmp_path):
    return shutil.copytree(original, tmp_path / "study")


def assert_as_stored(study, original):
    """The floor, and with it the value kept, has become the best forecast without sensors."""
    for name in ("metrics", "sensors", "horizon"):
        written = pd.read_csv(original / f"tables/{name}.csv").drop(
            columns="value_kept", errors="ignore"
        )
        found = written[RUN].drop_duplicates().merge(getattr(study, name))[list(written)]
        pd.testing.assert_frame_equal(found, written, check_dtype=False)
    written = pd.read_csv(original / "forecast.csv").drop(columns="time")
    forecast = study.predict(original / "recent.csv", 3, "learned", 0)[list(written)]
    pd.testing.assert_frame_equal(forecast, written, check_dtype=False, rtol=1e-4)


def test_it_opens_with_the_same_errors_and_forecasts(original, copy):
    study = xp.Study.open(copy)
    assert_as_stored(study, original)
    assert study.why(3)["added_mae"].count() == 3
    assert not any("damaged" in each or "partial" in each for each in study.verdict())
    assert 'id="map"' in study.write_report().read_text()


def test_it_opens_with_the_same_costs():
    original = Path(__file__).parent / "format1-prunegcrn"
    written = pd.read_csv(original / "tables/cost.csv")
    pd.testing.assert_frame_equal(xp.Study.open(original).cost()[list(written)], written)


def test_it_is_extended_under_its_own_settings_and_nothing_is_trained_again(
    original, copy, monkeypatch
):
    trained, run_epoch = set(), RunStack.run_epoch

    def logged(stack, *steps):
        trained.update(each.run for each in stack.checkpoints)
        return run_epoch(stack, *steps)

    monkeypatch.setattr(RunStack, "run_epoch", logged)
    before = xp.Study.open(copy)
    options = ASKED[original.name] | {"keep": 3, "refit": False, "report": False, "quiet": True}
    assert_as_stored(xp.analyze(network(), copy, seeds=1, **options), original)
    assert not trained
    after = xp.analyze(network(), copy, seeds=2, **options)
    assert {run.seed for run in trained} == {1}
    assert after.settings == before.settings
    assert_as_stored(xp.Study.open(copy), original)
