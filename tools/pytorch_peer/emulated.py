"""The forward pass on a CPU with CUDA autocast's casts spelled out; CPU autocast follows other rules."""

import math
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from .arithmetic import Arithmetic
from .emulated_rnn import run_rnn
from .fp8 import fp8_linear
from .losses import LOSSES
from .model import BatchNorm, Convolution
from .modules import Attention, Recurrent, Residual, Rotary, SwiGlu


class _RoundedLogSoftmax(torch.autograd.Function):
    """PyTorch's backward starts from the output that it saved, which is in 16 bits."""

    @staticmethod
    def forward(ctx: Any, x: Tensor, dtype: torch.dtype) -> Tensor:
        y = x.log_softmax(-1)
        ctx.save_for_backward(y.to(dtype))
        return y

    @staticmethod
    def backward(ctx: Any, dy: Tensor) -> tuple[Tensor, None]:
        return dy - ctx.saved_tensors[0].to(dy.dtype).exp() * dy.sum(-1, keepdim=True), None


class Emulated:
    def __init__(self, network: nn.Module, loss: str, arithmetic: Arithmetic) -> None:
        self._network = network
        self._loss_kind = loss
        self._arithmetic = arithmetic

    def __call__(self, x: Tensor, target: Tensor) -> tuple[Tensor, Tensor]:
        output = self._run(self._network, x)
        return output, self._loss(output, target)

    def _run(self, module: nn.Module, x: Tensor) -> Tensor:
        a = self._arithmetic
        match module:
            case nn.Sequential():
                for inner in module:
                    x = self._run(inner, x)
                return x
            case Residual():
                return self._run(module.shortcut, x) + self._run(module.body, x)
            case nn.Linear() if a.fp8:
                bias = None if module.bias is None else a.load(module.bias, a.low)
                return a.store(
                    fp8_linear(a.load(x, a.low), a.load(module.weight), bias, a.fp8_product), a.low
                )
            case nn.Linear():
                y = a.product(F.linear, a.load(x, a.low), a.load(module.weight, a.low))
                return a.store(y if module.bias is None else y + a.load(module.bias, a.low), a.low)
            case _ if isinstance(module, Convolution):
                return self._convolution(module, x)
            case _ if isinstance(module, BatchNorm):
                return self._batch_norm(module, x)
            case nn.LayerNorm():
                weight, bias = a.load(module.weight), a.load(module.bias)
                y = F.layer_norm(a.load(x), module.normalized_shape, weight, bias, module.eps)
                return a.store(y, torch.float32)
            case nn.RMSNorm():
                y = F.rms_norm(a.load(x), list(module.normalized_shape), a.load(module.weight), module.eps)
                return a.store(y, torch.float32)
            case Recurrent():
                return run_rnn(a, module.rnn, x)
            case Attention():
                return self._attention(module, x)
            case SwiGlu() if not a.variant.fused:
                gate, value = x.chunk(2, -1)
                return a.store(a.load(a.store(F.silu(a.load(gate)), x.dtype)) * a.load(value), x.dtype)
            case nn.GELU() | nn.SiLU() | SwiGlu() | Rotary():
                return a.store(module(a.load(x)), x.dtype)
            case (
                nn.MaxPool2d()
                | nn.AvgPool2d()
                | nn.Dropout()
                | nn.AdaptiveAvgPool1d()
                | nn.AdaptiveAvgPool2d()
                | nn.AdaptiveAvgPool3d()
            ):
                return module(x.to(a.variant.work)).to(x.dtype)
        return module(x)  # the rest are exact, or add in FP32

    def _convolution(self, conv: Convolution, x: Tensor) -> Tensor:
        def convolve(x: Tensor, weight: Tensor) -> Tensor:
            window = conv.stride, conv.padding, conv.dilation, conv.transposed, conv.output_padding
            y: Tensor = torch.ops.aten.convolution(x, weight, None, *window, conv.groups)
            return y

        a = self._arithmetic
        y = a.store(a.product(convolve, a.load(x, a.low), a.load(conv.weight, a.low)), a.low)
        if conv.bias is None:
            return y
        # cuDNN's convolution has no bias, so PyTorch adds it to the rounded result.
        return (y.to(a.variant.work) + a.load(conv.bias, a.low).view(-1, *[1] * (y.dim() - 2))).to(a.low)

    def _batch_norm(self, norm: BatchNorm, x: Tensor) -> Tensor:
        a = self._arithmetic
        assert norm.running_mean is not None and norm.running_var is not None and norm.momentum is not None
        mean, variance = (s.to(a.variant.work, copy=True) for s in (norm.running_mean, norm.running_var))
        weight, bias = a.load(norm.weight), a.load(norm.bias)
        y = F.batch_norm(a.load(x), mean, variance, weight, bias, norm.training, norm.momentum, norm.eps)
        norm.running_mean.copy_(mean)
        norm.running_var.copy_(variance)
        return a.store(y, x.dtype)

    def _attention(self, attention: Attention, x: Tensor) -> Tensor:
        a = self._arithmetic
        q, k, v = attention.split(
            a.load(x, a.low), a.load(attention.memory.value, a.low) if attention.memory else None
        )
        k, v = attention.for_each_head(k), attention.for_each_head(v)
        scores = a.product(torch.matmul, q, k.mT) / math.sqrt(q.shape[-1])
        if not a.variant.fused:
            scores = a.load(a.store(scores, a.low))
        weights = a.load(a.store(attention.masked(scores).softmax(-1), a.low))
        return attention.join(a.store(a.product(torch.matmul, weights, v), a.low))

    def _loss(self, output: Tensor, target: Tensor) -> Tensor:
        a = self._arithmetic
        x = a.load(output)
        if self._loss_kind == "cross_entropy":
            logs = x.log_softmax(-1) if a.variant.fused else _RoundedLogSoftmax.apply(x, output.dtype)
            loss = F.nll_loss(a.load(a.store(logs, output.dtype)).flatten(0, -2), target.flatten())
        else:
            loss = LOSSES[self._loss_kind](x, target.to(x.dtype) if target.is_floating_point() else target)
        return loss.float()
