"""How the data reaches Dask's workers. Needs `distributed`."""

from dataclasses import dataclass

from distributed import WorkerPlugin, get_worker

from xai_prune.training.backends.workers import Payload


@dataclass
class Delivery(WorkerPlugin):
    """The scheduler gives a plugin to each worker once, and also to those that join later.

    Copies of a future would not last: the Active Memory Manager drops them within seconds.
    """

    payload: Payload


def delivered(name: str) -> Payload:
    """On a worker."""
    plugin = get_worker().plugins[name]
    assert isinstance(plugin, Delivery)
    return plugin.payload
