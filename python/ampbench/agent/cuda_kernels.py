"""What CUDA runs as one kernel and other devices take apart: attention, RNNs, dropout and optimizers."""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Iterator
from typing import Any

import torch
from torch.optim.optimizer import register_optimizer_step_post_hook, register_optimizer_step_pre_hook
from torch.utils._pytree import tree_flatten, tree_unflatten

from .patches import replaced_kernels
from .stand_in import in_fp32, on_meta, tensors_in

CUDNN_RNN_MODES = {"rnn_relu": 0, "rnn_tanh": 1, "lstm": 2, "gru": 3}
ATTENTION = "scaled_dot_product_attention"


def with_defaults(op: Any, args: Any, kwargs: Any) -> list[Any]:
    return [*args, *(kwargs.get(one.name, one.default_value) for one in op._schema.arguments[len(args) :])]


def rnn_arguments(op: Any, values: list[Any]) -> list[Any]:
    """In the order of _cudnn_rnn's, which is what a trace or a real GPU gives."""
    packed = op._overloadname == "data"
    x, (state, weights, _, layers, *flags) = values[0], values[2 if packed else 1 :]
    hidden, cell = state if isinstance(state, (list, tuple)) else (state, None)
    mode = CUDNN_RNN_MODES[op.overloadpacket.__name__]
    batch_first = not packed and flags[3]
    return [
        x,
        weights,
        None,
        None,
        hidden,
        cell,
        mode,
        hidden.shape[2],
        0,
        layers,
        batch_first,
        None,
        None,
        flags[2],
    ]


def meta_outputs(op: Any, values: list[Any]) -> Any:
    name = op.overloadpacket.__name__
    if name == ATTENTION:
        query, value = values[0], values[2]
        shape = [*query.shape[:-1], value.shape[-1]]
        # The fused kernels keep a token's heads together, which makes the reshape after them free.
        return value.new_empty([shape[0], shape[2], shape[1], shape[3]]).transpose(1, 2).detach()
    if name not in CUDNN_RNN_MODES:
        return on_meta(values[0])
    x, _, _, _, hidden, cell, *_, both_ways = rnn_arguments(op, values)
    y = torch.empty([*x.shape[:-1], hidden.shape[2] * (1 + both_ways)], dtype=x.dtype, device="meta")
    return (y, on_meta(hidden)) if cell is None else (y, on_meta(hidden), on_meta(cell))


def eager_kernel(op: Any) -> Any:
    """op.decompose() prefers a kernel in Python, whose LSTM has a wrong shape in PyTorch 2.3."""
    return functools.partial(op._op_dk, torch._C.DispatchKey.CompositeImplicitAutograd)


class WholeKernel(torch.autograd.Function):  # type: ignore[misc, unused-ignore]
    """Recorded as one call in each direction, and keeps only what CUDA's kernel keeps."""

    @staticmethod
    def forward(ctx: Any, recorder: Any, op: Any, tree: Any, *flat: Any) -> Any:
        args, kwargs = tree_unflatten(list(flat), tree)
        values, name = with_defaults(op, args, kwargs), op.overloadpacket.__name__
        tensors = tensors_in(flat)
        with recorder.paused():
            is_meta = any(tensor.is_meta for tensor in tensors)
            outputs = meta_outputs(op, values) if is_meta else in_fp32(eager_kernel(op), args, kwargs)
            kept = tensors_in([outputs])[:1] if name == ATTENTION else []
            if name in CUDNN_RNN_MODES:
                name, values = "_cudnn_rnn", rnn_arguments(op, values)
                if any(ctx.needs_input_grad):  # cuDNN's reserve holds each layer's gates and output.
                    gates = (1, 1, 4, 3)[values[6]]
                    kept = [outputs[0].new_empty(outputs[0].numel() * values[9] * (gates + 1), device="meta")]
            recorder.add(name, values, outputs)
            recorder.memory.note([], kept)
        ctx.save_for_backward(*tensors, *kept)
        ctx.call = (
            recorder,
            op,
            tree,
            name,
            [None if isinstance(item, torch.Tensor) else (item,) for item in flat],
        )
        return outputs

    @staticmethod
    def backward(ctx: Any, *output_gradients: Any) -> Any:
        recorder, op, tree, name, others = ctx.call
        saved, needed = iter(ctx.saved_tensors), ctx.needs_input_grad[3:]
        with recorder.paused():
            flat = [
                other[0] if other else next(saved).detach().requires_grad_(need)
                for other, need in zip(others, needed)
            ]
            args, kwargs = tree_unflatten(flat, tree)
            wanted = [item for item, need in zip(flat, needed) if need]
            if wanted[0].is_meta:
                gradients = [torch.empty_like(item) for item in wanted]
            else:
                with torch.enable_grad():
                    outputs = tensors_in([in_fp32(eager_kernel(op), args, kwargs)])
                gradients = list(torch.autograd.grad(outputs, wanted, output_gradients, allow_unused=True))
            values = with_defaults(op, args, kwargs)
            recorder.add(
                f"{name}_backward",
                rnn_arguments(op, values) if name == "_cudnn_rnn" else values,
                tuple(gradients),
            )
        return None, None, None, *(gradients.pop(0) if need else None for need in needed)


