"""The largest data that is accepted. Readers check before they allocate."""

from xai_prune.errors import InputError

MAX_SENSORS = 50_000
MAX_CELLS = 4_000_000_000


def check_size(source: str, steps: int, sensors: int) -> None:
    if sensors > MAX_SENSORS:
        raise InputError(
            f"{source} has {sensors:,} sensors; the limit is {MAX_SENSORS:,}. Rows must be times "
            "and columns sensors. If they are, study one region at a time."
        )
    if steps * sensors > MAX_CELLS:
        raise InputError(
            f"{source} has about {steps:,} time steps of {sensors:,} sensors; the limit is "
            f"{MAX_CELLS:,} cells. Use a shorter period, a longer step or fewer sensors."
        )
