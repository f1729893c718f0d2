"""Imposes a case's other settings: layout, TF32, the optimizer's form, torch.compile and inference."""

from __future__ import annotations

import inspect
from typing import Any

import torch
from torch import nn
from torch.optim import Optimizer

from .patches import Function, Patches

_CHANNELS_LAST = {4: torch.channels_last, 5: torch.channels_last_3d}


def in_layout(value: Any, layout: str) -> Any:
    if (
        not isinstance(value, torch.Tensor)
        or value.dim() not in _CHANNELS_LAST
        or not value.is_floating_point()
    ):
        return value
    wanted = _CHANNELS_LAST[value.dim()] if layout == "channels_last" else torch.contiguous_format
    # Not contiguous(), which leaves a 1x1 filter's strides, and so its layout, as they are.
    return value.to(memory_format=wanted)


def layout_of(weights: list[torch.Tensor]) -> str:
    filters = [weight for weight in weights if weight.dim() in _CHANNELS_LAST]
    is_last = any(
        not w.is_contiguous() and w.is_contiguous(memory_format=_CHANNELS_LAST[w.dim()]) for w in filters
    )
    return "channels_last" if is_last else "contiguous"


def impose_layout(patches: Patches, weights: list[torch.Tensor], layout: str) -> None:
    def set_strides(weight: torch.Tensor, strides: tuple[int, ...]) -> None:
        for tensor in (weight, weight.grad):
            if tensor is not None:
                tensor.data = tensor.new_empty_strided(tensor.shape, strides).copy_(tensor.data)

    for weight in weights:
        if weight.dim() in _CHANNELS_LAST:
            patches.callback(set_strides, weight, weight.stride())
            set_strides(weight, in_layout(weight.detach(), layout).stride())


def tf32_switches() -> tuple[bool, bool]:
    """For matmul, and for cuDNN."""
    backends = torch.backends
    if hasattr(backends.cudnn, "conv"):  # From PyTorch 2.9, whose old switches raise once the new are used.
        return backends.cuda.matmul.fp32_precision == "tf32", backends.cudnn.conv.fp32_precision == "tf32"
    return backends.cuda.matmul.allow_tf32, backends.cudnn.allow_tf32


def _restore_inheriting(switch: Any, value: str) -> None:
    """A switch shows what it inherits as its own, and writing that back would pin it."""
    switch.fp32_precision = "none"
    if switch.fp32_precision != value:
        switch.fp32_precision = value


def impose_tf32(patches: Patches, matmul: bool, cudnn: bool) -> None:
    backends = torch.backends
    if hasattr(backends.cudnn, "conv"):
        for switch in (backends.cuda.matmul, backends.mkldnn.matmul):
            patches.callback(_restore_inheriting, switch, switch.fp32_precision)
        for switch in (backends.cudnn.conv, backends.cudnn.rnn):
            patches.callback(setattr, switch, "fp32_precision", switch.fp32_precision)
    own_matmul, own_cudnn = tf32_switches()
    try:
        level = torch.get_float32_matmul_precision()
    except RuntimeError:
        level = "highest"  # The script uses the new switches, and has left this one alone.
    patches.callback(torch.set_float32_matmul_precision, level)
    patches.callback(setattr, backends.cudnn, "allow_tf32", own_cudnn)
    if matmul != own_matmul or level == "medium":
        torch.set_float32_matmul_precision("high" if matmul else "highest")
    backends.cudnn.allow_tf32 = cudnn
    if hasattr(backends.cudnn, "conv") and not cudnn:
        # The old switch leaves these to inherit from torch.backends.fp32_precision, which may say TF32.
        backends.cudnn.conv.fp32_precision = backends.cudnn.rnn.fp32_precision = "ieee"


def pin_cudnn_switch(patches: Patches, name: str, value: bool) -> None:
    """The script's own assignments are ignored until `patches` closes."""
    cudnn = torch.backends.cudnn
    patches.callback(setattr, cudnn, name, getattr(cudnn, name))
    setattr(cudnn, name, value)
    patches.set(type(cudnn), name, property(lambda _: value, lambda _, ignored: None))


def optimizer_form(optimizer: Optimizer, device_type: str) -> str:
    group = optimizer.param_groups[0]
    if group.get("fused") or type(optimizer).__name__.startswith("Fused"):
        return "fused"
    foreach = group.get("foreach", False)
    return "foreach" if foreach or (foreach is None and device_type == "cuda") else "single"


def form_refusal(optimizer: Optimizer, form: str) -> str:
    """Why this optimizer cannot take that form, in this PyTorch and on this device. Empty if it can."""
    kind = type(optimizer)
    option = "fused" if form == "fused" else "foreach"
    if option not in optimizer.defaults or option not in inspect.signature(kind).parameters:
        return f"{kind.__name__} has no {option} form"
    if form == "fused":
        weight = nn.Parameter(torch.zeros_like(optimizer.param_groups[0]["params"][0].flatten()[:1]))
        weight.grad = torch.zeros_like(weight)
        try:
            inspect.unwrap(kind.step)(kind([weight], lr=1e-3, fused=True))
        except RuntimeError as error:
            return f"{kind.__name__} cannot be fused here: {error}"
    return ""


def impose_optimizer_form(patches: Patches, optimizer: Optimizer, form: str) -> None:
    """After its state is restored."""
    for group in optimizer.param_groups:
        options = {"foreach": form == "foreach", "fused": form == "fused"}
        options = {name: value for name, value in options.items() if name in group}
        patches.callback(group.update, {name: group[name] for name in options})
        group.update(options)
        for parameter in group["params"]:
            state = optimizer.state.get(parameter, {})
            if isinstance(state.get("step"), torch.Tensor) and not group.get("capturable"):
                state["step"] = state["step"].to(parameter.device if form == "fused" else "cpu")
    patches.set(optimizer, "_step_supports_amp_scaling", form == "fused")


def impose_compile(patches: Patches, module: nn.Module, compiled: Function, before: Function) -> None:
    """Where Module.compile() puts it. Our hooks do nothing inside it, so `before` stands in for them."""

    def call(*args: Any, **kwargs: Any) -> Any:
        args, kwargs = before(module, args, kwargs) or (args, kwargs)
        return compiled(*args, **kwargs)

    patches.set(module, "_compiled_call_impl", call)


def impose_inference(patches: Patches, roots: list[nn.Module]) -> None:
    patches.callback(torch.set_grad_enabled, torch.is_grad_enabled())
    for root in roots:
        for module in root.modules():
            patches.set(module, "training", False)
