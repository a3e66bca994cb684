"""What a user waits for, on simulated networks of growing size: python -m benchmarks.commands"""

import argparse
import os
import tempfile
import time
from pathlib import Path

import pandas as pd

import xai_prune as xp
from benchmarks.process import run

ROAD = 25  # sensors
QUICK = "--preset quick --seeds 1 --prune 95"
MANY_RUNS = "--preset full --methods learned,random,correlation --no-refit --epochs 1"


def write_network(folder, sensors):
    data = xp.simulate(roads=sensors // ROAD, followers=ROAD - 1, side_streets=sensors % ROAD)
    readings = data.to_frame()
    readings.to_parquet(folder / "speeds.parquet")
    readings.tail(12).to_csv(folder / "recent.csv")
    positions = pd.DataFrame(data.positions, pd.Index(data.ids, name="sensor"), ["lon", "lat"])
    positions.to_csv(folder / "sites.csv")


def waits(folder):
    """By command: its arguments, and the same work as a Python call on an open study."""
    study, recent, out = folder / "study", folder / "recent.csv", folder / "kept.gpkg"
    kept = xp.Study.open(study).levels[-1]  # so brief a training may recommend no size
    return {
        "report": ([study], lambda opened: opened.write_report()),
        "figures": (
            [study, "--out", folder / "figures"],
            lambda opened: xp.write_figures(opened, folder / "figures"),
        ),
        "need": ([study, "--tolerance", 10], lambda opened: opened.needed(10)),
        "why": ([study], lambda opened: opened.why()),
        "risks": ([study], lambda opened: (opened.by_week(), opened.by_hour(), opened.losers())),
        "export": ([study, "--out", out, "--keep", kept], lambda opened: opened.export(out, kept)),
        "predict": (
            [study, recent, "--out", folder / "next.csv"],
            lambda opened: opened.predict(recent),
        ),
    }


def in_python(call, study):
    """With its imports done, as in a notebook, and nothing cached."""
    call(xp.Study.open(study))
    began = time.perf_counter()
    call(xp.Study.open(study))
    return time.perf_counter() - began


def measure(sensors, training):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_network(folder, sensors)
        data, study = (
            [folder / "speeds.parquet", "--coords", folder / "sites.csv"],
            folder / "study",
        )
        print(f"\n{sensors:,} sensors, {training}")
        show("inspect", run("inspect", *data))
        options = ["--out", study, "--model", "lite", "--no-report", *training.split()]
        show("analyze", run("analyze", *data, *options))
        for command, (arguments, call) in waits(folder).items():
            show(command, run(command, *arguments), f"{in_python(call, study):8.2f} s in Python")
        size = (study / "report.html").stat().st_size / 1e6
        print(f"{len(xp.Study.open(study).metrics)} runs; report of {size:.1f} MB")


def show(command, measured, remark=""):
    print(f"{command:8}{measured.seconds:8.2f} s{measured.megabytes:8,.0f} MB{remark}", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sensors", type=int, nargs="*", default=[325, 3250, 8600])
    parser.add_argument("--epoch-steps", default="50", help="the quick preset has 500")
    parser.add_argument(
        "--many-runs", type=int, nargs="*", default=[325], help="with a model per set"
    )
    asked = parser.parse_args()
    print(f"{len(os.sched_getaffinity(0))} cores; 28 days at 5 minutes")
    show("--help", min(run("--help") for _ in range(5)))
    for sensors in asked.many_runs:
        measure(sensors, f"{MANY_RUNS} --epoch-steps 2")
    for sensors in asked.sensors:
        measure(sensors, f"{QUICK} --epoch-steps {asked.epoch_steps}")


if __name__ == "__main__":
    main()
