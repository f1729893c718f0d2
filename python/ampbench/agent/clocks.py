"""The ways to watch a step. Each is told when the step moves from one phase to the next."""

from __future__ import annotations

from typing import Any

import torch

from .device import Cpu, now_ms
from .nvtx import Ranges
from .patches import Function, Patches


class Clock:
    """Times one whole step, between two events on the device, and adds no sync."""

    def __init__(self, device: Cpu, ranges: Ranges) -> None:
        self.device = device
        self.ranges = ranges
        self.phase: str | None = None
        self.patches = Patches()
        self.first: Any = None
        self.last: Any = None

    def begin(self) -> None:
        self.ranges.push("step")
        self.first = self.device.event()

    def mark(self, phase: str | None) -> None:
        """None is time outside the phases."""
        if self.phase is not None:
            self.ranges.pop()
        if phase is not None:
            self.ranges.push(phase)
        self.phase = phase

    def end(self) -> None:
        self.mark(None)
        self.last = self.device.event()
        self.ranges.pop()
        self.patches.close()

    def sample(self) -> dict[str, Any]:
        """Synchronize first."""
        return {"ms": self.device.between(self.first, self.last)}


class SyncedClock(Clock):
    """Each phase between two syncs."""

    def begin(self) -> None:
        self.spans: list[dict[str, Any]] = []
        self.device.synchronize()
        super().begin()
        self.since = now_ms()

    def mark(self, phase: str | None) -> None:
        issued = now_ms()
        self.device.synchronize()
        if self.phase is not None:
            self.spans.append(
                {"phase": self.phase, "host_ms": issued - self.since, "device_ms": now_ms() - self.since}
            )
        super().mark(phase)
        self.since = now_ms()

    def sample(self) -> dict[str, Any]:
        return {**super().sample(), "spans": self.spans}


class InFlightClock(Clock):
    """From a drained queue, with an event at each boundary and no sync of its own inside the step."""

    def begin(self) -> None:
        self.marks: list[tuple[str | None, float, Any, float]] = []
        self.waited = 0.0
        for name in ("item", "tolist", "cpu", "__bool__", "__float__"):
            self.patches.wrap(torch.Tensor, name, self._wait, compilable=True)
        self.device.synchronize()
        super().begin()
        self.origin = now_ms()

    def _wait(self, original: Function, tensor: torch.Tensor, *args: Any, **kwargs: Any) -> Any:
        if tensor.device.type != self.device.type:
            return original(tensor, *args, **kwargs)
        start = now_ms()
        try:
            return original(tensor, *args, **kwargs)
        finally:
            self.waited += now_ms() - start

    def mark(self, phase: str | None) -> None:
        self.marks.append((self.phase, now_ms(), self.device.event(), self.waited))
        self.waited = 0.0
        super().mark(phase)

    def sample(self) -> dict[str, Any]:
        spans = []
        host_before, event_before = self.origin, self.first
        for phase, host, event, waited in self.marks:
            if phase is not None:
                spans.append(
                    {
                        "phase": phase,
                        "host_ms": host - host_before - waited,
                        "wait_ms": waited,
                        "device_ms": self.device.between(event_before, event),
                        "backlog_ms": self.device.between(self.first, event) - (host - self.origin),
                    }
                )
            host_before, event_before = host, event
        return {**super().sample(), "spans": spans}


class ProfilerRanges(Ranges):
    """The same ranges for torch.profiler, with steps named as it names them."""

    def __init__(self) -> None:
        self.open: list[Any] = []
        self.steps = 0

    def push(self, name: str) -> None:
        if name == "step":
            name = f"ProfilerStep#{self.steps}"
            self.steps += 1
        self.open.append(torch.profiler.record_function(name).__enter__())

    def pop(self) -> None:
        self.open.pop().__exit__(None, None, None)
