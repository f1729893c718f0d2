"""A correct loss scaler for a loop that has none, or whose own is set aside."""

from __future__ import annotations

from typing import Any, Iterable

import torch
from torch.optim import Optimizer

from .models import parameters_of

# Before PyTorch 2.3 there was only CUDA's.
GradScaler = getattr(torch.amp, "GradScaler", torch.cuda.amp.GradScaler)


def fp16_refusal(device_type: str) -> str:
    """Empty if PyTorch has both an FP16 autocast and a scaler for the device."""
    if device_type == "cuda" or hasattr(torch.amp, "GradScaler"):
        return ""
    return "FP16 on a CPU needs PyTorch 2.3 or later"


def set_scale(scaler: Any, scale: float) -> None:
    scaler.load_state_dict({**scaler.state_dict(), "scale": scale, "_growth_tracker": 0})


def _gradients(optimizers: Iterable[Optimizer]) -> list[torch.Tensor]:
    return [p.grad for p in parameters_of(optimizers) if p.grad is not None]


class Scaling:
    """PyTorch's own GradScaler, so that its cost is the one that the user will pay."""

    def __init__(self, device_type: str) -> None:
        self.scaler = GradScaler(device_type) if hasattr(torch.amp, "GradScaler") else GradScaler()
        self.is_stepping = False
        self.has_scaled = False
        self.unscaled: list[Optimizer] = []
        self.stepped: list[Optimizer] = []

    def scale(self, losses: Any) -> Any:
        self.update()
        self.has_scaled = True
        return self.scaler.scale(losses)

    def unscale(self, optimizers: Iterable[Optimizer]) -> None:
        for optimizer in optimizers:
            due = optimizer not in self.unscaled and optimizer not in self.stepped
            if self.has_scaled and due and _gradients([optimizer]):
                self.scaler.unscale_(optimizer)
                self.unscaled.append(optimizer)

    def step(self, optimizer: Optimizer, *args: Any, **kwargs: Any) -> Any:
        self.unscale([optimizer])
        self.is_stepping = True
        try:
            if optimizer not in self.unscaled:
                return optimizer.step(*args, **kwargs)
            self.unscaled.remove(optimizer)
            self.stepped.append(optimizer)
            return self.scaler.step(optimizer, *args, **kwargs)
        finally:
            self.is_stepping = False

    def update(self) -> None:
        if self.stepped:
            self.scaler.update()
        elif self.unscaled:
            self.scaler.update(self.scaler.get_scale())
        # Unscaled but not stepped: more passes will add to these, so they need the scale back.
        for gradient in _gradients(self.unscaled):
            gradient.mul_(self.scaler._scale.to(gradient.device))
        self.unscaled, self.stepped = [], []
