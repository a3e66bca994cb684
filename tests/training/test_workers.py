"""Training on other processes gives what training here does."""

import multiprocessing
import os
import socket
import subprocess
import sys
import threading
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import pandas as pd
import pytest
import torch
from distributed import Client

import xai_prune as xp
from tests.helpers import analyze
from xai_prune.study.runs import RunFolders
from xai_prune.training.backends import executors, workers

STUDY = {"per_set": True, "seeds": 2, "epochs": 4, "compact": True, "own": "side1,side2,road1-1"}


@pytest.fixture(scope="module")
def local(tmp_path_factory):
    return analyze(tmp_path_factory.mktemp("local"), **STUDY)


@pytest.fixture(autouse=True)
def shifts_of_one_epoch(monkeypatch):
    monkeypatch.setattr(workers, "TASK_SECONDS", 0)


def assert_like(study, local):
    pd.testing.assert_frame_equal(study.sensors, local.sensors, rtol=1e-4)
    assert study.metrics["epochs"].equals(local.metrics["epochs"])
    assert study.why(3)["added_mae"].count() == 3


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@pytest.fixture
def cluster(tmp_path):
    """A scheduler and two workers as real processes, which never see the study's folder."""
    port, loopback = free_port(), ["--host", "127.0.0.1", "--no-dashboard"]
    address, unseen = f"tcp://127.0.0.1:{port}", ["--dashboard-address", "127.0.0.1:0"]
    worker = ["worker", address, "--nthreads", "1", "--no-nanny"]
    processes = [
        subprocess.Popen(
            [sys.executable, "-m", "dask", *role, *loopback, *unseen],
            stderr=subprocess.DEVNULL,
            env=os.environ | {"OMP_NUM_THREADS": "1"},
            cwd=tmp_path,
        )
        for role in (["scheduler", "--port", str(port)], worker, worker)
    ]
    try:
        with Client(address, timeout=60, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=60)
            yield address, client, processes[1:]
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_a_dask_cluster_that_loses_a_worker_gives_the_local_results(
    tmp_path, cluster, local, monkeypatch
):
    address, client, workers = cluster
    save, saves, busy = RunFolders.save_checkpoints, [], set()

    def kill_a_worker_midway(store, checkpoints):
        save(store, checkpoints)
        saves.append(len(checkpoints))
        if len(saves) == 7:
            executed = client.run(lambda dask_worker: dask_worker.state.executed_count)
            busy.update(name for name, count in executed.items() if count)
            threading.Timer(0.05, workers[0].kill).start()

    monkeypatch.setattr(RunFolders, "save_checkpoints", kill_a_worker_midway)
    study = analyze(tmp_path / "study", scheduler=address, **STUDY)
    assert (len(busy), workers[0].poll() is None) == (2, False)
    assert_like(study, local)


def test_any_executor_trains_and_gets_the_data_about_once_per_worker(tmp_path, local):
    with_data = []

    class Counting(ProcessPoolExecutor):
        def submit(self, call, job):
            with_data.append(job is not None)
            return super().submit(call, job)

    with Counting(2, multiprocessing.get_context("spawn")) as pool:
        assert_like(analyze(tmp_path, executor=pool, **STUDY), local)
    assert len(with_data) > 12
    assert 2 <= sum(with_data) < len(with_data) / 3  # a retry can land on the wrong worker


def test_a_worker_that_lacks_the_data_asks_for_it(tmp_path, local):
    class Forgetful(ThreadPoolExecutor):
        def submit(self, call, job):
            workers._latest.clear()
            return super().submit(call, job)

    with Forgetful(1) as pool:
        assert_like(analyze(tmp_path, executor=pool, **STUDY), local)


def test_all_gpus_train_like_one(gpu, tmp_path, local):
    assert_like(analyze(tmp_path, all_gpus=True, device="cuda", **STUDY), local)


def test_an_absent_scheduler_is_refused_before_anything_is_written(tmp_path, monkeypatch):
    monkeypatch.setattr(executors, "CONNECT_SECONDS", 0.2)
    with pytest.raises(xp.InputError, match="No Dask scheduler answers"):
        analyze(tmp_path / "study", scheduler=f"127.0.0.1:{free_port()}")
    assert not (tmp_path / "study").exists()


def test_workers_without_the_gpu_asked_for_leave_no_study_behind(tmp_path, monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    with ThreadPoolExecutor(1) as pool, pytest.raises(xp.InputError, match="no GPU"):
        analyze(tmp_path / "study", executor=pool, device="cuda")
    assert not (tmp_path / "study").exists()
