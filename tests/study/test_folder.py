import dataclasses
import json
import shutil

import numpy as np
import pandas as pd
import pytest

import xai_prune as xp
from tests.helpers import TINY, analyze, network
from xai_prune.study import files
from xai_prune.study.folder import StudyFolder
from xai_prune.training.backends import machine


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_a_study_can_be_moved_and_holds_no_path_or_pickle(tmp_path):
    study = analyze(tmp_path / "here", report=True)
    shutil.move(tmp_path / "here", tmp_path / "there")
    pd.testing.assert_frame_equal(xp.Study.open(tmp_path / "there").metrics, study.metrics)
    stored = contents(tmp_path / "there")
    assert {path.suffix for path in stored} <= {".json", ".csv", ".html", ".safetensors", ""}
    assert not any(str(tmp_path).encode() in content for content in stored.values())


def test_the_tables_have_their_documented_columns(tmp_path):
    study = analyze(tmp_path, report=True, model="linear", keep=4)
    expected = {
        "metrics": "model method kept sparsity seed val_mae mae rmse mape value_kept",
        "sensors": "model method kept seed sensor selected mae",
        "curve": "kept val_mae mae mae_dropped",
        "moran": "model method kept seed weights moran_i p_value",
    }
    tables = {name: pd.read_csv(tmp_path / f"tables/{name}.csv") for name in expected}
    for name, columns in expected.items():
        assert list(tables[name])[: len(columns.split())] == columns.split()
    metrics = tables["metrics"].query("kept in [0, 4, 10]").set_index("method")
    assert metrics["kept"].to_dict() == {
        "calendar": 0,
        "persistence": 10,
        "all": 10,
    } | dict.fromkeys(["learned", "random", "correlation", "greedy", "qr"], 4)
    assert metrics.loc[["calendar", "all"], "value_kept"].tolist() == [0, 1]
    assert metrics.loc["qr", "sparsity"] == pytest.approx(0.6)
    pd.testing.assert_frame_equal(
        tables["moran"].query("kept == 4").reset_index(drop=True), study.moran(keep=4)
    )


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"hidden": 9}, "--hidden is 8 there and 9 now"),
        ({"model": "lite"}, "--model is prunegcrn there and lite now"),
        ({"data": network(values=network().values + 1)}, "other readings"),
        ({"data": xp.simulate(days=3)}, "sensors: 10 there, 40 now"),
    ],
)
def test_other_data_or_settings_are_refused_and_change_nothing(tmp_path, change, named):
    analyze(tmp_path)
    before = contents(tmp_path)
    with pytest.raises(xp.InputError, match=named):
        analyze(tmp_path, **change)
    assert contents(tmp_path) == before


def test_a_study_keeps_its_preset_and_model(tmp_path):
    analyze(tmp_path, preset="full", model="lite")
    study = analyze(tmp_path, preset=None, model="auto", seeds=2)
    assert (study.settings.preset, study.settings.model) == ("full", "lite")


def test_coordinates_can_come_later_and_then_stay(tmp_path):
    bare = analyze(tmp_path, network(positions=None), report=True)
    assert 'id="map"' not in (tmp_path / "report.html").read_text()
    with pytest.raises(xp.InputError, match="--coords"):
        bare.map()
    analyze(tmp_path)
    assert analyze(tmp_path, network(positions=None)).moran()["moran_i"].notna().all()


