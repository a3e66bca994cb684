"""`xai-prune figures`, against what the study's own CSV files say."""

import os
import re
import shutil
import socket
from unittest import mock

import numpy as np
import pandas as pd
import pytest
from pyproj import Geod

import xai_prune as xp
from tests.helpers import analyze, command, network
from xai_prune.plotting.maps.backdrop import Backdrop
from xai_prune.plotting.paper import PaperFigures
from xai_prune.plotting.sheet import render

NUMBERS_ONLY = mock.patch("xai_prune.api.figures.render", lambda *_: {})


@pytest.fixture(scope="module")
def written(study, tmp_path_factory):
    with mock.patch.object(socket.socket, "connect", side_effect=AssertionError):
        return xp.write_figures(study, tmp_path_factory.mktemp("out"), columns="one")


def read(folder, name):
    return pd.read_csv(folder / f"{name}.csv", dtype={"sensor": str})


def best_learned(study):
    runs = read(study.path, "tables/metrics").query("model != 'compact' and method == 'learned'")
    seed = runs.query("kept == 6").sort_values("val_mae")["seed"].iloc[0]
    return learned(study).query(f"seed == {seed}")


def learned(study):
    rows = read(study.path, "tables/sensors")
    return rows.query("model != 'compact' and method == 'learned' and kept == 6")


def test_every_figure_has_its_numbers_and_embedded_truetype(written):
    figures = sorted(written.folder.glob("*.pdf"))
    assert written.skipped == []
    assert [path.name[:7] for path in figures] == ["error-c", *(f"figure{n}" for n in range(2, 10))]
    assert sorted(written.files) == sorted(written.folder.iterdir())
    for path in figures:
        pdf = path.read_bytes()
        assert b"/FontFile2" in pdf and b"/Type3" not in pdf
        assert b"/MediaBox [ 0 0 252 " in pdf  # 3.5 inches
        numbers = read(written.folder, path.stem.removesuffix("-one-column"))
        assert set(numbers["study"]) == {"'=$x_{1 <b> (simulated)"}


def test_the_command_needs_no_torch_and_repeats_every_byte(study, written, tmp_path):
    (tmp_path / "matplotlibrc").write_text("font.size: 20\npdf.fonttype: 3\n")
    elsewhere = {"MATPLOTLIBRC": str(tmp_path), "PYTHONHASHSEED": "1", "SOURCE_DATE_EPOCH": "1"}
    moved = shutil.copytree(study.path, tmp_path / "moved")
    line = ["figures", moved, "--out", tmp_path / "out", "--columns", "one"]
    done = command(*line, blocked=["torch"], env=os.environ | elsewhere)
    assert (done.returncode, done.stderr) == (0, "")
    for path in written.files:
        assert (tmp_path / "out" / path.name).read_bytes() == path.read_bytes(), path.name


def test_a_format_is_the_same_alone_or_after_others(study):
    sheet = PaperFigures(study.findings, None, Backdrop()).errors()
    one, other = (
        render(sheet, "two", kinds, True) for kinds in (["svg", "png", "pdf"], ["png", "svg"])
    )
    assert (one["svg"], one["png"]) == (other["svg"], other["png"])
    assert b"/MediaBox [ 0 0 515.52 " in one["pdf"]  # 7.16 inches
    assert b"Simulated data" in one["svg"]


def test_the_usage_figures_count_the_stored_masks(study, written):
    times = learned(study).groupby("sensor")["selected"].sum()
    histogram = read(written.folder, "figure3-usage-learned").query("kept == 6")
    assert histogram["sensors"].tolist() == [(times == n).sum() for n in range(4)]
    by_chance = [0.4**3, 3 * 0.6 * 0.4**2, 3 * 0.6**2 * 0.4, 0.6**3]
    np.testing.assert_allclose(histogram["by_chance"], 10 * np.array(by_chance))
    frequency = read(written.folder, "figure9-frequency").set_index("sensor")["frequency"]
    assert frequency.to_dict() == pytest.approx((times / 3).to_dict())


def test_the_error_map_is_of_the_best_learned_run_on_validation_rows(study, data, written):
    shown, columns = read(written.folder, "figure8-errors"), ["sensor", "selected", "mae"]
    assert shown[columns].to_numpy().tolist() == best_learned(study)[columns].to_numpy().tolist()
    np.testing.assert_allclose(shown[["longitude", "latitude"]], data.positions)
    assert "'=1+1" in set(shown["sensor"])


