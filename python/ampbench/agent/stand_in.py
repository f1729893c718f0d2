"""Runs an operation on meta or CPU tensors so that its results have the shapes and strides of CUDA's."""

from __future__ import annotations

from typing import Any

import torch
from torch.utils._pytree import tree_map

# Most CPUs emulate these in 16 bits, a hundred times slower than FP32.
HEAVY = ("convolution", "convolution_backward", "mm", "addmm", "bmm", "baddbmm")
HALVES = (torch.float16, torch.bfloat16)


def tensors_in(values: Any) -> list[torch.Tensor]:
    found = []
    for value in values:
        if isinstance(value, torch.Tensor):
            found.append(value)
        elif isinstance(value, (list, tuple)):
            found += tensors_in(value)
    return found


def signature(value: Any) -> Any:
    if isinstance(value, torch.Tensor):
        return value.shape, value.stride(), value.dtype
    return tuple(map(signature, value)) if isinstance(value, (list, tuple)) else (type(value), value)


def on_meta(value: Any) -> Any:
    if not isinstance(value, torch.Tensor):
        return value
    return torch.empty_strided(value.shape, value.stride(), dtype=value.dtype, device="meta")


def fresh(outputs: Any) -> Any:
    return type(outputs)(map(fresh, outputs)) if isinstance(outputs, (list, tuple)) else on_meta(outputs)


def in_fp32(function: Any, args: Any, kwargs: Any) -> Any:
    """Computes in FP32, and gives results of the operands' type."""
    dtype = tensors_in(args)[0].dtype
    if dtype not in HALVES:
        return function(*args, **kwargs)

    def changed(old: torch.dtype, new: torch.dtype, values: Any) -> Any:
        return tree_map(lambda v: v.to(new) if isinstance(v, torch.Tensor) and v.dtype == old else v, values)

    return changed(torch.float32, dtype, function(*changed(dtype, torch.float32, args), **kwargs))


def with_cudnn_layout(operands: Any, outputs: Any) -> Any:
    """cuDNN works in channels-last if either the input or the weight is in it."""
    rank = operands[0].dim()
    if rank not in (4, 5):
        return outputs
    layout = torch.channels_last if rank == 4 else torch.channels_last_3d
    if not any(torch._prims_common.suggest_memory_format(tensor) == layout for tensor in operands):
        layout = torch.contiguous_format

    def laid_out(tensor: Any) -> Any:
        if tensor is None or tensor.dim() != rank:
            return tensor
        return torch.empty(tensor.shape, dtype=tensor.dtype, device="meta", memory_format=layout)

    return tuple(map(laid_out, outputs)) if isinstance(outputs, tuple) else laid_out(outputs)


class StandIn:
    def __init__(self) -> None:
        self.guesses = 0  # How often the model read the value of a meta tensor, which has none.
        self._results: dict[Any, Any] = {}  # Most meta kernels are slow Python, and layers repeat.
        self._previous = ""

    def run(self, func: Any, args: Any, kwargs: Any) -> Any:
        name = func.overloadpacket.__name__
        tensors = tensors_in(args)
        if any(tensor.is_meta for tensor in tensors):
            outputs = self._on_meta(func, name, args, kwargs)
        elif name in HEAVY and tensors[0].is_cpu and "out" not in kwargs:
            outputs = in_fp32(func, args, kwargs)
        else:
            outputs = func(*args, **kwargs)
        if not func.is_view:
            self._previous = name
        return outputs

    def _on_meta(self, func: Any, name: str, args: Any, kwargs: Any) -> Any:
        if func.is_view or name == "_unsafe_view" or torch.Tag.inplace_view in func.tags or "out" in kwargs:
            return func(*args, **kwargs)
        if name == "_local_scalar_dense":
            return self._guess(args[0].dtype)
        if name.endswith("_") and func.namespace == "aten":
            return args[0] if func._schema.returns else None
        key = func, signature(args), signature(tuple(kwargs.items()))
        if key not in self._results:
            # Token ids and masks may be real, so that what the model decides from them is right.
            args = tree_map(lambda v: on_meta(v) if isinstance(v, torch.Tensor) and v.dim() else v, args)
            outputs = func(*args, **kwargs)
            if name.startswith("convolution"):
                outputs = with_cudnn_layout(args[1:3] if name.endswith("backward") else args[:2], outputs)
            self._results[key] = outputs
        return fresh(self._results[key])

    def _guess(self, dtype: torch.dtype) -> Any:
        """What a healthy batch with no padding gives: all of a mask is set, and nothing is NaN."""
        self.guesses += 1
        if dtype == torch.bool:
            return self._previous == "all"
        return 1.0 if dtype.is_floating_point else 1
