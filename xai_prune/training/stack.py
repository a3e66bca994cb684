"""Runs that train side by side, as one stack of tensors on the device."""

import time
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext

import numpy as np
import torch
from torch import Tensor

from xai_prune.nn.engine import Engine
from xai_prune.nn.masks import MaskState, Trial
from xai_prune.nn.network import Weights
from xai_prune.nn.pipeline import Batch
from xai_prune.nn.randomness import seeded
from xai_prune.preprocessing.prepared import TRAIN, VALIDATION
from xai_prune.schema.runs import RAW_MASK, Checkpoint, Epoch, History
from xai_prune.training.learner import Learner
from xai_prune.training.optimizer import RAdam
from xai_prune.training.sampler import Sampler, with_outages

Step = Callable[[], None]


class RunStack:
    """No number passes from one run to another, and the runs may be at different epochs.

    `train_step` and `validation_step` touch only tensors that live as long as the stack, and never
    wait for the device, so both can be replayed as CUDA graphs.
    """

    def __init__(self, learner: Learner, checkpoints: Sequence[Checkpoint], engine: Engine) -> None:
        self.learner, self.checkpoints, self.engine = learner, list(checkpoints), engine
        self.dataset, self.settings = dataset, settings = learner.dataset, learner.settings
        problem, prepared, rules = learner.problem, dataset.prepared, learner.problem.constraints
        all_steps = settings.epochs * dataset.epoch_steps
        self.fix_step = min(round(settings.mask_share * all_steps), all_steps - 1)

        def stacked(values: object, dtype: type = np.float32) -> Tensor:
            return torch.from_numpy(np.array(values, dtype=dtype)).to(engine.device)

        self.weights = stacked([each.weights for each in checkpoints]).requires_grad_()
        self.mask_state = MaskState(
            kept=stacked([each.mask for each in checkpoints], np.bool_),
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
        after_training = (0, prepared.windows.blank + 1 - prepared.split.train_rows)
        self.repeats = stacked(
            [np.pad(problem.repeats(each.run.seed), after_training) for each in checkpoints]
        )
        self.loss_weights = stacked([prepared.loss_weights(part) for part in (TRAIN, VALIDATION)])
        self.unit = prepared.loss_unit
        self.totals = stacked([[0, 0]] * len(checkpoints), np.float64)
        """[run, (loss, targets)] since the start of the current pass."""
        self.sampler = Sampler(dataset, checkpoints)

    def state(self) -> list[Tensor]:
        """Everything that a step changes."""
        optimizer = self.optimizer
        moments = [optimizer.momentum, optimizer.variance, optimizer.steps]
        return [self.weights.detach(), *moments, self.totals]

    def gradient(self) -> Tensor:
        """[run, weight] of the loss on the sampler's current windows."""
        learner, state, noise = self.learner, self.mask_state, self.sampler.noise()
        weights = learner.named(self.weights)
        raw = state.shared(weights[RAW_MASK])
        trial = learner.masks.trial(raw, state, self.sampler.starts, noise)
        batch = self.dataset(trial.starts)
        if self.settings.outages:
            batch = with_outages(batch, learner.by_series(noise.outages), self.settings.outages)
        errors, count = self._errors(weights, batch, trial, TRAIN)
        errors = errors / (count.clamp(min=1) * self.unit)[:, None, None]
        repeats = self.repeats.gather(1, trial.starts)
        loss = learner.masks.loss(errors.sum(dim=(1, 2)), errors, raw, state, trial, repeats)
        return torch.autograd.grad(loss.sum(), self.weights)[0]

    def train_step(self) -> None:
        self.optimizer.step(self.weights, self.gradient())

    @torch.no_grad()
    def validation_step(self) -> None:
        trial, weights = self._settled_trial(), self.learner.named(self.weights)
        self._errors(weights, self.dataset(trial.starts), trial, VALIDATION)

    def run_epoch(self, train: Step, validate: Step, on_step: Step) -> list[Checkpoint]:
        """One epoch of every run, with `train` and `validate` standing for the two steps."""
        began, learning = time.perf_counter(), self.mask_state.learning[:, 0].tolist()
        steps_to_fix = [self.fix_step - self._steps_taken(each) for each in self.checkpoints]
        penalty_kept = [each.history.penalty_kept for each in self.checkpoints]
        self.totals.zero_()
        with self._own_randomness():
            for step, indices in enumerate(self.sampler.begin_epoch(self.checkpoints)):
                for slot, due in enumerate(steps_to_fix):
                    if due == step and learning[slot]:
                        penalty_kept[slot] = self._fix_mask(slot)
                self.sampler.indices.copy_(indices)
                train()
                on_step()
        train_error = self._take_error()
        for starts in self.dataset.batches(self.dataset.prepared.validation_starts):
            self.sampler.starts.copy_(starts)
            validate()
        val_error, sensors = self._take_error(), self._sensors_in_use().tolist()
        fixed = (~self.mask_state.learning[:, 0]).tolist()
        seconds = (time.perf_counter() - began) / len(self.checkpoints)
        self.checkpoints = [
            self._checkpoint(slot, Epoch(*facts, seconds), penalty_kept[slot])
            for slot, facts in enumerate(zip(train_error, val_error, sensors, fixed, strict=True))
        ]
        return self.checkpoints

    def _own_randomness(self) -> AbstractContextManager[None]:
        """Dropout draws from torch's own generator, which must follow the seed and the epoch."""
        if self.learner.network.pure:
            return nullcontext()
        first = self.checkpoints[0]
        return seeded(first.run.seed * 2**20 + len(first.history.epochs), self.engine.device)

    def _steps_taken(self, checkpoint: Checkpoint) -> int:
        return len(checkpoint.history.epochs) * self.dataset.epoch_steps

    def _raw_mask(self) -> Tensor:
        return self.mask_state.shared(self.learner.named(self.weights.detach())[RAW_MASK])

    def _settled_trial(self) -> Trial:
        starts = self.sampler.starts[:1]
        return self.learner.masks.trial(self._raw_mask(), self.mask_state, starts, noise=None)

    def _sensors_in_use(self) -> Tensor:
        trial = self._settled_trial()
        return (trial.visible[..., -1] & (trial.mask > 0)).sum(dim=1)

    def _fix_mask(self, slot: int) -> int | None:
        """Keep the k highest raw values, and return how many a penalty had left."""
        left = int(self._sensors_in_use()[slot]) if self.settings.mask == "clamp" else None
        raw = self._raw_mask()[slot].nan_to_num().cpu().numpy()
        mask = self.learner.problem.constraints.best(raw, self.checkpoints[slot].run.kept)
        self.mask_state.kept[slot] = torch.from_numpy(mask)
        return left

    def _errors(
        self, weights: Weights, batch: Batch, trial: Trial, part: int
    ) -> tuple[Tensor, Tensor]:
        """Weighted losses [run, sensor, batch], summed over the horizon, and their count [run]."""
        visible, mask = self.learner.by_series(trial.visible), self.learner.by_series(trial.mask)
        forecast = self.learner.forecast(weights, batch, visible, mask, self.engine)
        missing, (of_errors, of_counts) = batch.targets.isnan(), self.loss_weights[part]
        errors = (forecast - batch.targets).masked_fill(missing, 0)
        errors = (errors.abs() if self.settings.power == 1 else errors.square()).sum(dim=3)
        if not self.settings.horizon:  # a kept sensor's present reading is known
            errors = errors * (1 - mask[..., None] * (visible & ~batch.past[..., -1].isnan()))
        errors = (errors * of_errors[:, None]).unflatten(1, (trial.mask.shape[1], -1)).sum(dim=2)
        count = ((~missing).sum(dim=(2, 3)) * of_counts).sum(dim=1)
        self.totals[:, 0] += errors.detach().sum(dim=(1, 2))
        self.totals[:, 1] += count
        return errors, count

    def _take_error(self) -> list[float]:
        error = ((self.totals[:, 0] / self.totals[:, 1]) ** (1 / self.settings.power)).tolist()
        self.totals.zero_()
        return error

    def _checkpoint(self, slot: int, epoch: Epoch, penalty_kept: int | None) -> Checkpoint:
        before = self.checkpoints[slot]
        history = History((*before.history.epochs, epoch), penalty_kept)
        mask, weights, momentum, variance = (
            tensor[slot].to("cpu", copy=True).numpy()
            for tensor in (self.mask_state.kept, *self.state()[:3])
        )
        best = weights if history.best == len(before.history.epochs) else before.best_weights
        return Checkpoint(before.run, history, mask, weights, momentum, variance, best)
