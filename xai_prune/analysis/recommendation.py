"""Whether a study supports any answer, and which size it recommends. Test rows play no part."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from xai_prune.analysis.uncertainty import ALPHA, MeanError
from xai_prune.errors import InputError
from xai_prune.schema.results import ALL, Among, Result, Sums
from xai_prune.schema.study import Manifest

VALUE_TO_KEEP = 0.9
LEAST_GAIN = 0.02
"""Below this share of the floor's error, the choice of the best checkpoint could explain a gain."""
CLEARLY_MORE = 1.1
"""A set that keeps this share of the value shows that the model misuses some of all sensors."""
STRONGEST_CORRELATION = 0.5
"""Between the gains of consecutive blocks. Allowing for more, a short period could show nothing."""
ONE_VARIABLE = "Study one variable alone, by --where or --value-column, and give --max-error there."


class Support(NamedTuple):
    holds: bool
    floor: float = np.nan
    """On validation rows, like `error`."""
    error: float = np.nan
    kept: int = 0
    """The size that was set against the floor."""


class Rule(NamedTuple):
    """What the recommended size is the smallest to meet or, for the last two, what sets it."""

    kind: Literal["value", "tolerance", "max_error", "budget", "own"]
    limit: float

    @classmethod
    def from_options(
        cls, manifest: Manifest, tolerance: float | None = None, max_error: float | None = None
    ) -> "Rule":
        """Those that are given now win over those that the study was made with."""
        if max_error is not None and manifest.data.variables:
            raise InputError(
                "--max-error is in the data's unit, and this study has several variables. "
                f"{ONE_VARIABLE}"
            )
        if tolerance is None and max_error is None:
            tolerance, max_error = manifest.tolerance, manifest.max_error
        if tolerance is not None and max_error is not None:
            raise InputError("--tolerance and --max-error both set the size. Give one of them.")
        if tolerance is not None and not manifest.settings.horizon:
            raise InputError(
                "At horizon 0 all sensors have no error, so --tolerance has nothing to be a "
                "percentage of. "
                + (
                    ONE_VARIABLE
                    if manifest.data.variables
                    else "Give --max-error, in the data's unit."
                )
            )
        if tolerance is not None:
            return cls("tolerance", tolerance)
        if max_error is not None:
            return cls("max_error", max_error)
        if manifest.rules.budget is not None:
            return cls("budget", manifest.rules.budget)
        if manifest.own_sets:
            return cls("own", len([*manifest.own_sets.values()][-1]))
        return cls("value", VALUE_TO_KEEP)

    def column(self, manifest: Manifest) -> tuple[str, str]:
        """The curve's columns that it is judged by, on validation rows and on test rows."""
        settings = manifest.settings
        error = settings.metric + ("" if settings.horizon else "_dropped")
        by_kind = {
            "tolerance": ("validation_rise", "test_rise"),
            "max_error": (f"val_{error}", error),
        }
        return by_kind.get(self.kind, ("val_value_kept", "value_kept"))

    def is_met(self, values: pd.Series) -> pd.Series:
        # With every sensor kept, no error is left at dropped ones.
        return values >= self.limit if self.kind == "value" else values.fillna(0) <= self.limit


def support(floor: Result, whole: Result, sets: Mapping[int, Result], horizon: int) -> Support:
    """All sensors must beat the floor beyond noise. At horizon 0 they do so trivially, so there
    the set of about half the sensors must, at those that it drops."""
    among: Among = ALL
    if not horizon:
        whole = min(sets.values(), key=lambda each: abs(each.mask.mean() - 0.499), default=whole)
        among = whole.dropped_series
    ours, theirs = whole.validation, floor.validation
    errors = [
        each.validation.error(among) if each.validation else each.val_mae for each in (floor, whole)
    ]
    holds = errors[1] < (1 - LEAST_GAIN) * errors[0]
    if holds and ours and theirs:
        without, with_sensors = theirs.by_block(among), ours.by_block(among)
        total = without + with_sensors
        gains = (without - with_sensors)[total > 0]
        # Relative gains are the steadier, but where most days are calm they say little.
        holds = any(_is_positive(gains / total[total > 0] ** power) for power in (1, 0.5))
    return Support(bool(holds), errors[0], errors[1], whole.run.kept)


def recommended_size(rule: Rule, allowed: pd.DataFrame, manifest: Manifest) -> int | None:
    """`allowed` has the curve's rows that may be recommended, and in `harmless` whether a set
    leaves no variable worse than its floor."""
    if (best := better_than_all(allowed)) is not None:
        allowed = allowed.assign(
            val_value_kept=allowed["val_value_kept"] / best["val_value_kept"],
            validation_rise=100
            * ((100 + allowed["validation_rise"]) / (100 + best["validation_rise"]) - 1),
        )
    on_validation = allowed[rule.column(manifest)[0]]
    if rule.kind == "own":
        sizes = allowed["kept"][allowed["kept"] == rule.limit]
    elif rule.kind == "budget":
        sizes = allowed["kept"][(on_validation == on_validation.max()) & (on_validation > 0)]
    else:
        sizes = allowed["kept"][rule.is_met(on_validation) & allowed["harmless"]]
    return int(sizes.min()) if len(sizes) else None


def better_than_all(allowed: pd.DataFrame) -> pd.Series | None:
    """The best row, if it clearly beats all sensors. It then sets the bar in their place."""
    rows = allowed[allowed["val_value_kept"] > CLEARLY_MORE].nlargest(1, "val_value_kept")
    return rows.iloc[0] if len(rows) else None


def is_harmless(result: Result, floor: Result, variables: int) -> bool:
    """Whether each variable's dropped sensors are estimated better than without any sensor."""
    if variables == 1 or not (result.validation and floor.validation):
        return True
    of_variable = np.arange(len(result.dropped_series)) % variables == np.arange(variables)[:, None]
    return not any(
        result.validation.error(among) > floor.validation.error(among)
        for among in of_variable & result.dropped_series
    )


def _is_positive(gains: Sums) -> bool:
    if len(gains) < 2 or gains.mean() <= 0:
        return False
    error = MeanError.from_series(gains, np.ones(len(gains)), STRONGEST_CORRELATION)
    return error.p_value(gains.mean()) < 2 * ALPHA
