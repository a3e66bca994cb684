from importlib import metadata
from pathlib import Path

import pandas as pd
import pytest

import xai_prune as xp
from tests.helpers import TINY, analyze, command, network, tiny_flags
from xai_prune.experiment.config import DECLARATIONS, gather, resolve
from xai_prune.options import flag, names

REPORT_PACKAGES = ["geopandas", "libpysal", "esda", "folium", "pyproj", "matplotlib", "seaborn"]
ROOT = Path(__file__).parents[2]


def test_a_bare_node_trains_and_a_machine_without_torch_reports(tmp_path):
    data = network()
    pd.DataFrame(data.values, data.times, list(data.ids)).to_csv(tmp_path / "speeds.csv")
    sites = pd.DataFrame(500_000 + 1e5 * data.positions, list(data.ids), ["x", "y"])
    sites[::-1].to_csv(tmp_path / "sites.csv", index_label="id")
    asked = ["analyze", "speeds.csv", "--coords", "sites.csv", "--crs", "EPSG:32721", *tiny_flags()]

    refused = command(*asked, blocked=REPORT_PACKAGES, cwd=tmp_path)
    assert (refused.returncode, "--no-report" in refused.stderr) == (2, True)
    trained = command(*asked, "--no-report", blocked=REPORT_PACKAGES, cwd=tmp_path)
    assert trained.returncode == 0, trained.stderr
    assert trained.stderr.startswith("Model: prunegcrn")
    assert "left" in trained.stderr
    assert not (tmp_path / "study/report.html").exists()

    refused = command("report", "study", blocked=REPORT_PACKAGES, cwd=tmp_path)
    assert (refused.returncode, "another machine" in refused.stderr) == (2, True)

    (tmp_path / "speeds.csv").unlink()
    reported = command("report", "study", blocked=["torch"], cwd=tmp_path)
    assert reported.returncode == 0, reported.stderr
    page = (tmp_path / "study/report.html").read_text()
    assert 'id="map"' in page
    assert "xai-prune analyze speeds.csv --coords sites.csv --crs EPSG:32721 " in page
    assert "15 minutes" in page
    assert "Simulated data" not in page


def test_help_loads_no_heavy_package():
    shown = command("analyze", "--help", blocked=["numpy", "pandas", "torch"])
    assert "--prune" in shown.stdout


def test_it_tells_its_version():
    assert command("--version").stdout == f"xai-prune {metadata.version('xai-prune')}\n"


def test_bad_input_exits_with_2_and_no_traceback(tmp_path):
    failed = command("report", tmp_path)
    assert (failed.returncode, failed.stderr.count("\n")) == (2, 1)
    assert "is not a study" in failed.stderr


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"keep": None, "prune": "50,100"}, "--prune cannot be '100'"),
        ({"keep": None, "prune": "nan"}, "--prune cannot be 'nan'"),
        ({"keep": None, "prune": 0.75}, "For 75%, give 75"),
        ({"keep": 11}, "more than the data's 10 sensors"),
        ({"keep": 2.5}, "a whole number"),
        ({"keep": ""}, "--keep is empty"),
        ({"prune": 50}, "--prune and --keep"),
        ({"methods": "learnt"}, "one of learned, random"),
        ({"methods": ""}, "--methods is empty"),
        ({"seed": 3}, "Did you mean 'seeds'"),
        ({"epochs": 0}, "at least 1"),
        ({"window": 200}, "validation part .* has no 203 consecutive"),
        ({"window": 5000}, "training part"),
        ({"batch_size": 1}, "in pairs"),
        ({"missing": 0}, "already loaded"),
        ({"basemap": "Atlantis", "report": True}, "--basemap cannot be"),
        ({"data": network(values=0 * network().values)}, "nothing to learn"),
    ],
)
def test_a_bad_request_is_refused_before_anything_is_written(tmp_path, options, message):
    with pytest.raises(xp.InputError, match=message):
        analyze(tmp_path / "study", **options)
    assert not (tmp_path / "study").exists()


def test_options_win_over_the_toml_file_and_its_paths_are_relative_to_it(tmp_path):
    config = tmp_path / "study.toml"
    config.write_text('out = "here"\nprune = [50]\nlearning-rate = 0.02\nepochs = 9\n')
    study = xp.analyze(network(), config=config, report=False, quiet=True, **TINY)
    assert study.path == tmp_path / "here"
    assert (study.settings.learning_rate, study.settings.epochs) == (0.02, 3)
    assert 3 in study.levels
    assert 5 not in study.levels
    config.write_text("epoch = 9")
    with pytest.raises(xp.InputError, match=r"study.toml: Unknown option 'epoch'"):
        gather({}, config)


@pytest.mark.parametrize(
    "recipe", sorted((ROOT / "analyses").glob("*.toml")), ids=lambda path: path.name
)
def test_the_recipes_are_valid(recipe):
    options = gather({}, recipe)
    assert resolve(options, network()).plan.seeds >= 3


@pytest.mark.parametrize(
    ("options", "on_gpu", "models"),
    [
        ({"preset": "quick"}, False, {"lite", "linear"}),
        ({"preset": "full"}, False, {"lite", "linear"}),
        ({"preset": "full"}, True, {"prunegcrn", "lite", "linear"}),
        ({"preset": "paper"}, False, {"prunegcrn"}),
        ({"shared": False}, False, {"lite"}),
    ],
)
def test_the_contenders_follow_from_the_preset_and_the_machine(options, on_gpu, models):
    assert set(resolve(options, network(simulated=False), on_gpu=on_gpu).contenders) == models


def test_validation_chooses_the_model_and_the_demo_tries_prunegcrn():
    study = xp.analyze(out=False, quiet=True, **TINY | {"model": "auto", "methods": "learned"})
    table = study.contenders()
    assert set(table.index) == {"prunegcrn", "lite", "linear"}
    assert table["mean"].idxmin() == study.settings.model == "linear"  # the others took 18 steps


def test_a_study_answers_by_level(tmp_path):
    study = analyze(tmp_path, keep=[2, 5], seeds=2, preset="paper")
    assert study.usage(keep=5)["times"].sum() == 10
    assert len(study.recommended(2)) == 2
    assert study.stability().set_index("method")["deterministic"].groupby(
        "method"
    ).all().to_dict() == {
        "correlation": True,
        "learned": False,
        "random": False,
    }
    assert study.clusters().index.isin(network().ids).all()
    assert -1 <= study.skill_against_distance()["rho"] <= 1
    with pytest.raises(xp.InputError, match=r"It has: \[5, 2\]"):
        study.usage(keep=4)


def test_every_option_is_documented():
    manual = "".join(page.read_text() for page in (ROOT / "docs").glob("*.md"))
    assert [name for name in names(*DECLARATIONS) if flag(name) not in manual] == []
