"""Ridge regression from any subset of series to all of them, from one set of moments.

A series has a slot, and with it a few adjacent columns of the features and of the targets.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import linalg

from xai_prune.selection.forward import forward_selection
from xai_prune.selection.sample import Sample
from xai_prune.selection.selector import Scores

Matrix = NDArray[np.float32]
OWN_PENALTY = 1e-3


class Moments(NamedTuple):
    """Means, and covariances about them."""

    gram: Matrix
    """[feature, feature]"""
    cross: Matrix
    """[feature, target]"""
    feature_means: Matrix
    target_means: Matrix
    target_variances: Matrix

    @classmethod
    def from_rows(cls, features: Matrix, targets: Matrix, repeats: NDArray[np.int64]) -> "Moments":
        """Each is [row, column], and `repeats` says how often a row counts."""
        drawn = np.flatnonzero(repeats)
        shares = (repeats[drawn] / repeats.sum()).astype(features.dtype)
        x, y = features[drawn], targets[drawn]
        means = shares @ x, shares @ y
        for columns, mean in zip((x, y), means, strict=True):
            columns -= mean
            columns *= np.sqrt(shares)[:, None]
        return cls(x.T @ x, x.T @ y, *means, np.einsum("rt,rt->t", y, y))


STORED = Moments._fields


class Regression:
    """From the features of some `slots`, each `width` wide, to every target.

    A kept series' slopes shrink towards those of its own past alone, not towards zero.
    """

    def __init__(
        self, moments: Moments, slots: NDArray[np.int64], width: int, penalty: float
    ) -> None:
        own, dtype = slots[:, None] * width + np.arange(width), moments.gram.dtype
        columns, steps = own.ravel(), moments.cross.shape[1] * width // len(moments.gram)
        targets, cross = (
            (slots[:, None] * steps + np.arange(steps))[:, None],
            moments.cross[columns],
        )
        blocks = moments.gram[own[:, :, None], own[:, None]] + OWN_PENALTY * np.eye(width)
        alone = np.linalg.solve(blocks, moments.cross[own[:, :, None], targets])
        cross[np.arange(len(columns)).reshape(-1, width, 1), targets] += penalty * alone
        gram = moments.gram[np.ix_(columns, columns)] + penalty * np.eye(len(columns))
        self.precision = _inverse(gram).astype(dtype)
        self.slopes = self.precision @ cross
        self.feature_means, self.target_means = moments.feature_means[columns], moments.target_means

    def __call__(self, features: Matrix) -> Matrix:
        """[row, target]. A NaN is what the row's other features predict it to be."""
        missing = np.isnan(features)
        centred = np.where(missing, 0, features - self.feature_means)
        counts = missing.sum(axis=1)
        for count in np.unique(counts[counts > 0]):
            rows = np.flatnonzero(counts == count)
            gaps = np.nonzero(missing[rows])[1].reshape(len(rows), count)
            pull = np.take_along_axis(centred[rows] @ self.precision, gaps, axis=1)
            among = self.precision[gaps[:, :, None], gaps[:, None]]
            centred[rows[:, None], gaps] = -np.linalg.solve(among, pull[..., None])[..., 0]
        return centred @ self.slopes + self.target_means


def _inverse(gram: NDArray[np.float64]) -> NDArray[np.float64]:
    if not len(gram):
        return gram
    upper = linalg.lapack.dpotri(linalg.cholesky(gram, check_finite=False))[0]
    return upper + np.triu(upper, 1).T


def forward_ranking(
    by_region: Sequence[Moments],
    regions: NDArray[np.int64],
    weights: NDArray[np.float64],
    sample: Sample,
    penalty: float,
) -> Scores:
    """Adds the sensor that lowers the sum of `weights` [series] x unexplained deviations most."""
    sensors = len(sample.constraints.usable)
    variables, gains = len(weights) // sensors, np.zeros(sensors)
    home: dict[int, _Region] = {}
    for moments, members in zip(by_region, regions, strict=True):
        weighted = np.where(members >= 0, weights[members], 0)
        region = _Region(moments, members[::variables] // variables, weighted, penalty)
        region.is_present = sample.horizon == 0
        home |= dict.fromkeys(region.waiting.tolist(), region)
        gains[region.waiting] = region.gains()

    def add(sensor: int) -> None:
        home[sensor].add(sensor)
        gains[home[sensor].waiting] = home[sensor].gains()

    prices, everyone = sample.prices, np.ones(sensors, dtype=bool)
    return forward_selection(lambda: gains / prices, add, everyone, sample.constraints, sensors)


class _Region:
    """The moments that are left once the sensors added so far are regressed out."""

    is_present = False
    """Whether the targets are the present, which a kept sensor knows exactly."""

    def __init__(
        self,
        moments: Moments,
        sensors: NDArray[np.int64],
        weights: NDArray[np.float64],
        penalty: float,
    ) -> None:
        self.width = len(moments.gram) // len(sensors)
        steps = moments.cross.shape[1] // len(weights)
        self.waiting = sensors[sensors >= 0]
        used = len(self.waiting) * self.width
        self.gram = moments.gram[:used, :used] + np.float32(penalty) * np.eye(
            used, dtype=np.float32
        )
        self.cross, self.left = moments.cross[:used].copy(), moments.target_variances.copy()
        self.weights = weights.repeat(steps).astype(np.float32)
        self.owners = sensors.repeat(len(self.left) // len(sensors))

    def gains(self) -> NDArray[np.floating]:
        """[waiting sensor]"""
        count, width = len(self.waiting), self.width
        blocks = np.einsum("afag->afg", self.gram.reshape(count, width, count, width))
        whitened = _whitening(blocks) @ self.cross.reshape(count, width, len(self.left))
        after = self.left - np.einsum("aft,aft->at", whitened, whitened)
        if self.is_present:
            after[self.waiting[:, None] == self.owners] = 0
        np.sqrt(after.clip(min=0, out=after), out=after)
        return np.subtract(np.sqrt(self.left), after, out=after) @ self.weights

    def add(self, sensor: int) -> None:
        """The last waiting sensor takes its rows, so that the matrices shrink without a copy."""
        slot, width = int(np.flatnonzero(self.waiting == sensor)[0]), self.width
        own, rest = slice(slot * width, (slot + 1) * width), len(self.gram) - width
        whitening = _whitening(self.gram[own, own])
        shared, explained = whitening @ self.gram[own], whitening @ self.cross[own]
        self.left = (self.left - np.square(explained).sum(axis=0)).clip(min=0)
        if self.is_present:
            self.left[self.owners == sensor] = 0
        self.waiting[slot], self.cross[own] = self.waiting[-1], self.cross[rest:]
        self.gram[own], shared[:, own] = self.gram[rest:], shared[:, rest:]
        self.gram[:, own] = self.gram[:, rest:]
        self.waiting, shared = self.waiting[:-1], shared[:, :rest]
        self.gram = self.gram[:rest, :rest] - shared.T.copy() @ shared
        self.cross = self.cross[:rest]
        self.cross -= shared.T @ explained


def _whitening(blocks: Matrix) -> Matrix:
    return np.linalg.inv(np.linalg.cholesky(blocks))
