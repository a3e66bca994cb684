import re
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import numpy as np
import pytest
import torch
from torch._dynamo.utils import counters
from torch._inductor.exc import InductorError
from torch.torch_version import TorchVersion

from tests.helpers import analyze, learned_start, make_learner, one_epoch
from tests.training import simulated_gpu
from xai_prune import InputError, Study
from xai_prune.nn import engine, gates
from xai_prune.training import acceleration
from xai_prune.training.acceleration import Accelerator
from xai_prune.training.backends import hardware
from xai_prune.training.stack import RunStack

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore:TensorFloat32")


def accelerated_epochs(learner, precision="auto"):
    """Two epochs of two runs. Returns their checkpoints, the speed-ups used, and what was said."""
    said, starts = [], [learned_start(learner, seed) for seed in range(2)]
    accelerator = Accelerator(learner, starts[0], precision, said.append)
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


@pytest.fixture
def any_gpu(device, monkeypatch):
    """A real one, or in place of the CPU a simulated one."""
    if device.type == "cuda":
        yield device
        return
    with simulated_gpu.simulate(monkeypatch):
        yield simulated_gpu.DEVICE


def test_fused_gates_train_like_plain_ones_on_the_cpu(monkeypatch):
    if not shutil.which("g++"):
        pytest.skip("needs a C++ compiler")
    monkeypatch.setattr(acceleration, "GPUS", ("cpu",))
    monkeypatch.setenv(acceleration.NO_REPLAY, "1")
    counters.clear()
    learner = make_learner(layers=2)
    checkpoints, used, said = accelerated_epochs(learner, "fp32")
    assert (used, said) == ("fp32, fused", [])
    assert_trained_like_the_plain_step(learner, checkpoints)
    # Past 8 graphs of a function, or at a break, torch would quietly run it unfused.
    assert 6 <= counters["stats"]["unique_graphs"] <= 12
    assert not counters["graph_break"]


@pytest.mark.parametrize(
    ("fault", "cause"),
    [("no compiler", "find C compiler"), ("wrong kernel", "from the plain step")],
)
def test_failed_fusion_trains_eagerly(any_gpu, monkeypatch, fault, cause):
    def compiled(pointwise):
        if fault == "no compiler":
            raise InductorError(RuntimeError("Failed to find C compiler"), None)
        return pointwise if pointwise is not gates.advance else lambda *tensors: None

    monkeypatch.setattr(engine, "_compiled", compiled)
    learner = make_learner(any_gpu, layers=2)
    checkpoints, used, said = accelerated_epochs(learner, "fp32")
    assert used == "fp32, replayed"
    assert said[0].startswith("Kernel fusion failed")
    assert cause in said[0]
    assert_trained_like_the_plain_step(learner, checkpoints)


def plant_a_wait_for_the_device(patch):
    def waits(stack):
        train_step(stack)
        stack.totals.sum().item()

    train_step = RunStack.train_step
    patch.setattr(RunStack, "train_step", waits)


def test_failed_capture_trains_eagerly_from_an_untouched_state(any_gpu, monkeypatch):
    if torch.__version__ < (2, 13):
        pytest.skip("this torch cannot go on after a failed capture")
    learner = make_learner(any_gpu, model="lite")
    assert accelerated_epochs(learner, "fp32")[1:] == ("fp32, replayed", [])
    plant_a_wait_for_the_device(monkeypatch)
    checkpoints, used, said = accelerated_epochs(learner, "fp32")
    assert used == "fp32"
    assert re.match("Graph replay failed.*captur", said[0])
    assert_trained_like_the_plain_step(learner, checkpoints)
    assert torch.rand(1, device=any_gpu) < 1  # a failed capture can leave the generator locked


def test_an_old_torch_stops_at_a_failed_capture_and_the_remedy_works(monkeypatch):
    monkeypatch.setattr(torch, "__version__", TorchVersion("2.11.0+cu130"))
    plant_a_wait_for_the_device(monkeypatch)
    with simulated_gpu.simulate(monkeypatch):
        learner = make_learner(simulated_gpu.DEVICE, model="lite")
        with pytest.raises(InputError, match=r"capturing.*torch 2\.13.*XAI_PRUNE_NO_REPLAY=1"):
            accelerated_epochs(learner, "fp32")
        monkeypatch.setenv("XAI_PRUNE_NO_REPLAY", "1")
        assert accelerated_epochs(learner, "fp32")[1:] == ("fp32", [])


def test_threads_capture_one_at_a_time(monkeypatch):
    inside, crowded, modes = [], threading.Event(), set()

    @contextmanager
    def capture(graph, pool, capture_error_mode="global"):
        modes.add(capture_error_mode)
        inside.append(graph)
        if len(inside) > 1:
            crowded.set()
        crowded.wait(0.2)
        yield
        inside.remove(graph)

    simulated_gpu.simulate_capture(monkeypatch, capture)
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(acceleration._captured, [lambda: None] * 2, [None] * 2))
    assert not crowded.is_set()
    assert modes == {"thread_local"}


@pytest.mark.parametrize(
    ("bug", "raised"),
    [
        (lambda tensor: tensor.misspelt, AttributeError),
        (lambda tensor: tensor.view(7, 11, 13), RuntimeError),
        (lambda tensor: tensor @ tensor.float().mT, RuntimeError),
    ],
    ids=["name", "shape", "dtype"],
)
def test_a_fault_in_the_code_is_raised_and_no_slowdown(monkeypatch, bug, raised):
    def faulty(past_gradient, gradient):
        if gradient.dtype == torch.bfloat16:
            bug(gradient)

    monkeypatch.setattr(acceleration, "has_bf16", lambda device: True)
    monkeypatch.setattr(gates, "pool_gradients", faulty)
    with pytest.raises(raised):
        accelerated_epochs(make_learner())


@pytest.mark.parametrize("on_workers", [False, True])
def test_a_study_keeps_the_cause_of_a_failed_speedup(tmp_path, monkeypatch, on_workers):
    def cast(self, tensor, *axes):
        if self.dtype == torch.bfloat16:
            raise RuntimeError("CUBLAS_STATUS_NOT_SUPPORTED for bf16\nand a page of advice")
        return tensor

    monkeypatch.setattr(acceleration, "has_bf16", lambda device: True)
    monkeypatch.setattr(engine.Engine, "cast", cast)
    with ThreadPoolExecutor(1) as pool:
        options = {"model": "lite", "methods": "random", "executor": pool if on_workers else None}
        analyze(tmp_path, precision="auto", **options)
    told = " ".join(Study.open(tmp_path).verdict())
    assert "Mixed precision failed its check (CUBLAS_STATUS_NOT_SUPPORTED for bf16)" in told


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
