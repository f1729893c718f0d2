"""PyTorch's side: an ordinary eager loop."""

import time
from collections.abc import Callable

import torch

from ..data import synthetic_batch
from ..fp8 import quantize, scaled_mm
from ..model import Model
from ..training import HALF_TYPES, Autocast, Trainer, channels_last_format
from ..workload import Workload, all_layers
from .rounds import Block

# Enough for the loss scale to fall from 65,536 to where it stays.
_WARM_UP_STEPS = {"fp16": 16}


def timed(device: str, step: Callable[[], object]) -> Block:
    def now() -> float:
        if device != "cpu":
            torch.cuda.synchronize()
        return time.perf_counter()

    def block(steps: int) -> float:
        start = now()
        for _ in range(steps):
            step()
        return (now() - start) * 1000 / steps

    return block


def eager_steps(workload: Workload, device: str, precision: str, form: str, channels_last: bool) -> Block:
    torch.manual_seed(0)
    model = Model(workload, fused_attention=False)
    x, target = (tensor.to(device) for tensor in synthetic_batch(workload, model.output_shape))
    forward = Autocast(model.network, workload.loss, precision, device, channels_last)
    trainer = Trainer(workload, model.network, forward, precision, form)
    layout = channels_last_format(x) if channels_last else torch.contiguous_format
    # The copies match our input phase, and a change of layout is in our step too.
    block = timed(device, lambda: trainer.step(x.clone(memory_format=layout), target.clone()))
    block(_WARM_UP_STEPS.get(precision, 3))
    return block


def square_products(side: int, precision: str, device: str) -> Block:
    a, b = (torch.rand(side, side, device=device).mul(2).sub(1).to(HALF_TYPES[precision]) for _ in range(2))
    if precision == "fp8":
        a8, b8 = (quantize(matrix, torch.float8_e4m3fn) for matrix in (a, b))
        block = timed(device, lambda: scaled_mm(a8, b8, None, torch.bfloat16))
    else:
        block = timed(device, lambda: torch.matmul(a, b.T))
    block(3)
    return block


def other_algorithm(workload: Workload, device: str, precision: str, channels_last: bool) -> str:
    """Where PyTorch does not call what we call; empty if it does."""
    layers = all_layers(workload.layers)
    kinds = {layer.kind for layer in layers}
    if device == "cpu":
        return "CPU autocast follows other rules" if precision in HALF_TYPES else ""
    if precision == "fp8":
        return "eager PyTorch takes several kernels to quantise a tensor"
    grouped = any(layer.kind.startswith("conv") and layer.options.get("groups", 1) > 1 for layer in layers)
    if grouped and not channels_last and precision != "fp16":
        return "PyTorch has its own depthwise kernel"
    if precision == "bf16" and kinds & {"gru", "lstm"}:
        return "autocast may run RNNs in FP16"
    if precision == "bf16" and "batch_norm" in kinds:
        return "PyTorch has its own BF16 batch norm"
    return "PyTorch has its own CTC for these labels" if workload.loss == "ctc" else ""
