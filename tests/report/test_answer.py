"""The first screen and the first printed page, the one control for the size, and the address."""

import re
import shutil

import pytest

from tests.report.pages import (
    PHONE,
    choose,
    choose_size,
    is_on_screen,
    is_within,
    kept_in_table,
    kept_on_map,
    printed_pages,
    row_of,
    rows,
    squeezed,
)

needs_poppler = pytest.mark.skipif(not shutil.which("pdftotext"), reason="needs pdftotext")


def closing(page):
    return page.locator(".closing .chip").all_text_contents()


def test_the_first_screen_is_the_whole_verdict(visit, study):
    page, verdict = visit(study), study.needed()
    assert set(verdict.sensors) == {"road1-entry", "road2-entry"}
    said = page.locator("header").inner_text() + page.locator("#verdict").inner_text()
    for sentence in [verdict.question, *verdict.answer, *verdict.cautions]:
        assert sentence in said
    assert sorted(closing(page)) == sorted(verdict.dropped)
    assert page.locator(".tiles dd").all_text_contents() == [
        f"{error:#.3g} <km/h>" for error in (verdict.mae_dropped, verdict.worst_mae)
    ]
    assert kept_on_map(page, "#overview") == set(verdict.sensors)
    assert set(verdict.sensors) <= set(page.locator("#overview .label").all_text_contents())
    assert all(is_on_screen(page, part) for part in ("h1", "#verdict", "#overview", "#curve"))


def test_no_method_is_named_before_the_researchers_part(visit, study):
    page = visit(study)
    for kept in (2, 4, 6):
        choose_size(page, kept)
        before, after = page.locator("body").inner_text().split("In detail, for researchers")
        assert not re.search("learned|greedy|loudest|linear|seed \\d", before)
        assert "The sensors that vary most." in after  # the user's own method describes itself


def test_users_text_stays_text(visit, study):
    page = visit(study)
    assert page.locator("h1").text_content() == "<i>{{ Ring }} road</i>"
    assert page.locator("li").text_content() == "<u>note</u>"
    assert {row["Sensor"] for row in rows(page)} == set(study.data.ids)
    assert page.locator("header .badge").text_content() == "Simulated data"
    assert "<km/h>" in page.locator("#curve svg").first.text_content()


@pytest.mark.parametrize("kept", [4, 6])
def test_the_answer_maps_and_tables_follow_any_size(visit, study, kept):
    page, expected = visit(study), set(study.recommended(kept))
    choose_size(page, kept)
    assert page.locator("#verdict h2").text_content() == f"With {kept} of the 20 sensors"
    said = page.locator("#verdict").inner_text()
    assert "not the recommendation" in said and "can close" not in said
    assert study.remarks(kept)[2] in said  # what is lost at the dropped sensors
    assert ("on a sample of the test rows" in said) == study.result(kept).sampled
    assert set(closing(page)) == set(study.data.ids) - expected
    assert kept_on_map(page, "#overview") == kept_on_map(page) == kept_in_table(page) == expected
    assert f"shown: {kept}" in page.locator("#curve").text_content()
    page.locator("#size-reset").click()
    assert kept_in_table(page) == set(study.recommended())


def test_the_explanations_are_those_of_the_chosen_size_or_say_where_they_are(visit, study):
    page = visit(study)
    choose_size(page, 3)
    assert page.locator("#why table").count() == 0
    assert "With 2 kept" in page.locator("#methods h3").first.text_content()
    page.locator("#why").get_by_role("button", name="6").click()
    shown, shares = rows(page, "#why"), study.importance(6)["value"]
    assert [row["Kept sensor"] for row in shown] == list(shares.index)
    assert [row["Share of the value"].split()[0] for row in shown] == [f"{x:z.1%}" for x in shares]
    losers = study.losers(6).head(8)
    shown = rows(page, "#losers-table")
    assert [row["Dropped sensor"] for row in shown] == list(losers.index)
    assert [row["Mean error, <km/h>"] for row in shown] == [f"{x:#.3g}" for x in losers["mae"]]


def test_the_slider_and_the_curve_choose_the_size(visit, study):
    page = visit(study)
    page.locator("#size-slider").press("ArrowRight")
    assert len(kept_in_table(page)) == study.needed().kept + 1
    page.locator("#curve svg text", has_text=re.compile("^15$")).last.click()
    assert len(kept_in_table(page)) == 15


