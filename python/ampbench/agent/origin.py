"""Follows each value that is not finite back to the operation that made it, in forward and in backward."""

from __future__ import annotations

import bisect
import math
import os
import sys
from dataclasses import dataclass
from types import FrameType
from typing import Any, Callable

import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_flatten

from .figures import largest_finite

_HALF = torch.finfo(torch.float16)
_LEAST_HALF = 2.0**-25  # Anything smaller rounds to zero.
_UNWRITTEN = ("empty", "new_empty", "resize")


@dataclass
class Origin:
    order: int
    kind: str  # "result", "constant", or "mask" for an infinity that was meant.
    module: str  # Empty outside every module.
    operation: str
    direction: str
    source: str = ""
    value: float | None = None  # The constant, or what was too large to cast.


def _source_line() -> str:
    """The innermost line that is the user's, or a library's other than PyTorch."""
    frame: FrameType | None = sys._getframe()
    while frame is not None and frame.f_globals.get("__name__", "").split(".")[0] in (
        "torch",
        __name__.split(".")[0],
        "contextlib",
    ):
        if frame.f_code.co_name == "replay":
            return ""
        frame = frame.f_back
    return f"{os.path.basename(frame.f_code.co_filename)}:{frame.f_lineno}" if frame else ""


def _floats(value: Any) -> list[torch.Tensor]:
    leaves = tree_flatten(value)[0]
    return [
        t
        for t in leaves
        if isinstance(t, torch.Tensor)
        and t.is_floating_point()
        and t.numel()
        and not t.is_sparse
        and not t.is_nested
    ]


def _key(tensor: torch.Tensor) -> int:
    return tensor.untyped_storage().data_ptr()


class Tracer(TorchDispatchMode):
    def __init__(self, operation_name: Callable[[], str | None]) -> None:
        super().__init__()
        self.peak: Origin | None = None  # The largest FP16 value in forward.
        self.raised: Origin | None = None
        self.first_overflow: Origin | None = None  # In FP16's forward, whether or not it reaches an output.
        self.direction = "forward"
        self._operation_name = operation_name
        self._origins: dict[int, Origin] = {}
        self._vanished: dict[int, Origin] = {}  # Zeros where a small constant should have been.
        self._count = 0
        self._module = ""
        # Autograd numbers its nodes in order, which tells in backward whose each one is.
        self._first_nodes: list[int] = [0]
        self._owners: list[str] = [""]

    def now_in(self, module: str) -> None:
        if self.direction == "forward":
            self._module = module
            self._first_nodes.append(torch._C._autograd._get_sequence_nr())
            self._owners.append(module)

    def origin_of(self, tensor: torch.Tensor) -> Origin | None:
        origin = None if tensor.is_sparse else self._origins.get(_key(tensor))
        return origin if origin is not None and origin.kind != "mask" else None

    def __torch_dispatch__(self, function: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        name = function.overloadpacket.__name__
        if function.is_view or name.startswith(_UNWRITTEN):
            return function(*args, **(kwargs or {}))
        self._count += 1
        try:
            result = function(*args, **(kwargs or {}))
        except RuntimeError as error:
            if "without overflow" in str(error):
                self.raised = self._here("constant", name, max(_scalars(args, kwargs), key=abs, default=None))
            raise
        for tensor in _floats(result):
            low, high = (bound.item() for bound in torch.aminmax(tensor))
            if math.isfinite(low) and math.isfinite(high):
                if not function._schema.is_mutable:
                    self._origins.pop(_key(tensor), None)
                self._watch_finite(tensor, name, low, high, args)
            else:
                self._watch_overflow(tensor, self._blame(tensor, name, args, kwargs), high)
        return result

    def _watch_overflow(self, tensor: torch.Tensor, origin: Origin, high: float) -> None:
        self._origins[_key(tensor)] = origin
        # A mask that is added to scores may well reach -inf.
        is_overflow = origin.kind == "result" and high == math.inf and tensor.dtype == torch.float16
        if is_overflow and self.direction == "forward":
            self.first_overflow = self.first_overflow or origin

    def _here(self, kind: str, name: str, value: float | None = None) -> Origin:
        if self.direction == "forward":
            return Origin(
                self._count,
                kind,
                self._module,
                self._operation_name() or name,
                "forward",
                _source_line(),
                value,
            )
        node = torch._C._current_autograd_node()
        number = node._sequence_nr() if node is not None else 0
        owner = self._owners[bisect.bisect_right(self._first_nodes, number) - 1]
        return Origin(self._count, kind, owner, name if node is None else node.name(), "backward", "", value)

    def _watch_finite(self, tensor: torch.Tensor, name: str, low: float, high: float, args: Any) -> None:
        if tensor.dtype != torch.float16:
            return
        inherited = (
            next((self._vanished[_key(t)] for t in _floats(args) if _key(t) in self._vanished), None)
            if self._vanished
            else None
        )
        self._vanished.pop(_key(tensor), None)
        tiny = next((x for x in _scalars(args, None) if 0 < abs(x) < _LEAST_HALF), None)
        if (inherited or tiny) and low <= 0 <= high and bool((tensor == 0).any()):
            self._vanished[_key(tensor)] = inherited or self._here("constant", name, tiny)
        if self.direction == "backward" or max(-low, high) <= ((self.peak and self.peak.value) or 0):
            return
        # A mask fills many places with one large negative number.
        is_mask = (
            low <= -1e3
            and int((tensor <= 0.99 * low).sum()) * 100 > tensor.numel() > 0
            and (tensor.numel() > 100 or low in (_HALF.min, -1e4))
        )
        value = high if is_mask else max(-low, high)
        if value > ((self.peak and self.peak.value) or 0):
            self.peak = self._here("result", name, value)

    def _blame(self, tensor: torch.Tensor, name: str, args: Any, kwargs: Any) -> Origin:
        inputs = _floats((args, kwargs))
        known = [self._origins[_key(t)] for t in inputs if _key(t) in self._origins]
        harmful = [origin for origin in known if origin.kind != "mask"]
        only_minus_infinity = not bool((tensor.isnan() | tensor.isposinf()).any())
        if harmful:
            # A mask's constant that became -inf is harmless beside a true overflow.
            return min(harmful, key=lambda origin: (origin.kind == "constant", origin.order))
        scalars = _scalars(args, kwargs)
        was_given = (
            known
            or not all(map(math.isfinite, scalars))
            or any(t is not tensor and not t.isfinite().all() for t in inputs)
        )
        if was_given and (only_minus_infinity or math.inf in scalars):
            return self._here("mask", name)
        if vanished := next((self._vanished[_key(t)] for t in inputs if _key(t) in self._vanished), None):
            return vanished
        limit = torch.finfo(tensor.dtype).max
        if too_large := [x for x in scalars if limit < abs(x) < math.inf]:
            return self._here("constant", name, too_large[0])
        if name not in ("_to_copy", "copy_"):
            return self._here("result", name)
        source = inputs[-1]
        lost = source[source.abs() > limit].float()
        if lost.numel() == 0:
            return self._here("result", name)
        is_constant = (
            self.direction == "forward"
            and lost.max() <= 0.999 * lost.min()
            and (lost.numel() > 1 or source.numel() == 1)
        )
        return (
            self._here("constant", name, lost.min().item())
            if is_constant
            else self._here("result", name, largest_finite(source))
        )


def _scalars(args: Any, kwargs: Any) -> list[float]:
    return [leaf for leaf in tree_flatten((args, kwargs))[0] if isinstance(leaf, float)]
