"""The days that a user calls holidays."""

import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pandas as pd

from xai_prune.data.io.listings import is_file
from xai_prune.errors import InputError

DATE = re.compile(r"\d{4}[-/]\d\d?[-/]\d\d?")


def read_holidays(given: Any) -> tuple[str, ...]:
    """Sorted ISO dates, from a list or from a file with dates, and perhaps names, on each line."""
    place, lines = "--holidays", [str(given)]
    if is_file(given):
        place = Path(given).name
        lines = Path(given).read_text(encoding="utf-8-sig", errors="replace").splitlines()
        lines = [line for line in lines if re.match(r"[^#]*\d", line)]  # no headers or comments
    elif isinstance(given, Iterable) and not isinstance(given, str | os.PathLike):
        lines = [*map(str, given)]
    days = set()
    for line in lines:
        found = pd.to_datetime(DATE.findall(line), yearfirst=True, format="mixed", errors="coerce")
        if found.empty or found.hasnans:
            raise InputError(
                f"{place}: '{line}' is neither a file nor a date. Give dates as 2024-12-25."
            )
        days.update(found.strftime("%Y-%m-%d"))
    return tuple(sorted(days))
