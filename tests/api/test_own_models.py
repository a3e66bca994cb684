"""A user's module in a study: the rules of every model, resuming, and life without its function."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import pandas as pd
import pytest
import torch

import xai_prune as xp
from tests.api.models import Everything, Plain
from tests.helpers import analyze, assert_same_runs, command, network, weights_of
from xai_prune.nn import PruneGCRN
from xai_prune.study.folder import StudyFolder
from xai_prune.training.backends import machine

BRIEF = {"methods": "learned,random", "epoch_steps": 4, "weight_decay": 0.1, "model": Everything}


def gappy():
    data = network()
    data.values[np.random.default_rng(0).random(data.values.shape) < 0.05] = np.nan
    return data


@pytest.fixture(scope="module", params=["quick", "paper"])
def options(request):
    return BRIEF | {"preset": request.param}


@pytest.fixture(scope="module")
def study(options, tmp_path_factory):
    return analyze(tmp_path_factory.mktemp("own"), gappy(), **options)


def test_every_method_keeps_exactly_k_beside_the_baselines(study):
    runs = study.sensors.query("method in ['learned', 'random']").groupby(["method", "kept"])
    assert all(rows["selected"].sum() == kept for (_, kept), rows in runs)
    assert {"all", "learned", "random", "calendar", "persistence"} <= set(study.metrics["method"])
    assert set(study.metrics["model"]) == {"Everything"}
    assert study.metrics["mae"].notna().all()


def test_test_rows_change_no_weight_and_no_choice(study, options, tmp_path):
    data = gappy()
    data.values[692:] = data.values[692:][::-1] + 5
    other = analyze(tmp_path, data, **options)
    np.testing.assert_equal(weights_of(other), weights_of(study))
    assert other.sensors["selected"].equals(study.sensors["selected"])
    assert not other.metrics["mae"].equals(study.metrics["mae"])


def test_its_errors_are_those_of_the_module_on_the_kept_sensors_in_the_unit_of_the_data(
    study, options
):
    """The windows come from `prepare`, where a dropped or missing reading is 0 and not seen."""
    test = xp.prepare(gappy(), window=4, horizon=3, preset=options["preset"]).test
    rows = study.sensors.query("method == 'learned' and kept == 3")
    test = test.only(rows.query("selected == 1")["sensor"])
    with torch.no_grad():
        scaled = study.module(3, "learned")(torch.from_numpy(test.x), torch.from_numpy(test.seen))
    errors = np.abs(test.unscale(scaled) - test.targets)
    np.testing.assert_allclose(np.nanmean(errors, axis=(0, 1)), rows["mae"], rtol=1e-5)


@pytest.mark.parametrize("preset", ["quick", "paper"])
def test_in_training_too_x_is_zero_wherever_it_is_not_seen(preset):
    calls = []

    class Spy(Plain):
        def forward(self, x, seen):
            calls.append((self.training, x.detach(), seen))
            return super().forward(x, seen)

    analyze(False, gappy(), **BRIEF | {"model": Spy, "preset": preset, "methods": "random"})
    assert all(x.isfinite().all() and not x[~seen].any() for _, x, seen in calls)
    assert any((seen.any(dim=1).sum(dim=1) == 3).any() for trains, _, seen in calls if trains)


def test_running_statistics_are_learned_and_frozen_and_tied_weights_stay_so(study):
    trained = study.module(3, "learned", seed=0)
    torch.manual_seed(0)
    start = Everything(10, 4, 3)
    assert trained.norm.num_batches_tracked > 0
    assert trained.norm.running_mean.all()
    assert torch.equal(trained.frozen.weight, start.frozen.weight)
    assert torch.equal(trained.causal, start.causal)
    assert trained.second.weight is trained.first.weight
    for name in ("first.weight", "gru.weight_hh_l0", "head.bias"):
        assert not torch.equal(trained.get_parameter(name), start.get_parameter(name))


def test_a_run_follows_its_seed_alone(study, options, tmp_path, monkeypatch):
    monkeypatch.setattr(machine, "cores", lambda: 2)
    before = torch.manual_seed(99).get_state()
    larger = analyze(tmp_path, gappy(), **options | {"seeds": 2, "methods": "qr,random,learned"})
    assert_same_runs(study, larger)
    assert torch.equal(torch.get_rng_state(), before)


def test_threads_that_train_side_by_side_do_not_share_their_dropout(study, options, tmp_path):
    with ThreadPoolExecutor(3) as threads:
        assert_same_runs(study, analyze(tmp_path, gappy(), executor=threads, **options))


def test_an_interrupted_study_resumes_to_the_same_weights(study, options, tmp_path, monkeypatch):
    save, interruptions = StudyFolder.save_checkpoints, 0

    def save_and_stop(folder, checkpoints):
        save(folder, checkpoints)
        if len(checkpoints[0].history.epochs) == 1:
            raise KeyboardInterrupt

    monkeypatch.setattr(StudyFolder, "save_checkpoints", save_and_stop)
    while True:
        try:
            resumed = analyze(tmp_path, gappy(), **options)
            break
        except KeyboardInterrupt:
            interruptions += 1
    assert interruptions == len(weights_of(study))
    assert_same_runs(study, resumed)


def test_it_opens_without_its_function_and_asks_for_it_to_predict(study):
    opened, recent = xp.Study.open(study.path), gappy().to_frame().tail(4)
    assert opened.verdict() == study.verdict()
    with pytest.raises(xp.InputError, match=r"Everything.*Study.open\(path, model="):
        opened.predict(recent, 3)
    for other in (Plain, partial(Everything, width=9)):
        with pytest.raises(xp.InputError, match="not the study's model"):
            opened.predict(recent, 3, model=other)
    again = opened.predict(recent, 3, model=lambda *sizes: Everything(*sizes))
    pd.testing.assert_frame_equal(again, study.predict(recent, 3))


def test_its_report_is_written_without_its_function_and_without_torch(tmp_path):
    analyze(tmp_path, **BRIEF | {"model": Plain, "epochs": 1})
    done = command("report", tmp_path, blocked=["torch"])
    assert done.returncode == 0, done.stderr
    assert "Plain" in (tmp_path / "report.html").read_text()
    network().to_frame().tail(4).to_csv(tmp_path / "recent.csv")
    arguments = (tmp_path / "recent.csv", "--keep", 3, "--out", tmp_path / "next.csv")
    done = command("predict", tmp_path, *arguments, blocked=["torch"])
    assert done.returncode == 2
    assert "model=" in done.stderr


def test_a_study_goes_on_only_with_the_same_module(study, options):
    with pytest.raises(xp.InputError, match="other names or shapes"):
        analyze(study.path, gappy(), **options | {"model": partial(Everything, width=9)})
    with pytest.raises(xp.InputError, match="give its function again"):
        analyze(study.path, gappy(), **options | {"model": "auto"})


@pytest.mark.parametrize(
    ("make", "name", "horizon"),
    [
        (lambda *sizes: Plain(*sizes), "lambda", 0),
        (partial(Plain, width=3), "Plain", 3),
        (partial(PruneGCRN, hidden=4, layers=1, embedding=2), "own_PruneGCRN", 3),
    ],
)
def test_any_callable_serves_and_gives_its_name(make, name, horizon):
    study = analyze(False, model=make, methods="random", epochs=1, horizon=horizon)
    assert study.settings.model == name
    assert study.curve()["mae"].notna().all()


def test_the_graph_of_a_module_is_what_its_own_method_gives(study):
    with pytest.raises(xp.InputError, match="learns no graph"):
        study.adjacency()
    graphed = analyze(False, model=partial(PruneGCRN, hidden=4), methods="random", epochs=1)
    embeddings = graphed.module().embeddings.detach()
    expected = (embeddings @ embeddings.T).relu().softmax(dim=1)
    np.testing.assert_allclose(graphed.adjacency(), expected, rtol=1e-6)


def test_a_module_under_the_mask_keeps_the_sensors_that_see_the_jams_first():
    data = xp.simulate(roads=2, followers=3, side_streets=2, days=7)
    options = {"keep": 2, "horizon": 12, "epochs": 2, "epoch_steps": 150, "learning_rate": 0.01}
    study = analyze(False, data, model=partial(Plain, width=32), methods="learned", **options)
    assert study.needed().supported
    assert sorted(study.recommended(2)) == ["road1-entry", "road2-entry"]


@pytest.mark.parametrize(
    ("make", "remedy"),
    [
        (Plain(10, 4, 3), "already made"),
        (lambda *sizes: None, "no torch.nn.Module"),
        (lambda n, window, horizon: Plain(n, window, 2), r"here \(2, 3, 10\)"),
        (lambda *sizes: torch.nn.Linear(10, 10), "x and seen"),
        (lambda *sizes: Plain(*sizes).requires_grad_(False), "no parameter"),
    ],
)
def test_a_wrong_module_is_refused_before_anything_is_written(make, remedy, tmp_path):
    with pytest.raises(xp.InputError, match=remedy):
        analyze(tmp_path / "study", model=make)
    assert not (tmp_path / "study").exists()
