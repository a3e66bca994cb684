"""Saving in any format, in any order, loses and changes nothing."""

import gzip
import pickle
import zipfile

import h5py
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from xai_prune.data.io import limits
from xai_prune.data.loading import load


def to_long(frame):
    return frame.reset_index().melt("time", var_name="sensor_id", value_name="speed")


def write_hdf(frame, path, group="speed", ids=None):
    """The layout of pandas' fixed format, as in pems-bay.h5."""
    ids = np.array([name.encode() for name in frame.columns]) if ids is None else ids
    with h5py.File(path, "a") as file:
        file[f"{group}/axis0"] = file[f"{group}/block0_items"] = ids
        file[f"{group}/axis1"] = frame.index.as_unit("ns").asi8
        file[f"{group}/axis1"].attrs["kind"] = np.bytes_(b"datetime64")
        file[f"{group}/block0_values"] = frame.to_numpy()


def write_zstd(frame, path):
    with pa.output_stream(path, compression="zstd") as stream:
        stream.write(frame.to_csv().encode())


WRITERS = {
    "a.csv.zst": write_zstd,
    "a.csv": pd.DataFrame.to_csv,
    "a.csv.gz": pd.DataFrame.to_csv,
    "a.csv.bz2": pd.DataFrame.to_csv,
    "a.csv.xz": pd.DataFrame.to_csv,
    "a.zip": pd.DataFrame.to_csv,
    "a.tsv": lambda frame, path: frame.to_csv(path, sep="\t"),
    "a.TXT": lambda frame, path: frame.to_csv(path, sep=";", decimal=","),
    "a.parquet": pd.DataFrame.to_parquet,
    "a.xlsx": pd.DataFrame.to_excel,
}


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("layout", ["wide", "indexed", "long"])
@pytest.mark.parametrize("name", [*WRITERS, None])
def test_shuffled_tables_keep_every_reading(name, layout, seed, network, assert_holds, tmp_path):
    truth = network(seed)
    table = {"wide": truth, "indexed": truth.reset_index(), "long": to_long(truth)}[layout]
    source = table.sample(frac=1, random_state=seed).sample(frac=1, axis=1, random_state=seed)
    if name:
        WRITERS[name](source, tmp_path / name)
    assert_holds(load(tmp_path / name if name else source), truth)


def test_the_fingerprint_ignores_format_and_row_order(network, tmp_path):
    truth = network()
    prints = {load(truth).fingerprint()}
    for seed, (name, save) in enumerate(WRITERS.items()):
        save(truth.sample(frac=1, random_state=seed), tmp_path / name)
        prints.add(load(tmp_path / name).fingerprint())
    assert len(prints) == 1
    long = [to_long(truth).sample(frac=1, random_state=seed) for seed in range(3)]
    assert len({load(table).fingerprint() for table in long}) == 1


@pytest.mark.parametrize(
    "reshape",
    [
        lambda frame: frame.astype(object),
        lambda frame: frame.convert_dtypes(),
        lambda frame: frame.convert_dtypes(dtype_backend="pyarrow"),
        lambda frame: frame.set_axis(frame.index.astype(str)),
        lambda frame: frame.rename_axis(None).stack(future_stack=True).to_frame("value"),
        lambda frame: to_long(frame).astype({"sensor_id": "category"}),
        lambda frame: to_long(frame).set_index(["sensor_id", "time"]),
        lambda frame: to_long(frame).assign(unit="mph", lat=37.1, lon=-122.0),
        lambda frame: frame.reset_index().rename_axis("sample"),
    ],
)
def test_dataframes_of_any_type_and_index(reshape, network, assert_holds):
    assert_holds(load(reshape(network())), network())


def test_an_index_is_never_a_sensor():
    data = load(pd.DataFrame([[5.0, 6.0], [7.0, 8.0], [9.0, 1.0], [2.0, 3.0]], [0, 1, 2, 5]))
    assert (data.ids, list(data.ticks), data.times) == (("0", "1"), [0, 1, 2, 5], None)


def test_numbers_as_column_labels_stay_the_ids(refusal):
    frame = pd.DataFrame(np.eye(4), pd.date_range("2024-01-01", periods=4))
    assert load(frame.iloc[:, 2:]).ids == ("2", "3")
    assert "Transpose" in refusal(frame.T)


def test_cells_of_any_type_are_refused_or_ignored(network, refusal, assert_holds):
    frame = network().assign(tags=[[1, 2]] * 40)
    assert "row 1, column 'tags'" in refusal(frame)
    assert_holds(load(frame, ignore_columns=["tags"]), network())


def test_the_source_is_left_unchanged():
    array = np.array([[0, 1], [2, 3]], np.float32)
    for source in (array, pd.DataFrame(array, copy=False)):
        assert np.isnan(load(source, missing=0).values[0, 0])
    assert array[0, 0] == 0


@pytest.mark.parametrize(
    ("name", "save"),
    [
        ("a.npy", np.save),
        ("a.npz", np.savez),
        ("a.npz", lambda path, array: np.savez_compressed(path, data=array, edges=np.eye(2))),
    ],
)
def test_arrays_and_their_channels(name, save, tmp_path, refusal):
    array = np.random.default_rng(0).random((9, 4, 3), np.float32)
    save(tmp_path / name, array)
    first = load(tmp_path / name)
    np.testing.assert_array_equal(first.values, array[..., 0])
    assert first.ids == ("0", "1", "2", "3")
    assert "--channel" in first.notes[0]
    np.testing.assert_array_equal(load(tmp_path / name, channel=2).values, array[..., 2])
    assert "--channel 0 to 2" in refusal(tmp_path / name, channel=3)


