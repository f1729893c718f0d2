"""Imposes a case's autocast on a loop, whose own regions follow the case and whose FP32 islands stay."""

from __future__ import annotations

import linecache
import re
import sys
import threading
import weakref
from dataclasses import dataclass
from types import FrameType
from typing import Any

import torch
from torch.utils._pytree import tree_map

from .patches import Function, Patches

TYPES = {"fp16": torch.float16, "bf16": torch.bfloat16}


def autocast_type(device_type: str) -> torch.dtype | None:
    if hasattr(torch, "get_autocast_dtype"):  # From PyTorch 2.4.
        return torch.get_autocast_dtype(device_type) if torch.is_autocast_enabled(device_type) else None
    if device_type == "cpu":
        return torch.get_autocast_cpu_dtype() if torch.is_autocast_cpu_enabled() else None
    return torch.get_autocast_gpu_dtype() if torch.is_autocast_enabled() else None


def set_autocast_type(device_type: str, dtype: torch.dtype | None) -> None:
    if hasattr(torch, "set_autocast_dtype"):
        torch.set_autocast_enabled(device_type, dtype is not None)
        if dtype is not None:
            torch.set_autocast_dtype(device_type, dtype)
        return
    on_cpu = device_type == "cpu"
    (torch.set_autocast_cpu_enabled if on_cpu else torch.set_autocast_enabled)(dtype is not None)
    if dtype is not None:
        (torch.set_autocast_cpu_dtype if on_cpu else torch.set_autocast_gpu_dtype)(dtype)


def keep_in_fp32(patches: Patches, module: torch.nn.Module, device_type: str) -> None:
    """What the lines that we print for a kept module do."""
    open_regions: dict[int, list[Any]] = {}

    def widened(value: Any) -> Any:
        return value.float() if isinstance(value, torch.Tensor) and value.is_floating_point() else value

    def enter(_: Any, args: Any, kwargs: Any) -> Any:
        region = torch.autocast(device_type, enabled=False)
        region.__enter__()
        open_regions.setdefault(threading.get_ident(), []).append(region)
        return tree_map(widened, (args, kwargs))

    def leave(*_: Any) -> None:
        if open_regions.get(threading.get_ident()):
            open_regions[threading.get_ident()].pop().__exit__(None, None, None)

    patches.before_forward(module, enter)
    patches.after_forward(module, leave)


def _is_written_as_false() -> bool:
    """Whether the call that is now making a region says `enabled=False`, and not `enabled=use_amp`."""
    frame: FrameType | None = sys._getframe(1)
    while frame is not None and frame.f_globals.get("__name__", "").startswith(
        ("torch.", __package__, "contextlib")
    ):
        frame = frame.f_back
    if frame is None:
        return True
    statement = ""
    for number in range(frame.f_lineno, frame.f_lineno + 8):
        statement += linecache.getline(frame.f_code.co_filename, number).partition("#")[0]
        if statement.count("(") <= statement.count(")"):
            break
    return not statement or re.search(r"\bFalse\b", statement) is not None


@dataclass
class Region:
    """One of the script's own `with torch.autocast(...)` blocks."""

    device_type: str
    dtype: torch.dtype | None  # None where it turns autocast off.
    is_switch: bool = False  # It is off only because the script's AMP flag is.
    follows: bool = False


class Autocast:
    def __init__(self, patches: Patches) -> None:
        self.device_type = "cpu"
        self.precision = "as-is"
        self.learning = True
        self.own_types: set[tuple[str, torch.dtype]] = set()
        self.names_cuda = False  # In a region that is not written as off.
        self.thread = threading.get_ident()
        self.paused = False  # In backward, whose regions only repeat what forward had.
        self.moved_bce = False
        self.refuses_bce = False  # As CUDA's autocast does.
        self._regions: list[Region] = []
        self._in_forward = False
        self._switches: weakref.WeakSet[Any] = weakref.WeakSet()
        patches.wrap(torch.autocast, "__init__", self._make, compilable=True)
        patches.wrap(torch.autocast, "__enter__", self._enter, compilable=True)
        patches.wrap(torch.autocast, "__exit__", self._exit, compilable=True)
        patches.wrap(torch.nn.functional, "binary_cross_entropy", self._bce, compilable=True)
        patches.callback(self.impose, "as-is")

    def impose(self, precision: str) -> None:
        changes = precision != "as-is" or self.precision != "as-is"
        self.precision, self._in_forward = precision, False
        if changes:
            self._apply()
        torch.clear_autocast_cache()

    def in_switched_off_region(self) -> bool:
        region = self._innermost()
        return region is not None and region.is_switch

    def begin_forward(self, override_switch: bool) -> None:
        if self.precision == "as-is":
            return
        region = self._innermost()
        if region is None:
            self._in_forward = True
        elif override_switch:
            region.follows = True
        self._apply()

    def end_forward(self) -> None:
        if self._in_forward:
            self._in_forward = False
            self._apply()
            torch.clear_autocast_cache()

    def _innermost(self) -> Region | None:
        return next((r for r in reversed(self._regions) if r.device_type == self.device_type), None)

    def _apply(self) -> None:
        region = self._innermost()
        if self.precision == "as-is":
            set_autocast_type(self.device_type, region.dtype if region else None)
            return
        on = self._in_forward if region is None else region.dtype is not None or region.follows
        set_autocast_type(self.device_type, TYPES.get(self.precision) if on else None)

    def is_on_thread(self) -> bool:
        return threading.get_ident() == self.thread and not self.paused

    def in_island(self) -> bool:
        """For any device, since a region that names CUDA does nothing on a laptop, and would on a GPU."""
        return bool(self._regions) and self._regions[-1].dtype is None and not self._regions[-1].is_switch

    def _is_ours(self, region: Any) -> bool:
        return self.is_on_thread() and region.device in ("cpu", "cuda")

    def _make(self, original: Function, region: Any, *args: Any, **kwargs: Any) -> None:
        original(region, *args, **kwargs)
        if self.learning and not region._enabled and not _is_written_as_false():
            self._switches.add(region)
            self.names_cuda = self.names_cuda or region.device == "cuda"

    def _enter(self, original: Function, region: Any) -> Any:
        entered = original(region)
        if self._is_ours(region):
            dtype = autocast_type(region.device)
            if self.learning and dtype is not None:
                self.own_types.add((region.device, dtype))
            self._regions.append(Region(region.device, dtype, self.learning and region in self._switches))
            if self.precision != "as-is":
                self._apply()
        return entered

    def _exit(self, original: Function, region: Any, *exception: Any) -> Any:
        result = original(region, *exception)
        if self._is_ours(region) and self._regions:
            self._regions.pop()
            # What it put back may be another case's, if a step ended inside it.
            if not self.learning:
                self._apply()
        return result

    def _bce(
        self, original: Function, input: torch.Tensor, target: torch.Tensor, *args: Any, **kwargs: Any
    ) -> Any:
        """CUDA's autocast refuses this loss, so a user must move it out, as we do."""
        if self.precision not in TYPES or not (self.refuses_bce or input.is_cuda):
            return original(input, target, *args, **kwargs)
        self.moved_bce = True
        with torch.autocast(input.device.type, enabled=False):
            return original(input.float(), target.float(), *args, **kwargs)
