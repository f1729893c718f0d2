"""Turns the script's own loop into something that the program can step.

The agent waits for its next order where a step ends. An order is a generator, which yields to let the
script take one more step, and returns the reply.
"""

from __future__ import annotations

import atexit
import contextlib
import json
import os
import socket
import sys
import threading
from pathlib import Path
from typing import Any, Generator

import torch
from torch import nn

from . import diagnosis, discovery, settings
from .calls import mark_wanted_scalers
from .device import Cpu, device_at
from .imposer import Imposer
from .loop import Loop, StepFacts
from .models import Models, all_roots, parameters_of
from .nvtx import Ranges
from .orders import ORDERS, Message, Steps
from .patches import Hook, Patches
from .state import Snapshot

_STEPS_TO_WATCH = 2


class Stop(SystemExit):
    """Ends the script as sys.exit() would, so that it closes its logs and its workers."""

    def __init__(self, final: bool) -> None:
        super().__init__(0)
        self.final = final


class Agent:
    def __init__(self, folder: Path, options: dict[str, Any], roots: list[nn.Module] | None = None) -> None:
        """With no `roots`, it looks for the models when the script first updates one."""
        self.folder, self.options, self._roots = folder, options, roots
        self.patches = Patches()
        self.loop = Loop(self.patches, self._before_update, self._step_ended)
        self.ranges = Ranges(options)
        self.device = Cpu()
        self.rank = 0
        self.snapshot: Snapshot | None = None
        self.partial_reply: Any = None  # A function, for an order that the script's end may cut short.
        self._life: Steps | None = None
        self._link: Any = None
        self._stopped = False
        self.diagnosis: diagnosis.Diagnosis
        mark_wanted_scalers(self.patches)
        self._until_discovered = self.patches.enter_context(Patches())
        if options.get("autotune"):
            settings.pin_cudnn_switch(self.patches, "benchmark", options["autotune"] == "on")
        if options.get("autotune") == "on":
            # It is in the key of cuDNN's plans, so the first steps do not pay for a case's search.
            settings.pin_cudnn_switch(self._until_discovered, "deterministic", True)
        if options.get("inference"):
            self._first_call = nn.modules.module.register_module_forward_pre_hook(Hook(self._on_first_call))
            self.patches.callback(self._first_call.remove)
        if roots is None:
            atexit.register(self.close)
            os.register_at_fork(after_in_child=self._leave_to_parent)

    def is_connected(self) -> bool:
        return self._link is not None

    def close(self) -> None:
        if self._link is not None:
            if self.partial_reply is not None:
                self._send({**self.partial_reply(), "cut_short": True})
            self._link.close()
        self._leave_to_parent()
        self.patches.close()

    def _leave_to_parent(self) -> None:
        """A loader's worker is a copy of this process, and must not answer for it."""
        if self._life is not None:
            self._link, self.loop.clock, self._stopped = None, None, True

    def _find_models(self, trained: list[torch.Tensor]) -> None:
        self.models = Models(all_roots() if self._roots is None else self._roots, trained)

    def _before_update(self) -> None:
        if self._life is not None:
            return
        optimizers = list(self.loop.rhythm.made)
        self._find_models(parameters_of(optimizers))
        self.framework = discovery.framework()
        if self.snapshot is None and not discovery.sharded_by(self.models.in_use):
            self.snapshot = Snapshot(self.models.roots, self.models.trained, optimizers)
        self._life = self._live()

    def _on_first_call(self, module: nn.Module, _: Any) -> None:
        """In a script with no optimizer, a step lasts from one call of the model to the next."""
        if self.loop.rhythm.made or self._life is not None:
            self._first_call.remove()
        elif next(module.parameters(), None) is not None:
            self.loop.autocast.thread = threading.get_ident()
            self._find_models([])
            self.models.add_entry(module)
            self.framework = ""
            self._life = self._live()
            self.patches.before_forward(module, self._next_call)

    def _next_call(self, module: nn.Module, args: Any, kwargs: Any) -> Any:
        if not self.loop.is_on_thread():
            return None
        self.loop.autocast.end_forward()
        begun_with = set(module._forward_pre_hooks)
        self._step_ended()
        # This call is the next step, but PyTorch listed its hooks before an order could add any.
        for key, hook in list(module._forward_pre_hooks.items()):
            if key not in begun_with:
                args, kwargs = hook(module, args, kwargs) or (args, kwargs)
        return args, kwargs

    def _step_ended(self) -> None:
        if self._stopped or self._life is None:
            raise Stop(final=True)  # Again: the script has swallowed the first.
        self.loop.rhythm.next_step(learn=self.loop.autocast.learning)
        next(self._life)
        self.loop.facts = StepFacts()
        self.loop.await_next()

    def _live(self) -> Steps:
        description = yield from self._discover()
        self._connect()
        self._send(description)
        while True:
            order = json.loads(self._link.readline() or '{"order": "stop", "final": true}')
            if order["order"] == "stop":
                self._stop(order["final"])
            reply = yield from {**ORDERS, **diagnosis.ORDERS}[order["order"]](self, order)
            self.partial_reply = None
            self._send(reply)

    def _discover(self) -> Generator[None, None, Message]:
        loop, models = self.loop, self.models
        self.device = device_at(max(models.parameters(), key=lambda weight: weight.numel()).device)
        loop.autocast.device_type = self.device.type
        loop.rhythm.pattern = []  # The first step may be unlike the rest.
        finder = discovery.EntryFinder(loop, models)
        self._until_discovered.enter_context(finder.patches)
        with contextlib.suppress(OSError):  # The program has gone, which connecting finds.
            (self.folder / "saw-step").touch()
        for _ in range(_STEPS_TO_WATCH):
            yield
            loop.uses_loader |= loop.facts.batches > 0
            finder.without_gradients.append(set())
        self._until_discovered.close()
        loop.autocast.learning = False
        loop.calls_modules = bool(models.entries)
        if self.snapshot is not None:
            self.snapshot.forget_frozen(models.trained)
        description = {
            **discovery.describe(loop, models, self.device),
            "framework": self.framework,
            "batch": finder.batch,
            "steps_taken": 1 + _STEPS_TO_WATCH,
        }
        self.rank = description["rank"]
        self.imposer = Imposer(self.patches, loop, models, self.device.type, finder, description)
        return description

    def _connect(self) -> None:
        connection = socket.socket(socket.AF_UNIX)
        with connection:
            connection.settimeout(None)  # Whatever the script has made the default.
            try:
                connection.connect(str(self.folder / "socket"))
            except OSError:
                self._stop(final=True)
            self._link = connection.makefile("rw", encoding="utf-8")

    def _send(self, message: Message) -> None:
        try:
            self._link.write(json.dumps(message, allow_nan=False) + "\n")
            self._link.flush()
        except OSError:
            pass  # The program has gone, which the next read finds.

    def _stop(self, final: bool) -> None:
        self._stopped = True
        self.loop.clock = None
        sys.stdout.flush()
        raise Stop(final)
