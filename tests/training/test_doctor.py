import re

import pytest
import torch
from typer.testing import CliRunner

from tests.training import simulated_gpu
from xai_prune.cli import app
from xai_prune.experiment import diagnosis
from xai_prune.nn import engine
from xai_prune.training import acceleration
from xai_prune.training.backends import hardware

PAPER = "PruneGCRN, paper preset"


@pytest.fixture(autouse=True)
def small_models(monkeypatch):
    monkeypatch.setattr(diagnosis, "SHORT", diagnosis.SHORT | {"hidden": 8, "window": 2})
    monkeypatch.setattr(acceleration, "has_bf16", lambda device: True)


def outcomes_on_simulated_gpu():
    return {each.name: each for each in diagnosis.checks(PAPER, simulated_gpu.DEVICE.type)}


def test_a_sound_machine_passes_and_is_described():
    done = CliRunner().invoke(app, ["doctor", "--device", "cpu"])
    assert done.exit_code == 0, done.output
    assert f"torch {torch.__version__}" in done.output
    assert len(re.findall(r"Mixed precision +ok", done.output)) == len(diagnosis.TRAININGS)
    assert re.search(r"Graph replay +skipped +it takes a GPU", done.output)


def test_a_failure_gives_its_traceback_and_exit_status(monkeypatch):
    def cast(self, tensor, *axes):
        return tensor if self.dtype == torch.float32 else tensor.misspelt

    monkeypatch.setattr(diagnosis, "TRAININGS", {PAPER: diagnosis.TRAININGS[PAPER]})
    monkeypatch.setattr(engine.Engine, "cast", cast)
    monkeypatch.setattr(hardware, "gpu_trouble", lambda: "no kernel image")
    done = CliRunner().invoke(app, ["doctor", "--device", "cuda"])
    assert done.exit_code == 1
    assert "GPU: FAILED, as no kernel image" in done.output
    assert re.search(r"Mixed precision +FAILED.*in cast.*AttributeError", done.output, re.DOTALL)


def test_every_speedup_is_tried_on_a_gpu(monkeypatch):
    with simulated_gpu.simulate(monkeypatch) as gpu:
        checks = outcomes_on_simulated_gpu()
    assert [each.outcome for each in checks.values()] == ["ok"] * 4, checks
    assert min(graph.replays for graph in gpu.graphs) > 1


def test_a_replay_that_goes_wrong_only_later_is_found(monkeypatch):
    replay = simulated_gpu.Graph.replay
    monkeypatch.setattr(simulated_gpu.Graph, "replay", lambda self: self.replays or replay(self))
    with simulated_gpu.simulate(monkeypatch):
        checks = outcomes_on_simulated_gpu()
    assert [name for name, each in checks.items() if each.outcome != "ok"] == ["Graph replay"]
    assert "from the plain step" in checks["Graph replay"].detail
