"""The steps that reshape a table, each reached by following a refusal's advice."""

import numpy as np
import pandas as pd
import pytest

from xai_prune.data.loading import load


def to_long(frame, **more):
    return frame.reset_index().melt("time", var_name="sensor").assign(**more)


def csv(frame):
    return frame.to_csv(index=False)


PARTS = {
    "hour": {"Date": "%d/%m/%Y", "Hour": "%H"},
    "packed": {"Date": "%Y-%m-%d", "Time": "%H%M"},
    "four": {"year": "%Y", "month": "%m", "day": "%d", "hour": "%H"},
    "day first": {"dia": "%d", "mes": "%m", "año": "%y", "hora": "%H:%M"},
    "month names": {"Year": "%Y", "Month": "%B", "Day": "%d", "Hour": "%H", "Minute": "%M"},
}


@pytest.mark.parametrize("parts", PARTS)
@pytest.mark.parametrize("layout", [pd.DataFrame.reset_index, to_long])
def test_times_in_parts(parts, layout, hourly, write, follow, assert_holds):
    table = layout(hourly)
    times = table.pop("time").dt
    table = table.assign(**{name: times.strftime(form) for name, form in PARTS[parts].items()})
    assert_holds(follow(write(csv(table))), hourly)


def test_parts_named_in_another_order(hourly, assert_holds):
    times = hourly.index
    table = hourly.assign(day=times.day, month=times.month, year=times.year, h=times.hour)
    assert_holds(load(table.reset_index(drop=True), time_column="day,month,year,h"), hourly)


def test_seconds_of_the_day_are_not_dates(write, follow):
    path = write("time,a\n" + "".join(f"{21600 + 60 * n},{n % 3}\n" for n in range(20)))
    assert (follow(path).times, len(follow(path).values)) == (None, 20)
    assert load(path, time_numbers="days").times[0] == pd.Timestamp("1959-02-19")


def test_a_file_per_period_or_per_station(hourly, tmp_path, follow, assert_holds, refusal):
    months, stations = tmp_path / "months", tmp_path / "stations"
    months.mkdir(), stations.mkdir()
    # February alone could be the 2nd of January.
    hourly[:48].to_csv(months / "jan.csv", date_format="%d/%m/%Y %H:%M")
    hourly[48:][["11", "4"]].rename_axis("TIME").to_csv(
        months / "feb.csv.gz", date_format="%d/%m/%Y %H:%M"
    )
    pd.DataFrame({"id": [4, 8, 11], "lat": 40, "lon": [1, 2, 3]}).to_csv(months / "sites.csv")
    (months / "licence.pdf").touch()
    truth = hourly.copy()
    truth.iloc[48:, 1] = np.nan
    data = load(months, months / "sites.csv")
    assert_holds(data, truth)
    assert {"Not read from the folder: licence.pdf.", "Not every file has these columns: 8."} < {
        *data.notes
    }
    assert_holds(load([months / "jan.csv", str(months / "feb.csv.gz")]), truth)
    assert "sites.csv, line 2" in refusal(months)
    for station, values in hourly.items():
        values.rename("level").to_csv(stations / f"{station}.csv")
    assert_holds(follow(stations), hourly)
    assert "does not fit" in refusal(stations, sensor_from_name="site_{id}")


def test_files_that_cannot_be_joined(write, refusal, hourly):
    assert "no times" in refusal([write("a,b\n1,2\n"), write("a,b\n3,4\n", "more.csv")])
    bare = write(hourly.to_csv(header=False), "bare.csv")
    assert "different layouts" in refusal([write(hourly.to_csv()), bare])


def test_an_id_respelled_in_one_file_is_named(hourly, write):
    first, second = to_long(hourly[:40]), to_long(hourly[40:].rename(columns={"4": "04"}))
    assert "04 and 4" in load([write(csv(first)), write(csv(second), "b.csv")]).notes[-1]


