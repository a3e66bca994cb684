"""Lists, counts and durations as messages spell them."""

import math
import re
from collections.abc import Iterable, Sequence
from datetime import timedelta

_UNITS = {"day": 86_400, "hour": 3_600, "minute": 60}
_STEERING = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def listed(items: Iterable[object], most: int = 8) -> str:
    """
    >>> listed("abcde", most=3)
    'a, b, c and 2 more'
    """
    texts = [printable(str(item)) for item in items]
    rest = f" and {len(texts) - most:,} more" if len(texts) > most else ""
    return ", ".join(texts[:most]) + rest


def printable(text: str) -> str:
    r"""Without the characters that would steer a terminal, or reverse what follows them.

    >>> print(printable("Peñón\x1b[2J\t\u202e"))
    Peñón\x1b[2J\t\u202e
    """
    return _STEERING.sub(lambda found: ascii(found[0])[1:-1], text)


def in_words(names: list[str]) -> str:
    """
    >>> in_words(["a", "b", "c"])
    'a, b and c'
    """
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def figure(value: float, digits: int = 3) -> str:
    """A measured number for a sentence: never in powers of ten, unless it is tiny.

    >>> figure(2.0712), figure(15432.1), figure(0.00123), figure(0.0), figure(9.9996)
    ('2.07', '15,432', '0.00123', '0', '10.0')
    """
    rounded = float(f"{value:.{digits}g}")
    if not math.isfinite(value) or abs(rounded) < 1e-6:
        return f"{value:.{digits}g}"
    return f"{value:,.{max(0, digits - 1 - math.floor(math.log10(abs(rounded))))}f}"


def decimals(error: float) -> int:
    """The places that show a difference between errors of about this size.

    >>> decimals(1.96), decimals(27.0), decimals(250_000), decimals(0)
    (4, 3, 0, 4)
    """
    return min(max(0, 4 - math.floor(math.log10(error))), 20) if error > 0 else 4


def counted(count: float, noun: str) -> str:
    """
    >>> counted(1, "row"), counted(1200, "row")
    ('1 row', '1,200 rows')
    """
    return f"{count:,.12g} {noun}{'' if count == 1 else 's'}"


def duration(length: timedelta) -> str:
    """A length of time in the largest unit that divides it.

    >>> duration(timedelta(minutes=90)), duration(timedelta(hours=24))
    ('90 minutes', '1 day')
    """
    seconds = length.total_seconds()
    for unit, size in _UNITS.items():
        if seconds % size == 0:
            return counted(seconds / size, unit)
    return counted(seconds, "second")


def series_name(ids: Sequence[str], variables: Sequence[str], series: int) -> str:
    """
    >>> series_name(["a", "b"], [], 1), series_name(["a", "b"], ["NO2", "O3"], 1)
    ('b', 'a (O3)')
    >>> series_name(["11"], ["8", "35"], 1)
    '11 (variable 35)'
    """
    sensor, variable = divmod(series, max(1, len(variables)))
    if not variables:
        return ids[sensor]
    return f"{ids[sensor]} ({variable_names([variables[variable]])})"


def variable_names(names: list[str]) -> str:
    """A publisher's code would read as a count, or as a sensor's id.

    >>> variable_names(["NO2", "O3"]), variable_names(["8"])
    ('NO2 and O3', 'variable 8')
    """
    noun = "variable " if len(names) == 1 else "variables "
    return (noun if names[0].isdigit() else "") + in_words(names)
