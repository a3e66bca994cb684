"""Find sensors by the names that another file or an option gives them."""

import re
from collections import Counter
from collections.abc import Sequence
from fnmatch import fnmatchcase

import numpy as np
from numpy.typing import NDArray


def match(labels: Sequence[str], ids: Sequence[str]) -> NDArray[np.int64]:
    """[label] its place in `ids`, or -1. A loose match counts only where it is the sole one.

    >>> match(["1001", "north", "east"], ids=["North", "001001"])
    array([ 1,  0, -1])
    """
    exact = {name: sensor for sensor, name in enumerate(ids)}
    uses, present = Counter(map(loosely, ids)), set(labels)
    loose = {
        loosely(name): sensor
        for name, sensor in exact.items()
        if uses[loosely(name)] == 1 and name not in present
    }
    return np.array([exact.get(each, loose.get(loosely(each), -1)) for each in labels], np.int64)


def loosely(label: str) -> str:
    """An id without what a trip through a spreadsheet changes.

    >>> loosely("001001"), loosely("1001.0"), loosely("North"), loosely("'=a")
    ('1001', '1001', 'north', '=a')
    """
    number = re.fullmatch(r"0*(\d+)(\.0)?", label)
    return number[1] if number else label.casefold().removeprefix("'")


def like(pattern: str, name: str) -> bool:
    """Whether a name fits a pattern in which * stands for any text.

    >>> like("*_Flag", "NO2_flag"), like("NO2 [ppb]", "NO2 [ppb]"), like("NO2", "NO2_flag")
    (True, True, False)
    """
    return fnmatchcase(name.casefold(), re.sub(r"([\[?])", r"[\1]", pattern.casefold()))
