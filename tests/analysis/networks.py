"""Simulated hourly networks whose answer is known, and ways to spoil one of their sensors."""

import numpy as np
import pandas as pd
from scipy.signal import lfilter

import xai_prune as xp

CLUSTERS, MEMBERS = "abc", 4
IDS = [f"{cluster}{member}" for member in range(MEMBERS) for cluster in CLUSTERS]


def hourly(values, ids=IDS):
    return pd.DataFrame(values, pd.date_range("2024-01-01", periods=len(values), freq="1h"), ids)


def wandering(rng, shape, memory=0.9):
    """Independent columns with a deviation of 1, each alike from one row to the next."""
    return lfilter([np.sqrt(1 - memory**2)], [1, -memory], rng.normal(size=shape), axis=0)


def daily_cycle(rows):
    return np.sin(2 * np.pi * np.arange(rows) / 24)[:, None]


def planted(seed=0, days=60):
    """Three clusters whose members read nearly the same, so one of each is needed and enough."""
    rng, rows = np.random.default_rng(seed), 24 * days
    levels = np.tile(6 * wandering(rng, (rows, len(CLUSTERS))), MEMBERS)
    return hourly(50 + 5 * daily_cycle(rows) + levels + rng.normal(0, 0.2, levels.shape))


def clusters_of(sensors):
    return "".join(sorted(sensor[0] for sensor in sensors))


def study_of(readings, out=False, **options):
    """Under the defaults, but for the fast model and fewer comparisons."""
    usual = {"model": "linear", "methods": "learned", "seeds": 2, "keep": 3, "device": "cpu"}
    return xp.analyze(readings, out, quiet=True, report=False, **usual | options)


def _from(share, readings):
    return np.arange(len(readings)) >= share * len(readings)


def _with_codes(readings, rng, share):
    return readings.mask(rng.random(len(readings)) < share, rng.choice([65535, -9999, 255, -99]))


def _with_garbage(readings, rng):
    first = rng.uniform(0.1, 0.9)
    burst = _from(first, readings) & ~_from(first + 0.05, readings)
    return readings.mask(burst, rng.normal(0, 1e5, len(readings)))


SPOILS = {
    "another unit": lambda each, rng: each * rng.choice([30, 1e3, 1e6]),
    "huge noise": lambda each, rng: 0 * each + rng.normal(0, 1e6, len(each)),
    "starts in training": lambda each, rng: each.where(_from(rng.uniform(0.3, 0.55), each)),
    "starts too late": lambda each, rng: each.where(_from(rng.uniform(0.59, 0.9), each)),
    "stuck at first": lambda each, rng: each.where(_from(rng.uniform(0.3, 0.7), each), 0),
    "sticks": lambda each, rng: each.mask(_from(rng.uniform(0.2, 0.65), each), rng.choice([0, 47])),
    "dies": lambda each, rng: each.mask(_from(rng.uniform(0.3, 0.95), each)),
    "ends at zero": lambda each, rng: each.mask(_from(rng.uniform(0.75, 0.95), each), 0),
    "changes its unit": lambda each, rng: each.mask(_from(rng.uniform(0.6, 0.8), each), 1e3 * each),
    "a burst of garbage": _with_garbage,
    "two readings": lambda each, rng: each.where(rng.permutation(len(each)) < 2),
    "a few codes": lambda each, rng: _with_codes(each, rng, 0.005),
    "many codes": lambda each, rng: _with_codes(each, rng, 0.2),
}


def spoiled(kind, sensor="a0", seed=0):
    readings = planted(seed)
    return readings.assign(**{sensor: SPOILS[kind](readings[sensor], np.random.default_rng(seed))})


def weekend(rows, days):
    return np.isin(hourly(np.zeros((rows, len(IDS)))).index.day_of_week, days)[:, None]


NULLS = {
    "noise": lambda rng, shape: rng.normal(50, 5, shape),
    "heavy tails": lambda rng, shape: 50 + rng.standard_t(2, shape),
    "calendar": lambda rng, shape: (
        20 * daily_cycle(shape[0]) * ~weekend(shape[0], [4, 5]) + rng.normal(50, 3, shape)
    ),
    "showers": lambda rng, shape: rng.exponential(2, shape) * (rng.random(shape) < 0.1),
    "gappy counts": lambda rng, shape: np.where(
        rng.random(shape) < 0.3, np.nan, rng.poisson(3 + 2 * daily_cycle(shape[0]), shape)
    ),
}
"""No reading says anything of another."""
UNRELATED = {
    "drifting": lambda rng, shape: 50 + 5 * wandering(rng, shape),
    "random walks": lambda rng, shape: rng.normal(size=shape).cumsum(axis=0),
}
"""A sensor's past foretells its own future, and nothing of another's. Nulls at horizon 0."""
