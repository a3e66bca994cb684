import pytest
import torch

from tests import oracle
from xai_prune.nn.compact import Compact
from xai_prune.nn.engine import Engine
from xai_prune.nn.forecaster import Blueprint
from xai_prune.nn.network import PROFILE_RANGE, Inputs
from xai_prune.nn.prunegcrn import MaskedAGCRN
from xai_prune.settings import Settings

RUNS, SENSORS, KEPT, BATCH = 3, 7, 3, 5


def case(kind, device, layers=2, window=4, calendar=False, seed=0):
    settings = Settings(
        layers=layers, window=window, horizon=3, hidden=8, embedding=3, calendar=calendar
    )
    blueprint = Blueprint(settings, {"mean": [0] * SENSORS}, device.type, KEPT)
    model = (Compact if kind == "compact" else MaskedAGCRN)(blueprint)
    generator = torch.Generator().manual_seed(seed)

    def normal(*shape):
        return torch.randn(shape, generator=generator, dtype=torch.float64).to(device)

    shapes = model.initial_weights(torch.arange(SENSORS) < KEPT, generator)
    weights = {name: 0.4 * normal(RUNS, *weight.shape) for name, weight in shapes.items()}
    mask = (normal(RUNS, SENSORS).argsort() < KEPT).double()
    readings, profile = (normal(RUNS, SENSORS, BATCH, steps) for steps in (window, window + 3))
    inputs = Inputs(readings, mask, profile, normal(RUNS, BATCH, window, 16))
    return model, weights, inputs, normal(RUNS, SENSORS, BATCH, 3)


def calendar_features(inputs, run, count):
    profile = inputs.profile[run].permute(1, 2, 0) / PROFILE_RANGE
    clock = inputs.clock[run, :, :, None, :3].expand(-1, -1, SENSORS, -1)
    return torch.cat([profile[:, :-3, :, None], profile[:, 3:, :, None], clock], -1)[..., :count]


def worst_disagreement(kind, engine, **sizes):
    """The largest relative error among the forecast and every gradient."""
    model, weights, inputs, direction = case(kind, engine.device, **sizes)
    leaves = [*weights.values(), inputs.readings] + [inputs.mask] * (kind == "prunegcrn")
    for leaf in leaves:
        leaf.requires_grad_()
    expected = torch.stack(
        [
            getattr(oracle, kind)(
                {name: weight[run] for name, weight in weights.items()},
                inputs.readings[run].permute(1, 2, 0),
                calendar_features(inputs, run, 5 * sizes.get("calendar", 0)),
                inputs.mask[run],
            ).permute(2, 0, 1)
            for run in range(RUNS)
        ]
    )
    actual = model.forecast(weights, inputs, engine)
    pairs = zip(
        [actual, *torch.autograd.grad(actual, leaves, direction)],
        [expected, *torch.autograd.grad(expected, leaves, direction)],
        strict=True,
    )
    errors = [(ours - theirs).norm() / theirs.norm().clamp(min=1e-30) for ours, theirs in pairs]
    return torch.stack(errors).max().item()


@pytest.mark.parametrize("kind", ["prunegcrn", "compact"])
@pytest.mark.parametrize(("layers", "window"), [(1, 1), (1, 5), (2, 4), (3, 2)])
@pytest.mark.parametrize("calendar", [False, True])
def test_outputs_and_gradients_equal_the_equations(kind, layers, window, calendar, device):
    engine = Engine(device, torch.float64)
    for seed in range(2):  # the second pass finds the first one's numbers in the buffers
        assert (
            worst_disagreement(
                kind, engine, layers=layers, window=window, calendar=calendar, seed=seed
            )
            < 1e-10
        )


@pytest.mark.parametrize("kind", ["prunegcrn", "compact"])
def test_padded_bf16_agrees_to_its_rounding(kind, device):
    assert 1e-4 < worst_disagreement(kind, Engine(device, torch.bfloat16)) < 0.05


@pytest.mark.filterwarnings("ignore::DeprecationWarning")  # from within torch's compiler
def test_fused_kernels_equal_the_equations(gpu):
    assert worst_disagreement("prunegcrn", Engine(gpu, torch.float64, fused=True)) < 1e-10


def test_backward_refuses_buffers_that_a_later_pass_has_overwritten(device):
    model, weights, inputs, _ = case("prunegcrn", device)
    engine = Engine(device, torch.float64)
    inputs.readings.requires_grad_()
    first = model.forecast(weights, inputs, engine)
    model.forecast(weights, inputs, engine)
    with pytest.raises(RuntimeError, match="overwritten"):
        first.sum().backward()
