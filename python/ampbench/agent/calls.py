"""A log of the loop's calls to its scaler, to clipping and to its optimizers, for the program to judge."""

from __future__ import annotations

import inspect
import math
from typing import Any

import torch
from torch.optim import Optimizer

from .models import parameters_of
from .patches import Function, Patches
from .scaling import GradScaler


def mark_wanted_scalers(patches: Patches) -> None:
    """On a laptop CUDA's scaler turns itself off, but the calls to it are those that a GPU would see."""

    def make(original: Function, scaler: Any, *args: Any, **kwargs: Any) -> None:
        original(scaler, *args, **kwargs)
        scaler._was_wanted = (
            inspect.signature(original).bind(scaler, *args, **kwargs).arguments.get("enabled", True)
        )

    patches.wrap(GradScaler, "__init__", make, compilable=True)


class CallLog:
    def __init__(self, patches: Patches, optimizers: list[Optimizer]) -> None:
        self.calls: list[dict[str, Any]] = []
        self._optimizers = optimizers
        self._scalers: list[Any] = []
        self._scale = 1.0
        for name in ("scale", "unscale_", "step", "update"):
            patches.wrap(GradScaler, name, self._on_scaler(f"scaler_{name.rstrip('_')}"))
        patches.wrap(torch.autograd, "backward", self._on_backward)
        for optimizer in optimizers:
            patches.enter_context(optimizer.register_step_pre_hook(self._on_step))

    def _note(self, what: str, optimizer: Any = None, **more: Any) -> None:
        while optimizer not in self._optimizers and hasattr(optimizer, "optimizer"):
            optimizer = optimizer.optimizer
        place = self._optimizers.index(optimizer) if optimizer in self._optimizers else -1
        self.calls.append({"what": what, "optimizer": place, **more})

    def _on_scaler(self, what: str) -> Function:
        def handler(original: Function, scaler: Any, *args: Any, **kwargs: Any) -> Any:
            if getattr(scaler, "_was_wanted", scaler.is_enabled()):
                if all(scaler is not other for other in self._scalers):
                    self._scalers.append(scaler)
                self._scale = scaler.get_scale() if scaler.is_enabled() else 65536.0
                optimizer = (
                    (*args, kwargs.get("optimizer"))[0] if what in ("scaler_unscale", "scaler_step") else None
                )
                self._note(what, optimizer, scaler=self._scalers.index(scaler))
            return original(scaler, *args, **kwargs)

        return handler

    def _on_backward(self, original: Function, *args: Any, **kwargs: Any) -> None:
        original(*args, **kwargs)
        for optimizer in filter(self._has_gradients, self._optimizers):
            self._note("backward", optimizer)

    def _on_step(self, optimizer: Optimizer, args: Any, kwargs: Any) -> None:
        has_closure = kwargs.get("closure") is not None or any(map(callable, args[1:]))
        self._note("step" if has_closure or self._has_gradients(optimizer) else "empty_step", optimizer)

    def clip(self, parameters: Any, limit: float) -> None:
        """A limit of infinity only reads the norm, and one that was multiplied by the scale is right."""
        clipped = {
            id(weight) for weight in ([parameters] if isinstance(parameters, torch.Tensor) else parameters)
        }
        for optimizer in self._optimizers:
            if (
                math.isfinite(limit)
                and limit < 0.01 * self._scale
                and any(id(p) in clipped for p in parameters_of([optimizer]))
            ):
                self._note("clip", optimizer)

    @staticmethod
    def _has_gradients(optimizer: Optimizer) -> bool:
        return any(p.grad is not None and bool(p.grad.any()) for p in parameters_of([optimizer]))
