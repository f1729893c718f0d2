"""A GPU's arithmetic on a CPU: operands are rounded as the GPU would round them, and summed in FP32."""

from __future__ import annotations

import contextlib
from typing import Any, Iterator

import torch
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_map

from .autocast import TYPES, Autocast
from .cuda_autocast import Rules, cast_all, cuda_rules
from .patches import Patches

_MATMULS = {"mm", "addmm", "bmm", "baddbmm", "addbmm", "mkldnn_rnn_layer"}
_CONVOLUTIONS = {"convolution", "convolution_backward"}


class Emulated(Rules):
    """Most CPUs' own 16-bit kernels are many times slower than this, and some sum in 16 bits."""

    def __init__(self) -> None:
        super().__init__()
        self.running: str | None = None  # The operation that a cast belongs to.

    def multiply(self, operation: Any, dtype: torch.dtype, args: Any, kwargs: Any) -> Any:
        narrow_of: dict[int, torch.Tensor] = {}

        def rounded(tensor: torch.Tensor) -> torch.Tensor:
            narrow = self.lowered(tensor, dtype)
            wide = narrow.float()
            narrow_of[id(wide)] = narrow.detach()
            return wide

        # Backward keeps the 16-bit values, as on a GPU, and not their FP32 twins.
        def pack(tensor: torch.Tensor) -> Any:
            narrow = narrow_of.get(id(tensor if tensor._base is None else tensor._base))
            return (
                (tensor.detach(), None)
                if narrow is None
                else (narrow, (tensor.shape, tensor.stride(), tensor.storage_offset()))
            )

        def unpack(packed: Any) -> Any:
            return packed[0] if packed[1] is None else packed[0].float().as_strided(*packed[1])

        name = operation._schema.name.split("::")[1]
        try:
            self.running = f"the cast of {name}'s input"
            args, kwargs = cast_all((args, kwargs), rounded)
            self.running = name
            with torch.autograd.graph.saved_tensors_hooks(pack, unpack):
                result = operation(*args, **kwargs)
            return cast_all(result, lambda tensor: tensor.to(dtype))
        finally:
            self.running = None


def _to_tf32(value: Any) -> Any:
    """Ten bits of fraction, to the nearest, with ties away from zero."""
    if not isinstance(value, torch.Tensor) or value.dtype != torch.float32 or value.is_sparse:
        return value
    return (value.view(torch.int32) + 0x1000).bitwise_and_(-0x2000).view(torch.float32)


class Tf32(TorchDispatchMode):
    def __init__(self, in_matmul: bool) -> None:
        super().__init__()
        self.rounded = _CONVOLUTIONS | (_MATMULS if in_matmul else set())

    def __torch_dispatch__(self, function: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        name = function.overloadpacket.__name__
        if name in self.rounded:
            # A bias is added in FP32.
            bias = 0 if "add" in name else 2 if name == "convolution" else None
            args = [value if place == bias else _to_tf32(value) for place, value in enumerate(args)]
        return function(*args, **(kwargs or {}))


class SameRandomness(TorchDispatchMode):
    """Random numbers are drawn in FP32, since what a seed gives depends on the type."""

    def __torch_dispatch__(self, function: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        names = [argument.name for argument in function._schema.arguments]
        if "dropout_p" in names:
            # A GPU's fused attention draws inside its kernel, and each precision has another kernel.
            place = names.index("dropout_p")
            args = [0.0 if i == place else value for i, value in enumerate(args)]
            return function(*args, **{**kwargs, **({"dropout_p": 0.0} if "dropout_p" in kwargs else {})})
        like = args[0] if args and isinstance(args[0], torch.Tensor) else None
        dtype = kwargs.get("dtype") or (like.dtype if like is not None else None)
        if (
            torch.Tag.nondeterministic_seeded not in function.tags
            or dtype not in TYPES.values()
            or "rnn" in function.name()
        ):
            return function(*args, **kwargs)
        wide = function(
            *cast_all(args, torch.Tensor.float),
            **{**kwargs, **({"dtype": torch.float32} if kwargs.get("dtype") else {})},
        )
        if function._schema.is_mutable and like is not None:
            return like.copy_(wide)
        return tree_map(lambda x: x.to(dtype) if x.dtype == torch.float32 else x, wide)


class StaysWide(TorchFunctionMode):
    """A model with 16-bit weights may cast to their type by name, which its FP32 twin must not."""

    def __torch_function__(self, function: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        result = function(*args, **(kwargs or {}))
        if not isinstance(result, torch.Tensor) or result.dtype not in TYPES.values():
            return result
        is_cast = getattr(function, "__name__", "") in ("to", "type", "half", "bfloat16")
        return (args[0] if is_cast else result).to(result.device, torch.float32)


@contextlib.contextmanager
def as_on_a_gpu(autocast: Autocast, precision: str) -> Iterator[Emulated | None]:
    """Inside it, the case's autocast does what CUDA's would. On a GPU that takes nothing."""
    with Patches() as scope:
        rules = Emulated() if autocast.device_type == "cpu" and precision in TYPES else None
        if rules is not None:
            scope.enter_context(cuda_rules(rules))
            scope.set(autocast, "refuses_bce", True)
        elif autocast.device_type == "cpu" and precision in ("tf32", "torch-default"):
            scope.enter_context(Tf32(in_matmul=precision == "tf32"))
        yield rules
