"""Readings as a file holds them: not yet sorted, merged or placed on a time grid."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from xai_prune.data.io.table import Table

Indices = NDArray[np.int64]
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
    date_order: str | None = None
    """Where the dates were written in a way that has one."""
    notes: tuple[str, ...] = ()

    @property
    def instants(self) -> Instants:
        """What puts records in order, across a clock change too if that can be known."""
        return self.clock if self.utc is None else self.utc

    @property
    def are_days(self) -> bool:
        return self.dated and bool((self.clock == self.clock.astype("datetime64[D]")).all())

    def spell(self, record: int) -> str:
        time = pd.Timestamp(self.clock[record])
        return str(time) if self.dated else f"step {time.timestamp():.12g}"

    def take(self, records: NDArray[np.integer]) -> "Stamps":
        utc = None if self.utc is None else self.utc[records]
        return replace(self, clock=self.clock[records], utc=utc)

    def shift(self, by: NDArray[np.timedelta64]) -> "Stamps":
        return replace(self, clock=self.clock + by, utc=None if self.utc is None else self.utc + by)


@dataclass(frozen=True)
class Readings:
    spare: Table
    """The columns that were not read. It also knows the source, and the place of each row."""
    ids: tuple[str, ...]
    values: NDArray[np.float32]
    """[record, column]. See `series`."""
    rows: Indices
    """[record] the row of the source that it came from."""
    stamps: Stamps | None = None
    offsets: Indices | None = None
    """[record] the series of its first column, unless every record holds every series."""
    stride: int = 1
    variables: tuple[str, ...] = ("",)
    has_ids: bool = True
    """False where `ids` only number the columns."""
    notes: tuple[str, ...] = ()
    names: tuple[str, ...] = ()
    units: tuple[str, ...] = ()
    sites: Table | None = None
    """The sensors' positions, if the readings hold them."""
    inferred: dict[str, Any] = field(default_factory=dict)

    @property
    def source(self) -> str:
        return self.spare.source

    @property
    def known_stamps(self) -> Stamps:
        assert self.stamps is not None
        return self.stamps

    @property
    def width(self) -> int:
        """The number of series, each of which is one variable of one sensor."""
        return len(self.ids) * len(self.variables)

    def series(self) -> Indices:
        """[record, column] the series that each value belongs to."""
        columns = np.arange(self.values.shape[1]) * self.stride
        series = columns if self.offsets is None else self.offsets[:, None] + columns
        return np.broadcast_to(series, self.values.shape)

    def place(self, record: int) -> str:
        """Where the user finds a record, such as 'line 12'."""
        return self.spare.place(int(self.rows[record]))

    def take(self, records: Indices) -> "Readings":
        return replace(
            self,
            values=self.values[records],
            rows=self.rows[records],
            stamps=self.known_stamps.take(records),
            offsets=None if self.offsets is None else self.offsets[records],
        )

    def noting(self, *notes: str) -> "Readings":
        return replace(self, notes=(*self.notes, *notes))


def numbered(count: int) -> tuple[str, ...]:
    """Ids for sensors that have none."""
    return tuple(str(number) for number in range(count))
