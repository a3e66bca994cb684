"""Which days of the week are alike, learned from the training rows."""

import itertools

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from xai_prune.preprocessing.calendar import DAY_TYPES, HOLIDAY, USUAL_KINDS, Calendar

COARSE_SLOTS = 12
FEWEST_DAYS, FEWEST_WEEKS = 4, 2
CLEARLY_BETTER = 0.7
"""Saturday and Sunday stay the weekend unless another leaves less than this share of the spread."""
CLEARLY_APART = 4
WEEKENDS = ((4, 5), (6,), (4,), (3, 4), (5,), (4, 6))
"""The world's others, from Monday, 0. A week or so can choose among these, and not among all."""
CLEARLY_BETTER_SOON = 0.5


def learn_kinds(calendar: Calendar, train: NDArray[np.float32]) -> NDArray[np.int64]:
    """[day type] 0 for the larger kind of day, 1 for the smaller, 2 for holidays like neither."""
    day_type = calendar.day_type[: len(train)]
    days = np.bincount(day_type[np.diff(day_type, prepend=-1) != 0], minlength=DAY_TYPES)
    if len(seen := np.flatnonzero(days[:HOLIDAY])) < FEWEST_DAYS:
        return USUAL_KINDS
    shapes = _shapes(calendar, train)

    def spread(kinds: NDArray[np.int64]) -> float:
        by_kind = (shapes[seen[kinds[seen] == kind]] for kind in set(kinds[seen]))
        return float(sum(np.square(each - each.mean(axis=0)).sum() for each in by_kind))

    is_short, usual = days[:HOLIDAY].min() < FEWEST_WEEKS, USUAL_KINDS[:HOLIDAY]
    any_rest = (rest for count in (1, 2, 3) for rest in itertools.combinations(range(7), count))
    splits = [np.bincount(rest, minlength=7) for rest in (WEEKENDS if is_short else any_rest)]
    best, margin = min(splits, key=spread), CLEARLY_BETTER_SOON if is_short else CLEARLY_BETTER
    kinds = best if spread(best) < margin * spread(usual) else usual
    if is_short or not days[HOLIDAY]:
        return np.append(kinds, 1)
    means = np.array([shapes[:HOLIDAY][kinds == kind].mean(axis=0) for kind in (0, 1)])
    holiday = np.square(shapes[HOLIDAY] - means).sum(axis=1)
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
