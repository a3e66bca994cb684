"""Runs that train side by side, as one stack of tensors on the device."""

import time
from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import Tensor

from xai_prune.nn.engine import Engine
from xai_prune.nn.forecaster import Weights
from xai_prune.nn.masks import MASKS, MaskState, Trial
from xai_prune.schema.records import Checkpoint, Epoch, History
from xai_prune.training.learner import RAW_MASK, Learner
from xai_prune.training.optimizer import RAdam
from xai_prune.training.pipeline import Windows
from xai_prune.training.sampler import Sampler, with_outages

Step = Callable[[], None]


class RunStack:
    """No number passes from one run to another, and the runs may be at different epochs.

    `train_step` and `validation_step` touch only tensors that live as long as the group, and never
    wait for the device, so both can be replayed as CUDA graphs.
    """

    def __init__(self, learner: Learner, checkpoints: Sequence[Checkpoint], engine: Engine) -> None:
        self.learner, self.checkpoints, self.engine = learner, list(checkpoints), engine
        self.series, self.settings = series, settings = learner.series, learner.settings
        self.masks, rules = MASKS[settings.mask], series.constraints
        all_steps = settings.epochs * series.epoch_steps
        self.fix_step = min(round(settings.mask_share * all_steps), all_steps - 1)

        def stacked(values: object, dtype: type = np.float32) -> Tensor:
            return torch.from_numpy(np.array(values, dtype=dtype)).to(engine.device)

        self.weights = stacked([each.weights for each in checkpoints]).requires_grad_()
        self.budget = MaskState(
            kept=stacked([each.kept for each in checkpoints], np.bool_),
            allowed=stacked([[each.run.kept] for each in checkpoints], np.int64),
            pinned=stacked(np.select([rules.required, ~rules.eligible], [np.inf, -np.inf])),
            leader=stacked(rules.leader, np.int64) if rules.has_groups else None,
        )
        self.optimizer = RAdam(
            momentum=stacked([each.momentum for each in checkpoints]),
            variance=stacked([each.variance for each in checkpoints]),
            steps=stacked([[self._steps_taken(each)] for each in checkpoints], np.float64),
            rates=learner.per_weight(settings.learning_rate, settings.mask_rate),
            weight_decay=learner.per_weight(settings.weight_decay, 0.0),
            clip=settings.clip,
            cosine_steps=all_steps if settings.schedule == "cosine" else None,
        )
        self.repeats = stacked([series.repeats(each.run.seed) for each in checkpoints])
        self.totals = stacked([[0, 0]] * len(checkpoints), np.float64)
        """[run, (absolute error, targets)] since the start of the current pass."""
        self.draws = Sampler(series, checkpoints)

    def state(self) -> list[Tensor]:
        """Everything that a step changes."""
        optimizer = self.optimizer
        moments = [optimizer.momentum, optimizer.variance, optimizer.steps]
        return [self.weights.detach(), *moments, self.totals]

    def gradient(self) -> Tensor:
        """[run, weight] of the loss on the windows that are cued."""
        weights = self.learner.named(self.weights)
        swap_noise, outage_noise = self.draws.noise()
        raw = self.budget.shared(weights[RAW_MASK])
        trial = self.masks.trial(raw, self.budget, self.draws.starts, swap_noise)
        windows = self.series.windows(trial.starts)
        if self.settings.outages:
            windows = with_outages(windows, outage_noise, self.settings.outages)
        errors, count = self._errors(weights, windows, trial)
        errors = errors / (count.clamp(min=1) * self.series.unit)[:, None, None]
        repeats = self.repeats.gather(1, trial.starts)
        loss = self.masks.loss(errors.sum(dim=(1, 2)), errors, raw, self.budget, trial, repeats)
        return torch.autograd.grad(loss.sum(), self.weights)[0]

    def train_step(self) -> None:
        self.optimizer.step(self.weights, self.gradient())

    @torch.no_grad()
    def validation_step(self) -> None:
        trial = self._settled_trial()
        self._errors(self.learner.named(self.weights), self.series.windows(trial.starts), trial)

    def run_epoch(self, train: Step, validate: Step, on_step: Step) -> list[Checkpoint]:
        """One epoch of every run, with `train` and `validate` standing for the two steps."""
        began = time.perf_counter()
        steps_to_fix = [self.fix_step - self._steps_taken(each) for each in self.checkpoints]
        penalty_kept = [each.history.penalty_kept for each in self.checkpoints]
        self.totals.zero_()
        for step, cue in enumerate(self.draws.begin_epoch(self.checkpoints)):
            for slot, due in enumerate(steps_to_fix):
                if due == step and self.budget.learning[slot]:
                    penalty_kept[slot] = self._fix_mask(slot)
            self.draws.cue.copy_(cue)
            train()
            on_step()
        train_mae = self._take_mae()
        for batch in self.series.batches(self.series.split.validation, self.settings.batch_size):
            self.draws.starts.copy_(batch)
            validate()
        val_mae = self._take_mae()
        sensors, fixed = self._sensors_in_use().tolist(), (~self.budget.learning[:, 0]).tolist()
        seconds = (time.perf_counter() - began) / len(self.checkpoints)
        self.checkpoints = [
            self._checkpoint(slot, Epoch(*facts, seconds), penalty_kept[slot])
            for slot, facts in enumerate(zip(train_mae, val_mae, sensors, fixed, strict=True))
        ]
        return self.checkpoints

    def _steps_taken(self, checkpoint: Checkpoint) -> int:
        return len(checkpoint.history.epochs) * self.series.epoch_steps

    def _raw_mask(self) -> Tensor:
        return self.budget.shared(self.learner.named(self.weights.detach())[RAW_MASK])

    def _settled_trial(self) -> Trial:
        return self.masks.trial(self._raw_mask(), self.budget, self.draws.starts[:1], noise=None)

    def _sensors_in_use(self) -> Tensor:
        trial = self._settled_trial()
        return (trial.visible[..., 0] & (trial.mask > 0)).sum(dim=1)

    def _fix_mask(self, slot: int) -> int | None:
        """Keep the k highest raw values, and return how many a penalty had left."""
        left = int(self._sensors_in_use()[slot]) if self.settings.mask == "clamp" else None
        raw = self._raw_mask()[slot].nan_to_num().cpu().numpy()
        kept = self.series.constraints.best(raw, self.checkpoints[slot].run.kept)
        self.budget.kept[slot] = torch.from_numpy(kept)
        return left

    def _errors(self, weights: Weights, windows: Windows, trial: Trial) -> tuple[Tensor, Tensor]:
        """Absolute errors [run, sensor, batch], summed over the horizon, and their count [run]."""
        forecast = self.learner.forecast(weights, windows, trial.visible, trial.mask, self.engine)
        missing = windows.future.isnan()
        errors = (forecast - windows.future).masked_fill(missing, 0).abs().sum(dim=3)
        count = (~missing).sum(dim=(1, 2, 3))
        self.totals[:, 0] += errors.detach().sum(dim=(1, 2))
        self.totals[:, 1] += count
        return errors, count

    def _take_mae(self) -> list[float]:
        mae = (self.totals[:, 0] / self.totals[:, 1]).tolist()
        self.totals.zero_()
        return mae

    def _checkpoint(self, slot: int, epoch: Epoch, penalty_kept: int | None) -> Checkpoint:
        before = self.checkpoints[slot]
        history = History((*before.history.epochs, epoch), penalty_kept)
        kept, weights, momentum, variance = (
            tensor[slot].to("cpu", copy=True).numpy()
            for tensor in (self.budget.kept, *self.state()[:3])
        )
        best = weights if history.best == len(before.history.epochs) else before.best_weights
        return Checkpoint(before.run, history, kept, weights, momentum, variance, best)
