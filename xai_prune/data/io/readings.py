"""Readings as a file holds them: not yet sorted, merged or placed on a time grid."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

Instants = NDArray[np.datetime64]
"""Always in microseconds, which reach any year that a typing error can produce."""


@dataclass(frozen=True)
class Stamps:
    """The time of each record."""

    clock: Instants
    """As the clock on the wall showed it."""
    utc: Instants | None = None
    """Known where the source states offsets or a zone."""
    dated: bool = True
    """False for plain step numbers, which are held as seconds."""

    @property
    def instants(self) -> Instants:
        """What puts records in order, across a clock change too if that can be known."""
        return self.clock if self.utc is None else self.utc

    def spell(self, record: int) -> str:
        time = pd.Timestamp(self.clock[record])
        return str(time) if self.dated else f"step {time.timestamp():.12g}"

    def take(self, records: NDArray[np.integer]) -> "Stamps":
        utc = None if self.utc is None else self.utc[records]
        return Stamps(self.clock[records], utc, self.dated)


@dataclass(frozen=True)
class Readings:
    source: str
    ids: tuple[str, ...]
    values: NDArray[np.float32]
    """[record, sensor], or [record, 1] for a long table."""
    place: Callable[[int], str]
    """Where the user finds a record, such as 'line 12'."""
    stamps: Stamps | None = None
    sensors: NDArray[np.int64] | None = None
    """[record] index into `ids`, for a long table."""
    has_ids: bool = True
    """False where `ids` only number the columns."""
    notes: tuple[str, ...] = ()

    @property
    def known_stamps(self) -> Stamps:
        assert self.stamps is not None
        return self.stamps


def numbered(count: int) -> tuple[str, ...]:
    """Ids for sensors that have none."""
    return tuple(str(number) for number in range(count))
