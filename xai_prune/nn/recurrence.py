"""Stacked graph GRU layers over a window, with back-propagation through time written out.

Autograd would add up a full per-node weight gradient at every time step. Here the time loop holds
only what depends on the previous step; the input's share of the gates and every weight gradient
are single products over the whole window.

A signal comes as a pair, `own` (x) and `mixed` (L x). A layer hands both to the layer above, as it
needs L h itself. Tensors are node-major, so no product needs a permutation.
"""

import itertools
from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.utils._pytree import tree_flatten, tree_unflatten

from xai_prune.nn import gates as pointwise
from xai_prune.nn.engine import Engine


class Convolution(NamedTuple):
    """Per-node weights [node, in, out] of one graph convolution, by what they multiply."""

    inputs: list[Tensor]
    own: Tensor
    mixed: Tensor
    bias: Tensor


class LayerWeights(NamedTuple):
    gates: Convolution
    candidate: Convolution


def last_state(
    graph: Tensor, readings: Tensor, layers: Sequence[LayerWeights], engine: Engine
) -> Tensor:
    """The top layer's final state [node, batch, hidden].

    `graph` is [run, sensor, sensor], and `readings` [node, window, batch, feature].
    """
    weights, structure = tree_flatten(list(layers))
    return _Recurrence.apply(engine, structure, graph, readings, *weights)


class _Recurrence(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any, engine: Engine, structure: Any, graph: Tensor, readings: Tensor, *weights: Tensor
    ) -> Tensor:
        engine.passes += 1
        ctx.engine, ctx.pass_number, ctx.layers = engine, engine.passes, []
        signals = [readings.detach()]
        detached = tree_unflatten([weight.detach() for weight in weights], structure)
        for depth, layer_weights in enumerate(detached):
            ctx.layers.append(_Layer(engine, depth, graph.detach(), signals, layer_weights))
            signals = ctx.layers[-1].forward()
        return signals[0][:, -1].clone()

    @staticmethod
    def backward(ctx: Any, d_last: Tensor) -> tuple[Tensor | None, ...]:
        if ctx.pass_number != ctx.engine.passes:
            raise RuntimeError("The buffers of this forward pass have been overwritten.")
        ctx.engine.passes += 1
        top = ctx.layers[-1]
        d_signals = [
            ctx.engine.buffer(name, *top.states.shape).zero_() for name in ("d_own", "d_mixed")
        ]
        d_signals[0][:, -1] = d_last
        d_graph = torch.zeros_like(top.graph)
        d_layers: list[LayerWeights] = []
        while ctx.layers:
            layer = ctx.layers.pop()
            layer.backward(*d_signals, d_graph)
            # The layer is done with its incoming gradients, so the outgoing ones replace them.
            d_signals = d_signals if ctx.layers else [torch.empty_like(layer.inputs[0])]
            layer.input_gradients(d_signals)
            d_layers.insert(0, layer.weight_gradients())
        return None, None, d_graph, d_signals[0], *tree_flatten(d_layers)[0]


