"""`PruneGCRN` and `NodeMask` as ordinary torch modules."""

import copy
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch

import xai_prune as xp
from tests import oracle
from tests.helpers import analyze, network
from xai_prune.nn import NodeMask, PruneGCRN

SENSORS, WINDOW, HORIZON = 6, 4, 3


def make(kind=PruneGCRN, layers=2):
    torch.manual_seed(0)
    net = kind(SENSORS, WINDOW, HORIZON, hidden=8, layers=layers, embedding=3).double()
    with torch.no_grad():
        for weight in net.parameters():
            weight.normal_(std=0.4)
    assert 1 < net.mask.kept.sum() < SENSORS
    return net


def batch(size=5):
    return (torch.randn(size, steps, SENSORS).double() for steps in (WINDOW, HORIZON))


def loss_by_oracle(net, x, y, gamma):
    weights = dict(net.named_parameters()) | {"mask_bias": net.mask.bias}
    mask = oracle.Clamp.apply(net.mask.raw)
    return oracle.loss(oracle.prunegcrn(weights, x, x.new_empty(*x.shape, 0), mask), y, mask, gamma)


def forecasts(net, part):
    context = {name: torch.from_numpy(each) for name, each in part.context.items()}
    with torch.no_grad():
        return part.unscale(net(torch.from_numpy(part.x), torch.from_numpy(part.seen), **context))


@pytest.mark.parametrize("layers", [1, 2])
def test_several_passes_before_one_backward_give_the_loss_and_gradients_of_the_paper(
    layers, device
):
    net = make(layers=layers).to(device)
    batches = [[each.to(device) for each in batch(size)] for size in (5, 5, 2)]
    leaves = [*net.parameters(), *(x.requires_grad_() for x, _ in batches)]
    ours = sum(net.mask.loss(net(x), y, keep=1) for x, y in batches)
    theirs = sum(loss_by_oracle(net, x, y, gamma=1 / SENSORS) for x, y in batches)
    torch.testing.assert_close(
        [ours, *torch.autograd.grad(ours, leaves)],
        [theirs, *torch.autograd.grad(theirs, leaves)],
        rtol=1e-9,
        atol=1e-12,
    )


def test_gradients_add_up_over_backward_passes():
    net, (x, y) = make(), batch()
    once = torch.autograd.grad(net.mask.loss(net(x), y, 2), list(net.parameters()))
    for _ in range(2):
        net.mask.loss(net(x), y, 2).backward()
    torch.testing.assert_close([each.grad for each in net.parameters()], [2 * g for g in once])


def test_a_retained_graph_gives_the_whole_jacobian():
    net, (x, _) = make(), batch(1)
    assert torch.autograd.gradcheck(net, x.requires_grad_())


def test_a_gradient_that_would_be_wrong_is_refused():
    net, (x, _) = make(), batch()
    (slope,) = torch.autograd.grad(net(x.requires_grad_()).square().sum(), x, create_graph=True)
    with pytest.raises(RuntimeError, match="twice"):
        slope.sum().backward()
    stale = net(x).sum()
    net.embeddings.detach().mul_(2)
    with pytest.raises(RuntimeError, match="inplace"):
        stale.backward()


def test_a_plain_loop_learns_to_forecast():
    torch.manual_seed(0)
    train, _, test = xp.prepare(network(), preset="paper", window=WINDOW, horizon=1)
    net = PruneGCRN(10, WINDOW, 1, hidden=8, layers=1, embedding=3)
    optimizer, rng = torch.optim.Adam(net.parameters(), lr=0.03), np.random.default_rng(0)
    for _ in range(80):
        part = train[rng.choice(len(train), 32)]
        optimizer.zero_grad()
        net.mask.loss(net(torch.from_numpy(part.x)), torch.from_numpy(part.y), keep=10).backward()
        optimizer.step()
    by_own_mean = np.abs(train.targets.mean(axis=0) - test.targets).mean()
    assert np.abs(forecasts(net, test) - test.targets).mean() < 0.6 * by_own_mean


def test_a_mask_in_front_of_any_model_finds_the_sensors_that_matter():
    torch.manual_seed(0)
    mask = NodeMask(8)
    model = torch.nn.Sequential(mask, torch.nn.Linear(8, 1))
    optimizer = torch.optim.Adam(model.parameters(), lr=0.02)
    for _ in range(200):
        x = torch.randn(64, 8)
        optimizer.zero_grad()
        mask.loss(model(x), x[:, [2]] - x[:, [5]] + torch.randn(64, 1), keep=2).backward()
        optimizer.step()
    assert mask.kept.sum() < 8
    assert mask.fix(2).kept.nonzero().flatten().tolist() == [2, 5]


def test_copies_forecast_alike_and_share_nothing(tmp_path):
    net, (x, _) = make(), batch()
    net.mask.fix([1, 4])
    expected = net(x)
    torch.save(net.state_dict(), tmp_path / "net.pt")
    loaded = PruneGCRN(SENSORS, WINDOW, HORIZON, hidden=8, embedding=3).double()
    loaded.load_state_dict(torch.load(tmp_path / "net.pt", weights_only=True))
    twin = copy.deepcopy(net)
    with torch.no_grad():
        for weight in net.parameters():
            weight.zero_()
    assert torch.equal(loaded(x), expected)
    assert torch.equal(twin(x), expected)
    assert not torch.equal(net(x), expected)


