"""Give each sensor its position, by id."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from xai_prune.data.dataset import DEGREES, Dataset
from xai_prune.data.ids import match
from xai_prune.data.io import vocabulary
from xai_prune.data.io.sites import Sites, is_in_degrees
from xai_prune.data.io.table import Table, as_key
from xai_prune.data.options import DataOptions
from xai_prune.data.quality import far_positions
from xai_prune.errors import InputError
from xai_prune.wording import counted, listed

Owners = NDArray[np.int64]
"""[row] the sensor that a row of the coordinates belongs to, or -1."""


class Places(NamedTuple):
    """As in `Dataset`."""

    positions: NDArray[np.float64]
    crs: str
    names: tuple[str, ...]
    notes: list[str]


def locate(dataset: Dataset, sites: Sites, options: DataOptions) -> Dataset:
    positions, crs, names, notes = place(dataset.ids, dataset.has_ids, sites, options)
    names = names or dataset.names
    return replace(
        dataset, positions=positions, crs=crs, names=names, notes=(*dataset.notes, *notes)
    )


def place(ids: tuple[str, ...], has_ids: bool, sites: Sites, options: DataOptions) -> Places:
    notes, table = list(sites.notes), sites.table
    owners = _by_id(sites, ids) if has_ids else _by_number(sites, len(ids))
    if owners is None and has_ids:
        raise _no_match(sites, ids)
    if owners is None:
        owners = _by_order(table, len(ids))
        notes.append("The readings have no ids, so positions were matched to them in row order.")
    rows = np.flatnonzero(owners >= 0)
    points = _checked(sites.points(rows, options), sites, rows)
    known = ~np.isnan(points).any(axis=1)
    rows, points = rows[known], points[known]
    positions = np.full((len(ids), 2), np.nan)
    positions[owners[rows]] = points
    if (clashes := (positions[owners[rows]] != points).any(axis=1)).any():
        row = int(rows[clashes.argmax()])
        raise InputError(
            f"{table.source}, {table.place(row)}: sensor '{ids[owners[row]]}' has another "
            "position further down. Keep one row for each sensor."
        )
    if not len(rows):
        raise InputError(f"{table.source} has no coordinates for any sensor. Fill them in.")
    if lost := [ids[n] for n in np.flatnonzero(np.isnan(positions[:, 0]))]:
        notes.append(
            f"No position for {counted(len(lost), 'sensor')}, kept in the study but left off the "
            f"maps: {listed(lost)}."
        )
    crs, names = sites.crs or DEGREES, tuple[str, ...]()
    if (far := np.flatnonzero(far_positions(positions, crs))).size:
        notes.append(
            f"Far from all other sensors: {listed(ids[n] for n in far)}. Check the signs "
            "and the order of the coordinates."
        )
    if options.name_column and table.matching(options.name_column):
        labels, codes = table.labels(table.find(options.name_column, "name_column"))
        known_names = {owner: labels[code] for owner, code in zip(owners, codes, strict=True)}
        names = tuple(known_names.get(sensor, "") for sensor in range(len(ids)))
    return Places(positions, crs, names, notes)


def _by_id(sites: Sites, ids: tuple[str, ...]) -> Owners | None:
    """By the column that holds most ids, among those that are named like ids if any fits."""
    table = sites.table
    matches = {column: _match(table, column, ids) for column in _label_columns(sites)}
    found = {column: _count(owners) for column, owners in matches.items()}
    fitting = [n for n in found if found[n] and _is_id_column(sites, n)]
    fitting = fitting or [n for n in found if _fits_beyond_chance(table, n, found[n], len(ids))]
    best = [n for n in fitting if found[n] == max(found[each] for each in fitting)]
    if any((matches[n] != matches[best[0]]).any() for n in best):
        raise InputError(
            f"{table.source}: {' and '.join(map(table.title, best))} hold sensor ids in different "
            "rows. Name only the right one sensor_id."
        )
    return matches[best[0]] if best else None


def _count(owners: Owners) -> int:
    return len(np.unique(owners[owners >= 0]))


def _label_columns(sites: Sites) -> list[int]:
    columns = [n for n in range(len(sites.table.names)) if n not in sites.axes]
    return sorted(columns, key=lambda column: not _is_id_column(sites, column))


def _is_id_column(sites: Sites, column: int) -> bool:
    if not sites.table.has_header:
        return column == min(sites.axes) - 1
    return as_key(sites.table.names[column]) in vocabulary.SENSOR


def _fits_beyond_chance(table: Table, column: int, found: int, sensors: int) -> bool:
    """Row numbers, lanes and heights can all equal ids such as 1, 2, 3 by accident."""
    labels = set(table.labels(column)[0]) - {""}
    if any(labels == {str(first + n) for n in range(len(labels))} for first in (0, 1)):
        return found == len(labels) == sensors
    return found > min(sensors, len(table)) / 2


def _by_number(sites: Sites, sensors: int) -> Owners | None:
    """For readings without ids: by ids that count all of them, or some of them from 0."""
    from_zero, from_one = (
        _by_id(sites, tuple(str(first + n) for n in range(sensors))) for first in (0, 1)
    )
    for owners in (from_zero, from_one):
        if owners is not None and _count(owners) == sensors:
            return owners
    is_part = from_zero is not None and from_zero[_used(sites.table)].min() == 0
    return from_zero if is_part else None


def _used(table: Table) -> NDArray[np.bool_]:
    return np.any([table.is_filled(column) for column in range(len(table.names))], axis=0)


def _match(table: Table, column: int, ids: tuple[str, ...]) -> Owners:
    labels, codes = table.labels(column)
    return match(labels, ids)[codes]


def _by_order(table: Table, sensors: int) -> Owners:
    used = _used(table)
    if used.sum() != sensors:
        raise InputError(
            f"{table.source} has {counted(used.sum(), 'position')} for {sensors} sensors without "
            "ids. Give one row for each, in their order, or number them from 0 in a sensor_id "
            "column."
        )
    return np.where(used, np.cumsum(used) - 1, -1)


def _no_match(sites: Sites, ids: tuple[str, ...]) -> InputError:
    columns = _label_columns(sites)
    theirs = listed(sites.table.labels(columns[0])[0], most=3) if columns else ""
    return InputError(
        f"{sites.table.source} has none of the sensors' ids ({listed(ids, most=3)})"
        + (f", but {theirs}" if theirs else "")
        + ". Give it a sensor_id column with the ids of the readings."
    )


def _checked(
    points: NDArray[np.float64], sites: Sites, rows: NDArray[np.int64]
) -> NDArray[np.float64]:
    """The points, if they suit their system. Placeholders become NaN."""
    table, in_degrees = sites.table, is_in_degrees(sites.crs)
    outside = np.abs(points) > (360, 90)
    if in_degrees is False and not outside.any() and not pd.isna(points).all():
        raise InputError(
            f"{table.source} seems to hold degrees, but {sites.crs} does not use them. "
            "Leave out --crs."
        )
    wrong = outside if in_degrees else np.isinf(points)
    if wrong.any():
        at, axis = np.argwhere(wrong)[0]
        swapped = not (np.abs(points) > (90, 180)).any()
        remedy = (
            "Latitude and longitude seem to be swapped; exchange their names."
            if swapped
            else "Correct it or, for projected coordinates, give their --crs, such as EPSG:32721."
        )
        problem = f"{points[at, axis]:.10g} cannot be a {('longitude', 'latitude')[axis]}. {remedy}"
        raise table.refusal(int(rows[at]), sites.axes[axis], problem)
    if in_degrees:
        points[points[:, 0] > 180, 0] -= 360
    # Exports write 0, 0 for a position that they lack.
    points[(points == 0).all(axis=1)] = np.nan
    return points
