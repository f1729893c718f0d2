"""Clocks that look at each module: its time in forward and in backward, or the type that it computes in."""

from __future__ import annotations

import functools
from typing import Any

import torch
from torch import nn

from .clocks import Clock
from .device import Cpu
from .models import Models, multiplies
from .nvtx import Ranges
from .patches import tensors_in

TYPE_NAMES = {torch.float32: "fp32", torch.float16: "fp16", torch.bfloat16: "bf16", torch.float64: "fp64"}


class TypeClock(Clock):
    def __init__(self, device: Cpu, ranges: Ranges, models: Models) -> None:
        super().__init__(device, ranges)
        self.models = models
        self.types: dict[str, str] = {}

    def begin(self) -> None:
        for name, module in self.models.eager_modules():
            if multiplies(module):
                self.patches.after_forward(module, functools.partial(self._note, name))
        super().begin()

    def _note(self, name: str, module: nn.Module, args: Any, output: Any) -> None:
        first = next(tensors_in(output), None)
        # An evaluation in the same step is no part of the case, and keeps the script's own precision.
        if self.phase == "forward" and first is not None and first.dtype in TYPE_NAMES:
            self.types.setdefault(name, TYPE_NAMES[first.dtype])

    def sample(self) -> dict[str, Any]:
        return {**super().sample(), "types": self.types}


def _flops(module: nn.Module, first_input: torch.Tensor, output: torch.Tensor) -> float:
    """Of a linear layer or a convolution. Other modules' are not known."""
    if not isinstance(module, (nn.Linear, nn.modules.conv._ConvNd)):
        return 0
    positions = first_input if getattr(module, "transposed", False) else output
    return float(2 * positions.numel() * module.weight[0].numel())


class LayerClock(Clock):
    """A module's time leaves out its children's. In backward it owns the autograd nodes that it made."""

    def __init__(self, device: Cpu, ranges: Ranges, models: Models) -> None:
        super().__init__(device, ranges)
        self.models = models
        self.open: list[str] = []
        self.claimed: set[Any] = set()
        self.turns: list[tuple[tuple[str, str] | None, Any]] = []
        self.costs: dict[tuple[str, str], list[float]] = {}

    def begin(self) -> None:
        for name, module in self.models.eager_modules():
            self.patches.before_forward(module, functools.partial(self._enter, name))
            self.patches.after_forward(module, functools.partial(self._leave, name))
        super().begin()

    def mark(self, phase: str | None) -> None:
        self._turn_to(None)
        super().mark(phase)

    def end(self) -> None:
        super().end()
        self.claimed.clear()

    def _turn_to(self, layer: tuple[str, str] | None, *_: Any) -> None:
        if not self.turns or self.turns[-1][0] != layer:
            self.turns.append((layer, self.device.event()))

    def _claim(self, value: Any, owner: str | None) -> None:
        nodes = [tensor.grad_fn for tensor in tensors_in(value)]
        while nodes:
            node = nodes.pop()
            # A node with a variable adds to a weight's gradient, and lives longer than the step.
            if node is None or node in self.claimed or hasattr(node, "variable"):
                continue
            self.claimed.add(node)
            node.register_prehook(functools.partial(self._turn_to, (owner, "backward") if owner else None))
            nodes.extend(following for following, _ in node.next_functions)

    def _enter(self, name: str, module: nn.Module, args: Any, kwargs: Any) -> None:
        if self.phase != "backward":  # Activation checkpointing runs forward again.
            self._turn_to(None)
            self._claim((args, kwargs), self.open[-1] if self.open else None)
            self.open.append(name)
            self._turn_to((name, "forward"))

    def _leave(self, name: str, module: nn.Module, args: Any, output: Any) -> None:
        if self.phase == "backward" or self.open[-1:] != [name]:
            return
        self._turn_to(None)
        self._claim(output, self.open.pop())
        if args and isinstance(args[0], torch.Tensor) and isinstance(output, torch.Tensor):
            self._count(name, module, args[0], output)
        self._turn_to((self.open[-1], "forward") if self.open else None)

    def _count(self, name: str, module: nn.Module, first_input: torch.Tensor, output: torch.Tensor) -> None:
        flops = _flops(module, first_input, output)
        if flops == 0:
            return
        size = (first_input.numel() + module.weight.numel() + output.numel()) * output.element_size()
        gradients = first_input.requires_grad + module.weight.requires_grad
        for direction, passes in (("forward", 1), ("backward", gradients)):
            cost = self.costs.setdefault((name, direction), [0, 0])
            cost[0] += passes * flops
            cost[1] += passes * size

    def sample(self) -> dict[str, Any]:
        totals: dict[tuple[str, str], float] = {}
        for (layer, start), (_, end) in zip(self.turns, self.turns[1:]):
            if layer is not None:
                totals[layer] = totals.get(layer, 0) + self.device.between(start, end)
        layers = []
        for (name, direction), ms in totals.items():
            flops, size = self.costs.get((name, direction), (0, 0))
            layers.append({"name": name, "direction": direction, "ms": ms, "flops": flops, "bytes": size})
        return {**super().sample(), "layers": layers}
