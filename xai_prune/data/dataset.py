"""A sensor network's readings, as everything else sees them."""

import hashlib
import json
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from xai_prune.data.options import DataOptions
from xai_prune.data.summary import summarise
from xai_prune.display import card, labelled

DEGREES = "EPSG:4326"


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """Readings in time order, as `load` and `simulate` give them. A step that the source lacks has
    no row here.

    Attributes:
        ids: The sensors.
        values: [row, series], NaN where there is no reading.
        times, step: [row] the local clock time, and the time between rows; or None.
        positions, crs: [sensor, (x, y)] and their system, if there are coordinates.
        variables: What each sensor measures, if that is more than one thing.
        notes: What you should know about the data, as sentences.

    >>> data.values.shape, data.step.seconds
    ((4032, 10), 300)
    """

    name: str
    """What to call the data in reports: a file's name, never its path."""
    ids: tuple[str, ...]
    values: NDArray[np.float32]
    """[row, series], NaN where there is no reading. A series is one variable of one sensor, so
    with several `variables` each sensor has that many columns in a row, measured or not."""
    ticks: NDArray[np.int64]
    """[row] steps since the first row; a jump of more than 1 is a gap in time."""
    times: pd.DatetimeIndex | None = None
    """[row] local clock time."""
    step: pd.Timedelta | None = None
    positions: NDArray[np.float64] | None = None
    """[sensor, (x, y)] in `crs`, NaN where unknown. In degrees, x is the longitude."""
    crs: str = DEGREES
    simulated: bool = False
    notes: tuple[str, ...] = ()
    """What the user should know about the data, as whole sentences."""
    has_ids: bool = True
    """False where `ids` only number the columns."""
    options: DataOptions = field(default_factory=DataOptions)
    """How it was read."""
    arguments: str = "DATA"
    """What loads it on the command line, with files by their names alone."""
    variables: tuple[str, ...] = ()
    """What each sensor measures, if that is more than one thing."""
    names: tuple[str, ...] = ()
    """[sensor] what people call it, if the source says; "" for a sensor without a name."""
    units: tuple[str, ...] = ()
    """[variable] if the source says; "" for a variable without one."""
    inferred: dict[str, Any] = field(default_factory=dict)
    """What the source itself showed, such as its decimal mark, and a short excerpt may not."""

    def fingerprint(self) -> str:
        """A digest of the ids, readings and times; names and positions are no part of it.

        >>> data.fingerprint() == xp.load(data.to_frame()).fingerprint()
        True
        """
        start = None if self.times is None else self.times[0].isoformat()
        step = None if self.step is None else self.step.total_seconds()
        digest = hashlib.sha256(json.dumps([self.ids, start, step, *self.variables]).encode())
        digest.update(self.ticks.astype("<i8").tobytes())
        # NaN has many bit patterns, and zero has two.
        digest.update(np.nan_to_num(self.values + 0, nan=np.inf).astype("<f4").tobytes())
        return digest.hexdigest()

    def by_variable(self) -> NDArray[np.float32]:
        """`values` as [row, sensor, variable].

        >>> data.by_variable().shape
        (4032, 10, 1)
        """
        return self.values.reshape(len(self.values), len(self.ids), -1)

    def listed_positions(self) -> list[list[float] | None] | None:
        """`positions` as plain values, with None for a sensor that has none.

        >>> data.listed_positions() == data.positions.tolist()
        True
        """
        if self.positions is None:
            return None
        return [None if np.isnan(point).any() else point.tolist() for point in self.positions]

    def to_frame(self) -> pd.DataFrame:
        """A copy of the readings: a column per sensor and variable, by time or else by step.

        >>> data.to_frame().loc["2024-01-02"].shape
        (288, 10)
        """
        index = (
            pd.Index(self.ticks, name="step") if self.times is None else self.times.rename("time")
        )
        columns = pd.Index(self.ids)
        if self.variables:
            columns = pd.MultiIndex.from_product(
                [self.ids, self.variables], names=["sensor", "variable"]
            )
        return pd.DataFrame(self.values, index, columns, copy=True)

    def _repr_html_(self) -> str:
        summary, shown = summarise(self), {"First rows": self.to_frame().head()}
        names = ("sensors", "located", "rows", "start", "end", "missing", "zeros", "min", "max")
        facts = {name.capitalize(): summary[name] for name in names}
        return card(labelled(self.name, self.simulated), facts, self.notes, shown)

    def __repr__(self) -> str:
        return f"<Dataset {self.name}: {len(self.ids)} sensors, {len(self.values):,} rows>"
