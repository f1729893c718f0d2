"""Every call that depends on the device. The agent's CUDA calls are all in `Cuda`."""

from __future__ import annotations

import contextlib
import time
from typing import Any

import torch


def now_ms() -> float:
    return time.perf_counter() * 1000


class Cpu:
    """Work runs as it is issued, so an event is the time of day."""

    type = "cpu"

    def describe(self) -> dict[str, Any]:
        return {"kind": "cpu", "id": "cpu", "processors": torch.get_num_threads()}

    def software(self) -> dict[str, str]:
        return {}

    def native_precisions(self) -> list[str]:
        with open("/proc/cpuinfo") as description:
            flags = set(description.read().split())
        units = {"fp16": {"avx512_fp16", "amx_fp16", "asimdhp"}, "bf16": {"avx512_bf16", "amx_bf16", "bf16"}}
        return ["fp32", *(name for name, needs in units.items() if flags & needs)]

    def synchronize(self) -> None:
        pass

    def event(self) -> Any:
        return now_ms()

    def between(self, start: Any, end: Any) -> float:
        """Milliseconds between two events. Synchronize first."""
        return float(end - start)

    def reset_peak(self) -> None:
        pass

    def peak_bytes(self) -> int | None:
        """PyTorch keeps no count for the CPU, so the profiler's pass finds it."""
        return None

    def set_profiling(self, on: bool) -> None:
        pass


class Cuda(Cpu):
    type = "cuda"

    def __init__(self, index: int, cuda: Any = torch.cuda) -> None:
        self.index = index
        self.cuda = cuda

    def describe(self) -> dict[str, Any]:
        card = self.cuda.get_device_properties(self.index)
        return {
            "kind": "cuda",
            "id": f"cuda:{self.index}",
            "name": card.name,
            "compute_capability": f"{card.major}.{card.minor}",
            "processors": card.multi_processor_count,
            "memory_bytes": card.total_memory,
            # Old releases lack these two.
            "l2_bytes": getattr(card, "L2_cache_size", 0),
            "uuid": f"GPU-{card.uuid}" if hasattr(card, "uuid") else "",
        }

    def software(self) -> dict[str, str]:
        versions = {"cuda_runtime": str(torch.version.cuda)}
        # It raises where another cuDNN hides the wheel's, though the script may never mind.
        with contextlib.suppress(RuntimeError):
            versions["cudnn"] = str(torch.backends.cudnn.version())
        return versions

    def native_precisions(self) -> list[str]:
        # Not is_bf16_supported(), which counts emulation.
        capability = self.cuda.get_device_capability(self.index)
        first = {"fp32": (0, 0), "fp16": (6, 0), "tf32": (8, 0), "bf16": (8, 0)}
        return [
            name
            for name, needs in first.items()
            if capability >= needs and (name, capability) != ("fp16", (6, 1))
        ]

    def synchronize(self) -> None:
        self.cuda.synchronize(self.index)

    def event(self) -> Any:
        event = self.cuda.Event(enable_timing=True)
        event.record(self.cuda.current_stream(self.index))
        return event

    def between(self, start: Any, end: Any) -> float:
        return float(start.elapsed_time(end))

    def reset_peak(self) -> None:
        self.cuda.reset_peak_memory_stats(self.index)

    def peak_bytes(self) -> int | None:
        return int(self.cuda.max_memory_allocated(self.index))

    def set_profiling(self, on: bool) -> None:
        self.synchronize()
        (self.cuda.profiler.start if on else self.cuda.profiler.stop)()


def device_at(place: torch.device) -> Cpu:
    if place.type == "cuda":
        return Cuda(place.index)
    if place.type != "cpu":
        raise SystemExit(f"ampbench measures CUDA GPUs and CPUs, and this model is on '{place}'")
    return Cpu()
