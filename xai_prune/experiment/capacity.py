"""Whether a study fits in memory, judged from its sizes before anything is trained."""

from xai_prune.data.dataset import Dataset
from xai_prune.errors import InputError
from xai_prune.experiment.config import Config
from xai_prune.nn.forecaster import Blueprint
from xai_prune.schema.runs import Arrays
from xai_prune.training.backends import machine

BYTES_PER_READING = 48  # the profile and its held-out versions, residuals, and padded copies
BYTES_PER_PAIR = 56  # the selectors' matrices of series x series, in double precision


def check_data(data: Dataset) -> None:
    _require(
        BYTES_PER_READING * data.values.size,
        "cpu",
        "Its readings need",
        "Use a shorter period, a longer step (--resample) or fewer sensors.",
    )
    _require(
        BYTES_PER_READING * data.values.size / 2 + BYTES_PER_PAIR * data.values.shape[1] ** 2,
        "cpu",
        f"Choosing among {len(data.ids):,} sensors needs",
        "Study one region at a time.",
    )


def check_models(config: Config, fitted: Arrays, device: str, trains: bool = True) -> int:
    """Returns how many trainings fit on the device at once.

    Where workers train, this machine holds no batch, but still the weights that they hand back.
    """
    largest = 1
    for name, settings in config.contenders.items():
        if build := config.forecaster(name).network:
            import torch

            from xai_prune.nn.engine import has_bf16

            halved = config.plan.precision == "auto" and has_bf16(torch.device(device))
            network = build(Blueprint(settings, fitted, "cpu", len(fitted["mean"])))
            size = network.training_cells(settings.batch_size if trains else 0)
            size *= 2 if halved else 4
            remedy = "Give a lighter --model, or a smaller --batch-size, --hidden or --embedding."
            _require(size, device, f"One training of {name} needs", remedy)
            largest = max(largest, size if network.pure else machine.free_bytes(device))
    return max(1, machine.free_bytes(device) // (2 * largest))


def _require(size: float, device: str, subject: str, remedy: str) -> None:
    if size > (free := machine.free_bytes(device)):
        raise InputError(
            f"This study does not fit. {subject} about {size / 2**30:.1f} GiB, and the "
            f"{device} device has {free / 2**30:.1f} GiB free. {remedy}"
        )
