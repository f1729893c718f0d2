"""Watches the script's first steps, untouched, and describes it to the program."""

from __future__ import annotations

import os
import platform
import sys
from collections import Counter
from types import FrameType
from typing import Any

import torch
from torch import nn

from . import settings
from .device import Cpu
from .layers import TYPE_NAMES
from .loop import Loop
from .models import Models, class_names, is_compiled
from .patches import Patches, input_shape
from .scaling import fp16_refusal


def compiled_graphs() -> int:
    utilities = sys.modules.get("torch._dynamo.utils")
    return int(utilities.counters["stats"]["unique_graphs"]) if utilities else 0


def framework() -> str:
    """Whose loop is running now. It decides which lines a user must paste."""
    packages = set()
    frame: FrameType | None = sys._getframe()
    while frame is not None:
        packages.add(frame.f_globals.get("__name__", "").split(".")[0].replace("pytorch_", ""))
        frame = frame.f_back
    return next((name for name in ("transformers", "lightning", "accelerate") if name in packages), "")


def sharded_by(roots: list[nn.Module]) -> str:
    classes = {name for root in roots for module in root.modules() for name in class_names(module)}
    if "DeepSpeedEngine" in classes:
        return "DeepSpeed"
    return "FSDP" if classes & {"FullyShardedDataParallel", "FSDPModule"} else ""


def weights_type(weights: list[torch.Tensor]) -> str:
    """The type of any trained 16-bit weight, or else that of most."""
    sizes: Counter[torch.dtype] = Counter()
    for weight in weights:
        sizes[weight.dtype] += weight.numel()
    narrow = (w.dtype for w in weights if w.requires_grad and w.dtype in (torch.float16, torch.bfloat16))
    main = next(narrow, sizes.most_common(1)[0][0])
    return "fp32" if main == torch.complex64 else TYPE_NAMES.get(main, str(main).replace("torch.", ""))


class EntryFinder:
    """Finds the modules that the script's own code calls: Lightning's training_step calls no root."""

    def __init__(self, loop: Loop, models: Models) -> None:
        self.loop, self.models = loop, models
        self.patches = Patches()
        self.switched_off: set[int] = set()
        self.without_gradients: list[set[int]] = [set()]  # For each step.
        self.batch = 0
        self._depth = 0
        hidden = models.compiled_modules()
        for module in {id(m): m for root in models.roots for m in root.modules()}.values():
            if id(module) not in hidden and next(module.parameters(), None) is not None:
                self.patches.before_forward(module, self._enter)
                self.patches.after_forward(module, self._leave)

    def _enter(self, module: nn.Module, args: Any, kwargs: Any) -> None:
        if not self.loop.is_on_thread():
            return
        self._depth += 1
        if self._depth == 1:
            self.models.add_entry(module)
            self.batch = self.batch or next(iter(input_shape(args, kwargs)), 0)
            if self.loop.autocast.in_switched_off_region():
                self.switched_off.add(id(module))
            if not torch.is_grad_enabled():
                self.without_gradients[-1].add(id(module))

    def _leave(self, *_: Any) -> None:
        if self.loop.is_on_thread():
            self._depth = max(0, self._depth - 1)


def describe(loop: Loop, models: Models, device: Cpu) -> dict[str, Any]:
    weights = models.parameters()
    optimizers = loop.rhythm.stepping
    modules = dict(models.named_modules())
    distributed = torch.distributed.is_available() and torch.distributed.is_initialized()
    ranks = torch.distributed.get_world_size() if distributed else 1
    own_types = [TYPE_NAMES[dtype] for place, dtype in loop.autocast.own_types if place == device.type]
    epoch = loop.loaders.latest if loop.uses_loader else None
    matmul_tf32, cudnn_tf32 = settings.tf32_switches()
    return {
        "rank": torch.distributed.get_rank() if distributed else 0,
        "ranks": ranks,
        "local_ranks": int(os.environ.get("LOCAL_WORLD_SIZE", ranks)) if distributed else 1,
        "device": device.describe(),
        "software": {"pytorch": torch.__version__, "python": platform.python_version(), **device.software()},
        "native": device.native_precisions(),
        "parameters": sum(weight.numel() for weight in weights),
        "modules": list(modules),
        "convolutions": [name for name, m in modules.items() if isinstance(m, nn.modules.conv._ConvNd)],
        "recurrent": [name for name, m in modules.items() if isinstance(m, nn.RNNBase)],
        "filter_rank": max(
            (m.weight.dim() for m in modules.values() if isinstance(m, nn.modules.conv._ConvNd)), default=0
        ),
        "optimizers": [type(optimizer).__name__ for optimizer in optimizers],
        "sharded_by": sharded_by(models.in_use),
        "weights": weights_type(weights),
        "titles": [title for title, _ in models.titled_roots()],
        "backward_passes": loop.rhythm.pattern.count(None),
        "no_fp16": fp16_refusal(device.type),
        "uses_lbfgs": any("LBFGS" in class_names(optimizer) for optimizer in optimizers),
        "autocast": own_types[0] if own_types else None,
        "lacks_cuda_for_autocast": loop.autocast.names_cuda and device.type == "cpu",
        "has_scaler": loop.own_scaler is not None,
        "matmul_tf32": matmul_tf32,
        "cudnn_tf32": cudnn_tf32,
        "layout": settings.layout_of(weights),
        "autotune": "on" if torch.backends.cudnn.benchmark else "off",
        "optimizer_impl": settings.optimizer_form(optimizers[0], device.type) if optimizers else "single",
        "compile": "on" if compiled_graphs() or any(map(is_compiled, models.entries)) else "off",
        "loader": epoch and {"workers": epoch.workers, "pinned": epoch.pinned},
    }
