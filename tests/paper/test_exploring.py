"""What a notebook calls: plots, displays, tables by sensor, and another model's masks."""

import folium
import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot
from matplotlib.figure import Figure

import xai_prune as xp
from xai_prune.api.plots import StudyPlots

PLOTS = [name for name in vars(StudyPlots) if not name.startswith("_")]


@pytest.mark.parametrize("name", PLOTS)
def test_a_plot_draws_on_the_axes_that_it_is_given(study, name):
    axes = Figure(dpi=20).subplots()
    assert getattr(study.plot, name)(ax=axes) is axes
    assert axes.has_data() and not pyplot.get_fignums()
    assert axes.get_title("right") == "Simulated data"
    axes.figure.draw_without_rendering()  # where a name would be read as mathematics


def test_the_bars_and_dots_are_those_of_the_run_asked_for(study):
    rows = study.sensors.query("method == 'random' and kept == 8")
    times = rows.groupby("sensor")["selected"].sum()
    _, bars = study.plot.usage(8, "random").containers
    assert bars.datavalues.tolist() == [(times == n).sum() for n in range(4)]
    dropped, kept = study.plot.map(8, "random", 1, colour="mae").collections
    assert (len(dropped.get_offsets()), len(kept.get_offsets())) == (2, 8)


def test_the_error_curve_has_every_size_and_the_methods_at_the_levels(study):
    axes = study.plot.error_curve()
    drawn = {each.get_label(): each for each in [*axes.lines, *axes.collections]}
    curve = study.curve().query("kept > 0")
    assert curve["kept"].tolist() == list(range(1, 11))
    np.testing.assert_allclose(drawn["best set"].get_xydata(), curve[["kept", "mae"]])
    means = study.metrics.query("method == 'random' and model != 'compact'").groupby("kept")["mae"]
    kept, errors = np.array(sorted(drawn["random"].get_offsets().tolist())).T
    np.testing.assert_allclose(kept, means.mean().index, rtol=0.05)
    np.testing.assert_allclose(errors, means.mean())
    low, high = axes.get_ylim()
    assert low < study.summary()["low"].min() < study.summary()["high"].max() < high


def test_results_by_sensor_are_a_geodataframe(study, data):
    table = study.by_sensor(8, "random", seed=1)
    rows = study.sensors.query("method == 'random' and kept == 8 and seed == 1")
    assert table["mae"].to_dict() == dict(zip(rows["sensor"], rows["mae"], strict=True))
    assert table.crs == "EPSG:4326"
    np.testing.assert_allclose(table.get_coordinates(), data.positions)


def test_displays_escape_names(study, data):
    masks = xp.Masks([[1] * 9 + [0]], coords=data, name="<b>")
    for html in (each._repr_html_() for each in (study, data, masks)):
        assert "&lt;b&gt;" in html and "(simulated)" in html
        assert html.count("<b>") == html.count("</b>")


def test_masks_brought_in_give_the_studys_own_answers_in_any_order(study, data):
    rows = study.sensors.query("method == 'random' and kept == 6")
    chosen, errors = (
        rows.pivot(index="seed", columns="sensor", values=name) for name in ("selected", "mae")
    )
    masks = xp.Masks(chosen, errors.iloc[::-1, ::-1], coords=data)
    expected = study.moran(6).query("method == 'random'")
    np.testing.assert_allclose(masks.moran()["moran_i"], expected["moran_i"])
    assert masks.by_sensor(2)["mae"].to_dict() == errors.loc[2].to_dict()
    assert isinstance(chart := masks.map(), folium.Map)
    assert "{{ x }}" not in chart.get_root().render()


def test_usage_and_stability_of_masks_of_different_sizes():
    masks = xp.Masks({"a": [1, 2], "b": [1], "c": [1, 3, 2]}, sensors=[1, 2, 3, 4], name="_$x_{1$")
    assert masks.usage().set_index("sensor")["times"].to_dict() == {"1": 3, "2": 2, "3": 1, "4": 0}
    # Frequencies 1, 2/3, 1/3 and 0, and half of the sensors kept on average.
    assert masks.stability()["stability"] == pytest.approx(1 - 3 / 2 * (4 / 9 / 4) / (1 / 4))
    axes = masks.plot.usage()
    axes.figure.draw_without_rendering()
    assert axes.get_legend().get_texts()[1].get_text() == "_$x_{1$"


@pytest.mark.parametrize(
    ("ask", "message"),
    [
        (lambda: xp.Masks([[0.3, 1]]), "only 0 and 1"),
        (lambda: xp.Masks([[0, 0]]), "keeps no sensor"),
        (lambda: xp.Masks([[1, 0]], sensors="abc"), "a column per sensor"),
        (lambda: xp.Masks({0: ["a"]}), "sensors="),
        (lambda: xp.Masks({0: ["z"]}, sensors="ab"), "unknown sensors: z"),
        (lambda: xp.Masks([[1, 0]], pd.DataFrame([[1, 2]], index=[7])), "a row for each run"),
        (lambda: xp.Masks([[1, 0]]).map(), "coords="),
        (lambda: xp.Masks([[1, 0]]).moran(), "errors="),
    ],
)
def test_masks_that_cannot_be_understood_are_refused(ask, message):
    with pytest.raises(xp.InputError, match=message):
        ask()
