"""The map and the table of every sensor."""

import csv
import itertools

import numpy as np
import pytest

import xai_prune as xp
from tests.report.pages import (
    PHONE,
    choose,
    choose_size,
    is_on_screen,
    is_within,
    kept_in_table,
    kept_on_map,
    of_markers,
    row_of,
    rows,
)

ERROR = "MAE, <km/h>"


def details(page):
    return page.locator("#detail").inner_text()


def test_the_menus_show_each_methods_best_set_on_the_map_and_in_the_table(visit, study):
    page, best = visit(study), study.metrics.sort_values("val_mae", kind="stable")
    for kept, method in itertools.product([6, 2], ["random", "loudest", "learned"]):
        choose_size(page, kept)
        choose(page, "Method", method)
        run = best.query(f"kept == {kept} and method == '{method}'").head(1)
        sensors = study.sensors.merge(run[["model", "method", "kept", "seed"]]).set_index("sensor")
        assert kept_on_map(page) == kept_in_table(page) == set(sensors.query("selected == 1").index)
        errors = {row["Sensor"]: row[ERROR] for row in rows(page)}
        assert errors == sensors["mae"].map("{:#.3g}".format).to_dict()
        assert f"{method}, seed {run['seed'].item()}" in page.locator("#shown-set").inner_text()
        assert kept_on_map(page, "#overview") == set(study.recommended(kept))


def test_a_sensor_lists_all_who_rely_on_it_or_why_it_cannot(visit, study):
    page, reliant = visit(study), study.why().loc["road1-entry", "relied_on_by"]
    assert len(reliant) > 5
    row_of(page, "road1-entry").click()
    for _ in ("as recommended", "under its method's own name"):
        assert f"Relied on by: {', '.join(reliant)}\n" in details(page)
        assert page.locator("#map path.link").count() == len(reliant)
        choose(page, "Method", study.result().run.method)
    choose(page, "Method", "random")
    assert "not measured for this set, only for the best set of 2, 6" in details(page)
    page.get_by_label("Method", exact=True).select_option(index=0)
    row_of(page, study.why().query("selected == 0 and covered_by.str.len() == 0").index[0]).click()
    assert "Covered by: nobody" in details(page)


def test_every_colouring_has_its_own_fills_and_a_legend_off_the_map(visit, study):
    page, seen = visit(study, **PHONE), set()
    legends = {"Kept or dropped": "18 dropped", ERROR: ERROR, "Skill": "%", "Chosen in": "100%"}
    for colouring, words in (legends | {"Cluster": "in no cluster"}).items():
        choose(page, "Colour by", colouring)
        legend, frame = page.locator("#map + .key"), page.locator("#map").bounding_box()
        assert words in legend.inner_text()
        assert legend.bounding_box()["y"] >= frame["y"] + frame["height"]
        seen.add(tuple(sorted(of_markers(page, "fill").items())))
    assert len(seen) == 5
    choose_size(page, 4)
    assert "not measured for this set, only for sets of 2, 6" in legend.inner_text()
    choose(page, "Colour by", "Nothing")
    assert set(of_markers(page, "stroke").values()) == {"white"}


def test_error_runs_from_yellow_to_red(visit, study):
    fills, errors = of_markers(visit(study, "#colour=error"), "fill"), study.by_sensor()["mae"]
    assert int(fills[errors.idxmin()][3:5], 16) > 220
    assert int(fills[errors.idxmax()][3:5], 16) < 20


def test_a_number_is_rounded_once(visit, tmp_path, roads):
    errors = np.full((1, 20), 3.30499)
    xp.Masks([[1] * 20], errors, coords=roads).map().save(tmp_path / "map.html")
    page = visit(tmp_path / "map.html")
    page.locator("path.sensor").first.click()
    assert "MAE: 3.30\n" in details(page)


def test_sensors_metres_apart_can_each_be_clicked(visit, study):
    page = visit(study)
    for marker in page.locator("#map path.sensor").element_handles():
        marker.click()  # fails if another marker lies on top
        sensor = marker.get_attribute("data-sensor")
        assert page.locator("#detail b").text_content() == sensor
        assert page.locator("#sensors .chosen td").first.text_content() == sensor
        page.keyboard.press("Escape")


def test_a_tooltip_stays_whole_at_the_edge(visit, present):
    page = visit(present, viewport={"width": 390, "height": 844})
    for marker in page.locator("#map path.sensor").element_handles():
        marker.hover()
        tip, frame = (page.locator(each).bounding_box() for each in ("#map .tip", "#map"))
        assert is_within(tip, frame)


def test_a_selection_moves_no_row_and_is_cleared_in_three_ways(visit, study):
    page = visit(study)
    row = row_of(page, rows(page)[3]["Sensor"])
    row.scroll_into_view_if_needed()
    place = row.bounding_box()
    clearings = [
        lambda: page.mouse.click(place["x"] + 3, place["y"] + 3),
        lambda: page.keyboard.press("Escape"),
        lambda: page.locator("#map").click(position={"x": 150, "y": 300}),
    ]
    for clear in clearings:
        page.mouse.click(place["x"] + 3, place["y"] + 3)
        assert page.locator("#detail b").text_content() == row.text_content()
        assert row.bounding_box() == place
        clear()
        assert page.locator("#detail").is_hidden() and not page.locator("#sensors .chosen").count()


