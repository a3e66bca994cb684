"""Prediction time and memory of trained models: the paper's Table 3."""

import time

import numpy as np
import torch
from numpy.typing import NDArray

from xai_prune.evaluation.memory import peak_bytes
from xai_prune.schema.records import Result
from xai_prune.training.backends.hardware import device_name
from xai_prune.training.learner import Learner
from xai_prune.training.windows import WindowDataset

TIMED_BATCHES = 9


@torch.no_grad()
def prediction_cost(
    series: WindowDataset, result: Result, weights: dict[str, NDArray[np.float32]]
) -> dict[str, object]:
    """Median time and peak memory, weights included, to forecast one batch in fp32.

    The compact model is a PruneGCRN, so in a study of lite an untrained one stands for all sensors.
    """
    run = result.run._replace(model="prunegcrn") if result.run.model == "lite" else result.run
    learner, kept = Learner(run, series), result.kept
    if run != result.run:
        fresh = learner.model.initial_weights(torch.tensor(kept), torch.Generator())
        weights = {name: weight.numpy() for name, weight in fresh.items()}
    starts = series.batches(series.split.test, series.settings.batch_size)[:1]
    forecast, windows, seconds = learner.trained(weights, kept), series.windows(starts), []
    for _ in range(TIMED_BATCHES):
        began = time.perf_counter()
        forecast(windows).cpu()
        seconds.append(time.perf_counter() - began)
    memory = peak_bytes(lambda: learner.trained(weights, kept)(windows), series.device)
    return {
        "model": run.model,
        "kept": run.kept,
        "batch_ms": 1e3 * float(np.median(seconds)),
        "memory_mb": memory / 1e6,
        "device": device_name(series.device),
    }
