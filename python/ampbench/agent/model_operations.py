"""The operations of one step of a model, recorded on a copy that has shapes and no memory."""

from __future__ import annotations

import contextlib
import copy
from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import torch
from torch.utils._pytree import tree_flatten, tree_map

from .cuda_autocast import cuda_rules
from .live_memory import memory_lines
from .operations import Recorder, recording
from .stand_in import StandIn, on_meta

AUTOCAST_TYPES = {"fp16": torch.float16, "bf16": torch.bfloat16, "fp8": torch.bfloat16}
LAYOUTS = {4: torch.channels_last, 5: torch.channels_last_3d}


def batch_of(inputs: Any) -> int:
    sized = [leaf for leaf in tree_flatten(inputs)[0] if isinstance(leaf, torch.Tensor) and leaf.dim()]
    return int(sized[0].shape[0]) if sized else 1


def at_batch(inputs: Any, batch: int) -> Any:
    given = batch_of(inputs)

    def resized(value: Any) -> Any:
        if not isinstance(value, torch.Tensor) or value.dim() == 0 or value.shape[0] != given:
            return value
        if value.is_floating_point() or value.is_meta:
            layout = torch._prims_common.suggest_memory_format(value)
            return torch.empty(
                [batch, *value.shape[1:]], dtype=value.dtype, device="meta", memory_format=layout
            )
        return value.cpu()[torch.arange(batch) % given]

    return inputs if batch == given else tree_map(resized, inputs)


@dataclass
class ModelStep:
    """`call` applies a model to inputs. `optimizer` holds the model's parameters, and is left as it is."""

    model: torch.nn.Module
    inputs: Any
    call: Callable[[torch.nn.Module, Any], Any]
    loss: Callable[[Any], torch.Tensor]
    optimizer: Any = None
    real: bool = False  # Whether the copy has the model's values, for one that decides from them.

    def __post_init__(self) -> None:
        self.inputs = dict(self.inputs) if isinstance(self.inputs, Mapping) else self.inputs
        self._stand_in = StandIn()

    def may_be_sequence_first(self) -> bool:
        return any(getattr(module, "batch_first", True) is False for module in self.model.modules())

    def record(
        self,
        precision: str,
        mode: str,
        layout: str,
        batch: int | None = None,
        optimizer_impl: str | None = None,
    ) -> Recorder:
        """`mode` is train, infer, or backward for training without the optimizer."""
        copies = {
            id(tensor): self._copied(tensor, layout)
            for tensor in (*self.model.parameters(), *self.model.buffers())
        }
        model = copy.deepcopy(self.model, dict(copies)).train(mode != "infer")
        inputs = tree_map(
            lambda value: self._copied(value, layout), at_batch(self.inputs, batch or batch_of(self.inputs))
        )
        optimizer = self._optimizer(model, copies, optimizer_impl) if mode == "train" else None
        autocast = (
            torch.autocast("cpu", AUTOCAST_TYPES[precision])
            if precision in AUTOCAST_TYPES
            else contextlib.nullcontext()
        )
        self._stand_in.guesses = 0
        with cuda_rules(), torch.random.fork_rng([]), torch.set_grad_enabled(mode != "infer"), recording(
            self._stand_in
        ) as recorder:
            with autocast:
                output = self.call(model, inputs)
                if mode != "infer":
                    output = self.loss(output)
            if mode != "infer":
                output.backward()
            if optimizer is not None:
                optimizer.step()
        return recorder

    def step(
        self,
        precision: str,
        mode: str,
        layout: str,
        batch: int | None = None,
        optimizer_impl: str | None = None,
    ) -> dict[str, Any]:
        """As the program reads it, with how its memory grows with the batch."""
        batch = batch or batch_of(self.inputs)
        recorder = self.record(precision, mode, layout, batch, optimizer_impl)
        step = recorder.step()
        if not self.real and not self.may_be_sequence_first():
            # A loss whose labels have one size, or inputs that do not start with the batch, leave it unknown.
            with contextlib.suppress(Exception):
                size = max(2, batch)  # A batch of one does without some copies.
                first = (
                    recorder if size == batch else self.record(precision, mode, layout, size, optimizer_impl)
                )
                doubled = self.record(precision, mode, layout, 2 * size, optimizer_impl)
                step["memory_lines"] = memory_lines(first.memory.profile(), doubled.memory.profile(), size)
        return step

    def _copied(self, value: Any, layout: str) -> Any:
        if not isinstance(value, torch.Tensor):
            return value
        if self.real:
            result = value.detach().to("cpu", copy=True)
        elif value.is_meta or value.is_floating_point() or isinstance(value, torch.nn.Parameter):
            result = on_meta(value)
        else:
            result = value.detach().to("cpu", copy=True)
        if layout == "channels_last" and result.dim() in LAYOUTS and result.is_floating_point():
            result = result.to(memory_format=LAYOUTS[result.dim()])
        return (
            torch.nn.Parameter(result, value.requires_grad)
            if isinstance(value, torch.nn.Parameter)
            else result
        )

    def _optimizer(self, model: torch.nn.Module, copies: dict[int, Any], form: str | None) -> Any:
        """One that has taken a step, and so has its state."""
        trained = [parameter for parameter in model.parameters() if parameter.requires_grad]
        optimizer = copy.copy(self.optimizer)
        optimizer.state = defaultdict(dict)
        optimizer.param_groups = [
            {**group, "params": [copies[id(p)] for p in group["params"] if id(p) in copies]}
            for group in self.optimizer.param_groups
        ]
        groups = optimizer.param_groups
        forms = [form or ("fused" if group.get("fused") else None) for group in groups]
        for group in groups:
            # Only the first step checks that the device has fused kernels.
            group.update({key: False for key in ("fused", "capturable") if key in group})
        with recording(self._stand_in):
            for parameter in trained:
                parameter.grad = torch.zeros_like(parameter)
            optimizer.step()
        model.zero_grad()
        for group, chosen in zip(groups, forms):
            if chosen:
                group.update({key: chosen == key for key in ("fused", "foreach") if key in group})
        return optimizer
