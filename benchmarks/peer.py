"""The AGCRN cell of torch-geometric-temporal, in its usual training loop."""

import importlib.util
import subprocess
import sys
import types
from pathlib import Path
from unittest import mock

import numpy as np
import torch

WHEEL = "torch-geometric-temporal==0.56.2"
SCALES = ("mean", "scale")
HOME = Path(__file__).parent / ".peer"


def load_cell():
    """The wheel's own file. Of its dependencies, that file uses two initialisers and no more."""
    source = HOME / "torch_geometric_temporal/nn/recurrent/agcrn.py"
    if not source.exists():
        install = ["pip", "install", "--quiet", "--no-deps", "--target", HOME, WHEEL]
        subprocess.run([sys.executable, "-m", *install], check=True)
    inits = types.SimpleNamespace(glorot=torch.nn.init.xavier_uniform_, zeros=torch.nn.init.zeros_)
    spec = importlib.util.spec_from_file_location("agcrn", source)
    module = importlib.util.module_from_spec(spec)
    with mock.patch.dict(sys.modules, {"torch_geometric.nn.inits": inits}):
        spec.loader.exec_module(module)
    return module.AGCRN


class Peer(torch.nn.Module):
    """Two layers and a read-out, in fp32, fed from the same windows on the device as ours."""

    def __init__(self, dataset):
        super().__init__()
        cell, sizes, self.dataset = load_cell(), dataset.settings, dataset
        self.embeddings = torch.nn.Parameter(
            0.1 * torch.randn(dataset.prepared.sensors, sizes.embedding)
        )
        self.layers = torch.nn.ModuleList(
            cell(dataset.prepared.sensors, inputs, sizes.hidden, 2, sizes.embedding)
            for inputs in (1, sizes.hidden)
        )
        self.readout = torch.nn.Linear(sizes.hidden, sizes.horizon)
        self.to(dataset.device)
        self.scales = [
            torch.tensor(dataset.prepared.fitted[name][:, None, None], device=dataset.device)
            for name in SCALES
        ]
        self.optimizer = torch.optim.RAdam(self.parameters(), sizes.learning_rate)

    def forward(self, starts):
        windows = self.dataset(starts[None])
        mean, scale = self.scales
        readings = ((windows.past[0] - mean) / scale).nan_to_num()
        states = [None, None]
        for signal in readings.permute(2, 1, 0)[..., None]:
            for depth, layer in enumerate(self.layers):
                signal = states[depth] = layer(signal, self.embeddings, states[depth])
        forecast = self.readout(signal).transpose(0, 1) * scale + mean
        return (forecast - windows.targets[0].nan_to_num()).abs().mean()

    def train_step(self, starts):
        self.optimizer.zero_grad()
        self(starts).backward()
        self.optimizer.step()

    def run_epoch(self):
        for starts in self.dataset.shuffled(np.random.default_rng(0)):
            self.train_step(starts)
        with torch.no_grad():
            return sum(
                map(self, self.dataset.batches(self.dataset.prepared.split.validation))
            ).item()
