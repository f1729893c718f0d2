"""Runs as every Python process of the user's command starts, long before PyTorch is imported."""

from __future__ import annotations

import importlib.util
import json
import sys
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import ModuleType
from typing import Any, Callable

from .checkpoints import CheckpointGuard


class AfterImport:
    """A finder that lets the others do the work, and then calls back."""

    def __init__(self, callbacks: dict[str, Callable[[ModuleType], None]]) -> None:
        self.callbacks = callbacks
        self.finding: set[str] = set()

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        if name not in self.callbacks or name in self.finding:
            return None
        self.finding.add(name)
        try:
            spec = importlib.util.find_spec(name)
        finally:
            self.finding.discard(name)
        if spec is None or spec.loader is None:
            return None
        loader: Any = spec.loader
        execute = loader.exec_module

        def execute_and_call_back(module: ModuleType) -> None:
            execute(module)
            if module.__name__ == name and name in self.callbacks:
                self.callbacks.pop(name)(module)

        loader.exec_module = execute_and_call_back
        return spec


def start(folder: Path) -> None:
    """`folder` has the program's socket and settings. Files left there tell it how far a script got."""
    settings = json.loads((folder / "settings.json").read_bytes())
    (folder / "saw-python").touch()
    guard = CheckpointGuard(folder, Path(settings["set_aside"]))
    guard.watch_files()

    def after_torch(torch: ModuleType) -> None:
        guard.watch_torch(torch)
        (folder / "saw-torch").write_text(torch.__version__)
        if tuple(int(part) for part in torch.__version__.split(".")[:2]) < (2, 1):
            sys.exit(f"ampbench needs PyTorch 2.1 or later, and this is {torch.__version__}")
        from .agent import Agent

        guard.on_save = Agent(folder, settings).loop.saving

    sys.meta_path.insert(0, AfterImport({"torch": after_torch, "safetensors": guard.watch_safetensors}))