def test_coordinates_that_come_later_leave_the_record_of_the_training(tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(machine, "device_name", lambda device: "A100")
        analyze(tmp_path, network(positions=None))
    findings = analyze(tmp_path).findings
    assert findings.has_geography
    assert findings.manifest.device == "A100"
    assert findings.record.shared.trained_on.startswith("A100")


def test_a_folder_with_other_files_is_left_alone(tmp_path):
    (tmp_path / "report.html").write_text("mine")
    with pytest.raises(xp.InputError, match="holds files but no study"):
        analyze(tmp_path)
    assert contents(tmp_path) == {tmp_path / "report.html": b"mine"}
    with pytest.raises(xp.InputError, match="Cannot write a study"):
        analyze(tmp_path / "report.html")


def test_a_second_writer_is_refused(tmp_path):
    with StudyFolder(tmp_path).writing(), pytest.raises(xp.InputError, match="Another xai-prune"):
        analyze(tmp_path)


def test_a_failed_write_keeps_the_old_content(tmp_path, monkeypatch):
    def full(descriptor):
        raise OSError(28, "No space left on device")

    files.write_atomically(tmp_path / "a", b"old")
    monkeypatch.setattr(files.os, "fsync", full)
    with pytest.raises(OSError, match="No space"):
        files.write_atomically(tmp_path / "a", b"new")
    assert (tmp_path / "a").read_bytes() == b"old"


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda stored: stored.update(format=99), "newer format"),
        (lambda stored: stored["runs"][0].update(model="../../x"), "damaged"),
        (lambda stored: stored.pop("data"), "damaged"),
    ],
)
def test_a_foreign_manifest_is_refused(tmp_path, edit, message):
    analyze(tmp_path, methods="random")
    stored = json.loads((tmp_path / "study.json").read_text())
    edit(stored)
    (tmp_path / "study.json").write_text(json.dumps(stored))
    with pytest.raises(xp.InputError, match=message):
        xp.Study.open(tmp_path)


@pytest.mark.parametrize("name", ["scores.safetensors", "weights.safetensors", "history.json"])
@pytest.mark.parametrize("damage", ["cut", "one bit"])
@pytest.mark.parametrize("run", ["prunegcrn-random-k3-s0", "prunegcrn-shared-k10-s0"])
def test_a_damaged_run_is_named_and_trained_again(tmp_path, capsys, run, name, damage):
    options = {"methods": "random", "shared": "shared" in run}
    expected = analyze(tmp_path, **options).metrics["mae"]
    path = tmp_path / "runs" / run / name
    whole = path.read_bytes()
    path.write_bytes(whole[:-9] if damage == "cut" else whole[:-1] + bytes([whole[-1] ^ 1]))
    assert f"damaged and left out: {run}" in " ".join(xp.Study.open(tmp_path).verdict())
    study = xp.analyze(network(), tmp_path, report=False, **options, **TINY)
    assert f"Run {run} is damaged" in capsys.readouterr().err
    np.testing.assert_allclose(study.metrics["mae"], expected, rtol=1e-4)
    assert "damaged" not in " ".join(study.verdict())


@pytest.mark.parametrize(
    "link", ["tables", "report.html.partial", ".lock", "runs/inputs.safetensors"]
)
def test_a_link_out_of_the_folder_is_never_followed(tmp_path, link):
    analyze(tmp_path / "study", methods="random")
    (tmp_path / "private").mkdir()
    (tmp_path / "private/file").write_text("mine")
    place = tmp_path / "study" / link
    shutil.rmtree(place) if place.is_dir() else place.unlink(missing_ok=True)
    place.symlink_to(tmp_path / ("private" if link == "tables" else "private/file"))
    for use in (xp.Study.open, analyze):
        with pytest.raises(xp.InputError, match="is a link"):
            use(tmp_path / "study")
    assert contents(tmp_path / "private") == {tmp_path / "private/file": b"mine"}


def test_a_study_that_cannot_fit_is_refused_with_the_remedy(tmp_path, monkeypatch):
    monkeypatch.setattr(machine, "free_bytes", lambda device: 10_000_000)
    with pytest.raises(xp.InputError, match=r"does not fit.*lighter --model"):
        analyze(tmp_path / "study", hidden=512)
    with pytest.raises(xp.InputError, match=r"does not fit.*shorter period"):
        analyze(tmp_path / "study", xp.simulate())
    assert not (tmp_path / "study").exists()


def test_ids_stay_text_in_a_spreadsheet(tmp_path):
    ids = ("=1+1", "@cmd", "-x", "-5", "001", "NA", *"abcd")
    study = analyze(tmp_path, dataclasses.replace(network(), ids=ids), methods="random")
    written = pd.read_csv(tmp_path / "tables/sensors.csv", dtype=str, keep_default_na=False)
    assert written["sensor"][:6].tolist() == ["'=1+1", "'@cmd", "'-x", "-5", "001", "NA"]
    assert tuple(study.sensors["sensor"][:10]) == ids
