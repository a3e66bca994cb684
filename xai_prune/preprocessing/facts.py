"""What a study records of its data and its preparation."""

from itertools import pairwise

import numpy as np

from xai_prune.data.dataset import Dataset
from xai_prune.data.recent import remembered
from xai_prune.data.summary import summarise
from xai_prune.preprocessing.prepared import PreparedData
from xai_prune.preprocessing.scaling import variable_scales
from xai_prune.preprocessing.screening import name_series
from xai_prune.preprocessing.thresholds import high_readings
from xai_prune.schema.study import DataFacts, Preparation

QUALITY = ("observed", "missing", "zeros", "gaps", "min", "mean", "max")


def data_facts(data: Dataset) -> DataFacts:
    missing = np.isnan(data.by_variable()).all(axis=2)
    return DataFacts(
        name=data.name,
        fingerprint=data.fingerprint(),
        simulated=data.simulated,
        ids=list(data.ids),
        rows=len(data.values),
        start=None if data.times is None else data.times[0].isoformat(),
        end=None if data.times is None else data.times[-1].isoformat(),
        step_seconds=None if data.step is None else data.step.total_seconds(),
        crs=data.crs,
        positions=data.listed_positions(),
        notes=list(data.notes),
        quality={name: figure for name, figure in summarise(data).items() if name in QUALITY},
        reading=remembered(data),
        missing_shares=missing.mean(axis=0).round(6).tolist(),
        variables=list(data.variables),
        names=list(data.names),
        units=list(data.units),
    )


def preparation(prepared: PreparedData) -> Preparation:
    data, screening, edges = prepared.data, prepared.screening, prepared.split.edges
    ids, high = np.array(data.ids), data.values > high_readings(data.values)
    outsized = name_series(
        data,
        prepared.size_limits.min(axis=0) < 1,
        "On a far larger scale than the rest, and so counted like an ordinary sensor in the "
        "network's errors: {}.",
    )
    return Preparation(
        edges=[*data.ticks[edges[:-1]].tolist(), int(data.ticks[-1]) + 1],
        non_negative=np.logical_not(np.fmin.reduce(data.values) < 0).tolist(),
        notes=screening.notes + outsized,
        unjudged=ids[~prepared.by_sensor(screening.judged).any(axis=1)].tolist(),
        unusable=ids[~prepared.usable].tolist(),
        limits=screening.limits.tolist(),
        high_shares=[
            float(high[first:stop].sum() / (~np.isnan(data.values[first:stop])).sum())
            for first, stop in pairwise(edges)
        ],
        thresholds=[None if np.isnan(each) else float(each) for each in prepared.thresholds],
        variable_scales=variable_scales(prepared.fitted["error_size"], prepared.variables).tolist(),
    )
