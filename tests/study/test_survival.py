import itertools
import random
import resource
from pathlib import Path

import pytest

import xai_prune as xp
from tests import interruptions
from tests.helpers import analyze, assert_same_runs


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    return interruptions.uninterrupted(tmp_path_factory.mktemp("whole"))


def test_a_study_survives_each_signal(tmp_path, whole):
    assert interruptions.survive(tmp_path, *whole, kills=3, rng=random.Random(1)) >= 2


def test_a_full_disk_is_reported_and_loses_nothing(tmp_path, whole):
    def no_room_for_a_checkpoint():
        resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))

    with interruptions.start(tmp_path, preexec_fn=no_room_for_a_checkpoint) as process:
        said = process.communicate()[1]
    assert process.returncode == 2
    assert said.splitlines()[-1].startswith(f"Error: Cannot write to {tmp_path}")
    assert_same_runs(whole[0], analyze(tmp_path, xp.simulate(), **interruptions.STUDY))


@pytest.mark.parametrize("shared", [True, False])
def test_a_crash_at_any_rename_changes_no_result(tmp_path, monkeypatch, shared):
    small = {"model": "lite", "shared": shared, "methods": "learned", "epochs": 2, "epoch_steps": 2}
    expected, replace = analyze(tmp_path / "whole", **small), Path.replace
    for fatal in itertools.count():
        renames = itertools.count()

        def crashing(path, target, renames=renames, fatal=fatal):
            if next(renames) == fatal:
                raise KeyboardInterrupt
            return replace(path, target)

        with monkeypatch.context() as patch:
            patch.setattr(Path, "replace", crashing)
            try:
                analyze(tmp_path / str(fatal), **small)
                break
            except KeyboardInterrupt:
                pass
        resumed = analyze(tmp_path / str(fatal), **small)
        assert_same_runs(expected, resumed)
        assert resumed.verdict() == expected.verdict()
    assert fatal > 25
