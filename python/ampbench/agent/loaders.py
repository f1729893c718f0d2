"""Watches the script's DataLoaders, and empties the queues that their workers fill while we pause."""

from __future__ import annotations

import copy
import weakref
from dataclasses import dataclass
from typing import Any

from .device import now_ms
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
        self._in_use: weakref.WeakSet[Any] = weakref.WeakSet()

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
                self._in_use.discard(iterator)
                raise
            epoch.owed -= 1
            return copy.deepcopy(epoch.spare), True
        self.latest = epoch
        self._in_use.add(iterator)
        epoch.given += 1
        at_edge = epoch.given <= max(1, epoch.workers) or epoch.given + epoch.owed == epoch.length
        return batch, at_edge and not epoch.is_short()

    def drain(self) -> None:
        """A full queue would hide a slow loader from a short block of steps."""
        for iterator in list(self._in_use):
            self._take(iterator, self.epochs[iterator].prefetched)

    def ms_per_batch(self) -> float | None:
        """An upper bound: of two batches for each worker, at least one is made from start to end."""
        self.drain()
        total = 0.0
        for iterator in list(self._in_use):
            workers, start = self.epochs[iterator].workers, now_ms()
            if not self._take(iterator, 2 * workers):
                return None
            total += (now_ms() - start) / max(1, workers)
        return total

    def _take(self, iterator: Any, count: int) -> bool:
        """False if the epoch has too few."""
        epoch = self.epochs[iterator]
        if epoch.is_short():
            return count == 0
        self.draining = True
        try:
            for _ in range(count):
                epoch.spare = next(iterator)
                epoch.owed += 1
        except StopIteration:
            return False
        finally:
            self.draining = False
        return True
