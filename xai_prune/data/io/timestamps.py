"""Cells to times: dates in their usual spellings, offsets, epochs and step numbers."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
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
from xai_prune.options import typed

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
_USUAL_DAYS = (32_874, 54_789)  # 1990 to 2050
_SPREADSHEET_EPOCH = np.datetime64("1899-12-30", "us")
_UNIX_EPOCH = np.datetime64(0, "us")
_UNIX_SECONDS = (1e8, 5e9)  # 1973 to 2128
MIDNIGHT = re.compile(r"[T ]00:00(:00(\.0+)?)?$")
_NOT_A_TIME = "is not a time such as 2024-01-31 06:00."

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


def is_compact(text: str) -> bool:
    return re.match(_COMPACT, text.lower()) is not None


def read_stamps(table: Table, columns: Sequence[int], options: DataOptions) -> Stamps:
    """The times in one column, or in several that hold their parts."""
    cells = table.columns[columns[0]]
    if len(columns) == 1 and pa.types.is_timestamp(cells.type):
        times = pd.DatetimeIndex(cells.to_pandas()).as_unit("us")
        utc = None if times.tz is None else times.tz_convert(None).to_numpy()
        return Stamps(times.tz_localize(None).to_numpy(), utc)
    parts, codes = table.combinations(columns)
    texts = [cells[0] for cells in parts] if len(columns) == 1 else _joined(parts)

    def refusal(text: int, problem: str) -> InputError:
        if problem == _NOT_A_TIME:
            advice = typed(where=f"{table.spell(columns)[0]}!={parts[text][0]}")
            if parts[text][0] == table.names[columns[0]]:
                problem += f" If this header means the same as the first, give {advice}."
            else:
                problem += f" Correct it or, to leave such rows out, give {advice}."
        row = int(np.argmax(codes == text))
        return table.refusal(row, columns[0], f"{texts[text][:60]!r} {problem}")

    name = as_key(table.names[columns[0]])
    counts = table.is_unnamed(columns[0]) or name in vocabulary.ROW_NUMBER | vocabulary.STEP_NUMBER
    if counts and not options.time_numbers and all(x.isdecimal() and len(x) < 8 for x in texts):
        return _step_numbers(np.array([*map(int, texts)], np.float64), refusal).take(codes)
    if len(columns) > 2 and len(parts[0][0]) <= 2:
        options = replace(options, date_order=options.date_order or "ymd")
    are_dates = re.search("date|day|fecha|datum", name) is not None
    return parse_stamps(texts, options, refusal, are_dates).take(codes)


def _joined(rows: list[tuple[str, ...]]) -> list[str]:
    """Times from a date, or a year, month and day; then a clock time, or an hour and so on."""
    first = rows[len(rows) // 2]
    split = 3 if len(first) > 2 and re.fullmatch(r"\d{2,4}(\.0)?", first[0]) else 1
    parts = [[re.sub(r"^(\d+)\.0$", r"\1", cell) for cell in cells] for cells in rows]
    # Loggers write 06:30 as 630.
    are_packed = len(first) == split + 1 and any(re.fullmatch(r"\d{3,4}", x[-1]) for x in parts)
    texts = []
    for cells in parts:
        date, clock = cells[:split], cells[split:]
        if split == 3 and date[1].isalpha():
            date.reverse()
        if are_packed and clock[0].isdecimal():
            clock = [clock[0].zfill(4)[:-2], clock[0].zfill(4)[-2:]]
        if clock and all(map(str.isdecimal, clock)):
            clock = [cell.zfill(2) for cell in [*clock, "0"][: max(2, len(clock))]]
        texts.append(f"{MIDNIGHT.sub('', '-'.join(date))} {':'.join(clock)}".strip())
    return texts


def parse_stamps(
    texts: list[str], options: DataOptions, refusal: Refusal, are_dates: bool = True
) -> Stamps:
    lowered = pc.utf8_lower(pa.array(texts, pa.string()))
    if (
        options.time_numbers is None
        and pc.mean(pc.match_substring_regex(lowered, _COMPACT)).as_py() > 0.9
    ):
        lowered = pc.replace_substring_regex(lowered, _COMPACT, r"\1-\2-\3 \4:\5:\6")
        lowered = pc.replace_substring_regex(lowered, r"(\d):+$", r"\1:00")
        lowered = pc.replace_substring_regex(lowered, r" :+$", "")
    elif is_number(texts[len(texts) // 2]):
        return _from_numbers(texts, options.time_numbers, are_dates, refusal)
    parts = pc.extract_regex(lowered, _STAMP)
    if parts.null_count:
        raise not_a_time(pc.index(parts.is_null(), True).as_py(), refusal)
    days, order = _days(parts.field("date"), options.date_order, refusal)
    clock = days + _each_distinct(parts.field("clock"), _since_midnight, refusal)
    has_offset = pc.not_equal(parts.field("offset"), "").to_numpy(zero_copy_only=False)
    if not has_offset.any():
        return Stamps(clock, date_order=order)
    if not has_offset.all():
        problem = "has no UTC offset, but other times have. Give all of them one, or none."
        raise refusal(int(has_offset.argmin()), problem)
    utc = clock - _each_distinct(parts.field("offset"), offset_seconds, refusal)
    return Stamps(clock, utc, date_order=order)


def _from_numbers(
    texts: list[str], meaning: str | None, are_dates: bool, refusal: Refusal
) -> Stamps:
    cells = pd.Series([text.replace(",", ".") for text in texts], dtype=object)
    numbers = pd.to_numeric(cells, errors="coerce").to_numpy(np.float64)
    if not np.isfinite(numbers).all():
        raise not_a_time(int(np.isfinite(numbers).argmin()), refusal)
    low, typical = numbers.min(), np.median(numbers)
    if meaning == "steps":
        return _step_numbers(numbers, refusal)
    if meaning == "days" or (_SPREADSHEET_DAYS[0] < low and typical < _SPREADSHEET_DAYS[1]):
        clock = _SPREADSHEET_EPOCH + _seconds(np.round(numbers * 86_400), refusal)
        gaps = np.diff(np.unique(numbers))
        is_usual = (
            _USUAL_DAYS[0] <= low
            and typical <= _USUAL_DAYS[1]
            and gaps[gaps > 7].size <= gaps.size / 2
        )
        if not (meaning or are_dates or is_usual):  # seconds of the day have the same range
            raise refusal(
                0,
                f"may only count time, or be a spreadsheet's {clock[0].astype('M8[D]')}. Give "
                "--time-numbers steps (which --start and --step can date), or --time-numbers days.",
            )
        return Stamps(clock, notes=("The times were read as a spreadsheet's day numbers.",))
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


def _days(dates: pa.Array, order: str | None, refusal: Refusal) -> tuple[Instants, str | None]:
    """One format must fit every date, and no other may fit with a different result."""
    encoded = dates.dictionary_encode()
    texts, codes = encoded.dictionary.to_pylist(), encoded.indices.to_numpy()
    tries = {
        form: np.array([_date(text, form) for text in texts], "datetime64[us]")
        for form in _formats(order)
        if any(_date(text, form) for text in texts[:: 1 + len(texts) // 10])
    }
    forms = [form for form, days in tries.items() if not np.isnat(days).any()]
    fits = [tries[form][codes] for form in forms]
    if not fits:
        best = min(tries.values(), key=lambda days: np.isnat(days).sum(), default=None)
        culprit = 0 if best is None else int(np.isnat(best[codes]).argmax())
        like = f"in the order {order}" if order else "spelled like the others"
        raise refusal(culprit, f"is not a date {like}. Write all dates as 2024-01-31.")
    for other in fits[1:]:
        if (other != fits[0]).any():
            at = int((other != fits[0]).argmax())
            first, second = (f"{pd.Timestamp(days[at]):%d %B %Y}" for days in (fits[0], other))
            problem = f"may be {first} or {second}. Give --date-order dmy, mdy or ymd."
            raise refusal(at, problem)
    orders = [each for each, known in _DATE_FORMATS.items() if set(forms) & set(known)]
    return fits[0], orders[0] if len(orders) == 1 else None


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


def offset_seconds(text: str) -> float:
    hours, minutes = [*map(int, re.findall(r"\d\d?", text)), 0, 0][:2]
    return (-1 if "-" in text else 1) * (3600 * hours + 60 * minutes)


def not_a_time(text: int, refusal: Refusal) -> InputError:
    return refusal(text, _NOT_A_TIME)
