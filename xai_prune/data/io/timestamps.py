"""Cells to times: dates in their usual spellings, offsets, epochs and step numbers."""

import re
from collections.abc import Callable, Sequence
from datetime import datetime

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from xai_prune.data.io import vocabulary
from xai_prune.data.io.numerals import is_number
from xai_prune.data.io.readings import Instants, Stamps
from xai_prune.data.io.table import Table, as_key
from xai_prune.data.options import DataOptions
from xai_prune.errors import InputError

_DATE = (
    r"\d{1,4}-\d\d?-\d{1,4}|\d{1,4}/\d\d?/\d{1,4}|\d{1,4}\. ?\d\d?\. ?(?:\d{4}|\d\d?)"
    r"|\d\d?[- /]?[a-z]{3,9}\.?[- /]?\d{2,4}|[a-z]{3,9}\.? \d\d?,? \d{4}"
)
_CLOCK = r"\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?(?: ?[ap]m)?"
_OFFSET = r"z|utc|gmt|(?:utc|gmt)?[-+]\d\d(?::?\d\d)?"
_STAMP = rf"^(?P<date>{_DATE})(?:(?:t|,? +)(?P<clock>{_CLOCK}) ?(?P<offset>{_OFFSET})?)?$"
_COMPACT = r"^((?:19|20)\d\d)(0[1-9]|1[0-2])([0-3]\d)[t ]?(?:(\d\d):?(?:(\d\d):?(\d\d)?)?)?$"
_DATE_FORMATS = {
    "dmy": ["%d %m %Y", "%d %m %y"],
    "mdy": ["%m %d %Y", "%m %d %y"],
    "ymd": ["%y %m %d"],
    None: ["%Y %m %d", "%d %b %Y", "%d %B %Y", "%d %b %y", "%b %d %Y", "%B %d %Y"],
}
_SPREADSHEET_DAYS = (20_000, 80_000)  # 1954 to 2119
_SPREADSHEET_EPOCH = np.datetime64("1899-12-30", "us")
_UNIX_EPOCH = np.datetime64(0, "us")
_UNIX_SECONDS = (1e8, 5e9)  # 1973 to 2128

Refusal = Callable[[int, str], InputError]
"""Makes the error for one of the distinct texts."""


def is_date(text: str) -> bool:
    """Whether text starts like a date.

    >>> is_date("31 Jan 2024 06:00"), is_date("1.234.567"), is_date("40-20-35")
    (True, False, False)
    """
    found = re.match(rf"({_DATE})(?:$|[t, ]+\d)", text.lower())
    return bool(found and any(_date(found[1], form) for form in _formats(None)))


def is_clock(text: str) -> bool:
    return re.fullmatch(rf"{_CLOCK} ?({_OFFSET})?", text.lower()) is not None


def read_stamps(table: Table, columns: Sequence[int], options: DataOptions) -> Stamps:
    """The times in one column, or in a column of dates and one of clock times."""
    cells = table.columns[columns[0]]
    if len(columns) == 1 and pa.types.is_timestamp(cells.type):
        times = pd.DatetimeIndex(cells.to_pandas()).as_unit("us")
        utc = None if times.tz is None else times.tz_convert(None).to_numpy()
        return Stamps(times.tz_localize(None).to_numpy(), utc)
    texts, codes = table.labels(columns[0])
    for column in columns[1:]:
        clocks, clock_codes = table.labels(column)
        codes, pairs = pd.factorize(codes * len(clocks) + clock_codes)
        days = [text.removesuffix(" 00:00:00") for text in texts]
        texts = [f"{days[pair // len(clocks)]} {clocks[pair % len(clocks)]}" for pair in pairs]

    def refusal(text: int, problem: str) -> InputError:
        row = int(np.argmax(codes == text))
        return table.refusal(row, columns[0], f"{texts[text]!r} {problem}")

    name = as_key(table.names[columns[0]])
    counts = table.is_unnamed(columns[0]) or name in vocabulary.ROW_NUMBER | vocabulary.STEP_NUMBER
    if counts and all(text.isdecimal() and len(text) < 8 for text in texts):
        return _step_numbers(np.array(texts, np.float64), refusal).take(codes)
    return parse_stamps(texts, options.date_order, refusal).take(codes)


