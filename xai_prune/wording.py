"""Lists, counts and durations as messages spell them."""

from collections.abc import Iterable
from datetime import timedelta

_UNITS = {"day": 86_400, "hour": 3_600, "minute": 60}


def listed(items: Iterable[object], most: int = 8) -> str:
    """
    >>> listed("abcde", most=3)
    'a, b, c and 2 more'
    """
    texts = [str(item) for item in items]
    rest = f" and {len(texts) - most:,} more" if len(texts) > most else ""
    return ", ".join(texts[:most]) + rest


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
