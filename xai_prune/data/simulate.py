"""A simulated road network in which the informative sensors are known."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from xai_prune.data.dataset import Dataset

STEP = pd.Timedelta("5min")
STEPS_PER_DAY = 288
FREE_FLOW = 105.0  # km/h
CITY_RADIUS = 0.08  # degrees
JAM_MEMORY = 0.9  # share of a disturbance that is left one step later


def simulate(
    *, roads: int = 4, followers: int = 8, side_streets: int = 4, days: int = 28, seed: int = 0
) -> Dataset:
    """Speeds on roads that lead into a city, with rush hours and jams that travel along them.

    Every jam passes its road's `entry` sensor first and the `followers` 30 to 60 minutes later,
    so the entries are the informative sensors. Side streets are loud and predict nothing.

    Args:
        roads: How many lead into the city.
        followers: Sensors on each road, after its entry.
        side_streets: Sensors of pure noise.
        days: Of readings every five minutes, from 2024-01-01.
        seed: For everything that is drawn.

    >>> [sensor for sensor in xp.simulate(roads=2).ids if "entry" in sensor]
    ['road1-entry', 'road2-entry']
    """
    rng = np.random.default_rng(seed)
    times = pd.date_range("2024-01-01", periods=days * STEPS_PER_DAY, freq=STEP)
    lags = np.concatenate([[0], np.linspace(6, 12, followers).round().astype(int)])
    rush = _rush_hours(times)
    ids, speeds, positions = [], [], []
    for road in range(roads):
        jams = _jams(len(times) + lags.max(), rng)
        bearing = 2 * np.pi * (road + rng.uniform(0.1, 0.4)) / roads
        bend = rng.uniform(-0.6, 0.6)
        for place, lag in enumerate(lags):
            jam = jams[lags.max() - lag :][: len(times)]
            slowing = rng.uniform(10, 18) * rush + rng.uniform(35, 50) * jam
            along = place / len(lags)
            ids.append(f"road{road + 1}-{place or 'entry'}")
            speeds.append(FREE_FLOW - slowing + rng.normal(0, 1.5, len(times)))
            positions.append(_point(1 - 0.9 * along, bearing + bend * along))
    for street in range(side_streets):
        ids.append(f"side{street + 1}")
        speeds.append(rng.normal(45, 7, len(times)))
        positions.append(_point(rng.uniform(0.4, 0.8), 2 * np.pi * (street + 0.75) / side_streets))
    # Shuffled, so that no method can gain from a sensor's place in the table.
    order = rng.permutation(len(ids))
    return Dataset(
        name="Simulated road network",
        ids=tuple(ids[sensor] for sensor in order),
        values=np.column_stack(speeds)[:, order].clip(min=1).astype(np.float32),
        ticks=np.arange(len(times), dtype=np.int64),
        times=times,
        step=STEP,
        positions=np.array(positions)[order],
        simulated=True,
        notes=("The sensors named 'entry' see each jam first, so a good method keeps them.",),
    )


def _rush_hours(times: pd.DatetimeIndex) -> NDArray[np.float64]:
    hour = (times.hour + times.minute / 60).to_numpy()
    peaks = np.exp(-(((hour - 8) / 1.3) ** 2)) + np.exp(-(((hour - 17.5) / 1.6) ** 2))
    return peaks * np.where(times.day_of_week < 5, 1.0, 0.3)


def _jams(rows: int, rng: np.random.Generator) -> NDArray[np.float64]:
    """Congestion between 0 and 1 that builds up and clears within an hour or two."""
    decay = JAM_MEMORY ** np.arange(100)
    pressure = np.convolve(rng.normal(size=rows + 99), decay / np.linalg.norm(decay), "valid")
    return 1 / (1 + np.exp(1 - 2 * pressure))


def _point(radius: float, bearing: float) -> tuple[float, float]:
    # The city lies at 0° N 0° E, in the sea, so that nobody takes it for a real one.
    return CITY_RADIUS * radius * np.cos(bearing), CITY_RADIUS * radius * np.sin(bearing)
