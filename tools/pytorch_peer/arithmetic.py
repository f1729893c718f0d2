"""One legitimate way to compute in a precision: where it rounds, and how its sums come out."""

import random
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import torch
from torch import Tensor

from .fp8 import Quantized
from .training import HALF_TYPES

# FP8's own roundings are the same in every implementation, so what is left of it is BF16's.
ROUNDOFF = {"fp32": 2.0**-24, "tf32": 2.0**-11, "fp16": 2.0**-11, "bf16": 2.0**-8, "fp8": 2.0**-8}

_JITTER = 8 * ROUNDOFF["fp32"]
_FP8_JITTER = 2.0**-13  # Hopper's FP8 tensor cores keep about 14 bits of a sum.

Unary = Callable[[Tensor], Tensor]


@dataclass(frozen=True)
class Variant:
    """The defaults are the reference."""

    work: torch.dtype = torch.float32  # the type inside an operation
    seed: int | None = None  # of noise that stands for another order of summation
    tf32: str = "round"  # or "truncate", "off", or "mixed": any of them for each operand
    narrow_states: bool = False  # an RNN keeps gates and states in 16 bits, as cuDNN does
    fused: bool = False  # attention's scores, a gate and cross-entropy's backward never pass through 16 bits
    fp16_rnn: bool = False  # as under PyTorch's BF16 autocast


class _Tap(torch.autograd.Function):
    """Applies one function to a value and another to its gradient."""

    @staticmethod
    def forward(ctx: Any, x: Tensor, on_value: Unary, on_gradient: Unary) -> Tensor:
        ctx.on_gradient = on_gradient
        return on_value(x)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None, None]:
        return ctx.on_gradient(gradient), None, None


class Arithmetic:
    """Tensors have their real types between operations, so autograd rounds gradients as it does on a GPU."""

    def __init__(self, precision: str, variant: Variant) -> None:
        self.variant = variant
        self.low = HALF_TYPES.get(precision, torch.float32)
        self.fp8 = precision == "fp8"
        self._tf32 = variant.tf32 if precision == "tf32" else "off"
        self._noise = torch.Generator().manual_seed(variant.seed or 0)
        self._choices = random.Random(variant.seed)

    def load(self, x: Tensor, cast: torch.dtype | None = None) -> Tensor:
        """An operand in the working type, after a cast if one is given."""
        x = x.to(cast or x.dtype).to(self.variant.work)
        return x if self.variant.seed is None else _Tap.apply(x, torch.clone, self._jitter)

    def store(self, y: Tensor, dtype: torch.dtype) -> Tensor:
        return (y if self.variant.seed is None else _Tap.apply(y, self._jitter, torch.clone)).to(dtype)

    def product(self, multiply: Callable[[Tensor, Tensor], Tensor], a: Tensor, b: Tensor) -> Tensor:
        """Under TF32 both operands are cut, and so is the gradient, which backward's products take."""
        if self._tf32 == "off":
            return multiply(a, b)
        y = multiply(_Tap.apply(a, self._cut(), torch.clone), _Tap.apply(b, self._cut(), torch.clone))
        return _Tap.apply(y, torch.clone, self._cut())

    def fp8_product(self, a: Quantized, b: Quantized, bias: Tensor | None, dtype: torch.dtype) -> Tensor:
        y = a.values.to(dtype) @ b.values.to(dtype).T * (a.scale * b.scale)
        if self.variant.seed is not None:
            y = self._jitter(y, _FP8_JITTER)
        return y if bias is None else y + bias

    def _cut(self) -> Unary:
        mode = self._choices.choice(["round", "truncate", "off"]) if self._tf32 == "mixed" else self._tf32
        return torch.clone if mode == "off" else partial(_to_tf32, truncate=mode == "truncate")

    def _jitter(self, x: Tensor, share: float = _JITTER) -> Tensor:
        # A sum's error follows the size of its terms, not of its result. Exact zeros stay exact.
        size = share * x.double().square().mean().sqrt().item()
        return x + size * torch.randn(x.shape, generator=self._noise, dtype=x.dtype) * (x != 0)


def _to_tf32(x: Tensor, truncate: bool) -> Tensor:
    bits = x.float().view(torch.int32) + (0 if truncate else 0x1000)
    return (bits & ~0x1FFF).view(torch.float32).to(x.dtype)
