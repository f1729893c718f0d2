"""Finds the script's models, and gives their modules the names that the user knows them by."""

from __future__ import annotations

import gc
from collections import Counter
from typing import Iterable, Iterator

import torch
from torch import nn

_WRAPPERS = {
    "OptimizedModule": "_orig_mod",
    "DistributedDataParallel": "module",
    "DataParallel": "module",
    "DeepSpeedEngine": "module",
    "FullyShardedDataParallel": "_fsdp_wrapped_module",
}


def class_names(value: object) -> set[str]:
    """For classes that would be slow or impossible to import."""
    return {kind.__name__ for kind in type(value).__mro__}


def unwrapped(module: nn.Module) -> nn.Module:
    for name in class_names(module) & _WRAPPERS.keys():
        return unwrapped(getattr(module, _WRAPPERS[name]))
    return module


def is_compiled(module: nn.Module) -> bool:
    return "OptimizedModule" in class_names(module) or module._compiled_call_impl is not None


def multiplies(module: nn.Module) -> bool:
    """True for a linear layer, a convolution, an RNN and their like, whatever their class."""
    if isinstance(module, (nn.Embedding, nn.EmbeddingBag, nn.LayerNorm)):
        return False
    weights = module.named_parameters(recurse=False)
    return any("weight" in name and weight.dim() > 1 for name, weight in weights)


def parameters_of(optimizers: Iterable[torch.optim.Optimizer]) -> list[torch.Tensor]:
    return [p for optimizer in optimizers for group in optimizer.param_groups for p in group["params"]]


def all_roots() -> list[nn.Module]:
    """The modules in this process that have weights and are part of no other."""
    # By type, since isinstance would wake a lazy proxy.
    modules = [x for x in gc.get_objects() if issubclass(type(x), nn.Module) and "_modules" in vars(x)]
    children = {id(child) for module in modules for child in module._modules.values()}
    return [m for m in modules if id(m) not in children and any(not p.is_meta for p in m.parameters())]


class Models:
    def __init__(self, roots: list[nn.Module], trained: list[torch.Tensor]) -> None:
        self.trained = trained
        ids = {id(parameter) for parameter in trained}
        self.roots = sorted(
            roots, key=lambda root: -sum(p.numel() for p in root.parameters() if id(p) in ids)
        )
        self.in_use = [root for root in self.roots if any(id(p) in ids for p in root.parameters())]
        # The modules that the script's own code calls, as found by watching it.
        self.entries: list[nn.Module] = []

    def add_entry(self, module: nn.Module) -> None:
        if all(module is not entry for entry in self.entries):
            self.entries.append(module)
        if not any(module is other for root in self.in_use for other in root.modules()):
            self.in_use += [root for root in self.roots if any(module is other for other in root.modules())][
                :1
            ]

    def parameters(self) -> list[torch.Tensor]:
        found = [*self.trained, *(p for root in self.in_use for p in root.parameters())]
        return list({id(parameter): parameter for parameter in found}.values())

    def titled_roots(self) -> Iterator[tuple[str, nn.Module]]:
        counts: Counter[str] = Counter()
        for root in dict.fromkeys(map(unwrapped, self.in_use)):
            kind = type(root).__name__
            counts[kind] += 1
            yield kind if counts[kind] == 1 else f"{kind}{counts[kind]}", root

    def named_modules(self) -> Iterator[tuple[str, nn.Module]]:
        """With several models, each name starts with its model's class."""
        seen: set[nn.Module] = set()
        roots = list(self.titled_roots())
        for title, root in roots:
            for name, module in root.named_modules(seen, title if len(roots) > 1 else ""):
                if unwrapped(module) is module:
                    yield name.replace("._orig_mod", "") or title, module

    def eager_modules(self) -> Iterator[tuple[str, nn.Module]]:
        """Those that can take a hook, which would make torch.compile start again."""
        hidden = self.compiled_modules()
        return ((name, module) for name, module in self.named_modules() if id(module) not in hidden)

    def compiled_modules(self) -> set[int]:
        hidden: set[int] = set()
        for root in self.roots:
            for module in root.modules():
                if is_compiled(module) or "ScriptModule" in class_names(module):
                    is_wrapper = "OptimizedModule" in class_names(module)
                    hidden.update(
                        id(part) for part in module.modules() if part is not module or not is_wrapper
                    )
        return hidden
