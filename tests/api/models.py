"""Modules such as users bring, each with something that a stateless network lacks."""

import torch
from torch import nn


class Plain(nn.Module):
    def __init__(self, n_sensors, window, horizon, width=8):
        super().__init__()
        self.shape = (horizon, n_sensors)
        self.body = nn.Sequential(nn.Flatten(), nn.Linear(2 * window * n_sensors, width))
        self.head = nn.Linear(width, horizon * n_sensors)

    def forward(self, x, seen):
        return self.head(self.body(torch.cat([x, seen], -1))).unflatten(1, self.shape)


class Everything(nn.Module):
    """Lazy, tied and frozen weights; running statistics, a counter and an attention mask; dropout;
    and `nn.GRU`, which keeps a list of its weights of its own."""

    def __init__(self, n_sensors, window, horizon, width=8):
        super().__init__()
        self.shape = (horizon, n_sensors)
        self.lazy, self.norm = nn.LazyLinear(width), nn.BatchNorm1d(width)
        self.gru, self.dropout = nn.GRU(width, width, batch_first=True), nn.Dropout(0.2)
        self.first, self.second, self.frozen = (nn.Linear(width, width) for _ in range(3))
        self.second.weight = self.first.weight
        self.frozen.requires_grad_(False)
        self.head = nn.Linear(width, horizon * n_sensors)
        self.register_buffer("causal", nn.Transformer.generate_square_subsequent_mask(window))

    def forward(self, x, seen):
        steps = self.norm(self.lazy(torch.cat([x, seen], -1)).mT).mT
        steps = (
            steps + (self.first(steps) @ self.second(steps).mT + self.causal).softmax(-1) @ steps
        )
        state = self.gru(steps)[0][:, -1]
        return self.head(self.dropout(state + self.frozen(state))).unflatten(1, self.shape)
