"""Reports of every kind of study, and the summary as JSON."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import xai_prune as xp
from tests.helpers import analyze, command, network
from tests.report.pages import (
    LONG_NAME,
    choose,
    choose_size,
    kept_in_table,
    kept_on_map,
    linear_study,
    rows,
)
from xai_prune.study.folder import StudyFolder


def shows_no_set(page, study):
    said, verdict = page.locator("#verdict").inner_text(), study.needed()
    assert verdict.kept is None
    assert all(sentence in said for sentence in [*verdict.answer, *verdict.cautions])
    assert "can close" not in page.locator("body").inner_text()
    return not (page.locator(".chip").count() or kept_on_map(page, "") or kept_in_table(page))


def test_an_unsupported_study_shows_no_set_as_an_answer(visit, tmp_path):
    noise = np.random.default_rng(0).normal(size=network().values.shape).astype(np.float32)
    study = linear_study(tmp_path, network(values=noise))
    page = visit(study)
    assert not study.needed().supported and shows_no_set(page, study)
    choose_size(page, 2)
    assert kept_on_map(page) == set(study.recommended(2))
    assert "not a recommendation. This study cannot" in page.locator("#verdict").inner_text()
    page.locator("#size-reset").click()
    assert shows_no_set(page, study)


def test_a_study_in_which_no_size_is_enough_shows_no_set(visit, study, tmp_path):
    folder = StudyFolder(shutil.copytree(study.path, tmp_path / "copy"))
    folder.save_manifest(replace(folder.load_manifest(), max_error=0.01))
    strict = xp.Study.open(folder.path)
    assert strict.needed().supported and shows_no_set(visit(strict.write_report()), strict)


@pytest.mark.parametrize("harm", ["damaged", "nothing pruned"])
def test_a_damaged_or_partial_study_says_so(visit, study, tmp_path, harm):
    runs = shutil.copytree(study.path, tmp_path / "copy") / "runs"
    if harm == "damaged":
        (runs / study.result().run.name / "scores.safetensors").write_bytes(b"")
    else:
        (runs / "curve.safetensors").unlink()
        for run in [*runs.glob("*-k[1-9]-*"), *runs.glob("*-all-*")]:
            shutil.rmtree(run)
    harmed = xp.Study.open(runs.parent)
    page = visit(harmed.write_report())
    said = page.locator("#verdict").inner_text()
    assert "partial" in said and harmed.needed().answer[0] in said
    assert not page.locator(".chip").count()
    assert all(caution in said for caution in harmed.needed().cautions)


def test_a_study_of_format_1_has_only_its_levels(visit, tmp_path):
    stored = shutil.copytree(Path(__file__).parents[1] / "study/format1", tmp_path / "old")
    study = xp.Study.open(stored)
    page = visit(study.write_report())
    choose_size(page, 4)
    assert kept_in_table(page) == set(study.recommended(3))
    assert [row["Kept sensor"] for row in rows(page, "#why")] == list(study.why(3).index[:3])


def test_without_coordinates_the_table_stands_alone_and_errors_go_by_their_metric(visit, tmp_path):
    data = replace(xp.simulate(roads=2, followers=3, side_streets=0, days=14), positions=None)
    study = linear_study(tmp_path, data, metric="rmse")
    page = visit(study)
    assert page.locator(".map").count() == 0
    assert kept_in_table(page) == set(study.recommended())
    shown = {row["Sensor"]: row["RMSE"] for row in rows(page) if row["Status"] == "dropped"}
    assert shown == study.assessment()["rmse"].map("{:#.3g}".format).to_dict()
    assert "RMSE" in page.locator("#curve").inner_text()


def test_each_variable_has_its_own_errors_and_an_unjudged_station_never_closes(visit, present):
    page, verdict = visit(present), present.needed()
    shown, expected = rows(page, ".variables"), present.by_variable()
    assert [row["Mean error"] for row in shown] == [
        f"{error:#.3g} {unit}"
        for error, unit in zip(expected["mae_dropped"], ["µg/m³", "mg/m³"], strict=True)
    ]
    hits, misses = expected.loc["NO2", ["hits", "misses"]]
    assert shown[0]["Episodes caught"] == f"{hits / (hits + misses):.0%}"
    assert all(each in page.locator("#verdict").text_content() for each in verdict.answer)
    assert len(rows(page, "#risks")) == len(present.folds())
    assert verdict.unjudged == ["s7"]
    for kept in (verdict.kept, 2, 6):
        choose_size(page, kept)
        assert "1 cannot be judged" in page.locator("#verdict").inner_text()
        assert f"{LONG_NAME} 7" not in page.locator(".closing").inner_text()
        assert not page.locator("#losers [data-id=s7]").count()
        (row,) = [row for row in rows(page) if row["Sensor"] == "s7"]
        assert (row["Name"], row["Status"]) == (f"{LONG_NAME} 7", "not judged")
    choose(page, "Colour by", "CO MAE, mg/m³")
    assert "CO MAE, mg/m³:" in page.locator("#map + .key").inner_text()


def test_the_learned_graph_is_drawn_where_there_is_one(visit, study, tmp_path):
    assert not visit(study).get_by_label("Learned graph").count()
    with_graph = analyze(tmp_path, methods="learned", report=True)
    page = visit(with_graph, "#kept=3")
    page.get_by_label("Learned graph").check()
    assert page.locator("#map path.edge").count() == len(with_graph.explained(3)[1].graph) > 0


def test_3000_sensors_are_drawn_on_a_canvas_and_listed_on_request(visit, tmp_path):
    data = xp.simulate(roads=75, followers=39, side_streets=0, days=1)
    one_step = {"epochs": 1, "epoch_steps": 1, "model": "lite", "methods": "random", "keep": 2}
    study = analyze(tmp_path, data, report=True, shared=False, per_set=True, **one_step)
    page = visit(study, "#kept=2&colour=error")
    assert page.locator("#map canvas").count() == 1
    assert "more, in the table" in page.locator(".closing").inner_text()
    legend = page.locator("#map + .key").inner_text()
    assert "≤" in legend and "≥" in legend  # its ends leave out the most extreme sensors
    assert page.locator("#sensors tbody tr").count() == 400
    page.get_by_text("Show all 3000").click()
    assert page.locator("#sensors tbody tr").count() == 3000


def test_the_summary_is_one_json_with_the_verdict_and_takes_no_heavy_package(study, tmp_path):
    folder = shutil.copytree(study.path, tmp_path / "copy")
    heavy = ["torch", "matplotlib", "folium", "esda", "libpysal", "scipy.stats"]
    done = command("report", folder, "--json", "--title", "Ring", "--unit", "mph", blocked=heavy)
    assert (done.returncode, done.stderr) == (0, "")
    summary, opened = json.loads(done.stdout), xp.Study.open(folder)
    assert summary == json.loads((folder / "summary.json").read_text()) == opened.report_summary()
    assert summary | opened.needed().to_dict() == summary
    assert summary["title"] == "Ring" and " mph, " in summary["answer"][1]
    for size in summary["sizes"]:
        kept = [each for each, bit in zip(study.data.ids, size["mask"], strict=True) if bit == "1"]
        assert kept == study.recommended(size["kept"])
    differences = pd.read_csv(folder / "tables/differences.csv")
    pd.testing.assert_frame_equal(differences, pd.DataFrame(summary["research"]["differences"]))


@pytest.mark.parametrize("closed", [False, True])
def test_the_title_units_and_names_reach_the_exports(present, tmp_path, closed):
    for _ in ("new", "again"):
        table = pd.read_csv(present.export(tmp_path / "set.csv", closed=closed))
    assert set(table["study"]) == {"Air"}
    assert table["name"].tolist() == [f"{LONG_NAME} {each[1]}" for each in table["sensor"]]
    if closed:
        units = set(zip(table["variable"], table["unit"], strict=True))
        assert units == {("NO2", "µg/m³"), ("CO", "mg/m³")}
