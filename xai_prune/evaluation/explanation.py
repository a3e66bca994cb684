"""What each kept sensor does for a trained model, measured by taking it away."""

import itertools
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from xai_prune.evaluation import importance
from xai_prune.evaluation.baselines import interpolation_mae
from xai_prune.evaluation.scoring import absolute_errors, over_steps
from xai_prune.nn.forecaster import Forecast, TrainedModel
from xai_prune.preprocessing.prepared import VALIDATION, PreparedData
from xai_prune.preprocessing.scaling import variable_scales
from xai_prune.preprocessing.windows import Values, Windows
from xai_prune.schema.results import NOTHING, NOTICEABLE, Explanation, Result
from xai_prune.schema.runs import Mask
from xai_prune.selection.problem import Problem

SUBSTITUTES = 3
SILENCING_CELLS = 1_200_000
"""Series times windows, over all kept sensors. Substitutes and pairs get as much again."""
FEWEST_WINDOWS, MOST_WINDOWS = 8, 512
PAIRED = 8
"""All pairs of this many of the most needed sensors fail together."""
EXAMPLE_WINDOWS = 288
GRAPH_LINKS = 2
SHAPLEY_SETS, MOST_SHAPLEY_SENSORS = 480, 256


def explain(
    result: Result,
    model: TrainedModel,
    shared: TrainedModel | None,
    saved: float,
    problem: Problem,
    device: str,
) -> Explanation:
    """`saved` is the test error that the set saves against the floor."""
    prepared, mask = problem.prepared, result.mask
    predictor, kept = model.on(prepared.fitted, device), np.flatnonzero(mask)
    failures = _Failures(prepared, predictor(mask), predictor.batch_size, len(kept))
    added, links, link_added = failures.singly(kept)
    likeness = _likeness(prepared, mask)
    substitutes = _most_alike(likeness * (~mask & problem.constraints.eligible), SUBSTITUTES)
    partners = _most_alike(likeness * mask * (kept[:, None] != np.arange(len(mask))), 1)[:, 0]
    has_positions = prepared.data.positions is not None and not prepared.settings.horizon
    explanation = Explanation(
        added,
        links,
        link_added,
        substitutes,
        added[:, None] * failures.left_by_substitutes(kept, substitutes),
        *_example(predictor(mask), prepared, result, predictor.batch_size),
        worst_pair=failures.worst_pair(kept, added, partners),
        graph=_strongest_links(model.adjacency(prepared.fitted, len(mask)), mask),
        neighbours=_neighbours(prepared, mask),
        interpolation=interpolation_mae(prepared, mask) if has_positions else NOTHING,
    )
    if shared is None:
        return explanation
    any_set = shared.on(prepared.fitted, device)
    explanation = explanation._replace(fidelity=importance.fidelity(prepared, any_set, mask))
    if len(kept) > MOST_SHAPLEY_SENSORS:
        return explanation
    orders = int(np.clip(SHAPLEY_SETS // len(kept), 6, 64))
    return explanation._replace(shapley=importance.shapley(prepared, any_set, mask, saved, orders))


class _Failures:
    """Scores the model on validation windows in which some kept sensors are silent."""

    def __init__(self, prepared: PreparedData, forecast: Forecast, size: int, kept: int) -> None:
        self.prepared, self.forecast, series = prepared, forecast, prepared.series
        wanted = int(np.clip(SILENCING_CELLS // (kept * series), FEWEST_WINDOWS, MOST_WINDOWS))
        self.many, self.few = (
            list(prepared.windows.batches(prepared.sample(VALIDATION, count), size))
            for count in (wanted, max(FEWEST_WINDOWS, wanted // (SUBSTITUTES + 1)))
        )
        self.weights = prepared.weights(VALIDATION)
        self.intact = self._errors(self.many)
        self.targets = np.sum([(~np.isnan(each.targets)).sum(axis=(1, 2)) for each in self.many], 0)

    def singly(self, kept: NDArray[np.int64]) -> tuple[Values, NDArray[np.int64], Values]:
        """`added`, and every link whose harm is noticeable and beyond the windows' noise."""
        prepared, added, links, harms = self.prepared, [], [], []
        scales = variable_scales(prepared.fitted["error_size"], prepared.variables)[:, None]
        counts = prepared.by_sensor(self.targets).sum(axis=1).clip(min=1)
        usual = (prepared.by_sensor(self.intact) / scales).sum(axis=(1, 2))
        for sensor in kept:
            rise = self._errors(self.many, [sensor]) - self.intact
            added.append(self._in_network(rise))
            by_window = (prepared.by_sensor(rise) / scales).sum(axis=1)
            harm, noise = by_window.sum(axis=1), by_window.std(axis=1) * np.sqrt(rise.shape[1])
            harmed = np.flatnonzero(harm > np.maximum(NOTICEABLE * usual, 2 * noise))
            links.append(np.c_[np.full(len(harmed), sensor), harmed])
            harms.append((harm / counts)[harmed])
        return np.array(added, np.float32), np.concatenate(links), np.concatenate(harms, dtype="f4")

    def left_by_substitutes(self, kept: NDArray[np.int64], others: NDArray[np.int64]) -> Values:
        """[kept, candidate] the share of a failure's harm that remains with that stand-in."""
        intact, left = self._total(self.few), np.full(others.shape, np.nan, np.float32)
        for row, sensor in enumerate(kept):
            if others[row, 0] >= 0 and (harm := self._total(self.few, [sensor]) - intact) > 0:
                for column, other in enumerate(others[row][others[row] >= 0]):
                    left[row, column] = (self._total(self.few, [sensor], other) - intact) / harm
        return left

    def worst_pair(
        self, kept: NDArray[np.int64], added: Values, partners: NDArray[np.int64]
    ) -> Values:
        """Among the most needed sensors, and those that are most alike and so cover each other."""
        most = kept[np.argsort(-added)[:PAIRED]]
        alike = [pair for pair in zip(kept, partners, strict=True) if pair[1] >= 0]
        pairs = sorted({tuple(sorted(pair)) for pair in [*itertools.combinations(most, 2), *alike]})
        pairs = sorted(pairs, key=lambda pair: -self._total(self.few, pair))[:SUBSTITUTES]
        rises = [self._in_network(self._errors(self.many, pair) - self.intact) for pair in pairs]
        return np.array([*pairs[np.argmax(rises)], max(rises)], np.float32) if pairs else NOTHING

    def _in_network(self, errors: Values) -> float:
        return float(self.weights[0] @ errors.sum(axis=1) / (self.weights[1] @ self.targets))

    def _total(self, batches: list[Windows], silent: Sequence[int] = (), other: int = -1) -> float:
        return float(self.weights[0] @ self._errors(batches, silent, other).sum(axis=1))

    def _errors(
        self, batches: list[Windows], silent: Sequence[int] = (), other: int = -1
    ) -> Values:
        """[series, window]"""
        changed = (self._without(each, silent, other) for each in batches)
        return np.hstack([over_steps(absolute_errors(self.forecast, each)[0]) for each in changed])

    def _without(self, windows: Windows, silent: Sequence[int], other: int) -> Windows:
        """Sensors go silent, or another's residuals, brought to their scale, stand in."""
        by_sensor, past = self.prepared.by_sensor, windows.past.copy()
        readings, scale = by_sensor(past), by_sensor(self.prepared.fitted["scale"])[..., None, None]
        usual = by_sensor(windows.expected)[..., : past.shape[-1]]
        for sensor in silent:
            borrowed = (readings[other] - usual[other]) * scale[sensor] / scale[other]
            readings[sensor] = usual[sensor] + borrowed if other >= 0 else np.nan
        return windows._replace(past=past)


def _likeness(prepared: PreparedData, mask: Mask) -> Values:
    """[kept, sensor] the correlation of their training residuals, over the variables."""
    unit = prepared.unit_residuals.reshape(-1, prepared.sensors, prepared.variables)
    return np.sum([each[:, mask].T @ each for each in unit.transpose(2, 0, 1)], axis=0)


def _most_alike(likeness: Values, count: int) -> NDArray[np.int64]:
    """[row, count]: the columns with the highest positive values, and then -1."""
    likeness = np.pad(likeness, [(0, 0), (0, count)])
    best = np.argsort(-likeness, axis=1)[:, :count]
    return np.where(np.take_along_axis(likeness, best, axis=1) > 0, best, -1)


def _strongest_links(graph: Values | None, mask: Mask) -> Values:
    if graph is None:
        return NOTHING
    np.fill_diagonal(graph, 0)
    sources = _most_alike(graph * mask, GRAPH_LINKS)
    listeners, sources = np.nonzero(sources >= 0)[0], sources[sources >= 0]
    return np.c_[listeners, sources, graph[listeners, sources]].astype(np.float32)


def _neighbours(prepared: PreparedData, mask: Mask) -> Values:
    """Chosen by residuals, as all sensors share a daily cycle; reported as the readings' r."""
    train, kept, variables = prepared.train_readings, np.flatnonzero(mask), prepared.variables
    found = np.full((2, train.shape[1]), [[-1], [np.nan]], np.float32)
    for variable in range(variables):
        unit = prepared.unit_residuals[:, variable::variables]
        best = _most_alike(unit.T @ unit[:, mask], 1)[:, 0]
        for sensor in np.flatnonzero((best >= 0) & ~mask):
            series = np.array([sensor, kept[best[sensor]]]) * variables + variable
            both = train[:, series][~np.isnan(train[:, series]).any(axis=1)]
            if len(both) and np.ptp(both, axis=0).all():
                found[:, series[0]] = kept[best[sensor]], np.corrcoef(both.T).min()
    return found


def _example(
    forecast: Forecast, prepared: PreparedData, result: Result, batch_size: int
) -> tuple[NDArray[np.int64], NDArray[np.int64], Values]:
    """The first test windows of the kept and the dropped series with the median error."""
    counts, dropped = result.errors.observed.sum(axis=1), result.dropped_series
    order = np.argsort(result.errors.absolute.sum(axis=1) / counts.clip(min=1))
    order = order[(counts > 0)[order] & prepared.screening.judged[order]]
    sides = [order[~dropped[order]]] if prepared.settings.horizon else []
    sides.append(order[dropped[order]])
    series = np.array([side[len(side) // 2] for side in sides if len(side)], np.int64)
    starts = prepared.split.test[:EXAMPLE_WINDOWS]
    traces = [
        np.array([windows.targets[series, :, -1], forecast(windows)[series, :, -1]])
        for windows in prepared.windows.batches(starts, batch_size)
    ]
    ticks = prepared.data.ticks[starts]
    return series, ticks - ticks[0], np.concatenate(traces, axis=-1)
