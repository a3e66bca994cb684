"""`SensorSelector`: sensor selection under scikit-learn's contract."""

from collections.abc import Callable
from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.preprocessing import normalize
from sklearn.utils import check_array, check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from xai_prune.errors import InputError
from xai_prune.nn import ridge
from xai_prune.preprocessing.regions import regions
from xai_prune.schema.study import Rules
from xai_prune.selection import SELECTORS
from xai_prune.selection.constraints import Constraints
from xai_prune.selection.correlation import pairwise_correlation
from xai_prune.selection.sample import Sample
from xai_prune.selection.selector import Scores, Selector

FORWARD = "forward"
READINGS: dict[str, Any] = {"dtype": np.float64, "ensure_all_finite": "allow-nan"}


class SensorSelector(SelectorMixin, BaseEstimator):  # type: ignore[misc]
    """Keeps the sensors from which all are best estimated, as a scikit-learn feature selector.

    It knows nothing of time, and gives no verdict. `analyze` forecasts, and says how sure it is.

    Args:
        n_sensors: How many to keep; by default half. `set_params` changes it without a new fit.
        method: "forward" adds, one by one, the sensor that most lowers the error of
            `reconstruct`. Or the name of a study's method that needs no training, or a function
            `score(readings, k, rng)`. For "qr" and functions, the order is made for `n_sensors`.
        penalty: Of the ridge regression, on standardised readings.
        random_state: For a method that draws.

    Attributes:
        ranking_: [sensor] its rank, from 1. The best set of k has the ranks up to k. Sensors
            without readings, or constant, come last.

    >>> readings = data.to_frame()
    >>> selector = xp.SensorSelector(n_sensors=3).fit(readings)
    >>> selector.transform(readings).shape
    (4032, 3)
    """

    ranking_: NDArray[np.int64]
    mean_: NDArray[np.float64]
    scale_: NDArray[np.float64]
    correlation_: NDArray[Any]

    def __init__(
        self,
        n_sensors: int | None = None,
        *,
        method: str | Callable[..., Any] = FORWARD,
        penalty: float = 0.01,
        random_state: Any = None,
    ) -> None:
        self.n_sensors, self.method = n_sensors, method
        self.penalty, self.random_state = penalty, random_state

    def fit(self, X: Any, y: Any = None) -> "SensorSelector":
        """Rank the sensors. Returns the selector itself.

        Args:
            X: [row, sensor], NaN where a reading is missing.
            y: Ignored.

        >>> len(xp.SensorSelector(2).fit(data.to_frame()).get_feature_names_out())
        2
        """
        if not (isinstance(self.penalty, Real) and 0 < self.penalty < np.inf):
            raise InputError(f"penalty cannot be {self.penalty!r}. Give a number above 0.")
        readings = validate_data(self, X, **READINGS)
        known, count = np.ma.masked_invalid(readings), self._count()
        usable = np.ma.ptp(known, axis=0).filled(0) > 0
        self.mean_ = known.mean(axis=0).filled(np.nan)
        self.scale_ = np.where(usable, known.std(axis=0).filled(0), 0)
        self.correlation_ = _correlation(readings, usable)
        residuals = np.nan_to_num(readings - self.mean_) / (self.scale_.max() or 1)
        rows = np.arange(len(readings))
        sample = Sample(
            readings.astype(np.float32),
            residuals.astype(np.float32),
            ticks=rows,
            repeats=np.ones_like(rows),
            horizon=0,
            seed=check_random_state(self.random_state).randint(2**31),
            constraints=Constraints.from_rules(Rules(), list(map(str, range(len(usable)))), usable),
        )
        self.ranking_ = np.lexsort((-self._scores(sample, count), ~usable)).argsort() + 1
        return self

    def reconstruct(self, X: Any) -> Any:
        """All sensors [row, sensor] from the kept ones, by ridge regression.

        Each row is estimated from the readings that it has, and those stay as they are. A sensor
        that had no reading in `fit` is NaN.

        Args:
            X: [row, kept sensor], as `transform` gives it. A DataFrame gives a DataFrame.

        >>> selector = xp.SensorSelector(n_sensors=3).fit(data.values)
        >>> selector.reconstruct(selector.transform(data.values)).shape
        (4032, 10)
        """
        kept, names = self.get_support(indices=True), getattr(self, "feature_names_in_", None)
        is_frame = isinstance(X, pd.DataFrame)
        if is_frame and names is not None:
            if absent := [name for name in names[kept] if name not in X]:
                raise InputError(f"X lacks the kept sensor '{absent[0]}'. Add its column.")
            X = X[names[kept]]
        given = check_array(X, **READINGS)
        if given.shape[1] != len(kept):
            raise InputError(
                f"X has {given.shape[1]} columns, and {len(kept)} sensors are kept. Give what "
                "transform() returns."
            )
        scale = self.scale_[kept]
        standard = (given - self.mean_[kept]) / np.where(scale > 0, scale, np.nan)
        moments = self._moments(np.arange(self.n_features_in_))
        estimates = self.mean_ + self.scale_ * ridge.Regression(moments, kept, 1, self.penalty)(
            standard
        )
        estimates[:, kept] = np.where(np.isnan(given), estimates[:, kept], given)
        return pd.DataFrame(estimates, X.index, names) if is_frame else estimates

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags

    def _get_support_mask(self) -> NDArray[np.bool_]:
        check_is_fitted(self, "ranking_")
        return self.ranking_ <= self._count()

    def _count(self) -> int:
        count, sensors = self.n_sensors, self.n_features_in_
        if count is None:
            return max(1, sensors // 2)
        if not (isinstance(count, Integral) and 1 <= count <= sensors):
            raise InputError(
                f"n_sensors cannot be {count!r}: X has {sensors} feature(s). Give a whole number "
                f"from 1 to {sensors}."
            )
        return count

    def _scores(self, sample: Sample, count: int) -> Scores:
        if callable(self.method):
            return Selector.from_function("given", self.method).score(sample, count)
        if self.method == FORWARD:
            grouped = regions(normalize(sample.residuals, axis=0))
            weights = self.scale_ / (self.scale_.max() or 1)
            by_region = [self._moments(members) for members in grouped]
            return ridge.forward_ranking(by_region, grouped, weights, sample, self.penalty)
        if self.method not in SELECTORS:
            raise InputError(
                f"method cannot be {self.method!r}. Give one of {FORWARD}, "
                f"{', '.join(SELECTORS)}, or a function."
            )
        selector = SELECTORS[self.method]
        return selector.score(sample, self.n_features_in_ if selector.nested else count)

    def _moments(self, sensors: NDArray[np.int64]) -> ridge.Moments:
        """Of standardised readings, which are both the features and the targets."""
        among = self.correlation_[np.ix_(sensors, sensors)]
        zeros = np.zeros_like(among[0])
        return ridge.Moments(among, among, zeros, zeros, among.diagonal())


def _correlation(readings: NDArray[np.float64], usable: NDArray[np.bool_]) -> NDArray[Any]:
    """Each pair's over the rows that it shares, as filling gaps would pull it towards 0."""
    pairs = np.nan_to_num(pairwise_correlation(readings)) * np.outer(usable, usable)  # type: ignore[arg-type]
    if not np.isnan(readings).any():
        return pairs
    # Pairs with different rows can contradict each other, which shows as negative variance.
    strengths, patterns = np.linalg.eigh(pairs)
    return (patterns * np.abs(strengths)) @ patterns.T
