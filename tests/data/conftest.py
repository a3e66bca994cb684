import re
import shlex

import numpy as np
import pandas as pd
import pytest
import typer

from xai_prune.cli.declared import with_options
from xai_prune.data.loading import load
from xai_prune.data.options import DataOptions
from xai_prune.errors import InputError

AWKWARD_IDS = ["001001", "NA", "400017", "Peñón 2", "1001", "null", "1e3", "x"]


@pytest.fixture(autouse=True)
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XAI_PRUNE_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def network():
    """Makes readings with gaps, empty cells, zeros, both signs and very different scales."""

    def make(seed=0):
        rng = np.random.default_rng(seed)
        ids = rng.permutation(AWKWARD_IDS)[: rng.integers(4, 9)].tolist()
        step = pd.Timedelta(str(rng.choice(["10s", "5min", "1h", "1D"])))
        ticks = np.delete(np.arange(45), rng.choice(np.arange(1, 44), 5, replace=False))
        times = pd.DatetimeIndex(pd.Timestamp("2024-02-27") + ticks * step, name="time")
        values = (rng.normal(1, 1, (40, len(ids))) * 10.0 ** rng.integers(0, 5, len(ids))).round(2)
        values[rng.random(values.shape) < 0.05] = 0
        values[rng.random(values.shape) < 0.1] = np.nan
        return pd.DataFrame(values, times, ids)

    return make


@pytest.fixture
def assert_holds():
    """Checks a dataset against the DataFrame that it was saved from."""

    def check(data, truth):
        assert sorted(data.ids) == sorted(truth.columns)
        np.testing.assert_array_equal(data.values, truth[list(data.ids)].to_numpy(np.float32))
        assert list(data.times) == list(truth.index)
        assert data.step == truth.index.to_series().diff().min()
        assert list(data.ticks) == list((truth.index - truth.index[0]) // data.step)

    return check


@pytest.fixture
def write(tmp_path):
    def to_file(content, name="data.csv"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return to_file


@pytest.fixture
def refusal():
    """The message with which `load` refuses its arguments."""

    def message(*arguments, **options):
        with pytest.raises(InputError) as caught:
            load(*arguments, **options)
        return str(caught.value)

    return message


@pytest.fixture
def follow():
    """Loads as a user would who knows only what the messages advise, and their own `choices`."""

    def run(source, *arguments, choices=()):
        arguments, choices = list(arguments), list(choices)
        for _ in range(6):
            try:
                return load(source, **_parsed(arguments))
            except InputError as error:
                message = str(error)
            if choices and all(word in message for word in shlex.split(choices[0])):
                advice = choices.pop(0)
            else:
                found = re.search(
                    r"[Gg]ive((?: --[\w-]+(?:[ =](?!--)(?:'.*?'|\S*[^\s.,;]))?)+)", message
                )
                assert found, message
                advice = found[1]
            arguments += shlex.split(advice)
        raise AssertionError(message)

    return run


def _parsed(arguments):
    """Through the command line's own parser."""
    app, options = typer.Typer(), {}

    @app.command()
    @with_options({"Data": DataOptions})
    def keep(**given):
        options.update(given)

    app(arguments, standalone_mode=False)
    return options


@pytest.fixture
def hourly():
    """Three days of three stations, around the turn of a month."""
    times = pd.date_range("2024-01-30", periods=72, freq="h", name="time")
    values = np.random.default_rng(1).normal(40, 9, (72, 3)).round(1)
    return pd.DataFrame(values, times, ["4", "8", "11"])