def parse_stamps(texts: list[str], date_order: str | None, refusal: Refusal) -> Stamps:
    lowered = pc.utf8_lower(pa.array(texts, pa.string()))
    if pc.mean(pc.match_substring_regex(lowered, _COMPACT)).as_py() > 0.9:
        lowered = pc.replace_substring_regex(lowered, _COMPACT, r"\1-\2-\3 \4:\5:\6")
        lowered = pc.replace_substring_regex(lowered, r"(\d):+$", r"\1:00")
        lowered = pc.replace_substring_regex(lowered, r" :+$", "")
    elif is_number(texts[len(texts) // 2]):
        return _from_numbers(texts, refusal)
    parts = pc.extract_regex(lowered, _STAMP)
    if parts.null_count:
        raise not_a_time(pc.index(parts.is_null(), True).as_py(), refusal)
    days = _days(parts.field("date"), date_order, refusal)
    clock = days + _each_distinct(parts.field("clock"), _since_midnight, refusal)
    has_offset = pc.not_equal(parts.field("offset"), "").to_numpy(zero_copy_only=False)
    if not has_offset.any():
        return Stamps(clock)
    if not has_offset.all():
        problem = "has no UTC offset, but other times have. Give all of them one, or none."
        raise refusal(int(has_offset.argmin()), problem)
    return Stamps(clock, clock - _each_distinct(parts.field("offset"), _offset, refusal))


def _from_numbers(texts: list[str], refusal: Refusal) -> Stamps:
    cells = pd.Series([text.replace(",", ".") for text in texts], dtype=object)
    numbers = pd.to_numeric(cells, errors="coerce").to_numpy(np.float64)
    if not np.isfinite(numbers).all():
        raise not_a_time(int(np.isfinite(numbers).argmin()), refusal)
    low, typical = numbers.min(), np.median(numbers)
    if _SPREADSHEET_DAYS[0] < low and typical < _SPREADSHEET_DAYS[1]:
        return Stamps(_SPREADSHEET_EPOCH + _seconds(np.round(numbers * 86_400), refusal))
    for per_second in (1, 1e3, 1e6, 1e9):
        if _UNIX_SECONDS[0] < typical / per_second < _UNIX_SECONDS[1]:
            utc = _UNIX_EPOCH + _seconds(numbers / per_second, refusal)
            return Stamps(utc, utc)
    return _step_numbers(numbers, refusal)


def _step_numbers(numbers: NDArray[np.float64], refusal: Refusal) -> Stamps:
    return Stamps(_UNIX_EPOCH + _seconds(numbers, refusal), dated=False)


def _seconds(seconds: NDArray[np.float64], refusal: Refusal) -> NDArray[np.timedelta64]:
    if np.abs(seconds).max() > 2e11:  # past the year 8000
        raise not_a_time(int(np.abs(seconds).argmax()), refusal)
    return (np.round(seconds * 1e3).astype(np.int64) * 1000).astype("timedelta64[us]")


def _days(dates: pa.Array, order: str | None, refusal: Refusal) -> Instants:
    """One format must fit every date, and no other may fit with a different result."""
    encoded = dates.dictionary_encode()
    texts, codes = encoded.dictionary.to_pylist(), encoded.indices.to_numpy()
    tries = [
        np.array([_date(text, form) for text in texts], "datetime64[us]")
        for form in _formats(order)
        if any(_date(text, form) for text in texts[:: 1 + len(texts) // 10])
    ]
    fits = [days[codes] for days in tries if not np.isnat(days).any()]
    if not fits:
        best = min(tries, key=lambda days: np.isnat(days).sum(), default=None)
        culprit = 0 if best is None else int(np.isnat(best[codes]).argmax())
        like = f"in the order {order}" if order else "spelled like the others"
        raise refusal(culprit, f"is not a date {like}. Write all dates as 2024-01-31.")
    for other in fits[1:]:
        if (other != fits[0]).any():
            at = int((other != fits[0]).argmax())
            first, second = (f"{pd.Timestamp(days[at]):%d %B %Y}" for days in (fits[0], other))
            problem = f"may be {first} or {second}. Give --date-order dmy, mdy or ymd."
            raise refusal(at, problem)
    return fits[0]


def _formats(order: str | None) -> list[str]:
    orders = _DATE_FORMATS if order is None else (order, None)
    return [form for each in orders for form in _DATE_FORMATS[each]]


def _date(text: str, form: str) -> datetime | None:
    try:
        return datetime.strptime(" ".join(re.findall(r"\d+|[a-z]+", text)), form)
    except ValueError:
        return None


def _each_distinct(
    texts: pa.Array, to_seconds: Callable[[str], float], refusal: Refusal
) -> NDArray[np.timedelta64]:
    encoded = texts.dictionary_encode()
    seconds = np.array([to_seconds(text) for text in encoded.dictionary.to_pylist()])
    seconds = seconds[encoded.indices.to_numpy()]
    if np.isnan(seconds).any():
        raise not_a_time(int(np.isnan(seconds).argmax()), refusal)
    return _seconds(seconds, refusal)


def _since_midnight(clock: str) -> float:
    fields = [float(field) for field in re.findall(r"[\d.]+", clock.replace(",", "."))]
    hour, minute, second = [*fields, 0, 0, 0][:3]
    if clock.endswith("m"):
        hour = hour % 12 + 12 * clock.endswith("pm") if hour <= 12 else np.nan
    seconds = 3600 * hour + 60 * minute + second
    # Hour-ending exports write the next midnight as 24:00.
    return seconds if minute < 60 and second < 60 and seconds <= 86_400 else np.nan


def _offset(text: str) -> float:
    hours, minutes = [*map(int, re.findall(r"\d\d", text)), 0, 0][:2]
    return (-1 if "-" in text else 1) * (3600 * hours + 60 * minutes)


def not_a_time(text: int, refusal: Refusal) -> InputError:
    return refusal(text, "is not a time such as 2024-01-31 06:00. Correct or remove it.")