def test_filters(hourly, assert_holds, refusal, follow, write):
    table = pd.concat(
        [to_long(hourly, kind="a, b", flag="ok"), to_long(hourly + 1, kind="c", flag="bad")]
    )
    for where in ("kind=a, b", {"kind": "A, B".lower()}, "flag!=bad", ["flag=OK,bad", "kind!=c"]):
        assert_holds(load(table, where=where), hourly)
    assert load(table, where=["sensor=4", "sensor=8", "kind=c"]).ids == ("4", "8")
    assert "never 'd', but a, b, c" in refusal(table, where="kind=d")
    assert "no row" in refusal(table, where={"kind": "c", "flag": "ok"})
    assert "COLUMN=VALUE" in refusal(table, where="kind")
    assert "never '5'" in load(table, where=["sensor=4,5", "kind=c"]).notes[0]
    assert_holds(follow(write(hourly.to_csv() + "Total,1,2,3\n,4,5,6\n")), hourly)


def test_quantities_and_units_are_never_mixed_silently(hourly, refusal):
    changes = to_long(hourly, unit=np.where(np.arange(216) < 9, "ppm", "ppb"))
    assert "ppm, ppb, also for one sensor" in refusal(changes)
    both = pd.concat([to_long(hourly, parameter="NO2"), to_long(hourly + 1, parameter="O3")])
    assert "--variable-column parameter" in refusal(both, duplicates="mean")
    differs = to_long(hourly, parameter=np.repeat(["NO2", "NO2", "O3"], 72), flag=[*"VN"] * 108)
    notes = " ".join(load(differs).notes)
    assert "different things" in notes
    assert "whatever their 'flag'" in notes


def test_instruments_are_averaged_on_request(hourly, write, refusal, follow, assert_holds):
    days = hourly.round().set_axis(pd.date_range("2024-10-01", periods=72, name="time"))
    path = write(csv(pd.concat([to_long(days - 2, POC=1), to_long(days + 2, POC=2)])))
    assert "'POC' differs" in refusal(path)
    assert_holds(follow(path), days)


def test_no_column_is_chosen_by_elimination_in_silence(hourly, refusal, assert_holds):
    table = to_long(hourly, temp=3.5).set_axis(["ds", "unique_id", "y", "temp"], axis=1)
    assert "--value-column: y, temp" in refusal(table)
    assert "--value-column: y, temp, x" in refusal(table.assign(x=1))
    assert_holds(load(table.drop(columns="temp")), hourly)
    assert "--ignore-columns YR,MON,DY" in refusal(hourly.assign(YR=2024, MON=1, DY=2))
    table = to_long(hourly.add_prefix("s")).set_axis(["time", "mast", "level"], axis=1)
    assert "ids were read from column 'mast'" in load(table).notes[0]
    assert "column 'value', and not from: remark" in load(to_long(hourly, remark="x")).notes[0]


def test_comments_and_short_rows_anywhere(hourly, write, follow, assert_holds):
    hourly.iloc[10:, 2] = np.nan
    lines = hourly.to_csv().replace(",\n", "\n").splitlines()
    lines.insert(5, "# battery changed")
    assert_holds(follow(write("\n".join(lines))), hourly)


def test_skipped_rows_keep_the_numbers_of_the_others(write, refusal, tmp_path):
    rows = [["time", "a"], ["", "mm"], ["2024-01-01", 1], ["2024-01-02", 2], ["2024-01-03", "x"]]
    pd.DataFrame(rows).to_excel(tmp_path / "a.xlsx", header=False, index=False)
    for path in (write(pd.DataFrame(rows).to_csv(header=False, index=False)), tmp_path / "a.xlsx"):
        assert "--skip-rows 2" in refusal(path)
        assert " 5, column 'a'" in refusal(path, skip_rows=2)
        assert load(path, skip_rows="2-3,5").values.tolist() == [[2]]
    assert "from 1" in refusal(path, skip_rows=0)


