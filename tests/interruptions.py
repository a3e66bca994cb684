"""Kills real studies at seeded random moments: python -m tests.interruptions [KILLS]

Each study is started again until it ends, and must then equal one that was never interrupted.
"""

import random
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import xai_prune as xp
from tests.helpers import assert_same_runs, tiny_flags
from xai_prune.study.folder import StudyFolder

SIGNALS = (signal.SIGKILL, signal.SIGTERM, signal.SIGINT)
STUDY = {"model": "lite", "per_set": True, "methods": "learned,random", "seeds": 2, "epochs": 8}


def start(folder, **options):
    """Returns once the command is past its imports, and about to write."""
    arguments = ["analyze", "--out", folder, "--no-report", *tiny_flags(**STUDY)]
    process = subprocess.Popen(
        [sys.executable, "-m", "xai_prune", *arguments],
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
        **options,
    )
    process.stderr.readline()
    return process


def uninterrupted(folder):
    """The study, and the seconds that it spends at work."""
    with start(folder) as process:
        began = time.monotonic()
        process.communicate()
    assert process.returncode == 0
    return xp.Study.open(folder), time.monotonic() - began


def epochs_stored(folder):
    study = StudyFolder(folder)
    if not study.exists():
        return 0
    manifest = study.load_manifest()
    stored = [
        study.load_result(run) if study.is_finished(run) else study.load_checkpoint(run)
        for run in [manifest.shared_run, *manifest.runs]
    ]
    return sum(len(each.history.epochs) for each in stored if each)


def survive(folder, whole, seconds, kills, rng):
    """Interrupts one study up to `kills` times, and returns how often that was in time."""
    landed = progress = 0
    for attempt in range(kills + 1):
        with start(folder) as process:
            if attempt < kills:
                time.sleep(rng.uniform(0, seconds * 1.2 / kills))
                process.send_signal(SIGNALS[attempt % len(SIGNALS)])
            said = process.communicate()[1]
        assert "damaged" not in said
        assert "Traceback" not in said, said
        assert progress <= (progress := epochs_stored(folder))
        if process.returncode == 0:
            break
        landed += 1
    assert process.returncode == 0
    assert_same_runs(whole, xp.Study.open(folder))
    assert not [*folder.rglob("checkpoint*"), *folder.rglob("epoch*")]
    return landed


def main(wanted=50):
    rng, landed, studies = random.Random(0), 0, 0
    with tempfile.TemporaryDirectory() as root:
        whole, seconds = uninterrupted(Path(root, "whole"))
        while landed < wanted:
            studies += 1
            landed += survive(Path(root, str(studies)), whole, seconds, rng.randint(3, 6), rng)
            print(f"{landed} interruptions in {studies} studies, all identical", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
