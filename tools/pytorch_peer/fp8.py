"""A linear layer in FP8, by torchao's dynamic recipe: one scale for each tensor, E4M3 forward, E5M2 backward."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F


@dataclass(frozen=True)
class Quantized:
    values: Tensor
    scale: Tensor

    def transposed(self) -> "Quantized":
        return Quantized(self.values.T, self.scale)


# a times b's transpose, plus a bias, in the given type.
Multiply = Callable[[Quantized, Quantized, Tensor | None, torch.dtype], Tensor]


def quantize(x: Tensor, dtype: torch.dtype) -> Quantized:
    limit = torch.finfo(dtype).max
    largest = x.abs().max().float().clamp(min=1e-12)
    factor = torch.full_like(largest, limit) / largest  # A plain number would multiply by the reciprocal.
    return Quantized((x.float() * factor).clamp(-limit, limit).to(dtype), 1 / factor)


def _padded(values: Tensor) -> Tensor:
    rows, columns = values.shape
    if rows % 16 == 0 and columns % 16 == 0:
        return values.contiguous()
    return F.pad(values.view(torch.uint8), (0, -columns % 16, 0, -rows % 16)).contiguous().view(values.dtype)


def scaled_mm(a: Quantized, b: Quantized, bias: Tensor | None, dtype: torch.dtype) -> Tensor:
    """By PyTorch's own FP8 matmul."""
    rows, columns = len(a.values), len(b.values)
    if bias is not None and columns % 16 != 0:
        bias = F.pad(bias, (0, -columns % 16))
    is_forward = a.values.dtype == torch.float8_e4m3fn
    padded = torch._scaled_mm(
        _padded(a.values),
        _padded(b.values).T,
        a.scale,
        b.scale,
        bias=bias,
        out_dtype=dtype,
        use_fast_accum=is_forward,
    )
    return padded[:rows, :columns]


class _Fp8Linear(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, weight: Tensor, bias: Tensor | None, multiply: Multiply) -> Tensor:
        ctx.x, ctx.weight = (quantize(operand, torch.float8_e4m3fn) for operand in (x, weight))
        ctx.multiply, ctx.weight_type = multiply, weight.dtype
        return multiply(ctx.x, ctx.weight, bias, x.dtype)

    @staticmethod
    def backward(ctx: Any, dy: Tensor) -> tuple[Tensor | None, Tensor, Tensor | None, None]:
        narrow = quantize(dy, torch.float8_e5m2)
        dx = (
            ctx.multiply(narrow, ctx.weight.transposed(), None, dy.dtype) if ctx.needs_input_grad[0] else None
        )
        dweight = ctx.multiply(narrow.transposed(), ctx.x.transposed(), None, ctx.weight_type)
        return dx, dweight, dy.sum(0) if ctx.needs_input_grad[2] else None, None


def fp8_linear(x: Tensor, weight: Tensor, bias: Tensor | None, multiply: Multiply) -> Tensor:
    y: Tensor = _Fp8Linear.apply(x.reshape(-1, x.shape[-1]), weight, bias, multiply)
    return y.reshape(*x.shape[:-1], -1)


def _forward_in_fp8(linear: nn.Linear, x: Tensor) -> Tensor:
    bias = None if linear.bias is None else linear.bias.bfloat16()
    return fp8_linear(x.bfloat16(), linear.weight, bias, scaled_mm)


def convert_to_fp8(network: nn.Module) -> None:
    for module in network.modules():
        if isinstance(module, nn.Linear):
            module.forward = partial(_forward_in_fp8, module)  # type: ignore[method-assign,assignment]
