import numpy as np
import pytest
import torch

from tests.helpers import analyze, learned_start, make_learner, one_epoch
from xai_prune.nn import engine, gates
from xai_prune.training import acceleration
from xai_prune.training.acceleration import Accelerator
from xai_prune.training.backends import hardware
from xai_prune.training.stack import RunStack

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore:TensorFloat32")


def accelerated_epochs(learner, precision="auto", replay=False):
    """Two epochs of two runs. Returns their checkpoints, the speed-ups used, and what was said."""
    said, starts = [], [learned_start(learner, seed) for seed in range(2)]
    accelerator = Accelerator(learner, starts[0], precision, said.append)
    accelerator.replays |= replay
    stack = RunStack(learner, starts, accelerator.engine())
    steps = accelerator.steps(stack)
    stack.run_epoch(*steps, lambda: None)
    return stack.run_epoch(*steps, lambda: None), accelerator.describe(), said


def assert_trained_like_the_plain_step(learner, checkpoints, tolerance=1e-3):
    starts = [learned_start(learner, seed) for seed in range(2)]
    plain = one_epoch(learner, one_epoch(learner, starts))
    for start, ours, expected in zip(starts, checkpoints, plain, strict=True):
        moved = np.linalg.norm(expected.weights - start.weights)
        assert np.linalg.norm(ours.weights - expected.weights) < tolerance * moved
        assert ours.history.epochs[-1].val_mae == pytest.approx(
            expected.history.epochs[-1].val_mae, rel=tolerance
        )


@pytest.mark.parametrize("options", [{}, {"preset": "paper"}, {"model": "lite"}], ids=str)
def test_replayed_fused_steps_train_like_plain_ones(gpu, options):
    learner = make_learner(gpu, layers=2, **options)
    checkpoints, used, said = accelerated_epochs(learner, "fp32")
    assert said == []
    assert used == ("fp32, replayed" if "model" in options else "fp32, fused, replayed")
    assert_trained_like_the_plain_step(learner, checkpoints)


def test_a_study_on_a_gpu_uses_every_speedup(gpu, tmp_path):
    study = analyze(tmp_path, device="cuda", precision="auto", compact=True, seeds=2, per_set=True)
    assert study.metrics["mae"].notna().all()
    for history in (tmp_path / "runs").glob("prunegcrn-learned*/history.json"):
        assert "(bf16, fused, replayed)" in history.read_text()


@pytest.mark.parametrize("model", ["prunegcrn", "lite"])
def test_mixed_precision_passes_its_check(device, monkeypatch, model):
    monkeypatch.setattr(acceleration, "has_bf16", lambda device: True)
    _, used, said = accelerated_epochs(make_learner(device, layers=2, model=model))
    assert used.startswith("bf16")
    assert said == []


def test_hardware_without_bf16_trains_in_fp32(device, monkeypatch):
    monkeypatch.setattr(acceleration, "has_bf16", lambda device: False)
    learner = make_learner(device, layers=2)
    checkpoints, used, said = accelerated_epochs(learner)
    assert used.startswith("fp32")
    assert said == []
    assert_trained_like_the_plain_step(learner, checkpoints)


def test_wrong_mixed_precision_is_caught(device, monkeypatch):
    def forgetful(past_gradient, gradient):
        wrong = gradient.dtype == torch.bfloat16
        past_gradient.copy_(gradient.zero_() if wrong else gradient.add_(past_gradient))

    monkeypatch.setattr(acceleration, "has_bf16", lambda device: True)
    monkeypatch.setattr(gates, "pool_gradients", forgetful)
    learner = make_learner(device, layers=2)
    checkpoints, used, said = accelerated_epochs(learner)
    assert used.startswith("fp32")
    assert [message.split(" (")[0] for message in said] == ["Mixed precision failed its check"]
    assert_trained_like_the_plain_step(learner, checkpoints)


@pytest.mark.parametrize("fault", ["no compiler", "wrong kernel"])
def test_failed_fusion_trains_eagerly(gpu, monkeypatch, fault):
    def compiled(pointwise):
        if fault == "no compiler":
            raise RuntimeError("Failed to find C compiler")
        return pointwise if pointwise is not gates.advance else lambda *tensors: None

    monkeypatch.setattr(engine, "_compiled", compiled)
    learner = make_learner(gpu, layers=2)
    checkpoints, used, said = accelerated_epochs(learner, "fp32")
    assert used == "fp32, replayed"
    assert said[0].startswith("Kernel fusion failed")
    assert_trained_like_the_plain_step(learner, checkpoints)


def test_failed_capture_trains_eagerly_from_an_untouched_state(device, monkeypatch):
    train_step = RunStack.train_step

    def waits_for_the_device(stack):
        train_step(stack)
        stack.totals.sum().item()

    monkeypatch.setattr(RunStack, "train_step", waits_for_the_device)
    learner = make_learner(device, layers=2)
    checkpoints, used, said = accelerated_epochs(learner, "fp32", replay=True)
    assert "replayed" not in used
    assert said[0].startswith("Graph replay failed")
    assert_trained_like_the_plain_step(learner, checkpoints)
    assert torch.rand(1, device=device) < 1  # a failed capture can leave the generator locked


def test_a_gpu_out_of_memory_gets_smaller_stacks(gpu, tmp_path, monkeypatch):
    monkeypatch.setattr(hardware, "stack_size", lambda *_: 16)
    torch.cuda.empty_cache()
    allowed = torch.cuda.memory_reserved() + 2e9  # 16 of these runs need about 5 GB
    torch.cuda.set_per_process_memory_fraction(allowed / torch.cuda.mem_get_info()[1])
    try:
        sizes = {"batch_size": 8192, "epochs": 1, "epoch_steps": 2, "hidden": 16}
        study = analyze(
            tmp_path, device="cuda", seeds=8, methods="learned", refit=False, shared=False, **sizes
        )
    finally:
        torch.cuda.set_per_process_memory_fraction(1.0)
    assert study.metrics.query("method in ['all', 'learned']")["mae"].notna().sum() == 16
