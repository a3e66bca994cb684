"""Untidy tables give the same result as clean ones, or a message that names the cause."""

import csv
import unicodedata

import numpy as np
import pytest

from xai_prune.data.loading import load

TIMES = ["2024-01-01 00:00", "2024-01-01 00:05", "2024-01-01 00:10"]


def lines(*cells, header="time,a,b", separator=","):
    """A table with the given text after each time."""
    return "\n".join([header, *map(separator.join, zip(TIMES, cells, strict=False))]) + "\n"


def grouped(frame, thousands, decimal):
    marks = str.maketrans({",": thousands, ".": decimal})
    return frame.map(lambda value: f"{value:,.2f}".translate(marks), na_action="ignore")


def padded(text, table):
    return text + "," * (table.shape[1] - text.count(",")) + "\n"


UNTIDY = {
    "byte-order mark": lambda table: "\ufeff" + table.to_csv(),
    "windows line ends": lambda table: table.to_csv(lineterminator="\r\n"),
    "old mac line ends": lambda table: "Speeds\r\r" + table.to_csv(lineterminator="\r"),
    "quotes": lambda table: table.to_csv(quoting=csv.QUOTE_ALL),
    "spaces": lambda table: table.to_csv().replace(",", " , "),
    "bars": lambda table: table.to_csv(sep="|"),
    "title": lambda table: "Speeds; district 4, March\n\n" + table.to_csv(),
    "wide title": lambda table: "Speeds" + ", more" * 9 + "\n\n" + table.to_csv(),
    "padded title": lambda table: padded("Speeds", table) + padded("", table) + table.to_csv(),
    "details": lambda table: "Exported,2024-06-01\nUser,ana\n\n" + table.to_csv(),
    "separator line": lambda table: "sep=;\n" + table.to_csv(sep=";", decimal=","),
    "empty rows": lambda table: table.to_csv().replace("\n", "\n\n  \n" + padded("", table), 3),
    "trailing separators": lambda table: table.to_csv().replace("\n", ",\n"),
    "header in capitals": lambda table: table.to_csv(index_label=" TIME "),
    "time without a name": lambda table: table.to_csv(index_label=""),
    "two index columns": lambda table: table.reset_index().reset_index().to_csv(),
    "row numbers": lambda table: table.reset_index().to_csv(index_label="No."),
    "decomposed accents": lambda table: unicodedata.normalize("NFD", table.to_csv()),
    "words for missing": lambda table: table.to_csv(na_rep="#N/A"),
    "typographic minus": lambda table: table.to_csv().replace(",-", ",\u2212"),
    "exponents": lambda table: table.to_csv(float_format="%.10E"),
    "thousands commas": lambda table: grouped(table, ",", ".").to_csv(),
    "thousands points": lambda table: grouped(table, ".", ",").to_csv(sep=";"),
    "thousands spaces": lambda table: grouped(table, "\u00a0", ",").to_csv(sep="\t"),
}


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("change", UNTIDY)
def test_untidiness_changes_nothing(change, seed, network, write, assert_holds):
    data = load(write(UNTIDY[change](network(seed))))
    assert_holds(data, network(seed))
    assert data.notes == load(network(seed)).notes


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
@pytest.mark.parametrize("rows_before", [1, 3000])
def test_other_encodings_are_named_not_guessed(encoding, rows_before, write, refusal):
    text = "step,sensor,value\n" + "".join(f"{n},a,1\n" for n in range(rows_before)) + "0,Peñón,2\n"
    path = write(text.encode(encoding))
    assert "--encoding" in refusal(path)
    assert set(load(path, encoding=encoding).ids) == {"a", "Peñón"}


@pytest.mark.parametrize(
    ("cell", "as_point", "as_comma"), [("1,234", 1234, 1.234), ("1.234", 1.234, 1234)]
)
def test_a_doubtful_decimal_mark_is_asked_for(cell, as_point, as_comma, write, refusal):
    path = write(lines(f"{cell};5", "7;8", header="time;a;b", separator=";"))
    assert f"'{cell}'" in refusal(path)
    assert load(path, decimal="point").values[0, 0] == np.float32(as_point)
    assert load(path, decimal="comma").values[0, 0] == np.float32(as_comma)


@pytest.mark.parametrize(
    ("text", "ids", "rows"),
    [
        ("71.4,67.8\n70.5,66.0\n", ("0", "1"), 2),
        ("7.1e+01 6.7e+01\n7.0e+01 6.6e+01\n", ("0", "1"), 2),
        ("12,12,9\n11,14,8\n", ("0", "1", "2"), 2),
        ("2024-01-01,5,6\n2024-01-02,7,8\n", ("0", "1"), 2),
        ("400001,400017\n71.4,67.8\n", ("400001", "400017"), 1),
        ("400001.0,400017.0\n71.4,67.8\n", ("400001.0", "400017.0"), 1),
        ("01,07\n71,67\n", ("01", "07"), 1),
        (",0,1,2,3\n0,5,6,7,8\n1,5,6,7,9\n", ("0", "1", "2", "3"), 2),
        (",7,12\n2024-01-01,5,6\n", ("7", "12"), 1),
        ("Site (1),Site (2)\n5,6\n", ("Site (1)", "Site (2)"), 1),
    ],
)
def test_a_header_is_told_from_readings(text, ids, rows, write):
    data = load(write(text))
    assert (data.ids, len(data.values)) == (ids, rows)