def test_masked_cells_are_missing():
    values = load(np.ma.masked_equal([[1, 9], [2, 3]], 9)).values
    np.testing.assert_array_equal(values, [[1, np.nan], [2, 3]])


def test_several_arrays_need_a_key(tmp_path, refusal):
    np.savez(tmp_path / "a.npz", flow=np.ones((5, 2)), speed=np.eye(5))
    assert "--key: flow, speed" in refusal(tmp_path / "a.npz")
    assert len(load(tmp_path / "a.npz", key="speed").ids) == 5


def test_legacy_hdf(network, assert_holds, tmp_path, refusal):
    truth, path = network(), tmp_path / "a.h5"
    write_hdf(truth, path)
    assert_holds(load(path), truth)
    numbers = 400_000 + np.arange(truth.shape[1])
    write_hdf(truth, path, "df", numbers)
    assert "--key: df, speed" in refusal(path)
    assert_holds(load(path, key="df"), truth.set_axis(numbers.astype(str), axis=1))


class LeavesAMark:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return self.path.touch, ()


def test_nothing_is_unpickled(network, tmp_path, write, refusal):
    marker = LeavesAMark(tmp_path / "mark")
    np.save(tmp_path / "a.npy", np.array([[marker]]))
    np.savez(tmp_path / "a.npz", data=np.array([[marker]]))
    write(pickle.dumps(marker), "a.pkl")
    for name in ("a.npy", "a.npz", "a.pkl"):
        assert "unpickled" in refusal(tmp_path / name)
    write_hdf(network(), tmp_path / "a.h5")
    with h5py.File(tmp_path / "a.h5", "a") as file:
        file["speed/axis1"].attrs["freq"] = np.bytes_(pickle.dumps(marker, 0))
    assert len(load(tmp_path / "a.h5").values) == 40
    assert not marker.path.exists()


def test_a_workbook_with_remarks_readings_and_positions(network, assert_holds, tmp_path, refusal):
    truth, path = network(), tmp_path / "a.xlsx"
    sites = pd.DataFrame({"id": truth.columns, "lat": 37.5, "lon": range(truth.shape[1])})
    with pd.ExcelWriter(path) as book:
        pd.DataFrame({"About": ["Exported from the loop detectors"]}).to_excel(book, sheet_name="i")
        sites.to_excel(book, sheet_name="Sites", index=False)
        truth.to_excel(book, sheet_name="Speed", startrow=2, startcol=1)
    data = load(path, coords=path)
    assert_holds(data, truth)
    assert list(data.positions[:, 0]) == list(sites["lon"])
    with pd.ExcelWriter(path, mode="a") as book:
        (truth * 2).to_excel(book, sheet_name="Flow")
    assert "--key: Speed, Flow" in refusal(path)
    assert_holds(load(path, key="Flow"), truth * 2)


@pytest.mark.parametrize("suffix", ["csv.gz", "csv.xz", "zip", "parquet", "xlsx", "npz", "h5"])
@pytest.mark.parametrize("share", [0, 0.6])
def test_cut_files_are_named(suffix, share, network, tmp_path, refusal):
    path = tmp_path / f"a.{suffix}"
    others = {"a.npz": lambda frame, path: np.savez(path, frame), "a.h5": write_hdf}
    (WRITERS | others)[path.name](network(), path)
    path.write_bytes(path.read_bytes()[: int(path.stat().st_size * share)])
    assert refusal(path).startswith(path.name)


def test_a_cut_far_into_a_compressed_file_is_noticed(write, refusal):
    rows = np.random.default_rng(0).integers(10**6, size=(20_000, 2))
    packed = gzip.compress(("a,b\n" + "".join(f"{a},{b}\n" for a, b in rows)).encode())
    assert "complete" in refusal(write(packed[:-500], "a.csv.gz"))


def test_sources_that_are_not_data(tmp_path, refusal):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("one.csv", "")
        archive.writestr("two.csv", "")
    assert "one.csv, two.csv" in refusal(tmp_path / "a.zip")
    assert "does not exist" in refusal(tmp_path / "absent.csv")
    assert "pems-bay" in refusal("pems-bey")
    assert "A list cannot be read" in refusal([[1, 2]])
    assert "shape (3,)" in refusal(np.ones(3))
    assert "Did you mean 'missing'" in refusal(np.eye(3), mising=0)
    assert "--channel" in refusal(pd.DataFrame(np.eye(3)), channel=1)


def test_no_source_is_the_simulation(refusal):
    assert load().simulated
    assert "--missing" in refusal(missing=0)


def test_limits_apply_before_anything_is_read(tmp_path, write, refusal, monkeypatch):
    with (tmp_path / "a.npy").open("wb") as file:
        header = {"descr": "<f4", "fortran_order": False, "shape": (10**9, 100)}
        np.lib.format.write_array_header_1_0(file, header)
    assert "limit is 4,000,000,000 cells" in refusal(tmp_path / "a.npy")
    assert "limit is 50,000" in refusal(np.ones((2, 50_001)))
    monkeypatch.setattr(limits, "MAX_CELLS", 100)
    assert "limit is 100 cells" in refusal(write("a,b,c\n" + "1,2,3\n" * 500 + "ragged\n"))


def test_real_use_is_well_within_the_limits():
    assert limits.MAX_SENSORS > 5 * 8_600
    assert limits.MAX_CELLS > 4 * 8_600 * 365 * 288
