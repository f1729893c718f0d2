"""The order that runs steps in a case's settings, under the clocks that the program names."""

from __future__ import annotations

import contextlib
import math
from typing import TYPE_CHECKING, Any, Generator

import torch

from .clocks import Clock, InFlightClock, ProfilerRanges, SyncedClock
from .discovery import compiled_graphs
from .layers import LayerClock, TypeClock
from .loop import StepFacts

if TYPE_CHECKING:
    from .agent import Agent


def finite(value: Any) -> float | None:
    """JSON has no NaN."""
    return float(value) if value is not None and math.isfinite(value) else None


class _Step:
    def __init__(
        self, clock_name: str, clock: Clock, facts: StepFacts, compilations: int, scale: Any
    ) -> None:
        self.clock_name, self.clock, self.facts = clock_name, clock, facts
        self.compilations, self.scale = compilations, scale

    def sample(self) -> dict[str, Any]:
        return {
            **self.clock.sample(),
            **vars(self.facts),
            "clock": self.clock_name,
            "compilations": self.compilations,
            "has_loss": self.facts.loss is not None,
            "loss": finite(self.facts.loss),
            "loss_scale": finite(self.scale),
        }


def _clock_named(name: str, agent: Agent, profiled: ProfilerRanges) -> Clock:
    if name in ("layers", "types"):
        return (LayerClock if name == "layers" else TypeClock)(agent.device, agent.ranges, agent.models)
    kind = {"synced": SyncedClock, "in_flight": InFlightClock}.get(name, Clock)
    return kind(agent.device, profiled if name == "profiled" else agent.ranges)


def _peak_on_cpu(agent: Agent, profiler: Any) -> int:
    """The profiler sees what was allocated while it ran, which is all but the weights and the data."""
    allocations, events = [], list(profiler.profiler.kineto_results.experimental_event_tree())
    while events:
        event = events.pop()
        events.extend(event.children)
        if hasattr(event.extra_fields, "alloc_size"):
            allocations.append((event.start_time_ns, event.extra_fields.ptr, event.extra_fields.alloc_size))
    live: dict[int, int] = {}
    total = peak = 0
    for _, address, size in sorted(allocations):
        # By address, since it also sees what an earlier pass allocated being freed.
        total += max(size, 0) - live.get(address, 0)
        live[address] = max(size, 0)
        peak = max(peak, total)
    held = [*agent.models.parameters(), *(b for root in agent.models.in_use for b in root.buffers())]
    weights = sum(tensor.numel() * tensor.element_size() for tensor in held)
    return weights + peak


def _profiler(agent: Agent, with_kernels: bool) -> Any:
    kinds = torch.profiler.ProfilerActivity
    on_gpu = agent.device.type == "cuda"
    activities = [kinds.CPU, kinds.CUDA] if on_gpu and with_kernels else [kinds.CPU]
    return torch.profiler.profile(activities=activities, record_shapes=True, profile_memory=not on_gpu)


def take_steps(agent: Agent, order: dict[str, Any]) -> Generator[None, None, dict[str, Any]]:
    """Every rank takes the same number, whatever it sees, or their collectives would not meet."""
    loop, device = agent.loop, agent.device
    agent.imposer.impose(order["case"], agent.snapshot)
    scaler = agent.imposer.scaler()
    first_scale = scaler.get_scale() if scaler else None
    steps: list[_Step] = []

    def reply() -> dict[str, Any]:
        device.synchronize()
        return {
            "steps": [step.sample() for step in steps],
            "first_scale": first_scale,
            "moved_bce": loop.autocast.moved_bce,
        }

    agent.partial_reply = reply
    if order["drain"]:
        loop.loaders.drain()
    device.reset_peak()
    profiled = ProfilerRanges()
    with contextlib.ExitStack() as scope:
        profiler = scope.enter_context(_profiler(agent, order["kernels"])) if order["trace"] else None
        if order["nsight"]:
            device.set_profiling(True)
            scope.callback(device.set_profiling, False)
        for name in order["ranges"]:
            agent.ranges.push(name)
            scope.callback(agent.ranges.pop)
        for name in order["clocks"]:
            graphs = compiled_graphs()
            loop.phase, loop.clock = None, _clock_named(name, agent, profiled)
            loop.clock.begin()
            yield
            clock, loop.clock = loop.clock, None
            clock.end()
            # A copy on the device, since get_scale() would wait for it.
            scale = agent.imposer.scaler()._scale if scaler else None
            scale = None if scale is None else scale.clone()
            steps.append(_Step(name, clock, loop.facts, compiled_graphs() - graphs, scale))
        device.synchronize()
    peak = device.peak_bytes()
    if profiler is not None:
        if agent.rank == 0:
            profiler.export_chrome_trace(order["trace"])
        peak = peak or _peak_on_cpu(agent, profiler)
    return {**reply(), "peak_bytes": peak}
