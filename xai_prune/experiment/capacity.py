"""Whether a study fits in memory, judged from its sizes before anything is computed."""

import torch

from xai_prune.data.dataset import Dataset
from xai_prune.errors import InputError
from xai_prune.nn.agcrn import AGCRN
from xai_prune.settings import Plan, Settings
from xai_prune.training.backends import hardware

BYTES_PER_READING = 48  # the profile and its held-out versions, residuals, and padded copies
BYTES_PER_PAIR = 56  # the selectors' matrices of sensor x sensor, in double precision


def check(data: Dataset, settings: Settings, plan: Plan, device: torch.device | None) -> None:
    """`device` is None where workers train, whose memory is not known here."""
    host, sensors = torch.device("cpu"), len(data.ids)
    _require(
        BYTES_PER_READING * data.values.size,
        host,
        "Its readings need",
        "Use a shorter period, a longer step (--resample) or fewer sensors.",
    )
    if device is None:
        return
    if set(plan.methods) != {"random"}:
        _require(
            BYTES_PER_READING * data.values.size / 2 + BYTES_PER_PAIR * sensors**2,
            host,
            f"Choosing among {sensors:,} sensors needs",
            "Study one region at a time.",
        )
    if settings.model == "prunegcrn":
        halved = plan.precision == "auto" and hardware.has_bf16(device)
        _require(
            AGCRN(sensors, settings).training_cells(settings.batch_size) * (2 if halved else 4),
            device,
            "One run of PruneGCRN needs",
            "Give --model lite, or a smaller --batch-size or --hidden.",
        )


def _require(size: float, device: torch.device, subject: str, remedy: str) -> None:
    if size > (free := hardware.free_bytes(device)):
        raise InputError(
            f"This study does not fit. {subject} about {size / 2**30:.1f} GiB, and the "
            f"{device.type} device has {free / 2**30:.1f} GiB free. {remedy}"
        )
