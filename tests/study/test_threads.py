"""With two cores, trainings share them in lanes. Every other test runs on one."""

import os
import signal
import subprocess
import sys
import time

import pandas as pd
import pytest

import xai_prune as xp
from tests.helpers import assert_same_runs, tiny_flags
from tests.interruptions import epochs_stored

STUDY = {"preset": "full", "model": "lite", "methods": "learned,random", "seeds": 2, "epochs": 6}
TELLING_THREADS = """
import os, signal, threading
from xai_prune.cli import main
from xai_prune.training.trainer import Trainer

def run(trainer, run=Trainer.run, **options):
    runs = trainer.job.runs
    os.write(1, f"{threading.get_ident()} {len(runs)} in a lane\\n".encode())
    run(trainer, **options)

Trainer.run = run
signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores Ctrl-C
main()
"""


def start(folder):
    arguments = ["analyze", "--out", folder, "--no-report", *tiny_flags(**STUDY, epoch_steps=20)]
    return subprocess.Popen(
        [sys.executable, "-c", TELLING_THREADS, *arguments],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        env=os.environ | {"OMP_NUM_THREADS": "2"},
    )


@pytest.mark.skipif(os.cpu_count() < 2, reason="needs two cores")
def test_lanes_survive_ctrl_c_and_resume_to_the_same_results(tmp_path):
    with start(tmp_path / "whole") as process:
        printed, said = process.communicate()
    assert process.returncode == 0, said
    lanes = [line.split() for line in printed.splitlines() if line.endswith("in a lane")]
    shared, one, other = lanes[:3]
    assert one[0] != other[0]
    assert [shared[1], one[1], other[1]] == ["1", "3", "3"]

    with start(tmp_path / "parts") as process:
        while process.poll() is None and not [*tmp_path.glob("parts/runs/*-k3-*/checkpoint*")]:
            time.sleep(0.01)
        process.send_signal(signal.SIGINT)
        said = process.communicate()[1]
    assert process.returncode != 0
    assert "Traceback" not in said
    assert STUDY["epochs"] < epochs_stored(tmp_path / "parts") < epochs_stored(tmp_path / "whole")

    with start(tmp_path / "parts") as process:
        said = process.communicate()[1]
    assert process.returncode == 0, said
    whole, resumed = (xp.Study.open(tmp_path / name) for name in ("whole", "parts"))
    assert_same_runs(whole, resumed)
    pd.testing.assert_frame_equal(resumed.curve(), whole.curve())
