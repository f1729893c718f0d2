"""Which optimizer's step ends a training step, and what comes between two such ends.

Accumulation has several backward passes in a step, and a GAN has two optimizers.
"""

from __future__ import annotations

import weakref

from torch.optim import Optimizer

# An optimizer that has not stepped by then is taken to be unused.
_MOST_STEPS_TO_WAIT = 12


class Rhythm:
    def __init__(self) -> None:
        self.made: weakref.WeakSet[Optimizer] = weakref.WeakSet()
        self.stepping: list[Optimizer] = []  # In the order of their first steps.
        self.closer: Optimizer | None = None
        # Optimizers as they stepped, with None for a backward pass.
        self.events: list[Optimizer | None] = []
        self.pattern: list[Optimizer | None] = []

    def inner(self, optimizer: Optimizer) -> None:
        """It is stepped by another optimizer, which stands for it."""
        if all(optimizer is not other for other in self.stepping):
            self.made.discard(optimizer)

    def backward(self) -> None:
        self.events.append(None)

    def closes_step(self, optimizer: Optimizer) -> bool:
        self.events.append(optimizer)
        if self.closer is None:
            if optimizer not in self.stepping:
                self.stepping.append(optimizer)
            waited = sum(event is not None for event in self.events) >= _MOST_STEPS_TO_WAIT
            if waited or all(other in self.stepping for other in self.made):
                self.closer = self.stepping[-1]
        return optimizer is self.closer

    def is_lost(self) -> bool:
        """True once the script has gone on to train something else."""
        return bool(self.pattern) and sum(e is not None for e in self.events) > 4 * len(self.pattern) + 20

    def next_step(self, learn: bool) -> None:
        if learn and len(self.events) > len(self.pattern):
            self.pattern = self.events
        self.events = []

    def coming(self) -> list[Optimizer]:
        """The optimizers that usually step now, before any further backward pass."""
        due = []
        if self.events == self.pattern[: len(self.events)]:
            for event in self.pattern[len(self.events) :]:
                if event is None:
                    break
                due.append(event)
        return due
