"""Records the ATen operations of a step as CUDA would run them, whichever device it really runs on.

The result is plain data for the program's forecast: harness/catalogue/steps/call.h reads it.
"""

from __future__ import annotations

import contextlib
import time
from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any

import torch
from torch.utils._python_dispatch import TorchDispatchMode, _disable_current_modes

from .cuda_kernels import as_on_cuda, run_whole
from .live_memory import LiveMemory
from .stand_in import StandIn, tensors_in

# They launch nothing, and are not marked as views.
BOOKKEEPING = (
    "empty",
    "new_empty",
    "_unsafe_view",
    "lift_fresh",
    "set_",
    "resize_",
    "record_stream",
    "sym_",
    "is_",
)
# A dataset that is indexed for each batch stays on the CPU.
LOOKUPS = ("index", "index_select")
SHORTEST_GAP_MS = 1
# The CPU gives a freed tensor's pages back to the system, between operations. CUDA's allocator keeps them.
FREED_BYTES_PER_MS = 2e6


def described(value: Any) -> Any:
    """Hashable, so that equal calls are counted. Floats are left out, since they change on every step."""
    if isinstance(value, torch.Tensor):
        if value.layout != torch.strided or value.is_nested:
            return ()
        return (("type", str(value.dtype)[6:]), ("shape", tuple(value.shape)), ("strides", value.stride()))
    if isinstance(value, int):
        return (("values", (int(value),)),)
    if not isinstance(value, (list, tuple)) or not value:
        return ()
    if all(isinstance(item, int) for item in value):
        return (("values", tuple(int(item) for item in value)),)
    tensors = tensors_in(value)
    if not tensors:
        return ()
    total = sum(tensor.numel() for tensor in tensors)
    return (("type", str(tensors[0].dtype)[6:]), ("shape", (total,)), ("tensors", len(tensors)))


def is_composite(func: Any) -> bool:
    """Some, such as silu_backward, also have kernels of their own."""
    has_kernel = torch._C._dispatch_has_kernel_for_dispatch_key
    return bool(has_kernel(func.name(), "CompositeImplicitAutograd") and not has_kernel(func.name(), "CPU"))


class Recorder(TorchDispatchMode):  # type: ignore[misc, unused-ignore]
    """Use it through `recording`."""

    def __init__(self) -> None:
        super().__init__()
        self.memory = LiveMemory()
        self.stand_in = StandIn()
        self.in_optimizer = False
        self.is_updating: Callable[[], bool] = lambda: self.in_optimizer
        self.on_gpu = False  # If so, what runs on the CPU is the CPU's.
        self.calls: Counter[Any] = Counter()
        self.gradients: dict[int, int] = {}  # The elements of each parameter that an optimizer updated.
        self.python_ms = 0.0  # In the user's own code, between operations.
        self._gap_start = time.perf_counter(), 0
        self._pauses = 0

    @contextlib.contextmanager
    def paused(self) -> Iterator[None]:
        if self._pauses == 0:
            self.end_gap()
        self._pauses += 1
        try:
            yield
        finally:
            self._pauses -= 1
            self._gap_start = time.perf_counter(), self.memory.change

    def end_gap(self) -> None:
        """A short gap between operations is PyTorch's and ours, which the forecast models by itself."""
        start, held = self._gap_start
        freeing_ms = 0 if self.on_gpu else (held - self.memory.change) / FREED_BYTES_PER_MS
        ms = 1000 * (time.perf_counter() - start) - freeing_ms
        self.python_ms += ms if ms > SHORTEST_GAP_MS else 0

    @contextlib.contextmanager
    def absent(self) -> Iterator[None]:
        """Not even in the way, so that the time of what runs meanwhile is its own."""
        with self.paused(), _disable_current_modes():
            yield

    @property
    def is_paused(self) -> bool:
        return self._pauses > 0

    def phase(self) -> str:
        if torch._C._current_graph_task_id() != -1:
            return "backward"
        return "optimizer" if self.is_updating() else "forward"

    def add(self, name: str, inputs: Any, outputs: Any) -> None:
        results = outputs if isinstance(outputs, tuple) else (outputs,)
        self.calls[name, self.phase(), tuple(map(described, inputs)), tuple(map(described, results))] += 1
        self.memory.note([] if name in LOOKUPS else tensors_in(inputs), tensors_in(results))

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        if func.namespace in ("profiler", "prim"):
            return func(*args, **kwargs)
        if self._pauses:
            return self.stand_in.run(func, args, kwargs)
        if func.namespace == "aten" and is_composite(func):  # Only under inference_mode.
            with self:
                return run_whole(self, func, args, kwargs)
        with self.paused():
            outputs = self.stand_in.run(func, args, kwargs)
            self._note(func, args, outputs)
        return outputs

    def _note(self, func: Any, args: Any, outputs: Any) -> None:
        name = func.overloadpacket.__name__ if func.namespace == "aten" else func.name()
        if self.on_gpu and not any(tensor.is_cuda for tensor in tensors_in([args, outputs])):
            return
        if self.is_updating() and all(tensor.dim() == 0 for tensor in tensors_in([args, outputs])):
            return  # Step counters stay on the CPU.
        if func.is_view or torch.Tag.inplace_view in func.tags or name.startswith(BOOKKEEPING):
            self.calls["view", self.phase(), (), ()] += 1
            if not func.is_view:
                self.memory.note([], tensors_in([outputs]) if "empty" in name else [])
        else:
            self.add(name, args, outputs)

    def step(self) -> dict[str, Any]:
        return {
            "calls": [
                {
                    "name": name,
                    "phase": phase,
                    "count": count,
                    "inputs": list(map(dict, inputs)),
                    "outputs": list(map(dict, outputs)),
                }
                for (name, phase, inputs, outputs), count in self.calls.items()
            ],
            "peak_bytes": max(self.memory.profile(), default=0),
            "gradient_elements": sum(self.gradients.values()),
            "guessed_values": self.stand_in.guesses,
        }


@contextlib.contextmanager
def recording(stand_in: StandIn | None = None) -> Iterator[Recorder]:
    """Passing an earlier recorder's `stand_in` saves working out the same shapes again."""
    recorder = Recorder()
    recorder.stand_in = stand_in or recorder.stand_in
    with as_on_cuda(recorder), recorder:
        yield recorder
