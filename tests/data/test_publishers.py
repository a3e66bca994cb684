"""Publishers' layouts with invented values. Following the messages ends at those values."""

import numpy as np
import pandas as pd
import pytest

from xai_prune.data.loading import load


def test_usgs_water_data(hourly, write, follow, assert_holds, tmp_path):
    """A file per site, with its own comments, column names and zone."""
    for number, (site, values) in enumerate(hourly.items()):
        zone, ahead = [("MST", 0), ("MDT", 1), ("CDT", 2)][number]
        text = "# U.S. Geological Survey, provisional\n" * (25 + number) + "#\n"
        text += f"agency_cd\tsite_no\tdatetime\ttz_cd\t{site}7_00060\t{site}7_00060_cd\n"
        text += "5s\t15s\t20d\t6s\t14n\t10s\n"
        for time, value in values.shift(ahead, freq="h").items():
            text += f"USGS\t{site}\t{time:%Y-%m-%d %H:%M}\t{zone}\t{value}\tA\n"
        write(text, f"{site}.rdb")
    data = follow(tmp_path, "--value-column", "*_00060", "--timezone", "America/Denver")
    assert_holds(data, hourly)
    assert "MST as UTC-07:00" in " ".join(data.notes)


def test_noaa_buoys(hourly, write, follow, assert_holds, tmp_path):
    """Aligned columns, a row of units, the newest row first, and the id in the file's name."""
    hourly.iloc[5, 1] = np.nan
    for buoy, values in hourly.items():
        text = "#YY  MM DD hh mm WDIR  WVHT   PRES\n#yr  mo dy hr mn degT     m    hPa\n"
        for time, value in values[::-1].items():
            height = str(value).replace("nan", "MM")
            text += f"{time:%Y %m %d %H %M}  {time.hour:3} {height:>5} 1013.6\n"
        write(text, f"{buoy}.txt")
    assert_holds(follow(tmp_path, choices=["--value-column WVHT"]), hourly)


def test_epa_air_quality(hourly, write, follow, assert_holds):
    """Ids in three columns, two instruments, five columns of times, and positions."""
    text = '"State Code","County Code","Site Num","POC","Latitude","Longitude","Date Local",'
    text += '"Time Local","Date GMT","Time GMT","Sample Measurement","Units of Measure","MDL",'
    text += '"Date of Last Change"\n'
    for (time, county), value in hourly.stack().items():
        gmt = time + pd.Timedelta(hours=6)
        for instrument, error in [(1, -1), (2, 1)] if county == "8" else [(1, 0)]:
            text += f'"01","{county}","0023",{instrument},33.{county},-86.8,{time:"%F","%R"},'
            text += f'{gmt:"%F","%R"},{round(value) + error},"ppb",5,"2025-04-04"\n'
    ids = "State Code,County Code,Site Num"
    data = follow(
        write(text), "--sensor-column", ids, choices=["--value-column 'Sample Measurement'"]
    )
    assert_holds(data, hourly.map(round).rename(columns="01-{}-0023".format))
    assert data.positions[data.ids.index("01-8-0023")].tolist() == [-86.8, 33.8]
    assert data.units == ("ppb",)


def test_german_weather_service(hourly, write, follow, assert_holds, tmp_path):
    for station, values in hourly.items():
        rows = [
            f"{station:>11};{time:%Y%m%d%H};    3;{x:6};  80.0;eor\n" for time, x in values.items()
        ]
        write("STATIONS_ID;MESS_DATUM;QN_9;TT_TU;RF_TU;eor\n" + "".join(rows), f"tu_{station}.txt")
    assert_holds(follow(tmp_path, choices=["--value-column TT_TU"]), hourly)


def test_chinese_air_quality(hourly, write, follow, assert_holds, tmp_path):
    """A file per day, a column per station, and a row per hour and pollutant."""
    for day, rows in hourly.groupby(hourly.index.day):
        text = "date,hour,type,4,8,11\n"
        for time, row in rows.iterrows():
            for kind, values in {"PM2.5": row, "O3": -row}.items():
                text += f"{time:%Y%m%d},{time.hour},{kind},{','.join(map(str, values))}\n"
        write(text, f"sites_{day}.csv")
    assert_holds(follow(tmp_path, "--where", "type=PM2.5"), hourly)
    both = follow(tmp_path, choices=["--variable-column type"])
    assert (both.ids, both.variables) == (("4", "8", "11"), ("O3", "PM2.5"))
    np.testing.assert_array_equal(both.by_variable(), np.dstack([-hourly, hourly]).astype("f4"))


