"""The default study beside an earlier commit's: python -m benchmarks.studies CHECKOUT DATA WORK

CHECKOUT holds the earlier commit, and DATA the real networks. Studies and their times stay in
WORK, so an interrupted benchmark goes on.
"""

import argparse
import json
import os
import subprocess
import sys
import time
from pathlib import Path

import pandas as pd

import xai_prune as xp
from benchmarks.networks import real

OURS = Path(__file__).resolve().parents[1]


def networks(data):
    """By name, what gives its readings. No default was tuned on the two simulations."""
    names = ("pems-bay-92", "pemsd8", "pemsd7m", "aqi36")
    simulations = {
        "simulated-66": {"roads": 10, "followers": 5, "side_streets": 6, "seed": 71},
        "simulated-130": {"roads": 8, "followers": 14, "side_streets": 10, "days": 21, "seed": 72},
    }
    return {
        **{name: lambda name=name: real(data, name).to_frame() for name in names},
        "pems-bay-week": lambda: real(data, "pems-bay-92").to_frame()["2017-02-01":][:2016],
        **{
            name: lambda given=each: xp.simulate(**given).to_frame()
            for name, each in simulations.items()
        },
    }


def timed_study(code, out, *arguments):
    """The seconds that `xai-prune analyze` takes, with the package in the folder `code`."""
    record = out.with_suffix(".json")
    if not record.exists():
        line = [sys.executable, "-m", "xai_prune", "analyze", *arguments, "--out", out]
        began = time.perf_counter()
        subprocess.run(
            list(map(str, line)),
            cwd=code,
            env=os.environ | {"PYTHONPATH": str(code)},
            check=True,
            capture_output=True,
        )
        record.write_text(json.dumps(time.perf_counter() - began))
    return json.loads(record.read_text())


def compare(name, readings, checkout, work, only_earlier):
    path = work / f"{name}.parquet"
    if not path.exists():
        readings().to_parquet(path)
    question = [path, "--horizon", 12]  # the earlier default, so that both answer one question
    before = timed_study(checkout, work / f"{name}-earlier", *question)
    if only_earlier:
        return {"network": name, "earlier_s": before}
    now = timed_study(OURS, work / f"{name}-now", *question)
    study = xp.Study.open(work / f"{name}-now")
    verdict, lite = study.needed(), work / f"{name}-lite-{study.needed().kept}"
    one_size = ["--model", "lite", "--keep", verdict.kept, "--methods", "learned", "--no-refit"]
    timed_study(checkout, lite, *question, *one_size, "--no-report")
    runs = pd.read_csv(lite / "tables/metrics.csv").query(f"kept == {verdict.kept} and epochs > 0")
    earlier_mae = runs.nsmallest(1, "val_mae")["mae"].item()
    return {
        "network": name,
        "earlier_s": before,
        "now_s": now,
        "times_sooner": before / now,
        "model": study.settings.model,
        "kept": verdict.kept,
        "earlier_lite_mae": earlier_mae,
        "mae": verdict.mae,
        "percent_higher": 100 * (verdict.mae / earlier_mae - 1),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("checkout", "data", "work"):
        parser.add_argument(name, type=lambda text: Path(text).resolve())
    parser.add_argument("--networks", nargs="*", help="all by default")
    parser.add_argument("--only-earlier", action="store_true", help="time the earlier commit only")
    asked = parser.parse_args()
    asked.work.mkdir(parents=True, exist_ok=True)
    first = [
        timed_study(code, asked.work / f"first-{label}")
        for label, code in [("earlier", asked.checkout), ("now", OURS)][: 2 - asked.only_earlier]
    ]
    print(f"{len(os.sched_getaffinity(0))} cores. The README's first study: {first} s", flush=True)
    rows = [
        compare(name, readings, asked.checkout, asked.work, asked.only_earlier)
        for name, readings in networks(asked.data).items()
        if name in (asked.networks or [name])
    ]
    print(pd.DataFrame(rows).to_string(index=False, float_format="{:.4g}".format))


if __name__ == "__main__":
    main()
