"""Recent readings mean what the study's own meant."""

import json

import numpy as np
import pandas as pd
import pytest

from xai_prune.data.loading import load
from xai_prune.data.recent import load_like, remembered
from xai_prune.errors import InputError


def kept(source, **options):
    return json.loads(json.dumps(remembered(load(source, **options))))


def export(frame):
    """A long table in cp1252 with a row of units, two gases and times in parts."""
    text = "Fecha;Hora;Código;gas;Medición\n;;;;µg\n"
    for (time, sensor), value in frame.stack().items():
        for gas, sign in {"NO2": 1, "O3": -1}.items():
            text += f"{time:%d/%m/%Y;%H};{sensor};{gas};{str(sign * value).replace('.', ',')}\n"
    return text.encode("cp1252")


LAYOUT = {
    "encoding": "cp1252",
    "skip_rows": 2,
    "time_column": "Fecha,Hora",
    "sensor_column": "Código",
}


def test_the_same_export_or_a_plain_table(hourly, write, assert_holds, tmp_path):
    reading = kept(write(export(hourly)), **LAYOUT, where="gas=NO2")
    assert str(tmp_path) not in str(reading)
    recent = hourly[48:]  # 01/02/2024, which is ambiguous by itself
    long = recent.reset_index().melt("time", var_name="sensor")
    for source in (write(export(recent), "a.csv"), write(recent.to_csv(), "b.csv"), recent, long):
        assert_holds(load_like(source, reading), recent)
    with pytest.raises(InputError, match="'oops'"):
        load_like(write(recent.to_csv() + "2024-02-02 00:00,1,oops,3\n"), reading)


def test_an_inferred_decimal_mark_is_kept(write):
    reading = kept(write("time;a\n2024-01-01;1.234,5\n2024-01-02;7\n"))
    assert load_like(write("time;a\n2024-01-03;1.234\n"), reading).values.tolist() == [[1234]]
    assert load_like(write("time,a\n2024-01-03,1.25\n"), reading).values.tolist() == [[1.25]]
    with pytest.raises(InputError, match="--decimal"):
        load_like(
            write("time;a\n2024-01-03;1.234\n"), kept(write("time;a\n2024-01-01;7\n", "b.csv"))
        )


def test_periods_and_codes_are_kept_and_options_win(hourly):
    reading = kept(hourly, resample="6h", missing=-1)
    recent = hourly[:12].copy()
    recent.iloc[0] = -1
    np.testing.assert_allclose(load_like(recent, reading).values[0], hourly[1:6].mean(), rtol=1e-6)
    assert len(load_like(recent, reading, resample="1h", missing=None).values) == 12


def test_another_quantity_does_not_stand_in(hourly):
    long = hourly.reset_index().melt("time", var_name="site", value_name="speed")
    with pytest.raises(InputError, match="no single column 'speed'"):
        load_like(long.rename(columns={"speed": "flow"}), kept(long))
    reading = kept(long.assign(gas="NO2"), variable_column="gas")
    with pytest.raises(InputError, match="none of the study's variables"):
        load_like(long.assign(gas="O3"), reading)


def test_variables_come_in_the_studys_order(hourly, write):
    data = load(write(export(hourly)), **LAYOUT, variable_column="gas")
    frame = data.to_frame()
    turned = load_like(
        frame[pd.MultiIndex.from_product([data.ids, ["O3", "NO2"]], names=frame.columns.names)],
        remembered(data),
    )
    assert turned.fingerprint() == data.fingerprint()
    ozone = load_like(frame.drop(columns="NO2", level=1), remembered(data)).by_variable()
    np.testing.assert_array_equal(ozone, np.dstack([hourly * np.nan, -hourly]).astype("f4"))


def test_files_that_are_one_sensor_each(hourly, write, assert_holds):
    paths = [write(hourly[[x]].set_axis(["level"], axis=1).to_csv(), f"{x}.csv") for x in hourly]
    reading = kept(paths, sensor_from_name="{id}")
    assert_holds(load_like(paths, reading), hourly)
    assert_holds(load_like(paths[0], reading), hourly[["4"]])
    assert_holds(load_like(write(hourly.to_csv()), reading), hourly)


def test_times_come_on_the_studys_clock(hourly, write):
    local = hourly.tz_localize("-08:00")
    reading = kept(write(local.to_csv()), resample="1D")
    for recent in (local, local.tz_convert("UTC"), local.tz_convert("+05:30"), hourly):
        data = load_like(write(recent.to_csv()), reading)
        np.testing.assert_allclose(data.to_frame(), hourly.resample("D").mean(), rtol=1e-6)
        assert data.times[0] == hourly.index[0]


def test_a_doubtful_clock_is_refused(hourly):
    utc = hourly.tz_localize("UTC")
    spring = hourly.shift(60, freq="D").tz_localize("UTC").tz_convert("Europe/Madrid")
    doubts = [(hourly, utc), (spring, utc), (utc.tz_convert("+01:00"), utc.tz_convert("+02:00"))]
    for study, recent in doubts:
        with pytest.raises(InputError, match="--timezone"):
            load_like(recent, kept(study))
        assert load_like(recent, kept(study), timezone="Europe/Madrid").times[0].hour == 1


def test_what_earlier_studies_stored(hourly, tmp_path):
    reading = {"missing": ["0"], "channel": 1, "key": "both"}
    np.savez(tmp_path / "a.npz", data=np.ones((2, 1, 2)), both=[[[5, 0]], [[5, 7]]])
    np.testing.assert_array_equal(load_like(tmp_path / "a.npz", reading).values, [[np.nan], [7]])
    assert load_like(hourly.tz_localize("UTC"), reading).ids == ("4", "8", "11")
