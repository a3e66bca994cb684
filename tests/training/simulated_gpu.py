"""What a GPU forbids, enforced on a CPU. It shows nothing about real kernels, drivers or speed."""

from contextlib import contextmanager

import torch
from torch.utils._python_dispatch import TorchDispatchMode

from xai_prune.evaluation import memory
from xai_prune.experiment import experiment
from xai_prune.nn import engine, forecaster
from xai_prune.training import acceleration
from xai_prune.training.backends import hardware

aten = torch.ops.aten
DEVICE, CPU = torch.device("meta"), torch.device("cpu")
TRANSFERS = (aten.copy_.default, aten._to_copy.default)
INDEXING = (aten.index.Tensor, aten.index_put.default, aten.index_put_.default)
WAITING = {torch.Tag.data_dependent_output, torch.Tag.dynamic_output_shape}


class OnDevice(torch.Tensor):
    """Holds real numbers, but says that it is on another device. NumPy refuses it."""

    __torch_function__ = torch._C._disabled_torch_function_impl

    @staticmethod
    def __new__(cls, numbers):
        layout = numbers.shape, numbers.stride(), numbers.storage_offset()
        self = torch.Tensor._make_wrapper_subclass(cls, *layout, dtype=numbers.dtype, device=DEVICE)
        self.numbers = numbers
        return self

    @classmethod
    def __torch_dispatch__(cls, *_):
        raise AssertionError("A tensor of the simulated GPU is used outside it.")

    def tolist(self):
        return self.cpu().tolist()


class Graph:
    """As a CUDA graph: the same operations on the same memory, with Python's numbers frozen."""

    def __init__(self):
        self.calls, self.replays = [], 0

    def replay(self):
        self.replays += 1
        with torch.no_grad(), torch._C._DisableTorchDispatch():
            for operation, args, kwargs, outputs in self.calls:
                for old, new in zip(outputs, tensors_in(operation(*args, **kwargs)), strict=True):
                    if old is not new:
                        old.copy_(new)


class SimulatedGPU(TorchDispatchMode):
    """Refuses operations that mix devices, and in a capture also those that involve the host."""

    def __init__(self):
        super().__init__()
        self.graphs, self.capturing, self.overwritten = [], None, []

    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        kwargs = dict(kwargs or {})
        given = tensors_in([args, list(kwargs.values())])
        there = any(isinstance(each, OnDevice) for each in given)
        on_host = [each for each in given if not isinstance(each, OnDevice)]
        if there and operation not in TRANSFERS and any(each.ndim for each in on_host):
            raise RuntimeError(f"Expected all tensors to be on the same device, in {operation}")
        if kwargs.get("device"):
            there, kwargs["device"] = kwargs["device"] == DEVICE, CPU
        if self.capturing and _involves_host(operation, args, on_host, there):
            raise torch.AcceleratorError(
                f"CUDA error: {operation} is not permitted when stream is capturing"
            )
        known = {id(_numbers(each)): each for each in given}
        args, kwargs = _mapped(_numbers, args), {k: _mapped(_numbers, v) for k, v in kwargs.items()}
        if self.capturing and operation._schema.is_mutable:
            written = tensors_in([kwargs.get("out"), kwargs.get("grad_input")]) or [args[0]]
            self.overwritten += [(each, each.clone()) for each in written]
        result = operation(*args, **kwargs)
        if self.capturing and not operation.is_view:
            self.capturing.calls.append((operation, args, kwargs, tensors_in(result)))

        if there and torch.Tag.inplace_view in operation.tags:  # such as `transpose_`
            with torch._C._DisableTorchDispatch():
                given[0].as_strided_(result.shape, result.stride(), result.storage_offset())

        def placed(each):
            return known[id(each)] if id(each) in known else OnDevice(each) if there else each

        return _mapped(placed, result)

    @contextmanager
    def capture(self, graph, pool=None, capture_error_mode="global"):
        """Stands for `torch.cuda.graph`. A real capture changes no memory, so this undoes it."""
        self.capturing = graph
        self.graphs.append(graph)
        try:
            yield
        finally:
            self.capturing = None
            with torch.no_grad(), torch._C._DisableTorchDispatch():
                while self.overwritten:
                    torch.Tensor.copy_(*self.overwritten.pop())


def simulate(patch):
    """Send studies to a simulated GPU, which works within `with` on what this returns."""
    gpu, tensor = SimulatedGPU(), torch.tensor
    # torch would skip the numbers for this device.
    patch.setattr(torch, "tensor", lambda x, device=CPU, **more: tensor(x, **more).to(device))
    patch.setattr(experiment, "_devices", lambda *_: (DEVICE.type, "", True))
    patch.setattr(acceleration, "GPUS", (DEVICE.type,))
    patch.setattr(engine, "_compiled", lambda pointwise: pointwise)
    for by_device in (hardware.USEFUL_CELLS, forecaster.BATCH_CELLS):
        patch.setitem(by_device, DEVICE.type, by_device["cuda"])
    patch.setattr(memory, "_storages", lambda values: {})
    simulate_capture(patch, gpu.capture)
    return gpu


def simulate_capture(patch, capture):
    patch.setattr(torch.cuda, "CUDAGraph", Graph)
    patch.setattr(torch.cuda, "graph", capture)
    for name in ("graph_pool_handle", "current_stream", "set_stream"):
        patch.setattr(torch.cuda, name, lambda *_: None)


def tensors_in(values):
    if isinstance(values, list | tuple):
        return [tensor for each in values for tensor in tensors_in(each)]
    return [values] if isinstance(values, torch.Tensor) else []


def _mapped(change, values):
    if isinstance(values, list | tuple):
        return type(values)(_mapped(change, each) for each in values)
    return change(values) if isinstance(values, torch.Tensor) else values


def _numbers(tensor):
    return tensor.numbers if isinstance(tensor, OnDevice) else tensor


def _involves_host(operation, args, on_host, there):
    if operation in INDEXING:  # only a boolean index has a size that depends on the numbers
        return bool(on_host) or any(each.dtype == torch.bool for each in tensors_in(args[1]))
    is_transfer = operation in TRANSFERS and (on_host or not there)
    return is_transfer or any(each.ndim for each in on_host) or WAITING & set(operation.tags)
