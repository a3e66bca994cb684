import pandas as pd
import pytest

from xai_prune.data.io.listings import read_ids
from xai_prune.data.options import DataOptions
from xai_prune.errors import InputError

IDS = ["400001", "400017", "400030", "Main Street", "Elm, north"]


def listed_in(path):
    return read_ids(path, IDS, "--must-keep", DataOptions())


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("400001,400017,400030", IDS[:3]),
        ("\ufeff400030; 400001\r\n", ["400001", "400030"]),
        ("400017\n", ["400017"]),
        ("Main Street\n\n400001\n", ["400001", "Main Street"]),
        ("Elm, north\n400001\n", ["400001", "Elm, north"]),
        ("sensor\nMain Street\n", ["Main Street"]),
        ("Kept in 2024\nreason,Sensor ID\nlaw,400030\n", ["400030"]),
        ("400001,by law\n400017,new\n", IDS[:2]),
    ],
)
def test_lists_of_ids(text, expected, write):
    assert listed_in(write(text)) == expected


@pytest.mark.parametrize("rows", [[[400001, 400017]], [[400001], [400017]]])
def test_a_list_in_a_workbook(rows, tmp_path):
    pd.DataFrame(rows).to_excel(tmp_path / "a.xlsx", header=False, index=False)
    assert listed_in(tmp_path / "a.xlsx") == IDS[:2]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("400001,400017\n400030,4\n", "several columns"),
        ("400001,40002", "40002"),
        ("", "no sensor"),
    ],
)
def test_no_id_is_dropped_in_silence(text, expected, write):
    with pytest.raises(InputError, match=expected):
        listed_in(write(text))
