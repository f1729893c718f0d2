"""Watches the script's DataLoaders, and empties the queues that their workers fill while we pause."""

from __future__ import annotations

import copy
import weakref
from dataclasses import dataclass
from typing import Any

from .patches import Function


@dataclass
class Epoch:
    """One pass over a loader."""

    length: int | None
    workers: int
    prefetched: int
    pinned: bool
    given: int = 0
    owed: int = 0  # Batches that we took. The script gets a spare for each at the end, so its count holds.
    spare: Any = None

    def is_short(self) -> bool:
        """Its start and end are then most of what the script does, and are timed with the rest."""
        return self.length is not None and self.length <= self.prefetched + 2 * max(1, self.workers) + 1


class Loaders:
    def __init__(self) -> None:
        self.epochs: weakref.WeakKeyDictionary[Any, Epoch] = weakref.WeakKeyDictionary()
        self.latest: Epoch | None = None
        self.draining = False
        self._lately: weakref.WeakSet[Any] = weakref.WeakSet()

    def begin_epoch(self, loader: Any, iterator: Any) -> None:
        try:
            length = len(loader)
        except (TypeError, NotImplementedError):
            length = None
        workers = loader.num_workers
        self.epochs[iterator] = Epoch(
            length, workers, workers * (loader.prefetch_factor or 0), loader.pin_memory
        )

    def next_batch(self, fetch: Function, iterator: Any) -> tuple[Any, bool]:
        """The batch, and whether it lies at an epoch's edge, where the loader is not in its steady state."""
        epoch = self.epochs.get(iterator)
        if epoch is None:
            return fetch(iterator), False
        try:
            batch = fetch(iterator)
        except StopIteration:
            if epoch.owed == 0:
                raise
            epoch.owed -= 1
            return copy.deepcopy(epoch.spare), True
        self.latest = epoch
        self._lately.add(iterator)
        epoch.given += 1
        at_edge = epoch.given <= max(1, epoch.workers) or epoch.given + epoch.owed == epoch.length
        return batch, at_edge and not epoch.is_short()

    def drain(self) -> None:
        """A full queue would hide a slow loader from a short block of steps."""
        self.draining = True
        try:
            for iterator in list(self._lately):
                epoch = self.epochs[iterator]
                for _ in range(0 if epoch.is_short() else epoch.prefetched):
                    batch = next(iterator, self)
                    if batch is self:
                        break
                    epoch.spare = batch
                    epoch.owed += 1
        finally:
            self.draining = False
            self._lately.clear()
