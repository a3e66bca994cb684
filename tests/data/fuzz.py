"""Mutate small files and options at random. Only `InputError` may come out.

Run `python -m tests.data.fuzz SECONDS [SEED]`. It is no part of the test suite.
"""

import contextlib
import random
import re
import sys
import tempfile
import time
import traceback
from collections import Counter
from pathlib import Path

import pandas as pd

from xai_prune.data.io.listings import read_ids
from xai_prune.data.loading import load
from xai_prune.data.recent import load_like, remembered
from xai_prune.data.summary import summarise
from xai_prune.errors import InputError

TIMES = pd.date_range("2024-10-26 22:00", periods=8, freq="h")
HOURS = "".join(f";H{n:02};V{n:02}" for n in range(1, 25))
SITES = "id,lat,lon,name\na,40.1,-3.5,Elm\nb,40.2,-3.6,Fir\n"


def rows(form):
    return "".join(form.format(t=t, s=s, n=n) for n, t in enumerate(TIMES) for s in "ab")


SEEDS = [
    ("time,a,b\n" + rows("{t},{n}.5,<1\n"), {"below_limit": "half"}),
    (
        "Date;Hour;a;b\n" + rows("{t:%d/%m/%Y;%H};{n},5 kW;2\n"),
        {"time_column": "Date,Hour", "strip_unit": "kW"},
    ),
    ("site,time,tz,lat,lon,unit,value\n" + rows("{s},{t},CET,4,3,mm,{n}\n"), {"zone_column": "tz"}),
    ("time,site,kind,v\n" + rows("{t}+01:00,{s},k{s},{n}\n"), {"variable_column": "kind"}),
    (
        "#YY MM DD hh  a\n#yr mo dy hr  m\n" + rows("{t:%y %m %d %H}  {n}\n"),
        {"time_column": "YY,MM,DD,hh", "skip_rows": 2},
    ),
    (
        f"site;date{HOURS}\n" + rows("{s};2024-03-2{n}" + ";{n};V" * 24 + "\n"),
        {"hours_across": "ending", "valid_flag": "V"},
    ),
    ("step\tsensor\tx1\tx2\n" + rows("{n}\t{s}\t{n}\t35{n}\n"), {"value_column": "x1,x2"}),
    ("time,a\n" + rows("170000{n}000,{n}\n"), {}),
    ("400001,400017\n" + rows("{n}.5,2\n"), {"start": "2024-03-31", "step": "1h"}),
]
TOKENS = [
    *',;|\t\n\r" #<*-+.:/\0\x1b\ufeff²٣é',
    *("", "NA", "inf", "1e400", "9" * 30, "0", "24", "45000", "0001-01-01", "9999-12-31", "Z"),
    *("+99:99", "time", "sensor", "year", "hour", "lat", "No", "31 Feb 2024", "25:61", "\n\n"),
]
OPTIONS = {
    "where": ["site=a", "a!=1", "=", "time!=", "*=1"],
    "skip_rows": [1, "2-4", "3,900", "4-2"],
    "comment": ["#", "2", ""],
    "short_rows": [True],
    "header": [True, False],
    "time_column": ["1", "a", "a,b", "time,a", "1,2,3,4", "site,time,tz"],
    "time_numbers": ["days", "steps"],
    "sensor_column": ["a", "site,time", "2"],
    "sensor_from_name": ["{id}", "*", "{id}{id}"],
    "value_column": ["a", "*", "a,b", "time", "v*"],
    "variable_column": ["a", "site", "time"],
    "zone_column": ["a", "time"],
    "name_column": ["name", "site", "*"],
    "ignore_columns": ["a", "*", "1", "V*"],
    "hours_across": ["beginning"],
    "duplicates": ["mean"],
    "resample": ["2h", "1ms", "90000D"],
    "snap": ["1h", "7D", "90000D"],
    "step": ["1h", "90000D"],
    "start": ["2024-01-01", "9999-12-31", "0001-01-01"],
    "timezone": ["Europe/Madrid", "+01:00", "Europe"],
    "circular": ["*", "none"],
    "decimal": ["point", "comma"],
    "date_order": ["dmy", "ymd"],
    "encoding": ["cp1252", "utf-16"],
    "missing": ["0", "nan", "1e400"],
    "subtract": [1e300],
}


def mutated(text, rng):
    pieces = re.findall(r"\w+|\W", text)
    for _ in range(rng.choice([0, 1, 1, 2, 5])):
        at = rng.randrange(len(pieces)) if rng.random() < 0.7 else rng.randrange(12)
        if rng.random() < 0.3:  # the same fault throughout
            old, new = pieces[at % len(pieces)], rng.choice(TOKENS)
            pieces = [new if piece == old else piece for piece in pieces]
        else:
            pieces[at : at + rng.choice([0, 1, 1, 9])] = [rng.choice(TOKENS)]
    return "".join(pieces[: rng.randrange(len(pieces))] if rng.random() < 0.1 else pieces)


def attempt(folder, rng):
    text, options = rng.choice(SEEDS)
    options = {name: value for name, value in options.items() if rng.random() < 0.9}
    for name in rng.sample(list(OPTIONS), rng.choice([0, 0, 1, 1, 2, 3])):
        options[name] = rng.choice(OPTIONS[name])
    first, second, sites = paths = [folder / f"{name}.csv" for name in ("a", "b", "sites")]
    for path, content in zip(paths, (text, text, SITES), strict=True):
        path.write_bytes(mutated(content, rng).encode())
    source = [first, second] if rng.random() < 0.2 else first
    data = load(source, sites if rng.random() < 0.2 else None, **options)
    summarise(data), data.fingerprint()
    with contextlib.suppress(InputError):
        read_ids(sites, data.ids, "--own", data.options)
    with contextlib.suppress(InputError):
        load_like(second, remembered(data))


def main(seconds, first_seed=0):
    end, outcomes, seed = time.process_time() + seconds, Counter(), first_seed
    with tempfile.TemporaryDirectory() as folder:
        while time.process_time() < end:
            try:
                attempt(Path(folder), random.Random(seed))
                outcomes["read"] += 1
            except InputError:
                outcomes["refused"] += 1
            except Exception as error:
                frames = traceback.extract_tb(error.__traceback__)
                ours = [frame for frame in frames if "xai_prune" in frame.filename][-1]
                crash = f"{type(error).__name__} at {Path(ours.filename).name}:{ours.lineno}"
                if crash not in outcomes:
                    print(f"Seed {seed}: {crash}: {error}", flush=True)
                outcomes[crash] += 1
            seed += 1
    print(dict(outcomes))
    sys.exit(bool(outcomes.keys() - {"read", "refused"}))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