def test_table_2_holds_the_mean_and_spread_of_the_runs(study, written):
    runs = study.metrics.query("model != 'compact' and method == 'random' and kept == 8")["rmse"]
    table = read(written.folder, "table2-errors")
    (row,) = table.query("method == 'random' and kept == 8 and metric == 'rmse'").itertuples()
    assert (row.pruned_percent, row.seeds) == (20, 3)
    assert (row.mean, row.std) == pytest.approx((np.mean(runs), np.std(runs, ddof=1)))


def test_table_4_is_morans_i_by_the_textbook_with_both_p_values(study, data, written):
    errors = best_learned(study)["mae"].to_numpy(float)
    one, other = np.repeat(data.positions, 10, axis=0), np.tile(data.positions, (10, 1))
    metres = Geod(ellps="WGS84").inv(*one.T, *other.T)[2].reshape(10, 10)
    z = errors - errors.mean()
    expected = z @ z[metres.argsort(axis=1)[:, 1:3]].mean(axis=1) / (z @ z)
    knn = read(written.folder, "table4-moran").set_index("weights").loc["knn"]
    assert knn["moran_i"] == pytest.approx(expected)
    tex = (written.folder / "table4-moran.tex").read_text()
    one_sided, two_sided = (
        float(re.search(rf"{sides}-sided & .* & \$(.*)\$", tex)[1]) for sides in ("one", "two")
    )
    assert two_sided == pytest.approx(min(1, 2 * one_sided))


@NUMBERS_ONLY
def test_studies_share_the_tables_and_say_what_they_cannot_give(study, tmp_path):
    bare = analyze(tmp_path / "bare", network(positions=None), methods=["random"], epochs=1)
    written = xp.write_figures([study, bare.path], tmp_path / "out", names="Bay,Bare")
    table = read(written.folder, "table1-hyperparameters")
    assert table[["study", "epochs"]].to_numpy().tolist() == [
        ["Bay (simulated)", 2],
        ["Bare (simulated)", 1],
    ]
    assert [path.name for path in (written.folder / "bare").iterdir()] == ["error-curve.csv"]
    reasons = dict(line.split(" for Bare (simulated): ") for line in written.skipped)
    assert "--seeds" in reasons["Skipped figure2-usage-random"]
    assert "--methods learned" in reasons["Skipped figure3-usage-learned"]
    assert "--coords" in reasons["Skipped table4-moran"]
    assert "--compact" in reasons["Skipped table3-cost"]


@NUMBERS_ONLY
@pytest.mark.parametrize(
    ("finished", "drawn"),
    [
        ([], "table1 table2 figure4"),
        (["*-all-*-s0"], "table1 table2 figure4"),
        (["prunegcrn-learned-k6-s0"], "table1 table2 table4 figure4 figure6 figure8 error"),
    ],
)
def test_an_interrupted_study_gives_what_it_has(part_of, tmp_path, finished, drawn):
    study = part_of(*finished)
    written = xp.write_figures(study, tmp_path / "out")
    assert {path.name.split("-")[0] for path in written.files} == set(drawn.split())
    assert sum("partial" in line for line in written.cautions) == 1
    assert "partial" in study._repr_html_()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"format": "pdf,gif"}, "--format cannot be 'gif'"),
        ({"format": ""}, "--format is empty"),
        ({"keep": 5}, "no level with 5 sensors"),
        ({"names": "a,b"}, "--names needs one name for each study"),
        ({"roads": "absent.gpkg"}, "absent.gpkg does not exist"),
        ({"basemap": "nowhere"}, "--basemap cannot be 'nowhere'"),
        ({"formats": "pdf"}, "Did you mean 'format'"),
    ],
)
def test_a_bad_option_is_refused_before_anything_is_written(study, tmp_path, options, message):
    with pytest.raises(xp.InputError, match=message):
        xp.write_figures(study, tmp_path / "out", **options)
    assert not (tmp_path / "out").exists()


def test_a_file_in_the_place_of_the_folder_is_refused(study, tmp_path):
    (tmp_path / "out").touch()
    with pytest.raises(xp.InputError, match="Cannot write"):
        xp.write_figures(study, tmp_path / "out")
