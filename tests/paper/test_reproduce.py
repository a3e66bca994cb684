"""The recipes, and the comparison with the published results."""

import dataclasses

import numpy as np
import pandas as pd
import published
import pytest
import reproduce
from typer.testing import CliRunner

import xai_prune as xp
from tests.helpers import tiny_flags
from xai_prune.data import catalog
from xai_prune.experiment import config


def run(*arguments):
    return CliRunner().invoke(reproduce.app, list(map(str, arguments)), catch_exceptions=False)


@pytest.fixture
def flows(tmp_path, data):
    np.savez(tmp_path / "simulated.npz", data=data.values)
    return tmp_path / "simulated.npz"


@pytest.mark.parametrize("name", ["pemsd3", "pemsd4", "pemsd7", "pemsd8", "pems-bay"])
def test_a_recipe_has_the_settings_of_the_papers_table_1(name, data):
    options = config.gather({}, reproduce.HERE / f"{name}-paper.toml")
    resolved = config.resolve(options, data)
    plan, (settings,) = resolved.plan, resolved.contenders.values()
    assert (options["data"], options["out"].resolve()) == (
        name,
        reproduce.STUDIES / f"{name}-paper",
    )
    assert (plan.seeds, plan.methods) == (10, ("learned", "random", "correlation"))
    table_1 = [32, 10 if name == "pemsd3" else 20, 64, 12, 12, 0.001, 25]
    names = ["batch_size", "embedding", "hidden", "window", "horizon", "learning_rate", "patience"]
    assert [getattr(settings, each) for each in names] == table_1


def test_the_published_errors_are_the_papers(real_data):
    for row in pd.read_csv(real_data.parent / "paper" / "table2.csv").itertuples():
        means = reproduce.PUBLISHED["errors"][row.dataset][row.metric]
        by_level = dict(
            zip([0, 25, 50, 75, 90, 95], [means["all"], *means[row.method]], strict=True)
        )
        assert by_level[row.pruned_percent] == row.mean


def test_a_part_of_a_dataset_is_never_set_beside_the_paper(flows, tmp_path):
    with pytest.raises(xp.InputError, match=r"10 sensors.*not the paper's pemsd8"):
        run("pemsd8", "--data", flows, "--studies", tmp_path / "studies")
    assert not (tmp_path / "studies").exists()


def test_one_command_trains_draws_and_compares(flows, tmp_path, monkeypatch):
    """The small simulated network stands in for PeMSD8."""
    small = dataclasses.replace(catalog.find_benchmark("pemsd8"), sensors=10, rows=864)
    monkeypatch.setattr(catalog, "BENCHMARKS", [small, *catalog.BENCHMARKS])
    monkeypatch.setattr("xai_prune.api.figures.render", lambda *_: {})
    places = ["--studies", tmp_path, "--out", tmp_path / "out"]
    flags = tiny_flags(preset="paper", keep=2, epochs=1, methods="learned")
    assert (
        "not the paper's settings: --window 4"
        in run("PEMS08", "--data", flows, *places, *flags).output
    )

    ours = pd.read_csv(tmp_path / "pemsd8-paper/tables/metrics.csv")
    mae = ours.query("model == 'prunegcrn' and method == 'learned'")["mae"].item()
    table = pd.read_csv(tmp_path / "out/published-errors.csv").query("metric == 'mae'")
    row = table.set_index(["method", "pruned_percent"]).loc["learned", 75]
    assert (row["published"], row["ours"]) == pytest.approx((19.26, mae))
    assert row["difference_percent"] == pytest.approx(100 * (mae - 19.26) / 19.26)
    assert (tmp_path / "out/table3-cost.tex").exists()

    output = run("--no-train", *places).output
    assert "Measured 2 of the 16" in output and output.count("not measured") == 4


def test_the_verdict_names_large_gaps_and_another_winner():
    rows = [("learned", 20.0, 21.2, 6.0), ("random", 21.0, 21.0, 0.0), ("qr", 1.0, np.nan, np.nan)]
    table = pd.DataFrame(rows, columns=["method", "published", "ours", "difference_percent"])
    assert published.verdict(table.assign(metric="mae", pruned_percent=75)) == [
        "Measured 2 of the 3 published MAEs; 1 of them more than 5% worse.",
        "At 75% pruned, random comes first; in the paper, learned.",
    ]


def test_morans_i_is_compared_by_kind_of_weights_at_the_papers_level(study):
    theirs = reproduce.PUBLISHED["moran"]["pems-bay"]
    with pytest.raises(xp.InputError, match="no level with 1 sensors"):
        published.moran(study.findings, theirs)
    table = published.moran(study.findings, theirs | {"pruned_percent": 40}).set_index("weights")
    assert table.loc["knn", "published_i"] == 0.0413
    assert table.loc["knn", "moran_i"] in set(study.moran(6).query("weights == 'knn'")["moran_i"])
