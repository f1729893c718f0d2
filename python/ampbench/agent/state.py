"""Weights, buffers and optimizer state as they were before the first update, in copies on the CPU."""

from __future__ import annotations

import copy
from typing import Any, Iterable

import torch
from torch import nn
from torch.utils._pytree import tree_map


class _Saved:
    def __init__(self, tensor: torch.Tensor) -> None:
        self.device = tensor.device
        self.values = tensor.detach().to("cpu", copy=True)

    def like(self, parameter: torch.Tensor) -> torch.Tensor:
        """In the parameter's present layout, which the fast optimizers need."""
        if (
            self.values.shape == parameter.shape
            and self.device == parameter.device
            and not self.values.is_sparse
        ):
            return torch.empty_like(parameter, dtype=self.values.dtype).copy_(self.values)
        return self.values.to(self.device, copy=True)


def _settings_of(group: dict[str, Any]) -> dict[str, Any]:
    # The learning rate stays the scheduler's.
    return {key: value for key, value in group.items() if key not in ("params", "lr", "initial_lr")}


class Snapshot:
    def __init__(
        self, roots: list[nn.Module], tensors: Iterable[torch.Tensor], optimizers: list[torch.optim.Optimizer]
    ) -> None:
        every = {id(t): t for t in (*tensors, *(p for root in roots for p in root.parameters()))}
        self.weights = [
            (t, _Saved(t)) for t in every.values() if not t.is_meta and not nn.parameter.is_lazy(t)
        ]
        self.buffers = [
            (module, name, _Saved(buffer))
            for root in roots
            for module in root.modules()
            for name, buffer in module.named_buffers(recurse=False)
            if not buffer.is_meta and not nn.parameter.is_lazy(buffer)
        ]
        self.optimizers = [
            (
                optimizer,
                {p: tree_map(self._saved, state) for p, state in optimizer.state.items()},
                [copy.deepcopy(_settings_of(group)) for group in optimizer.param_groups],
            )
            for optimizer in optimizers
        ]

    @staticmethod
    def _saved(value: Any) -> Any:
        return _Saved(value) if isinstance(value, torch.Tensor) else copy.deepcopy(value)

    def forget_frozen(self, trained: list[torch.Tensor]) -> None:
        """After a few steps. A frozen backbone need not be copied back, but a moving average must be."""
        ids = {id(tensor) for tensor in trained if tensor.requires_grad}
        self.weights = [
            (tensor, saved)
            for tensor, saved in self.weights
            if id(tensor) in ids or not torch.equal(tensor.detach().cpu(), saved.values)
        ]

    def restore(self) -> None:
        with torch.no_grad():
            for tensor, saved in self.weights:
                tensor.data.copy_(saved.values)
                if tensor.is_leaf and tensor.grad is not None:
                    tensor.grad.zero_()
            for module, name, saved in self.buffers:
                buffer = module._buffers[name]
                if buffer is not None and buffer.shape == saved.values.shape and not buffer.is_inference():
                    buffer.data.copy_(saved.values)
            for optimizer, states, groups in self.optimizers:
                optimizer.state.clear()
                for parameter, state in states.items():
                    optimizer.state[parameter] = self._restored(state, parameter)
                for group, settings in zip(optimizer.param_groups, groups):
                    group.update(copy.deepcopy(settings))

    @staticmethod
    def _restored(state: Any, parameter: torch.Tensor) -> Any:
        return tree_map(lambda x: x.like(parameter) if isinstance(x, _Saved) else copy.deepcopy(x), state)