def test_the_address_keeps_the_view(visit, study):
    page = visit(study)
    choose_size(page, 6)
    choose(page, "Method", "random")
    choose(page, "Colour by", "Skill")
    row_of(page, "&lt;#").click()
    page.get_by_role("link", name="Why these?").click()

    def view(page):
        parts = ("#verdict", "#explorer", "#detail")
        return [page.locator(part).inner_text() for part in parts], kept_on_map(page)

    expected = view(page)
    assert "6 kept, random" in expected[0][1] and "Skill:" in expected[0][1]
    assert view(visit(study, "#" + page.url.partition("#")[2])) == expected
    page.reload()
    assert view(page) == expected


def test_an_address_that_makes_no_sense_gives_the_default_view(visit, study):
    page = visit(study, "#kept=999&method=<b>&colour=constructor&sensor=nobody")
    assert kept_on_map(page) == set(study.recommended())
    assert page.locator("#detail").is_hidden()


@needs_poppler
def test_paper_has_the_answer_first_and_every_sensor_whatever_was_searched(visit, study):
    page, verdict = visit(study), study.needed()
    page.get_by_label("Find a sensor").fill("entry")
    first, *others = printed_pages(page)
    for text in [verdict.question, *verdict.answer, *verdict.dropped, "recommended:", "2kept"]:
        assert squeezed(text) in first
    assert "Wholoses" not in first
    (with_map,) = [each for each in others if "Everysensor2kept" in each]
    assert re.search("road1-entry(?!kept)", with_map)  # on the map, and not a row of the table
    for row in rows(visit(study)):
        assert squeezed(row["Sensor"] + row["Status"]) in "".join(others)
    assert len(rows(page)) == 2


@needs_poppler
def test_a_table_too_wide_for_paper_shrinks_alone(visit, present):
    page = visit(present)
    page.emulate_media(media="print")
    page.wait_for_selector(".paper")
    assert page.locator("table[style*=zoom]").count()
    frame = page.locator("body").bounding_box()
    assert all(is_within(each.bounding_box(), frame) for each in page.locator("table").all())
    assert squeezed(present.needed().answer[0]) in printed_pages(page)[0]


def test_without_javascript_the_answer_stands(visit, study):
    page, verdict = visit(study, java_script_enabled=False), study.needed()
    said = page.locator("body").inner_text()
    assert "JavaScript is off" in said and verdict.answer[0] in said
    assert f"These can close: {', '.join(verdict.dropped)}." in said


def test_morans_table_names_its_sets_and_the_caption_only_what_was_found(visit, study):
    page, run = visit(study), study.result().run
    assert rows(page, "#moran")[-1]["Set"] == f"{run.method}, seed {run.seed}"
    for kept in study.levels:
        choose_size(page, kept)
        has_clusters = (study.clusters(kept)["cluster"] != "none").any()
        assert ("cluster" in page.locator("#geography figcaption").inner_text()) == has_clusters


def test_the_methods_table_has_means_over_seeds_and_no_powers_of_ten(visit, study):
    page, mae = visit(study), study.metrics.query("method == 'random' and kept == 6")["mae"]
    row = next(row for row in rows(page, "#accuracy") if row["Method"] == "random")
    mean, deviation = map(float, row["MAE"].split("±"))
    assert mean == pytest.approx(mae.mean(), rel=1e-3)
    assert deviation == pytest.approx(mae.std(), rel=0.06)
    assert not re.search(r"\de[-+]\d", page.locator("main").inner_text())


def test_the_curves_intervals_stay_within_its_axes(visit, study):
    chart = visit(study).locator("#methods .chart > svg").first
    frame, bottom = chart.bounding_box(), chart.locator(".axis").bounding_box()["y"]
    bars = [each.bounding_box() for each in chart.locator(".interval").all()]
    assert len(bars) == study.summary()["low"].count() > 0
    assert all(is_within(bar, frame | {"height": bottom - frame["y"]}) for bar in bars)


@pytest.mark.parametrize("which", ["study", "present"])
def test_the_page_fits_a_phone(visit, which, request):
    page = visit(request.getfixturevalue(which), **PHONE)
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    assert is_on_screen(page, "#verdict h2")