def whole_operations() -> list[Any]:
    aten = torch.ops.aten
    rnns = [getattr(getattr(aten, name), form) for name in CUDNN_RNN_MODES for form in ("input", "data")]
    norms = [aten.rms_norm.default] if hasattr(aten, "rms_norm") else []
    return [aten.scaled_dot_product_attention.default, aten.dropout.default, *rnns, *norms]


def run_whole(recorder: Any, op: Any, args: Any, kwargs: Any) -> Any:
    """Any composite operation: whole if CUDA has a kernel for it, and otherwise in its parts."""
    # The fused attention kernels take only [batch, heads, tokens, size].
    unfused = op is torch.ops.aten.scaled_dot_product_attention.default and args[0].dim() != 4
    if op not in whole_operations() or unfused or args[0].is_cuda or recorder.is_paused:
        return eager_kernel(op)(*args, **kwargs)
    if op is torch.ops.aten.dropout.default:
        x, probability, train = args
        return (
            torch.native_dropout(x, probability, True)[0]
            if train and 0 < probability < 1
            else eager_kernel(op)(*args)
        )
    flat, tree = tree_flatten((args, kwargs))
    return WholeKernel.apply(recorder, op, tree, *flat)


@contextlib.contextmanager
def foreach_optimizers(recorder: Any) -> Iterator[None]:
    """Left to choose, an optimizer takes its foreach form on CUDA, and a loop over tensors elsewhere."""
    changed: list[dict[str, Any]] = []

    def before(optimizer: Any, *_: Any) -> None:
        recorder.in_optimizer = True
        for group in optimizer.param_groups:
            recorder.gradients.update({id(p): p.numel() for p in group["params"] if p.requires_grad})
            if (
                group.get("foreach", False) is None
                and not group.get("fused")
                and not group.get("differentiable")
            ):
                group["foreach"] = True
                changed.append(group)

    def after(*_: Any) -> None:
        recorder.in_optimizer = False
        while changed:
            changed.pop()["foreach"] = None

    hooks = register_optimizer_step_pre_hook(before), register_optimizer_step_post_hook(after)
    try:
        yield
    finally:
        after()
        for hook in hooks:
            hook.remove()


@contextlib.contextmanager
def as_on_cuda(recorder: Any) -> Iterator[None]:
    # In the dispatcher, since a TorchFunctionMode does not see the calls inside nn.MultiheadAttention.
    kernels = [
        (op, lambda *args, op=op, **kwargs: run_whole(recorder, op, args, kwargs), key)
        for op in whole_operations()
        for key in ("AutogradCPU", "AutogradMeta")
    ]
    with replaced_kernels(kernels), foreach_optimizers(recorder):
        yield
