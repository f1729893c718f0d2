"""Ranges in the program's own NVTX domain, which torch.cuda.nvtx cannot reach."""

from __future__ import annotations

import ctypes
import os
from typing import Any


class Ranges:
    """Does nothing unless a tool such as Nsight Systems is attached."""

    def __init__(self, settings: dict[str, Any]) -> None:
        path = settings.get("nvtx_library")
        self.library = ctypes.PyDLL(path) if path and os.environ.get("NVTX_INJECTION64_PATH") else None
        self.colours: dict[str, int] = settings.get("nvtx_colours", {})
        self.registered: dict[str, ctypes.c_void_p] = {}
        if self.library:
            self.library.ampbench_nvtx_register.restype = ctypes.c_void_p

    def push(self, name: str) -> None:
        if not self.library:
            return
        if name not in self.registered:
            handle = self.library.ampbench_nvtx_register(name.encode(errors="replace"))
            self.registered[name] = ctypes.c_void_p(handle)
        self.library.ampbench_nvtx_push(self.registered[name], self.colours.get(name, self.colours[""]))

    def pop(self) -> None:
        if self.library:
            self.library.ampbench_nvtx_pop()