class _Layer:
    """One layer's pass over a window. Its buffers are [node, window, batch, hidden]."""

    def __init__(
        self, engine: Engine, depth: int, graph: Tensor, inputs: list[Tensor], weights: LayerWeights
    ) -> None:
        self.engine, self.graph, self.inputs, self.weights = engine, graph, inputs, weights
        self.depth = depth
        self.nodes, self.window, self.batch = inputs[0].shape[:3]
        self.hidden = weights.candidate.own.shape[-1]
        self.states, self.mixed_states, self.resets, self.mixed_resets, self.candidates = (
            engine.buffer((depth, index), *inputs[0].shape[:3], self.hidden) for index in range(5)
        )
        # One spare step at the end allows a view of the gates that is shifted by one step.
        steps = engine.buffer(
            (depth, "gates"), self.nodes * self.window + 1, self.batch, 2 * self.hidden
        )
        self.gates = steps[:-1].unflatten(0, (self.nodes, self.window))
        self.next_gates = steps[1:].unflatten(0, (self.nodes, self.window))

    def forward(self) -> list[Tensor]:
        apply, (gate, candidate) = self.engine.apply, self.weights
        _sum_of_products(self.inputs, gate.inputs, out=self.gates)
        _sum_of_products(self.inputs, candidate.inputs, out=self.candidates)
        state, mixed, reset, mixed_reset, narrow, wide = self._zeroed_scratch()
        for step in range(self.window):
            gates = self.gates[:, step]
            if step:  # the first state is zero, and so is every product with it
                _sum_of_products([state, mixed], [gate.own, gate.mixed], out=wide)
            apply(pointwise.open_gates, gates, wide, gate.bias, state, reset)
            if step:
                torch.bmm(self.graph, self._by_run(reset), out=self._by_run(mixed_reset))
                _sum_of_products([reset, mixed_reset], [candidate.own, candidate.mixed], out=narrow)
            apply(pointwise.advance, self.candidates[:, step], narrow, candidate.bias, gates, state)
            torch.bmm(self.graph, self._by_run(state), out=self._by_run(mixed))
            apply(
                pointwise.remember,
                *(self.resets[:, step], reset, self.mixed_resets[:, step], mixed_reset),
            )
            apply(
                pointwise.remember, self.states[:, step], state, self.mixed_states[:, step], mixed
            )
        return [self.states, self.mixed_states]

    def backward(self, d_states: Tensor, d_mixed_states: Tensor, d_graph: Tensor) -> None:
        """Replace `gates` and `candidates` by their gradients, and add to the graph's."""
        apply, (gate, candidate) = self.engine.apply, self.weights
        d_state, d_mixed, d_reset, d_candidate, d_update, d_gates = self._zeroed_scratch()
        d_mixed_resets = self.engine.buffer("d_mixed_resets", *self.states.shape)
        d_mixed_resets[:, 0] = 0
        reverse_graph = self.graph.mT.contiguous()
        for step in reversed(range(self.window)):
            gates = self.gates[:, step]
            # The first reset state is zero like the first state, and has the others' strides.
            previous = self.states[:, step - 1] if step else self.resets[:, 0]
            apply(pointwise.pool_gradients, d_mixed_states[:, step], d_mixed)
            self._by_run(d_state).baddbmm_(reverse_graph, self._by_run(d_mixed))
            apply(
                pointwise.advance_backward,
                *(d_state, d_states[:, step], self.candidates[:, step], gates, previous),
                *(d_update, d_candidate),
            )
            if step:
                torch.bmm(d_candidate, candidate.own.mT, out=d_reset)
                torch.bmm(d_candidate, candidate.mixed.mT, out=d_mixed)
                self._by_run(d_reset).baddbmm_(reverse_graph, self._by_run(d_mixed))
                d_mixed_resets[:, step] = d_mixed
            apply(
                pointwise.open_gates_backward, d_state, d_update, d_reset, gates, previous, d_gates
            )
            if step:
                d_state.baddbmm_(d_gates, gate.own.mT)
                torch.bmm(d_gates, gate.mixed.mT, out=d_mixed)
        d_graph.baddbmm_(self._by_run(d_mixed_states), self._by_run(self.states).mT)
        d_graph.baddbmm_(self._by_run(d_mixed_resets), self._by_run(self.resets).mT)

    def input_gradients(self, d_inputs: list[Tensor]) -> None:
        gate, candidate = self.weights
        for out, into_gates, into_candidate in zip(
            d_inputs, gate.inputs, candidate.inputs, strict=True
        ):
            _sum_of_products([self.gates, self.candidates], [into_gates.mT, into_candidate.mT], out)

    def weight_gradients(self) -> LayerWeights:
        names = ((self.depth, "d_weights", index) for index in itertools.count())

        def product(signal: Tensor, gradient: Tensor) -> Tensor:
            out = self.engine.buffer(next(names), self.nodes, signal.shape[-1], gradient.shape[-1])
            return torch.bmm(_by_node(signal).mT, _by_node(gradient), out=out)

        def products(signals: list[Tensor], gradient: Tensor) -> list[Tensor]:
            return [product(signal, gradient) for signal in signals]

        gate_inputs = products(self.inputs, self.gates)
        gate_bias = _by_node(self.gates).sum(1, keepdim=True)
        # A state feeds the next step's gates. The last has no next step: it meets these zeros.
        self.gates[:, 0] = 0
        gate_own, gate_mixed = products([self.states, self.mixed_states], self.next_gates)
        *inputs, own, mixed = products(
            [*self.inputs, self.resets, self.mixed_resets], self.candidates
        )
        return LayerWeights(
            Convolution(gate_inputs, gate_own, gate_mixed, gate_bias),
            Convolution(inputs, own, mixed, _by_node(self.candidates).sum(1, keepdim=True)),
        )

    def _zeroed_scratch(self) -> list[Tensor]:
        """Contiguous single steps, which stay in the cache: five narrow ones and a wide one."""
        widths = [self.hidden] * 5 + [2 * self.hidden]
        return [
            self.engine.buffer(("scratch", index), self.nodes, self.batch, width).zero_()
            for index, width in enumerate(widths)
        ]

    def _by_run(self, signal: Tensor) -> Tensor:
        return signal.view(*self.graph.shape[:2], -1)


def _by_node(signal: Tensor) -> Tensor:
    return signal.view(len(signal), -1, signal.shape[-1])


def _sum_of_products(signals: list[Tensor], weights: list[Tensor], out: Tensor) -> None:
    out = _by_node(out)
    torch.bmm(_by_node(signals[0]), weights[0], out=out)
    for signal, weight in zip(signals[1:], weights[1:], strict=True):
        out.baddbmm_(_by_node(signal), weight)
