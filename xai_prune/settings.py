"""Every option of a study, and the presets. Imported by `--help`, so no heavy packages here."""

from dataclasses import dataclass
from typing import Any, Literal

from xai_prune.options import option


@dataclass(frozen=True)
class Plan:
    """Which sets to compare, and where. It may change from one call on a study to the next."""

    methods: tuple[str, ...] = option(
        (), "Ways to choose sensors, such as learned,random,greedy; by default all."
    )
    refit: bool = option(False, "Also train afresh on each learned set, as a control.")
    prune: tuple[float, ...] = option(
        (25, 50, 75, 90, 95), "Percentages of sensors to drop, such as 75,95.", least=0, below=100
    )
    keep: tuple[int, ...] = option((), "Numbers of sensors to keep, instead of --prune.", least=1)
    seeds: int = option(10, "Sets per method and level.", least=1, below=1001)
    compact: bool = option(False, "Also train and time the model that holds kept sensors only.")
    tolerance: float | None = option(
        None, "Recommend the fewest sensors that raise the error by at most this percent.", least=0
    )
    max_error: float | None = option(
        None, "Recommend the fewest sensors whose error is at most this.", least=0
    )
    folds: int | None = option(
        None, "Also test on this many blocks from all over the data.", least=2, below=25
    )
    device: Literal["auto", "cpu", "cuda"] = option("auto", "Where to train.")
    precision: Literal["auto", "fp32"] = option(
        "auto", "auto multiplies in bf16 where the hardware has it."
    )
    all_gpus: bool = option(False, "Train on every GPU of this machine.")
    scheduler: str | None = option(None, "Train on this Dask cluster.", shown_as="ADDRESS")


@dataclass(frozen=True)
class SensorOptions:
    """What the user says about particular sensors. In Python: lists, mappings or DataFrames."""

    must_keep: Any = option(None, "Sensors in every set: ids, or a file of them.", shown_as="IDS")
    never_keep: Any = option(None, "Sensors in no set: ids, or a file of them.", shown_as="IDS")
    groups: Any = option(
        None, "Columns sensor and group: those that stay or go together.", shown_as="FILE"
    )
    costs: Any = option(None, "Columns sensor and cost.", shown_as="FILE")
    budget: float | None = option(None, "The most that a set may cost.", least=0)
    own: Any = option(None, "Your own set, to score beside the others.", shown_as="IDS")


@dataclass(frozen=True)
class Settings:
    """The question, and how models train. Fixed for a study's life. Defaults are the paper's."""

    preset: Literal["quick", "full", "paper"] = option(
        "paper", "Defaults for the other options: full on a GPU, quick without one."
    )
    model: str = option(
        "auto", "The forecaster, such as lite, linear or prunegcrn. auto lets validation choose."
    )
    window: int = option(12, "Time steps that a model sees.", least=1)
    horizon: int = option(
        12, "Time steps to forecast; 0 estimates the present. By default, an hour's.", least=0
    )
    split: str = option(
        "60,20,20",
        "Training, validation and test: three percentages, or the two dates that part them.",
    )
    holidays: tuple[str, ...] = option(
        (), "Days that are not like their weekday: a file of dates.", shown_as="FILE"
    )
    threshold: tuple[str, ...] = option(
        (), "The reading above which an episode begins: 80, or NO2=80,O3=120.", shown_as="VALUE"
    )
    metric: Literal["mae", "rmse"] = option(
        "mae", "The error that trains and chooses. By default rmse where most readings are zero."
    )
    robust: bool = option(False, "Set aside error codes and faulty sensors, and bound the inputs.")
    shared: bool = option(False, "Train one model under changing masks, to score every size.")
    per_set: bool = option(True, "Train a model of its own for each set at the named levels.")
    validation_windows: int = option(0, "The most windows to validate on; 0 is all.", least=0)
    epochs: int = option(250, "Most epochs per training, all phases together.", least=1)
    epoch_steps: int = option(0, "Batches per epoch; 0 is one pass over the data.", least=0)
    patience: int = option(25, "Epochs without improvement before a training stops.", least=1)
    batch_size: int = option(32, "Windows per batch.", least=1)
    layers: int = option(2, "Recurrent layers, or residual blocks.", least=1)
    hidden: int = option(64, "Units per layer.", least=1)
    embedding: int = option(20, "Size of a sensor's embedding.", least=1)
    learning_rate: float = option(0.001, "RAdam's rate for the weights.", least=0)
    weight_decay: float = option(0.0, "Decoupled weight decay.", least=0)
    mask: Literal["clamp", "swap"] = option(
        "clamp", "How the mask is learned: the paper's Binary Clamp, or by trying swaps."
    )
    mask_rate: float = option(0.001, "RAdam's rate for the mask.", least=0)
    mask_share: float = option(
        0.12, "Share of the epochs after which a set's own mask is fixed.", least=0, below=1
    )
    schedule: Literal["constant", "cosine"] = option("constant", "How the rates change.")
    clip: float = option(0.0, "Largest gradient norm; 0 is no limit.", least=0)
    scaling: Literal["network", "sensor"] = option(
        "network", "One z-score for the whole network, or one per sensor."
    )
    graph_start: Literal["random", "correlation"] = option(
        "random", "What a learned graph starts from."
    )
    calendar: bool = option(False, "Forecast the residual from the calendar profile.")
    bootstrap: bool = option(False, "Choose sensors on each seed's own resample of the days.")
    outages: float = option(
        0.0, "Share of training inputs that go silent or read zero.", least=0, below=1
    )

    @property
    def span(self) -> int:
        """The rows of one window and its targets."""
        return self.window + self.horizon

    @property
    def outputs(self) -> int:
        """The targets are the last rows of a span. At horizon 0 that is the window's own last."""
        return max(self.horizon, 1)

    @property
    def power(self) -> int:
        """What the metric raises absolute errors to."""
        return 2 if self.metric == "rmse" else 1


@dataclass(frozen=True)
class ReportOptions:
    """What a study's answers call things. The study remembers them."""

    title: str | None = option(None, "The report's heading; by default the data's name.")
    unit: str | None = option(None, "The readings' unit, such as km/h; one per variable.")


@dataclass(frozen=True)
class MapOptions:
    """How a report treats geography. No part of training."""

    neighbours: int = option(2, "Nearest neighbours for Moran's I.", least=1)
    band: float | None = option(
        None, "Moran's distance band in metres; by default the smallest without islands.", least=0
    )
    basemap: str = option(
        "none", "Street map that readers can turn on: a {z}/{x}/{y} address, or a provider."
    )


_OURS = {
    "robust": True,
    "shared": True,
    "mask": "swap",
    "mask_rate": 0.03,
    "mask_share": 0.4,
    "schedule": "cosine",
    "clip": 1.0,
    "scaling": "sensor",
    "graph_start": "correlation",
    "calendar": True,
    "bootstrap": True,
    "outages": 0.02,
    "batch_size": 16,
    "learning_rate": 0.005,
}

PRESETS: dict[str, dict[str, Any]] = {
    "paper": {"model": "prunegcrn", "methods": ("learned", "random", "correlation")},
    "full": {**_OURS, "epochs": 10, "epoch_steps": 400, "weight_decay": 0.3},
    "quick": {**_OURS, "per_set": False, "prune": (75, 90), "seeds": 5, "epochs": 6},
}
"""The options that differ from the defaults above. A forecaster may have its own besides."""
