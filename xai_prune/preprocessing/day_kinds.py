"""Which days of the week are alike, learned from the training rows."""

import itertools

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from xai_prune.preprocessing.calendar import DAY_TYPES, HOLIDAY, USUAL_KINDS, Calendar

COARSE_SLOTS = 12
FEWEST_WEEKS = 2
CLEARLY_BETTER = 0.7
"""Saturday and Sunday stay the weekend unless another leaves less than this share of the spread."""
CLEARLY_APART = 4


def learn_kinds(calendar: Calendar, train: NDArray[np.float32]) -> NDArray[np.int64]:
    """[day type] 0 for the larger kind of day, 1 for the smaller, 2 for holidays like neither."""
    day_type = calendar.day_type[: len(train)]
    days = np.bincount(day_type[np.diff(day_type, prepend=-1) != 0], minlength=DAY_TYPES)
    if days[:HOLIDAY].min() < FEWEST_WEEKS:
        return USUAL_KINDS
    shapes = _shapes(calendar, train)

    def distances(kinds: NDArray[np.int64]) -> NDArray[np.float64]:
        """[day type, kind] from each kind's mean shape."""
        means = np.array([shapes[:HOLIDAY][kinds == kind].mean(axis=0) for kind in (0, 1)])
        return np.square(shapes[:, None] - means).sum(axis=2)

    def spread(kinds: NDArray[np.int64]) -> float:
        return float(distances(kinds)[np.arange(HOLIDAY), kinds].sum())

    splits = [np.array(each) for each in itertools.product((0, 1), repeat=7) if 0 < sum(each) < 4]
    best, usual = min(splits, key=spread), USUAL_KINDS[:HOLIDAY]
    kinds = best if spread(best) < CLEARLY_BETTER * spread(usual) else usual
    if not days[HOLIDAY]:
        return np.append(kinds, 1)
    holiday = distances(kinds)[HOLIDAY]
    # A few holidays give a noisier shape than many Mondays do.
    noise = spread(kinds) / 5 * max(1, days[:HOLIDAY].mean() / days[HOLIDAY])
    apart = days[HOLIDAY] >= FEWEST_WEEKS and holiday.min() > CLEARLY_APART * noise
    return np.append(kinds, 2 if apart else holiday.argmin())


def _shapes(calendar: Calendar, train: NDArray[np.float32]) -> NDArray[np.float64]:
    """[day type, feature]: how its medians differ from other days', in each sensor's own unit."""
    rows, slots = slice(len(train)), min(calendar.slots, COARSE_SLOTS)
    cell = calendar.day_type[rows] * slots + calendar.slot[rows] * slots // calendar.slots
    readings = pd.DataFrame(train)
    medians = readings.groupby(cell).median().reindex(range(DAY_TYPES * slots))
    by_day = (medians / readings.std().where(lambda std: std > 0)).to_numpy().reshape(DAY_TYPES, -1)
    return np.nan_to_num(by_day - pd.DataFrame(by_day[:HOLIDAY]).mean().to_numpy())
