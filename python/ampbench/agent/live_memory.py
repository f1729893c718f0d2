"""The bytes that a step's tensors would hold on a GPU, after each of its operations."""

from __future__ import annotations

import weakref
from typing import Any

import torch
from torch.multiprocessing.reductions import StorageWeakRef

BLOCK = 512  # The caching allocator's unit.


def storages_keep_their_objects() -> bool:
    """From PyTorch 2.2 on, so that a weak reference can say when one is freed."""
    tensor = torch.empty(1, device="meta")
    return weakref.ref(tensor.untyped_storage())() is not None


def _batch_bytes(tensor: torch.Tensor) -> int:
    """Of a small slice of a dataset on the CPU, which alone would be copied to the GPU. Otherwise 0."""
    size = tensor.numel() * tensor.element_size()
    is_slice = tensor.is_cpu and not tensor.requires_grad and 8 * size < tensor.untyped_storage().nbytes()
    return size if is_slice else 0


class LiveMemory:
    def __init__(self) -> None:
        self._resident = 0  # Made before the step, and so live from its start.
        self.change = 0  # Since the step began.
        self._changes: list[int] = []
        self._live: dict[int, tuple[Any, int]] = {}
        self._told = storages_keep_their_objects()

    def note(self, inputs: list[torch.Tensor], outputs: list[torch.Tensor]) -> None:
        if not self._told:
            for key in [key for key, (reference, _) in self._live.items() if reference.expired()]:
                self._free(key)
        self._resident += sum(map(self._follow, inputs))
        made = sum(map(self._follow, outputs))
        self.change += made
        self._changes.append(self.change)

    def profile(self) -> list[int]:
        return [self._resident + change for change in self._changes]

    def _follow(self, tensor: torch.Tensor) -> int:
        """The bytes of its storage, if that is new to us."""
        if tensor.layout != torch.strided or type(tensor) not in (torch.Tensor, torch.nn.Parameter):
            return 0
        storage = tensor.untyped_storage()
        key = storage._cdata
        if key in self._live:
            return 0
        size = -(-(_batch_bytes(tensor) or storage.nbytes()) // BLOCK) * BLOCK
        reference = weakref.ref(storage, lambda _: self._free(key)) if self._told else StorageWeakRef(storage)
        self._live[key] = reference, size
        return int(size)

    def _free(self, key: int) -> None:
        self.change -= self._live.pop(key)[1]


def memory_lines(profile: list[int], doubled: list[int], batch: int) -> list[dict[str, float]]:
    """Memory at each operation is a line in the batch size. Returns those that are highest at some size."""
    if len(profile) != len(doubled):
        return []
    lines: list[dict[str, float]] = []
    for growth, fixed in sorted(
        {(two - one, 2 * one - two) for one, two in zip(profile, doubled)}, reverse=True
    ):
        if not lines or fixed > lines[-1]["fixed_bytes"]:
            lines.append({"fixed_bytes": fixed, "sample_bytes": growth / batch})
    return lines