def test_the_map_is_one_stop_in_which_keys_reach_and_select_every_sensor(visit, study):
    page, reached = visit(study), set()
    page.get_by_label("Colour by").focus()
    page.keyboard.press("Tab")
    focused = "[document.activeElement.id, getComputedStyle(document.activeElement).outlineStyle]"
    assert page.evaluate(focused) == ["map", "solid"]
    for _ in study.data.ids:
        page.keyboard.press("ArrowRight")
        page.keyboard.press("Enter")
        reached.add(page.locator("#detail b").text_content())
    assert reached == set(study.data.ids)
    page.keyboard.press("Tab")
    assert page.evaluate(focused)[0] == "search"


def test_on_a_phone_a_tap_shows_details_a_swipe_scrolls_and_the_map_resets(visit, study):
    page = visit(study, **PHONE)
    page.locator("#map path.sensor").first.tap()
    assert is_on_screen(page, "#detail")
    page.get_by_label("Close the details").tap()
    places, scrolled = of_markers(page, "d"), page.evaluate("scrollY")
    frame, touch = page.locator("#map").bounding_box(), page.context.new_cdp_session(page)
    for step, kind in enumerate(["touchStart", *["touchMove"] * 5, "touchEnd"]):
        finger = {"x": 200, "y": frame["y"] + frame["height"] / 2 - 25 * step}
        points = [] if kind == "touchEnd" else [finger]
        touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
    page.wait_for_function("before => scrollY > before + 50", arg=scrolled)
    assert of_markers(page, "d") == places
    named = page.locator("#map .label").all_text_contents()
    page.locator("#map").get_by_label("Zoom in").click()
    page.wait_for_function("() => !document.querySelector('.leaflet-zoom-anim')")
    page.wait_for_function(
        "was => document.querySelectorAll('#map .label').length !== was", arg=len(named)
    )
    page.locator("#map").get_by_label("Whole network").click()
    assert page.locator("#map .label").all_text_contents() == named


def test_sorting_outlasts_a_change_of_method_and_an_empty_search_says_so(visit, study):
    page = visit(study)
    for falling, method in ((True, "random"), (False, "greedy")):
        page.locator("#sensors").get_by_role("button", name=ERROR).click()
        choose(page, "Method", method)
        errors = [float(row[ERROR]) for row in rows(page)]
        assert errors == sorted(errors, reverse=falling)
    assert "Missing" not in rows(page)[0]
    page.get_by_label("Find a sensor").fill("<B")
    assert [row["Sensor"] for row in rows(page)] == ["<b>x</b>"]
    page.get_by_label("Find a sensor").fill("nowhere")
    assert page.locator("#found").inner_text() == "No sensor matches “nowhere”."


def test_the_download_is_what_the_table_shows_and_names_its_set(visit, study, roads):
    page = visit(study, "#kept=6&method=random")
    page.get_by_label("Find a sensor").fill("1")
    with page.expect_download() as download:
        page.get_by_text("Download CSV").click()
    seed = study.result(6, "random").run.seed
    assert download.value.suggested_filename.endswith(f"-6-kept-random-seed-{seed}-matching-1.csv")
    with download.value.path().open(encoding="utf-8-sig") as file:
        table = list(csv.DictReader(file))
    assert "'=1+1" in [row["Sensor"] for row in table]
    for row in table:
        row["Sensor"] = row["Sensor"].removeprefix("'")
        place = [float(row.pop(axis)) for axis in ("Longitude", "Latitude")]
        assert place == pytest.approx(roads.positions[roads.ids.index(row["Sensor"])], abs=1e-6)
    assert table == rows(page) and 2 < len(table) < 20


def test_a_map_from_python_works_offline_too(visit, study, tmp_path):
    study.map(keep=4).save(tmp_path / "map.html")
    page = visit(tmp_path / "map.html")
    assert kept_on_map(page, "") == set(study.recommended(4))
    choose(page, "Sensors kept", "6")
    assert kept_on_map(page, "") == set(study.recommended(6))
    assert is_on_screen(page, ".key") and not page.get_by_label("Street map").count()


def test_a_street_map_is_fetched_only_when_asked_for(visit, study, tile_server, tmp_path):
    streets = study.with_options(basemap=tile_server + "/red/{z}/{x}/{y}.png")
    streets.map().save(tmp_path / "map.html")
    page = visit(tmp_path / "map.html", offline=False)
    assert page.evaluate("performance.getEntriesByType('resource').length") == 0
    page.get_by_label("Street map").check()
    tile = page.locator("img.leaflet-tile-loaded").first
    assert tile.get_attribute("src").startswith(tile_server)
    assert tile.evaluate("image => image.naturalWidth") == 256
