"""`inspect` and `datasets`, as real processes."""

import json
import os
import subprocess
import sys

import numpy as np

READINGS = "time,001,Ωmega\n2024-01-01 00:00,1,0\n2024-01-01 00:05,3,8\n"
NOT_ON_A_BARE_NODE = "torch geopandas pyproj shapely pooch requests openpyxl matplotlib xarray h5py"


def run(*arguments, without="", **environment):
    """Run the command as if some packages were not installed."""
    script = (
        f"import sys; sys.modules.update(dict.fromkeys({without.split()}));"
        "from xai_prune.cli import main; main()"
    )
    command = [sys.executable, "-c", script, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, env=os.environ | environment)


def test_inspect_prints_json_on_a_bare_node(write):
    coords = write("id,x,y\n001,440000,4470000\n", "sites.csv")
    options = ["--coords", coords, "--crs", "EPSG:32630", "--missing", "0", "--json"]
    result = run("inspect", write(READINGS), *options, without=NOT_ON_A_BARE_NODE)
    assert (result.returncode, result.stderr) == (0, "")
    expected = {
        "sensors": 2,
        "ids": ["001", "Ωmega"],
        "rows": 2,
        "start": "2024-01-01T00:00:00",
        "end": "2024-01-01T00:05:00",
        "observed": 3,
        "mean": 4,
        "located": 1,
    }
    summary = json.loads(result.stdout)
    assert {key: summary[key] for key in expected} == expected
    assert str(coords.parent) not in result.stdout


def test_inspect_describes_an_array(tmp_path):
    np.savez(tmp_path / "a.npz", data=[[1, 5], [2, 5]])
    options = ["--start", "2016-07-01", "--step", "90min"]
    output = run("inspect", tmp_path / "a.npz", *options, without=NOT_ON_A_BARE_NODE).stdout
    assert "2016-07-01 00:00:00 to 2016-07-01 01:30:00, every 90 minutes" in output
    assert "Note: A constant reading from 1 sensor" in output


def test_an_id_that_the_terminal_cannot_show_is_no_crash(write):
    result = run("inspect", write(READINGS), PYTHONIOENCODING="cp1252")
    assert (result.returncode, result.stderr) == (0, "")


def test_bad_input_is_one_line_and_status_2(write):
    result = run("inspect", write((READINGS * 300).encode() + "Peñón\n".encode("cp1252")), "--json")
    assert (result.returncode, result.stdout) == (2, "")
    assert result.stderr.startswith("Error: data.csv")
    assert result.stderr.count("\n") == 1


def test_help_needs_no_heavy_package():
    assert "--resample" in run("inspect", "--help", without="numpy pandas pyarrow torch").stdout


def test_datasets_lists_what_is_cached(empty_cache):
    empty_cache.mkdir()
    (empty_cache / "PEMS04.npz").touch()
    lines = run("datasets", without="numpy torch").stdout.splitlines()
    names = [line.split()[0] for line in lines[1:7]]
    assert names == ["pems-bay", "metr-la", "pemsd3", "pemsd4", "pemsd7", "pemsd8"]
    assert [line.split()[0] for line in lines if "(cached)" in line] == ["pemsd4"]
    assert str(empty_cache) in lines[-1]


def test_a_repeated_option_adds_or_is_refused(write):
    paths = [write(READINGS), write(READINGS.replace("00:0", "00:1"), "more.csv")]
    result = run("inspect", *paths, "--missing=0", "--missing=8", "--json")
    assert [json.loads(result.stdout)[key] for key in ("rows", "missing")] == [4, 4]
    for twice in ("--step 5min --step 1h", "--header --no-header", "--coords a --coords b"):
        result = run("inspect", *paths, *twice.split())
        assert (result.returncode, "given 2 times" in result.stderr) == (2, True)


def test_control_characters_do_not_reach_the_terminal(write):
    text = "time,site,name,value\n2024-01-01,a\x1b[2J,Elm\x07\x9b,1\n2024-01-02,b,Fir,\n"
    output = run("inspect", write(text)).stdout
    assert output.replace("\n", "").isprintable()
    assert r"a\x1b[2J" in output
    assert r"Elm\x07\x9b" in output
