"""The order that records one of a script's own steps, for `plan`."""

from __future__ import annotations

import contextlib
import time
from typing import TYPE_CHECKING, Any, Generator

import torch
from torch.utils.data import dataloader

from .cuda_autocast import cuda_rules
from .operations import recording
from .patches import Function, Patches

if TYPE_CHECKING:
    from .agent import Agent

_MOST_STEPS = 4


def _record_step(agent: Agent) -> Generator[None, None, dict[str, Any]]:
    loop = agent.loop
    waits: list[float] = []
    with recording() as recorder, Patches() as patches:
        recorder.on_gpu = agent.device.type == "cuda"
        # Lightning runs forward inside the optimizer's step.
        recorder.is_updating = lambda: loop.phase == "optimizer"

        def next_batch(original: Function, iterator: Any) -> Any:
            if not loop.is_on_thread():
                return original(iterator)
            start = time.perf_counter()
            try:
                with recorder.absent():
                    return original(iterator)
            finally:
                waits.append(time.perf_counter() - start)

        patches.wrap(dataloader._BaseDataLoaderIter, "__next__", next_batch)
        with recorder.paused():
            recorder.python_ms = 0  # So far, it was ours.
        yield
        recorder.end_gap()
    has_workers = loop.loaders.latest is not None and loop.loaders.latest.workers > 0
    return {
        **recorder.step(),
        "python_ms": recorder.python_ms,
        "input_wait_ms": 0 if has_workers else 1000 * sum(waits),
        "batches": len(waits),
    }


def record_operations(agent: Agent, order: dict[str, Any]) -> Generator[None, None, dict[str, Any]]:
    """The last of `order["steps"]` usual steps, with the least of their times. All ranks take as many."""
    case = {**order["case"]}
    if hasattr(torch.compiler, "set_stance"):
        case["compile"] = "off"
    agent.imposer.impose(case, agent.snapshot)
    agent.loop.scaling = None  # It would skip the optimizer after an overflow. The program adds its work.
    usual: list[dict[str, Any]] = []
    with contextlib.nullcontext() if agent.device.type == "cuda" else cuda_rules():
        for attempt in range(_MOST_STEPS):
            step = yield from _record_step(agent)
            facts = agent.loop.facts
            is_usual = not (facts.evaluations or facts.saves or facts.at_epoch_edge)
            if is_usual or (attempt == _MOST_STEPS - 1 and not usual):
                usual.append({**step, "batch": facts.input_shape[0] if facts.input_shape else 1})
            if len(usual) >= order["steps"] and agent.imposer.own["ranks"] == 1:
                break
    return {
        **usual[-1],
        **{name: min(step[name] for step in usual) for name in ("python_ms", "input_wait_ms")},
    }