def test_uk_air(hourly, write, follow, assert_holds):
    """Sites above the header, a status beside each reading, midnight as 24:00, and a footer."""
    text = "Hourly data supplied on 2/3/2024\nAll Data GMT hour ending\n,,4,,8,,11,\n"
    text += "Date,Time" + ",Ozone,Status" * 3 + "\n"
    for time, row in hourly.iterrows():
        cells = "".join(f",{value},V ugm-3" for value in row)
        text += f"{time:%Y-%m-%d},{time.hour + 1:02}:00:00{cells}\n"
    data = follow(write(text + "End\n"), "--skip-rows", "4")
    assert_holds(data, hourly.shift(1, freq="h"))


def test_campbell_loggers(hourly, write, follow, assert_holds, tmp_path):
    """Four rows of headers, and a count of records that starts afresh in each file."""
    for name, part in {"a.dat": hourly[:40], "b.dat": hourly[40:]}.items():
        text = '"TOA5","Hill","CR1000","5521","Std.32","CPU:x.CR1","4410","Hourly"\n'
        text += (
            '"TIMESTAMP","RECORD","4","8","11"\n"TS","RN","%","%","%"\n"","","Avg","Avg","Avg"\n'
        )
        part = part.reset_index().reset_index()[["time", "index", *hourly]]
        write(text + part.to_csv(header=False, index=False), name)
    assert_holds(follow(tmp_path), hourly)


def across(hourly, first=1):
    """Madrid's layout. Pollutant 14 is the negative of 8, and station 11 does not measure it."""
    names = "".join(f";H{n:02};V{n:02}" for n in range(first, first + 24))
    text = f"PROVINCIA;ESTACION;MAGNITUD;PUNTO;ANO;MES;DIA{names}\n"
    for station, values in hourly.items():
        for day, hours in values.groupby(values.index.normalize()):
            for kind, sign in [(8, 1), (14, -1)][: 1 if station == "11" else 2]:
                cells = "".join(";0;N" if np.isnan(x) else f";{sign * x};V" for x in hours)
                text += f"28;{station};{kind};p_{station}_{kind};{day:%Y;%m;%d}{cells}\n"
    return text


@pytest.mark.parametrize("first", [0, 1])
def test_hours_across_with_flags(first, hourly, write, follow, assert_holds):
    hourly.iloc[[0, 23, 30], 1] = np.nan
    path = write(across(hourly, first))
    assert_holds(follow(path), hourly)
    both = follow(path, "--where", "MAGNITUD=08,14", choices=["--variable-column MAGNITUD"])
    expected = np.dstack([hourly, -hourly.assign(**{"11": np.nan})])
    np.testing.assert_array_equal(both.by_variable(), expected.astype("f4"))
    assert not [note for note in both.notes if "No readings" in note or "Most cells" in note]
    again = load(path, **{name: x for name, x in vars(both.options).items() if x})
    assert again.fingerprint() == both.fingerprint()


def test_flags_are_never_passed_over(hourly, write, refusal):
    path = write(across(hourly))
    options = {"time_column": "ANO,MES,DIA", "where": {"MAGNITUD": 8}}
    assert "--hours-across ending --valid-flag V" in refusal(path, **options)
    assert "--hours-across" in refusal(path, **options, ignore_columns="ESTACION,PUNTO,V*")
    for flag in (None, "OK"):
        assert "--valid-flag V" in refusal(path, **options, hours_across="ending", valid_flag=flag)


def test_half_hours_that_end_at_midnight(write, follow):
    ends = pd.date_range("2024-01-01 00:30", periods=48, freq="30min")
    text = "meter,date," + ",".join(f"{end.hour}:{end:%M}" for end in ends) + "\n"
    for meter in "ab":
        for day in (13, 14):
            text += f"{meter},{day}/01/2024," + ",".join(f"{day}.{n:02}" for n in range(48)) + "\n"
    readings = follow(write(text)).to_frame()["b"]
    assert readings[["2024-01-13 00:00", "2024-01-14 23:30"]].tolist() == pytest.approx([13, 14.47])
