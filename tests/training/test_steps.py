import numpy as np
import pytest
import torch

from tests import oracle
from tests.helpers import learned_start, make_learner, network
from xai_prune.nn.engine import Engine
from xai_prune.nn.masks import MaskState, Noise, Swap
from xai_prune.training.optimizer import RAdam
from xai_prune.training.stack import RunStack


@pytest.mark.parametrize(("clip", "cosine"), [(0, None), (0.5, 40)])
def test_radam_equals_torchs(clip, cosine, device):
    generator = torch.Generator().manual_seed(0)
    ours = torch.randn(2, 9, generator=generator, dtype=torch.float64).to(device)
    theirs = [row.clone().requires_grad_() for row in ours]
    optimizers = [torch.optim.RAdam([row], lr=0.01) for row in theirs]
    zeros = torch.zeros_like(ours)
    radam = RAdam(
        zeros.clone(), zeros.clone(), zeros[:, :1].clone(), zeros + 0.01, zeros, clip, cosine
    )
    for step in range(40):
        gradient = torch.randn(2, 9, generator=generator, dtype=torch.float64).to(device)
        gradient[1] /= 100  # only the first run is clipped
        radam.step(ours, gradient)
        for row, optimizer, own in zip(theirs, optimizers, gradient, strict=True):
            row.grad = own.clone()
            if clip:
                torch.nn.utils.clip_grad_norm_(row, clip)
                optimizer.param_groups[0]["lr"] = 0.01 * (1 + np.cos(np.pi * step / cosine)) / 2
            optimizer.step()
    torch.testing.assert_close(ours, torch.stack(theirs), rtol=0, atol=1e-9)


@pytest.mark.parametrize("positive", [8, 3, 2])
def test_the_paper_presets_gradient_is_that_of_the_papers_loss(positive):
    learner, values = make_learner(preset="paper", batch_size=4), torch.from_numpy(network().values)
    start = learned_start(learner, kept=3)
    start.weights[:] += np.random.default_rng(0).normal(0, 0.2, start.weights.shape)
    start.weights[-10:] = np.where(np.arange(10) < positive, 0.5, -0.5)
    stack = RunStack(learner, [start], Engine(torch.device("cpu")))

    flat = torch.tensor(start.weights[None], requires_grad=True)
    weights = {name: weight[0] for name, weight in learner.named(flat).items()}
    spans = torch.stack([values[first : first + 7] for first in stack.sampler.starts[0]])
    mean, deviation = values[:519].mean(), values[:519].std(correction=0)
    spans = (spans - mean) / deviation
    mask = oracle.Clamp.apply(weights["raw_mask"])
    forecast = oracle.prunegcrn(weights, spans[:, :4], torch.empty(4, 4, 10, 0), mask)
    oracle.loss(forecast, spans[:, 4:], mask, gamma=0.3).backward()
    torch.testing.assert_close(stack.gradient(), flat.grad, rtol=1e-3, atol=1e-6)


def test_swaps_find_the_sensors_that_lower_a_planted_loss_from_a_wrong_start():
    """Sensors 0 and 1 help everyone, 2 only repeats 1, and 3 helps only itself."""
    raw = torch.tensor([[-1.0, 0, 0, -1, 1, 1, 1, 0]], requires_grad=True)
    state = MaskState(torch.ones(1, 8, dtype=bool), torch.tensor([[3]]), torch.zeros(8))
    optimizer, generator = torch.optim.Adam([raw], 0.03), torch.Generator().manual_seed(0)
    for _ in range(600):
        noise = Noise(torch.rand(1, 8, 16, generator=generator), None, None)
        trial = Swap().trial(raw, state, torch.arange(16)[None], noise)
        assert (trial.visible.sum(dim=1) == 3).all()
        seen = trial.visible.float()
        errors = 5 - seen[:, :1] - seen[:, 1:3].amax(dim=1, keepdim=True) + trial.starts[:, None]
        errors = errors - 2 * seen * (torch.arange(8) == 3)[:, None]
        optimizer.zero_grad()
        Swap().loss(errors.sum((1, 2)), errors, raw, state, trial, torch.ones(1, 16)).backward()
        optimizer.step()
    assert set(raw[0].topk(3).indices.tolist()) in ({0, 1, 3}, {0, 2, 3})
