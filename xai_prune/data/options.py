"""How to read a user's data. Imported by `--help`, so it stays free of heavy packages."""

from dataclasses import dataclass
from typing import Literal

from xai_prune.options import option


@dataclass(frozen=True)
class DataOptions:
    start: str | None = option(None, "Time of the first row, for data without timestamps.")
    step: str | None = option(None, "Time between rows, such as 5min.")
    missing: tuple[str, ...] = option((), "Values that mean 'no reading', such as 0 or -999,ERR.")
    crs: str | None = option(None, "System of the coordinates, if not degrees: EPSG:32721.")
    resample: str | None = option(None, "Average the readings over periods such as 15min.")
    timezone: str | None = option(None, "Zone of the sensors' clock, such as Europe/Madrid.")
    date_order: Literal["dmy", "mdy", "ymd"] | None = option(None, "How to read 01/02/2024.")
    decimal: Literal["point", "comma"] | None = option(None, "How to read 1,234 or 1.234.")
    encoding: str = option("utf-8", "Encoding of text files, if not UTF-8: cp1252, utf-16.")
    header: bool | None = option(None, "Whether a first row of numbers holds sensor ids.")
    skip_rows: tuple[str, ...] = option((), "Lines to leave out, from 1: 1,3,4 or 1-6.")
    comment: str | None = option(None, "Leave out the lines that start with this, such as #.")
    short_rows: bool = option(False, "Rows may omit their empty last cells.")
    where: tuple[str, ...] = option(
        (),
        "Keep some rows: kind=NO2, kind=NO2,O3 or flag!=bad.",
        shown_as="COLUMN=VALUE",
        pairs=True,
    )
    time_column: tuple[str, ...] = option(
        (), "The column of times, or their parts: Date,Hour or year,month,day,hour."
    )
    time_numbers: Literal["days", "steps"] | None = option(
        None, "Whether numbers as times are a spreadsheet's days, or only count steps."
    )
    zone_column: str | None = option(None, "The column of each row's time zone or UTC offset.")
    hours_across: Literal["beginning", "ending"] | None = option(
        None, "A column per hour, named by the hour at which it begins or ends."
    )
    valid_flag: tuple[str, ...] = option((), "With --hours-across, the flags of valid readings.")
    sensor_column: tuple[str, ...] = option((), "The column, or columns, of a long table's ids.")
    sensor_from_name: str | None = option(
        None, "Each file is one sensor; where its name holds the id: {id} or site_{id}_*."
    )
    name_column: str | None = option(None, "The column of names, in the coordinates or readings.")
    value_column: tuple[str, ...] = option((), "The column of readings, or one for each variable.")
    variable_column: str | None = option(None, "The column that says what a row measures.")
    ignore_columns: tuple[str, ...] = option((), "Columns to leave out; * stands for any text.")
    key: str | None = option(None, "The sheet, npz array or h5 group that holds the readings.")
    channel: tuple[int, ...] = option((), "Channels of a time x sensor x channel array.", least=0)
    strip_unit: tuple[str, ...] = option((), "A unit that follows each number, such as kWh.")
    below_limit: Literal["half", "zero", "limit", "missing"] | None = option(
        None, "What to take for a value below a detection limit, such as <0.5."
    )
    subtract: float | None = option(None, "A baseline to take off readings with too many digits.")
    duplicates: Literal["mean"] | None = option(
        None, "Average a sensor's different readings at one time, as of two instruments."
    )
    snap: str | None = option(None, "Move each time to the nearest multiple of this, such as 1h.")
    circular: tuple[str, ...] = option(
        (), "Sensors or variables to average as angles in degrees: names, * or none."
    )
