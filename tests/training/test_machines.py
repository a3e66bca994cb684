"""Machines unlike this one: odd GPUs, containers, network file systems, clusters, bare installs."""

import ast
import errno
import re
import sys
import tomllib
from concurrent.futures import ThreadPoolExecutor
from importlib import metadata
from pathlib import Path

import pytest
import torch
from distributed import Client, LocalCluster, get_worker
from packaging.utils import canonicalize_name

import xai_prune as xp
from tests.helpers import analyze, make_problem, network
from xai_prune.data.io import limits
from xai_prune.settings import Plan
from xai_prune.study.folder import StudyFolder
from xai_prune.training.backends import executors, hardware, machine, workers
from xai_prune.training.learner import Learner

ROOT = Path(__file__).resolve().parents[2]
BRIEF = {"model": "lite", "methods": "random", "epochs": 1, "epoch_steps": 2}


@pytest.fixture
def gpu_without_kernels(monkeypatch):
    def ones(*size, device=None, **more):
        if device == "cuda":
            raise torch.AcceleratorError("CUDA error: no kernel image is available\nSearch for...")
        return plain(*size, device=device, **more)

    plain = torch.ones
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch, "ones", ones)


def test_a_gpu_without_kernels_gets_the_study_of_a_cpu(gpu_without_kernels, tmp_path):
    with pytest.raises(xp.InputError, match=r"no kernel image is available\)\. Use --device cpu"):
        analyze(tmp_path / "study", device="cuda", preset=None, **BRIEF)
    assert not (tmp_path / "study").exists()
    with pytest.warns(UserWarning, match="on the CPU.*no kernel image"):
        study = analyze(tmp_path / "study", device="auto", preset=None, **BRIEF)
    assert study.settings.preset == "quick"


def during(first, second):
    second.__context__ = first
    return second


@pytest.mark.parametrize(
    ("error", "expected"),
    [
        (torch.AcceleratorError("CUDA error: out of memory"), True),
        (RuntimeError("CUDA error: CUBLAS_STATUS_ALLOC_FAILED when calling `cublasCreate`"), True),
        (during(torch.OutOfMemoryError(), torch.AcceleratorError("error during capture")), True),
        (torch.AcceleratorError("CUDA error: an illegal memory access was encountered"), False),
        (RuntimeError("CUDA error: CUBLAS_STATUS_NOT_SUPPORTED"), False),
    ],
)
def test_lack_of_memory_is_known_in_each_wording(error, expected):
    assert hardware.is_out_of_memory(error) == expected


@pytest.mark.skipif(sys.platform != "linux", reason="control groups are Linux's")
@pytest.mark.parametrize(
    ("membership", "limited", "unlimited"),
    [
        ("0::/", "memory.max", "other/memory.max"),
        ("0::/slurm/job/step", "slurm/job/memory.max", "slurm/job/step/memory.max"),
        ("5:cpu:/a\n4:memory:/docker/1", "memory/memory.limit_in_bytes", "memory.max"),
    ],
    ids=["container", "batch job", "version 1"],
)
def test_a_containers_memory_limit_counts(tmp_path, monkeypatch, membership, limited, unlimited):
    for name, text in {"own": membership, limited: "1000000", unlimited: "max"}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text + "\n")
    monkeypatch.setattr(limits, "_GROUPS", tmp_path)
    monkeypatch.setattr(limits, "_MEMBERSHIP", tmp_path / "own")
    with pytest.raises(xp.InputError, match="does not fit"):
        analyze(False, **BRIEF)
    (tmp_path / limited).write_text(str(2**50))
    assert machine.free_bytes("cpu") > 10**7


@pytest.mark.parametrize(
    ("too_large", "on_workers"),
    [
        ({"hidden": 100_000}, False),
        ({"hidden": 100_000}, True),
        ({"embedding": 10**9}, False),
        ({"embedding": 10**9, "model": "prunegcrn"}, False),
    ],
    ids=str,
)
def test_a_huge_model_is_refused_untouched(tmp_path, monkeypatch, too_large, on_workers):
    monkeypatch.setattr(machine, "free_bytes", lambda device: 2**35)
    with ThreadPoolExecutor(1) as pool:
        options = BRIEF | {"executor": pool if on_workers else None}
        with monkeypatch.context() as patch, pytest.raises(xp.InputError, match="does not fit"):
            patch.setattr(Learner, "_initial_weights", lambda *_, **__: pytest.fail("allocated"))
            analyze(tmp_path / "study", **options | too_large)
        assert not (tmp_path / "study").exists()
        if "hidden" in too_large:
            assert analyze(tmp_path / "study", **options).metrics["mae"].notna().all()


def test_a_file_system_without_flock_still_has_one_writer(tmp_path, monkeypatch):
    def flock(*_):
        raise OSError(errno.ENOSYS, "Function not implemented")

    monkeypatch.setattr(pytest.importorskip("fcntl"), "flock", flock)
    with pytest.warns(UserWarning, match="flock"):
        for _ in range(2):
            with (
                StudyFolder(tmp_path).writing(),
                pytest.raises(xp.InputError, match="Another xai-prune"),
                StudyFolder(tmp_path).writing(),
            ):
                pass


def worker_of(problem, device):
    workers._latest.clear()  # these workers share a process, and each must find its own copy
    return get_worker().address


def test_dask_workers_get_the_data_once_and_keep_none():
    local = {"host": "127.0.0.1", "protocol": "tcp://", "dashboard_address": None}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, processes=False, **local) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        plan, before = Plan(scheduler=cluster.scheduler_address), set(cluster.workers[0].plugins)
        with executors.worker_backend(network(), make_problem(), plan, None) as backend:
            client.amm.run_once()
            assert len(set(backend.each([worker_of] * 8))) == 2
        for worker in cluster.workers.values():
            assert worker.state.transfer_incoming_count_total == 0
            assert not [name for name in worker.plugins.keys() - before if "xai-prune" in name]


def test_every_package_that_the_source_imports_is_declared():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    extras = project["optional-dependencies"]
    lines = [*project["dependencies"], *extras["basemap"], *extras["dask"], *extras["notebooks"]]
    declared = {canonicalize_name(re.match(r"[\w-]+", line)[0]) for line in lines}
    imported = {
        (node.module if isinstance(node, ast.ImportFrom) else alias.name).split(".")[0]
        for path in (ROOT / "xai_prune").rglob("*.py")
        if path.name != "conftest.py"
        for node in ast.walk(ast.parse(path.read_text()))
        if isinstance(node, ast.Import | ast.ImportFrom)
        for alias in node.names
    } - {*sys.stdlib_module_names, "xai_prune"}
    homes = metadata.packages_distributions()
    assert {"torch", "shapely"} <= imported
    lacking = [
        name for name in imported if not declared & set(map(canonicalize_name, homes.get(name, [])))
    ]
    assert lacking == []
