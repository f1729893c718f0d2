"""One run of the recorded step in one precision, with a summary of each module's output."""

from __future__ import annotations

import contextlib
import functools
import random
import sys
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Iterator

import torch
from torch import nn

from .figures import Summary
from .layers import TYPE_NAMES
from .models import Models, multiplies
from .origin import Origin, Tracer
from .patches import Function, Patches, tensors_in

_MOST_CALLS = 8  # Of one module that get a row. A recurrent cell has hundreds.
# Beside its answer, a model may hand back what it computed on the way.
_INNER_VALUES = ("hidden_state", "attentions", "past_key", "cache")


@dataclass
class ModuleOutput:
    module: str
    kind: str
    type: str
    multiplies: bool
    summary: Summary
    origin: Origin | None


@contextlib.contextmanager
def seeded(device: torch.device, seed: int) -> Iterator[None]:
    """Layer drop and SpecAugment draw from Python's and NumPy's generators."""
    with Patches() as scope:
        scope.enter_context(torch.random.fork_rng([device.index] if device.type == "cuda" else []))
        scope.callback(random.setstate, random.getstate())
        if numpy := sys.modules.get("numpy"):
            scope.callback(numpy.random.set_state, numpy.random.get_state())
            numpy.random.seed(seed)
        random.seed(seed)
        torch.default_generator.manual_seed(seed)
        if device.type == "cuda":
            torch.cuda.default_generators[device.index].manual_seed(seed)
        yield


@contextlib.contextmanager
def unobserved() -> Iterator[None]:
    """Our own arithmetic is neither cast nor traced."""
    keys = torch._C.DispatchKey
    with Patches() as scope:
        for key in (keys.AutocastCPU, keys.AutocastCUDA, keys.Python, keys.PythonTLSSnapshot):
            scope.enter_context(torch._C._ExcludeDispatchKeyGuard(torch._C.DispatchKeySet(key)))
        yield


def _floats_in(value: Any) -> list[torch.Tensor]:
    return [t for t in tensors_in(value) if t.dtype in TYPE_NAMES and t.numel() and not t.is_nested]


def first_float(value: Any) -> torch.Tensor | None:
    """A scalar, such as a loss, only if there is nothing else."""
    floats = _floats_in(value)
    return next((tensor for tensor in floats if tensor.dim() > 0), floats[0] if floats else None)


class Observer:
    """Hooks on every module, for one forward and backward pass."""

    def __init__(
        self, patches: Patches, models: Models, tracer: Tracer | None, keeps_gradients: bool
    ) -> None:
        self.outputs: dict[str, ModuleOutput] = {}
        self.output_gradients: list[Summary] = []
        self.in_forward = True
        self._tracer, self._keeps_gradients = tracer, keeps_gradients
        self._open: list[str] = []
        self._calls: Counter[str] = Counter()
        self._loss_input: torch.Tensor | None = None
        self._class_counts: set[int] = set()
        self._last_is_linear = False
        for name, module in models.named_modules():
            patches.set(module, "_compiled_call_impl", None)
            patches.before_forward(module, functools.partial(self._enter, name))
            patches.after_forward(module, functools.partial(self._leave, name))
        for loss in ("cross_entropy", "nll_loss"):
            patches.wrap(nn.functional, loss, self._classify, compilable=True)

    def _classify(self, original: Function, input: torch.Tensor, *args: Any, **kwargs: Any) -> Any:
        self._loss_input = input.movedim(min(1, input.dim() - 1), -1)
        self._class_counts.add(self._loss_input.shape[-1])
        return original(input, *args, **kwargs)

    def _enter(self, name: str, *_: Any) -> None:
        self._open.append(name)
        if self._tracer:
            self._tracer.now_in(name)

    def _leave(self, name: str, module: nn.Module, args: Any, output: Any) -> None:
        del self._open[-1:]
        if self._tracer:
            self._tracer.now_in(self._open[-1] if self._open else "")
        tensor = first_float(output)
        self._calls[name] += 1
        if tensor is None or not self.in_forward or self._calls[name] > _MOST_CALLS:
            return
        if multiplies(module):
            self._last_is_linear = isinstance(module, nn.Linear)
            if self._keeps_gradients and tensor.requires_grad:
                tensor.register_hook(self._keep_gradient)
        with unobserved():
            self.outputs[name if self._calls[name] == 1 else f"{name}#{self._calls[name]}"] = ModuleOutput(
                name,
                type(module).__name__,
                TYPE_NAMES[tensor.dtype],
                multiplies(module),
                Summary.of(tensor),
                self._tracer.origin_of(tensor) if self._tracer else None,
            )

    def _keep_gradient(self, gradient: torch.Tensor | None) -> None:
        if gradient is not None:
            with unobserved():
                self.output_gradients.append(Summary.of(gradient))

    def main_output(self, output: Any) -> tuple[torch.Tensor | None, str]:
        """With "logits" where it is known to be those, "perhaps logits", or "values"."""
        named = output.get("logits") if isinstance(output, Mapping) else getattr(output, "logits", None)
        logits = named if isinstance(named, torch.Tensor) else self._loss_input
        if logits is not None:
            return logits, "logits" if logits.shape[-1] > 1 else "values"
        tensor = first_float(output)
        could_be = tensor is not None and tensor.dim() > 1 and tensor.shape[-1] > 1 and self._last_is_linear
        return tensor, "perhaps logits" if could_be else "values"

    def other_outputs(self, output: Any, main: torch.Tensor | None) -> list[torch.Tensor]:
        """Such as boxes beside classes. What a cross-entropy reads is judged as logits, and by the loss."""
        if isinstance(output, Mapping):
            output = [output[key] for key in output if not any(word in str(key) for word in _INNER_VALUES)]
        return [
            tensor
            for tensor in _floats_in(output)
            if tensor is not main
            and tensor.dim() > 0
            and not self._class_counts.intersection((*tensor.shape[1:2], tensor.shape[-1]))
        ]