@pytest.mark.parametrize(("dtype", "tolerance"), [(torch.float32, 1e-5), (torch.bfloat16, 0.1)])
def test_it_computes_in_the_type_that_it_is_moved_to(dtype, tolerance):
    net, (x, y) = make(), batch()
    expected = net(x)
    forecast = net.to(dtype)(x.to(dtype))
    net.mask.loss(forecast, y.to(dtype), 2).backward()
    assert {forecast.dtype, *(each.grad.dtype for each in net.parameters())} == {dtype}
    assert 0 < (forecast - expected).abs().max() < tolerance


def test_autocast_changes_nothing():
    net, (x, _) = make().float(), batch()
    with torch.autocast("cpu"):
        forecast = net(x.float())
    assert torch.equal(forecast, net(x.float()))


@pytest.mark.parametrize("junk", [torch.nan, torch.inf, 99.0])
def test_readings_that_are_dropped_or_not_seen_change_nothing(junk):
    net, (x, y) = make(), batch()
    kept, seen = net.mask.fix(3).kept, torch.rand(x.shape) > 0.3
    forecast = net(torch.where(seen & kept, x, junk), seen)
    assert torch.equal(forecast, net(x, seen))
    assert torch.equal(forecast, net(torch.where(seen, x, torch.nan)))
    assert not torch.equal(forecast, net(x))
    y[0] = torch.nan
    loss = net.mask.loss(forecast, y, keep=3)
    torch.testing.assert_close(loss, (forecast - y)[1:].abs().mean())
    loss.backward()
    assert all(each.grad.isfinite().all() for each in net.parameters())
    assert not net.mask.raw.grad.any()


def test_a_subclass_adds_its_own_layers():
    class WithSkip(PruneGCRN):
        def __init__(self, *sizes, **more):
            super().__init__(*sizes, **more)
            self.skip = torch.nn.Linear(WINDOW, HORIZON)

        def forward(self, x, seen=None):
            return super().forward(x, seen) + self.skip(self.mask(x, seen).mT).mT

    net, (x, y) = make(WithSkip), batch()
    net.mask.loss(net(x), y, 2).backward()
    assert all(each.grad.any() for each in net.parameters())


@pytest.mark.parametrize(
    ("call", "remedy"),
    [
        (lambda net, x: net(x.mT), r"\(batch, 4, 6\)"),
        (lambda net, x: net.mask.loss(x, x[..., :1], 2), "Give both"),
        (lambda net, x: net.mask.fix(7), "from 0 to 6"),
        (lambda net, x: net.mask.fix(0.5), "from 0 to 6"),
        (lambda net, x: PruneGCRN(SENSORS, WINDOW, calendar=True)(x), "context"),
    ],
)
def test_a_mistake_names_its_remedy(call, remedy):
    with pytest.raises(xp.InputError, match=remedy):
        call(make(), next(batch()))


@pytest.mark.parametrize("preset", ["quick", "paper"])
def test_a_stored_run_forecasts_as_its_study_does(preset, tmp_path):
    data = network()
    rng = np.random.default_rng(0)
    data.values[rng.random(data.values.shape) < 0.03] = np.nan
    data.values[rng.random(data.values.shape) < 0.03] = 0
    analyze(tmp_path, data, preset=preset, methods="learned", epochs=2)
    study = xp.Study.open(tmp_path, data=data)
    net, test = study.module(3), study.prepare().test
    assert np.array(data.ids)[net.mask.kept.numpy()].tolist() == study.recommended(3)
    errors = np.nanmean(np.abs(forecasts(net, test) - test.targets), axis=(0, 1))
    stored = study.sensors.query("method == 'learned' and kept == 3")["mae"]
    np.testing.assert_allclose(errors, stored, rtol=1e-5)
    np.testing.assert_allclose(net.adjacency().detach(), study.adjacency(3), atol=1e-6)


def test_a_sensor_with_two_variables_is_kept_whole():
    data = network()
    data = network(ids=data.ids[:5], variables=("speed", "flow"), positions=None)
    study = analyze(False, data, methods="learned", epochs=1)
    kept = np.isin(data.ids, study.recommended(3)).repeat(2)
    np.testing.assert_array_equal(study.module(3).mask.kept, kept)
    np.testing.assert_array_equal(study.prepare().test.only(study.recommended(3)).seen[0, 0], kept)


def test_a_run_of_format_1_has_the_errors_that_its_release_wrote(tmp_path):
    folder = shutil.copytree(Path(__file__).parents[1] / "study/format1-prunegcrn", tmp_path / "s")
    written = pd.read_csv(folder / "tables/sensors.csv").query("model == 'prunegcrn'")
    study = xp.Study.open(folder, data=network())
    test = study.prepare().test
    for method in ("learned", "random"):
        errors = np.abs(forecasts(study.module(3, method), test) - test.targets).mean(axis=(0, 1))
        np.testing.assert_allclose(errors, written[written["method"] == method]["mae"], rtol=1e-4)


def test_a_model_without_a_module_or_a_graph_says_which_has_one():
    study = analyze(False, model="linear", methods="learned")
    for ask in (study.module, study.adjacency):
        with pytest.raises(xp.InputError, match="--model prunegcrn"):
            ask()
