"""Records one step's forward pass, so that it can be run again on the same batch in any precision.

A call of a model is one item, and is really made again. The script's own operations between those calls and
the loss are items too, since Lightning's training_step, a GAN or a loss function has no one module to call.
"""

from __future__ import annotations

import copy
import inspect
from dataclasses import dataclass, field
from typing import Any

import torch
from torch import nn
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_map

from .autocast import Autocast
from .models import unwrapped
from .patches import Function, Patches, tensors_in


@dataclass(frozen=True)
class Slot:
    """Stands for a tensor that an earlier item made."""

    number: int


@dataclass
class Item:
    function: Function
    arguments: Any
    reads: set[int]
    with_gradients: bool
    in_island: bool
    writes: list[int] = field(default_factory=list)


def _results_in(value: Any) -> list[torch.Tensor]:
    """Looks into a plain object too, such as a distribution."""
    found = list(tensors_in(value))
    return found or (
        list(tensors_in(vars(value))) if hasattr(value, "__dict__") and not callable(value) else []
    )


class Tape(TorchFunctionMode):
    def __init__(self, autocast: Autocast) -> None:
        super().__init__()
        self.items: list[Item] = []
        self.losses: list[int] = []
        self.lost_a_link = False  # A gradient's path ran through code that we could not see.
        self._autocast = autocast
        self._slots: dict[int, int] = {}
        self._alive: list[torch.Tensor] = []  # So that no id is used twice while we record.
        self._calls: list[Item | None] = []
        self._covered: set[int] = set()

    def watch(self, patches: Patches, entries: list[nn.Module]) -> None:
        for module in entries:
            patches.before_forward(module, self._enter_module)
            patches.after_forward(module, self._leave_module)
        patches.wrap(torch.autograd, "backward", self._backward, compilable=True)
        apply = inspect.getattr_static(torch.autograd.Function, "apply")
        patches.set(torch.autograd.Function, "apply", classmethod(self._custom_function(apply)))
        patches.enter_context(self)

    def __torch_function__(self, function: Function, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        return self._record(function, args, kwargs or {})

    def _custom_function(self, original: Any) -> Function:
        def apply(kind: Any, *args: Any, **kwargs: Any) -> Any:
            return self._record(original.__get__(None, kind), args, kwargs)

        return apply

    def _record(self, function: Function, args: Any, kwargs: Any) -> Any:
        self._begin(function, args, kwargs)
        result = None
        try:
            result = function(*args, **kwargs)
            return result
        finally:
            # An assignment to a slice returns nothing, and changes its first argument.
            self._end(args[0] if getattr(function, "__name__", "") == "__setitem__" else result)

    def _begin(self, function: Function, args: Any, kwargs: Any) -> None:
        is_wanted = not self._calls and self._autocast.is_on_thread()
        self._calls.append(None)
        if not is_wanted:
            return
        reads = {self._slots[id(t)] for t in tensors_in((args, kwargs)) if id(t) in self._slots}
        # What does not follow from a model's output or a weight is data, and is kept as it is.
        if (
            reads
            or isinstance(function, nn.Module)
            or any(t.requires_grad for t in tensors_in((args, kwargs)))
        ):
            arguments = tree_map(self._stand_in, (args, kwargs))
            self._calls[-1] = Item(
                function, arguments, reads, torch.is_grad_enabled(), self._autocast.in_island()
            )

    def _end(self, result: Any) -> None:
        item = self._calls[-1]
        for tensor in _results_in(result) if item else []:
            assert item is not None
            self._slots[id(tensor)] = len(self._alive)
            item.writes.append(len(self._alive))
            self._alive.append(tensor)
        if item is not None and item.writes:
            self.items.append(item)
        self._calls.pop()

    def _stand_in(self, value: Any) -> Any:
        return (
            Slot(self._slots[id(value)])
            if id(value) in self._slots and isinstance(value, torch.Tensor)
            else value
        )

    def _enter_module(self, module: nn.Module, args: Any, kwargs: Any) -> None:
        self._begin(unwrapped(module), args, kwargs)

    def _leave_module(self, module: nn.Module, args: Any, output: Any) -> None:
        if self._calls:
            self._end(output)

    def _backward(self, original: Function, tensors: Any, *args: Any, **kwargs: Any) -> Any:
        self._calls.append(None)
        try:
            for loss in tensors_in(tensors):
                self._keep_loss(loss)
            return original(tensors, *args, **kwargs)
        finally:
            self._calls.pop()

    def _keep_loss(self, loss: torch.Tensor) -> None:
        """Accumulation repeats itself, so a loss counts only if it is the first to reach some model."""
        if id(loss) not in self._slots:
            return
        needed = self._needed_for([self._slots[id(loss)]], by_gradients=True)
        models = {id(item.function) for item in needed if isinstance(item.function, nn.Module)}
        if not self.losses or not models <= self._covered:
            self.losses.append(self._slots[id(loss)])
            self._covered |= models

    def _needed_for(self, slots: list[int], by_gradients: bool = False) -> list[Item]:
        """With `by_gradients`, it stops where backward would, as at detach()."""
        wanted, needed = set(slots), []
        for item in reversed(self.items):
            if wanted.intersection(item.writes):
                needed.append(item)
                wanted |= {s for s in item.reads if not by_gradients or self._alive[s].requires_grad}
        return needed[::-1]

    def finish(self) -> None:
        """Drops what the loss does not need. With no loss, it keeps the models' calls."""
        calls = [slot for item in self.items if isinstance(item.function, nn.Module) for slot in item.writes]
        self.items = self._needed_for(self.losses or calls)
        self.lost_a_link = any(
            t.grad_fn is not None for item in self.items for t in tensors_in(item.arguments)
        )
        self._slots.clear()
        self._alive.clear()

    def replay(self, device_type: str, widen: bool) -> tuple[torch.Tensor | None, Any]:
        """The loss, and the last model's output. With `widen`, 16-bit data enters as FP32."""
        values: dict[int, torch.Tensor] = {}
        output = None

        def filled(value: Any) -> Any:
            if isinstance(value, Slot):
                return values[value.number]
            if not isinstance(value, torch.Tensor):
                return copy.deepcopy(value) if type(value).__name__.endswith("Cache") else value
            if value.is_leaf and value.requires_grad:
                return value
            # A copy, since a model may change its input in place.
            is_narrow = widen and value.dtype in (torch.float16, torch.bfloat16)
            return value.detach().to(torch.float32 if is_narrow else value.dtype, copy=True)

        for item in self.items:
            args, kwargs = tree_map(filled, item.arguments)
            with Patches() as scope:
                scope.enter_context(torch.set_grad_enabled(item.with_gradients and torch.is_grad_enabled()))
                if item.in_island:
                    scope.enter_context(torch.autocast(device_type, enabled=False))
                result = item.function(*args, **kwargs)
            values.update(zip(item.writes, _results_in(args[0] if result is None else result)))
            output = result if isinstance(item.function, nn.Module) else output
        losses = [values[slot].float().sum() for slot in self.losses]
        return (sum(losses[1:], losses[0]) if losses else None), output
