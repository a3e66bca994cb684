"""Prediction time and memory: the paper's Table 3."""

import time

import numpy as np
import torch

from xai_prune.evaluation.memory import peak_bytes
from xai_prune.nn import compact
from xai_prune.nn.forecaster import Blueprint
from xai_prune.nn.pipeline import Pipeline
from xai_prune.selection.problem import Problem
from xai_prune.settings import Settings
from xai_prune.training.backends.machine import device_name

TIMED_BATCHES = 9


def prediction_cost(
    kept: int, settings: Settings, problem: Problem, device: str
) -> dict[str, object]:
    """Median time and peak memory, weights included, to forecast one batch in fp32.

    With all sensors it is PruneGCRN's, and else the compact model's. Neither depends on the
    values of the weights, so fresh ones serve.
    """
    prepared = problem.prepared
    forecaster = compact.WHOLE if kept == problem.sensors else compact.FORECASTER
    visible = np.arange(prepared.series) < kept * prepared.variables
    pipeline = Pipeline(
        forecaster, Blueprint(settings, prepared.fitted, device, int(visible.sum()))
    )
    fresh = pipeline.network.initial_weights(torch.tensor(visible), torch.Generator())
    weights = {name: weight.numpy() for name, weight in fresh.items()}
    windows = prepared.windows(np.resize(prepared.split.test, settings.batch_size))
    forecast, seconds = pipeline.frozen(weights)(visible), []
    for _ in range(TIMED_BATCHES):
        began = time.perf_counter()
        forecast(windows)
        seconds.append(time.perf_counter() - began)
    memory = peak_bytes(lambda: pipeline.frozen(weights)(visible)(windows), pipeline.device)
    if device == "cpu":  # there, the weights are shared with NumPy and so not seen
        memory += sum(weight.nbytes for weight in weights.values())
    return {
        "model": forecaster.name,
        "kept": kept,
        "batch_ms": 1e3 * float(np.median(seconds)),
        "memory_mb": memory / 1e6,
        "device": device_name(device),
    }
