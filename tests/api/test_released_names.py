"""What the docs of the first release told people to write."""

import pandas as pd
import pytest
from matplotlib.figure import Figure
from typer.testing import CliRunner

import xai_prune as xp
from xai_prune.cli import app

STUDY = "study"
COLUMNS = {
    "metrics": "model method kept sparsity seed val_mae mae rmse mape value_kept coverage epochs "
    "best_epoch penalty_kept seconds",
    "sensors": "model method kept seed sensor selected mae",
    "horizon": "step mae rmse mape",
    "moran": "weights moran_i p_value p_one_sided p_normal",
}
OPTIONS = {
    "analyze": "out config coords preset model methods prune keep seeds refit no-refit compact "
    "no-report device precision window horizon epochs epoch-steps patience batch-size layers "
    "hidden embedding learning-rate weight-decay schedule clip mask mask-rate mask-share scaling "
    "graph-start calendar bootstrap outages tolerance must-keep never-keep groups costs budget own "
    "all-gpus scheduler neighbours band basemap",
    "inspect": "coords json start step missing crs resample timezone date-order decimal encoding "
    "header time-column sensor-column value-column ignore-columns key channel",
    "report": "neighbours band basemap",
    "figures": "out keep names format columns roads basemap",
    "predict": "out keep method seed",
}


def run(line):
    done = CliRunner().invoke(app, line.split(), env={"COLUMNS": "200"}, catch_exceptions=False)
    assert done.exit_code == 0, done.output
    return done.stdout


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder, data = tmp_path_factory.mktemp("released"), xp.simulate(roads=2, followers=3, days=7)
    data.to_frame().to_csv(folder / "speeds.csv")
    stations = pd.DataFrame(data.positions, data.ids, ["longitude", "latitude"])
    stations.to_csv(folder / "stations.csv", index_label="sensor")
    (folder / "study.toml").write_text(
        'data = "speeds.csv"\ncoords = "stations.csv"\nout = "study"\nkeep = [3, 8]\nseeds = 3\n'
    )
    run(f"analyze --config {folder / 'study.toml'} --model lite --epochs 1 --epoch-steps 40")
    return folder


@pytest.fixture
def study(folder, monkeypatch):
    monkeypatch.chdir(folder)
    return xp.Study.open(STUDY, neighbours=2, band=None, basemap="none")


@pytest.mark.parametrize("command", OPTIONS)
def test_the_options(command):
    words = {word.strip(",") for word in run(f"{command} --help").split()}
    assert {f"--{name}" for name in OPTIONS[command].split()} - words == set()


@pytest.mark.parametrize(
    ("line", "shown"),
    [
        ("inspect speeds.csv --coords stations.csv", "2,016"),
        ("datasets", "pemsd8"),
        ("need study --tolerance 10", "sensors"),
        ("why study", "entry"),
        ("why study road1-entry --keep 8", "road1-entry"),
        ("risks study", "road"),
        ("export study --out kept.gpkg", "kept.gpkg"),
        ("predict study speeds.csv --out next.csv --keep 3 --method greedy --seed 1", "next.csv"),
    ],
)
def test_the_commands(line, shown, study):
    assert shown in run(line)


def test_the_tables(study):
    for name, columns in COLUMNS.items():
        assert {*columns.split()} <= {*pd.read_csv(f"study/tables/{name}.csv")}
    assert {"added_mae", "relied_on_by", "substitutes", "covered_by"} <= {*study.why(3)}
    assert {"selected", "mae", "skill", "frequency", "cluster"} <= {*study.by_sensor(3, "qr", 1)}
    need = study.needed(1000)
    assert (need.tolerance, need.kept, need.confirmed) == (1000, 1, True)
    assert 0 < need.validation_rise < 1000
    assert 0 < need.test_rise < 1000
    assert study.profile_mae > study.metrics["mae"].min()
    assert len(study.recommended(keep=study.levels[0])) == study.levels[0]
    for name in ("usage", "moran", "clusters", "skill_against_distance", "losers", "by_week"):
        assert len(getattr(study, name)(3))


@pytest.mark.parametrize(
    "plot",
    ["horizon", "training", "by_week", "by_hour", "forecast", "usage", "moran", "map"],
)
def test_the_plots(plot, study):
    axes = Figure().subplots()
    assert getattr(study.plot, plot)(8, ax=axes) is axes
    assert axes.has_data()