def test_a_doubtful_header_is_asked_for(write, refusal):
    path = write("12,15,9\n11,14,8\n")
    assert "--no-header" in refusal(path)
    assert load(path, header=True).ids == ("12", "15", "9")
    assert load(path, header=False).values[0].tolist() == [12, 15, 9]


def test_without_times_a_row_of_empty_cells_is_a_time_step(write):
    values = load(write("a,b\n1,2\n,\n\n3,4\n,\n")).values
    np.testing.assert_array_equal(values, [[1, 2], [np.nan, np.nan], [3, 4]])


def test_row_numbers_are_not_spreadsheet_dates(write):
    assert load(write(",a,b\n45000,1,2\n45001,3,4\n")).times is None
    assert load(write("date,a,b\n45000,1,2\n45001,3,4\n")).times[0].isoformat()[:10] == "2023-03-15"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("", "data.csv is empty"),
        ("time,a,b\n", "no rows"),
        ("Title\n\n" + lines("1,2", "3,oops"), "line 5, column 'b': 'oops' is not a number"),
        (lines("1,2", "3,4").replace("\n", "\n\n \n") + ",5,6\n", "line 10, column 'time'"),
        (lines("1,2", "3,4", "5"), "line 4: 2 cells where the table has 3"),
        (lines("1,2", "3,4,5", "6,7"), "line 3: 4 cells"),
        (lines("1", "3", "6"), "line 2: 2 cells where the table has 3"),
        (lines("1,2,3", "4,5,6"), "column 4 has values but no name"),
        (lines("1,2", "3,inf"), "line 3, column 'b': inf is too large"),
        (lines("1,2", "3,1e39"), "too large"),
        (lines("1.5,2.5", '3.5,"4,5"'), "'4,5' is not a number. The file is read with a decimal p"),
        (lines("1,2", "3,4") + "Total,4,6\n", "line 4, column 'time': 'Total' is not a time"),
        (lines("1,2", header="time,a,a"), "repeats a"),
        (lines("1,2", header="time,a,Hour"), "'Hour' does not look like a sensor"),
        (lines(",", ","), "no readings"),
        ("sensor," + ",".join(TIMES) + "\na,1,2,3\n", "Transpose"),
        ("time,a\n08:00,1\n08:05,2\n", "no date"),
        (",a\nMonday,1\nTuesday,2\n", "'Monday' is not a time"),
        ("sensor_id,lat,lon\na,37.1,-122\nb,37.2,-122\n", "--coords"),
        (lines("a,1", ",2", header="time,sensor,value"), "line 3, column 'sensor'"),
    ],
)
def test_faults_are_refused_with_their_place(text, expected, write, refusal):
    assert expected in refusal(write(text))


def test_columns_are_chosen_by_option_where_names_do_not_tell(write, refusal):
    rows = [
        f"{time},{time},{vds},{vds + row},{60 + row}"
        for row, time in enumerate(TIMES)
        for vds in (10, 9)
    ]
    path, options = write("\n".join(["from,to,vds,flow,speed", *rows])), {}
    assert "--time-column" in refusal(path, **options)
    options |= {"time_column": "From", "ignore_columns": "to"}
    assert "--sensor-column" in refusal(path, **options)
    options["sensor_column"] = "vds"
    assert "--value-column: flow, speed" in refusal(path, **options)
    assert "no single column 'flux'" in refusal(path, **options, value_column="flux")
    data = load(path, **options, value_column="flow")
    assert (data.ids, data.values.tolist()) == (("9", "10"), [[9, 10], [10, 11], [11, 12]])


def test_a_column_of_remarks_is_left_out_and_named(write, refusal):
    data = load(write(lines("1,,2", "3,checked,4", "5,,6", header="time,a,Remarks,b")))
    assert (data.ids, data.notes) == (("a", "b"), ("Left out for holding only words: Remarks.",))
    assert "'ERR'" in refusal(write(lines("1,ERR,2", "3,ERR,4", "5,7,6", header="time,a,b,c")))


def test_stated_missing_values_and_true_zeros(write):
    path = write(lines("0,-999.90", "err,-2", "3,0.0"))
    np.testing.assert_array_equal(
        load(path, missing="-999.9,ERR").values, [[0, np.nan], [np.nan, -2], [3, 0]]
    )
    assert np.isnan(load(path, missing=[0, "err"]).values).sum() == 3