def test_units_after_numbers(hourly, write, follow, refusal, assert_holds):
    text = hourly.map(lambda value: f"{value} µg/m3".replace(".", ",")).to_csv(sep=";")
    data = follow(write(text))
    assert_holds(data, hourly)
    assert data.units == ("µg/m3",)
    mixed = write("time,a\n2024-01-01,900 W\n2024-01-02,1.1 kW\n")
    for units in ("W", "W,kW"):
        assert "Convert" in refusal(mixed, strip_unit=units)
    assert "--strip-unit" not in refusal(write("a,b\n900,1\n1.1 k,2\n800,3\n"))


@pytest.mark.parametrize(
    ("rule", "value"), [("half", 0.25), ("zero", 0), ("limit", 0.5), ("missing", np.nan)]
)
def test_values_below_a_limit(rule, value, write, follow):
    path = write("time,a\n2024-01-01,<0.5\n2024-01-02,3\n2024-01-03,< 0.5\n2024-01-04,\n")
    data = load(path, below_limit=rule)
    np.testing.assert_array_equal(data.values[:, 0], [value, 3, value, np.nan])
    assert rule in data.notes[0]
    assert follow(path).values[0, 0] == 0.25


def test_a_stated_decimal_mark_is_never_overruled(write, refusal):
    path = write("time;a\n2024-01-01;1.200\n2024-01-02;12.5\n")
    assert "line 3, column 'a': '12.5'" in refusal(path, decimal="comma")


def test_a_drifting_clock_is_snapped(hourly, write, follow, assert_holds):
    early = pd.to_timedelta(np.where(np.arange(72) % 30 < 20, 0, 1), "min")
    assert_holds(follow(write(hourly.set_axis(hourly.index - early).to_csv())), hourly)


@pytest.mark.parametrize("seed", range(4))
def test_the_advised_period_works(seed, follow):
    rng = np.random.default_rng(seed)
    seconds = np.unique(rng.integers(0, 10 ** (4 + seed), 300))
    frame = pd.DataFrame({"a": rng.random(len(seconds))}, pd.to_datetime(seconds, unit="s"))
    data = follow(frame)
    np.testing.assert_allclose(data.values, frame.resample(data.step).mean().dropna(), rtol=1e-6)


def test_directions_are_averaged_as_angles(follow, refusal):
    times = pd.date_range("2024-01-01", periods=8, freq="30min")
    frame = pd.DataFrame({"wind_dir": [350, 20, 80, 100] * 2, "speed": [1, 3, 2, 6] * 2}, times)
    assert follow(frame, "--resample", "1h").values[:2].tolist() == [[5, 2], [90, 4]]
    assert load(frame, resample="1h", circular="none").values[0, 0] == 185
    assert "--circular" in refusal(frame.rename(columns={"wind_dir": "m1"}), resample="1h")
    assert "names none" in refusal(frame, resample="1h", circular="wd")


@pytest.mark.parametrize("form", [pd.DataFrame.copy, pd.DataFrame.to_numpy, to_long, "file"])
def test_readings_that_single_precision_would_ruin(form, hourly, write, refusal, follow):
    large = hourly + 1e9
    large.iloc[3] = 0  # an outage must not hide the fault
    source = write(large.to_csv()) if form == "file" else form(large)
    assert "7 digits" in refusal(source)
    np.testing.assert_allclose(follow(source).values[4:], hourly[4:], atol=1e-4)


def test_large_or_noisy_readings_that_survive_are_read(hourly):
    tips = np.diff(1e5 + np.cumsum(np.full(73, 0.1)))
    frame = hourly.assign(large=hourly["4"] * 1e9, tips=tips, pascal=hourly["4"] + 101_325)
    np.testing.assert_array_equal(load(frame).values, frame.to_numpy("f4"))


def test_files_out_of_order_across_a_clock_change(write):
    times = pd.date_range("2024-10-25", periods=120, freq="h", tz="Europe/Madrid")
    frame = pd.DataFrame({"a": np.arange(120)}, times.tz_localize(None))
    paths = [write(frame[96:].to_csv(), "nov.csv"), write(frame[:96].to_csv(), "oct.csv")]
    assert load(paths, timezone="Europe/Madrid").values[:, 0].tolist() == list(range(120))
