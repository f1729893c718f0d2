"""Follows the script's own loop from phase to phase, and calls back where a step ends."""

from __future__ import annotations

import contextlib
import functools
import threading
from dataclasses import dataclass, field
from typing import Any, Callable, Iterator

import torch
from torch import nn
from torch.optim import Optimizer
from torch.utils.data import dataloader

from .autocast import Autocast
from .clocks import Clock
from .loaders import Loaders
from .patches import Function, Patches
from .rhythm import Rhythm
from .scaling import GradScaler, Scaling


@dataclass
class StepFacts:
    """What happened in a step, from which the program tells whether it was a usual one."""

    backward_passes: int = 0
    batches: int = 0
    evaluations: int = 0
    saves: int = 0
    at_epoch_edge: bool = False
    input_shape: list[int] = field(default_factory=list)
    loss: Any = None


class Loop:
    def __init__(
        self, patches: Patches, before_update: Callable[[], None], step_ended: Callable[[], None]
    ) -> None:
        self.before_update, self.step_ended = before_update, step_ended
        self.rhythm = Rhythm()
        self.loaders = Loaders()
        self.autocast = Autocast(patches)
        self.clock: Clock | None = None
        self.phase: str | None = None
        self.facts = StepFacts()
        self.own_scaler: Any = None
        # What the script was found to do.
        self.uses_loader = False
        self.calls_modules = True
        # What the case imposes.
        self.scaling: Scaling | None = None
        self.infers = False
        self.on_clip: Callable[[Any, float], None] | None = None

        self._patches = patches
        self._in_backward = self._in_attempt = self._in_update = False
        self._closes_on_update = self._just_closed = self._awaits_update = False
        self._wrapped: set[type] = set()
        patches.wrap(torch.autograd, "backward", self._backward)
        patches.wrap(Optimizer, "__init__", self._make_optimizer, compilable=True)
        patches.wrap(dataloader.DataLoader, "__iter__", self._begin_epoch)
        patches.wrap(dataloader._BaseDataLoaderIter, "__next__", self._next_batch)
        for name in ("scale", "unscale_", "step", "update"):
            patches.wrap(GradScaler, name, getattr(self, f"_scaler_{name.rstrip('_')}"))
        for owner in (Optimizer, nn.Module):
            patches.wrap(owner, "zero_grad", functools.partial(self.within, "optimizer"))
        for module in (nn.utils, nn.utils.clip_grad):
            for name in ("clip_grad_norm_", "clip_grad_value_"):
                patches.wrap(module, name, self._clip)

    def is_on_thread(self) -> bool:
        """False in a prefetching thread, in DataParallel's replicas, and in backward."""
        return threading.get_ident() == self.autocast.thread and not self._in_backward

    @contextlib.contextmanager
    def standing_aside(self) -> Iterator[None]:
        """For our own calls of the model, which are no part of the script's step."""
        self._in_backward = True
        try:
            yield
        finally:
            self._in_backward = False

    def mark(self, phase: str | None) -> None:
        if phase != self.phase:
            self.phase = phase
            if self.clock is not None:
                self.clock.mark(phase)

    def within(self, phase: str | None, work: Function, /, *args: Any, **kwargs: Any) -> Any:
        if not self.is_on_thread():
            return work(*args, **kwargs)
        before = self.phase
        self.mark(phase)
        try:
            return work(*args, **kwargs)
        finally:
            self.mark(before)

    def saving(self) -> None:
        self.facts.saves += 1

    def begin_forward(self, override_switch: bool = False) -> None:
        self.mark("forward")
        self.autocast.begin_forward(override_switch)

    def await_next(self) -> None:
        """After backward or an update. What comes now is input, if no DataLoader will say so."""
        if self.rhythm.coming():
            self.mark(None)
        elif not self.calls_modules:
            self.begin_forward()
        else:
            self.mark(None if self.uses_loader else "input")

    def watch_optimizer(self, optimizer: Optimizer) -> None:
        self.rhythm.made.add(optimizer)
        # The class's, since a scheduler keeps the function that it finds there.
        if type(optimizer) not in self._wrapped:
            self._wrapped.add(type(optimizer))
            self._patches.wrap(type(optimizer), "step", self._optimizer_step)

    def _make_optimizer(self, original: Function, optimizer: Optimizer, /, *args: Any, **kwargs: Any) -> None:
        original(optimizer, *args, **kwargs)
        self.watch_optimizer(optimizer)

    def _load(self, work: Function, *args: Any) -> Any:
        if not self.is_on_thread():
            return work(*args)
        was_in_forward = self.phase == "forward"
        self.autocast.end_forward()  # Or a transform, or a forked worker, would run under it.
        self.mark("input")
        try:
            return work(*args)
        finally:
            # Otherwise input goes on, through copies to the device, until a module is called.
            if was_in_forward and not self.calls_modules:
                self.begin_forward()

    def _begin_epoch(self, original: Function, loader: Any) -> Any:
        iterator = self._load(original, loader)
        self.loaders.begin_epoch(loader, iterator)
        return iterator

    def _next_batch(self, original: Function, iterator: Any) -> Any:
        if self.loaders.draining or not self.is_on_thread():
            return original(iterator)
        batch, at_edge = self._load(self.loaders.next_batch, original, iterator)
        self.facts.batches += 1
        self.facts.at_epoch_edge |= at_edge
        return batch

    def _note_loss(self, loss: Any) -> None:
        if self.facts.loss is None and isinstance(loss, torch.Tensor) and loss.numel() == 1:
            self.facts.loss = loss.detach()

    def _backward(self, original: Function, tensors: Any, *args: Any, **kwargs: Any) -> None:
        if self._in_backward:  # Reentrant activation checkpointing.
            return original(tensors, *args, **kwargs)  # type: ignore[no-any-return]
        self.autocast.thread = threading.get_ident()
        self.autocast.end_forward()
        self._just_closed = False
        self._note_loss(tensors)
        self.facts.backward_passes += 1
        self.rhythm.backward()
        if not self.infers:
            if self.scaling:
                tensors = self.scaling.scale(tensors)
            self.mark("backward")
            self._in_backward = self.autocast.paused = True
            try:
                original(tensors, *args, **kwargs)
            finally:
                self._in_backward = self.autocast.paused = False
        # At once, so that clipping or logging that we cannot see gets true gradients too.
        if self.scaling:
            self.scaling.unscale(self.rhythm.coming())
        return self.await_next()

    def _clip(self, original: Function, parameters: Any, *args: Any, **kwargs: Any) -> Any:
        if self.on_clip is not None:
            parameters = parameters if isinstance(parameters, torch.Tensor) else list(parameters)
            self.on_clip(
                parameters, float(args[0] if args else kwargs.get("max_norm", kwargs.get("clip_value", 0)))
            )
        if self.infers:
            return torch.zeros(())
        if self.scaling and not self.scaling.unscaled:
            self.scaling.unscale(self.rhythm.stepping)
        return self.within("clip", original, parameters, *args, **kwargs)

    def _optimizer_step(self, original: Function, optimizer: Optimizer, /, *args: Any, **kwargs: Any) -> Any:
        if self._in_update:
            self.rhythm.inner(optimizer)
            return original(optimizer, *args, **kwargs)
        return self._attempt(optimizer, self._update, original, optimizer, *args, **kwargs)

    def _update(self, original: Function, optimizer: Optimizer, /, *args: Any, **kwargs: Any) -> Any:
        # Lightning runs forward and backward in a closure, inside the optimizer's step.
        closure = kwargs.pop("closure", None)
        if args and callable(args[0]):
            closure, args = args[0], args[1:]
        if self.infers:
            return closure and closure()
        if self.scaling and not self.scaling.is_stepping:
            loss = closure and closure()
            result = self.scaling.step(optimizer, *args, **kwargs)
            return result if closure is None else loss
        if closure is not None:
            kwargs["closure"] = functools.partial(self.within, None, closure)
        self._in_update = True
        try:
            return self.within("optimizer", original, optimizer, *args, **kwargs)
        finally:
            self._in_update = False

    def _attempt(self, optimizer: Optimizer, work: Function, /, *args: Any, **kwargs: Any) -> Any:
        """A step that the scaler skips never reaches the optimizer, so the outermost call counts."""
        if self._in_attempt:
            return work(*args, **kwargs)
        self.autocast.thread = threading.get_ident()
        self.autocast.end_forward()
        self.before_update()
        self._in_attempt = True
        try:
            result = work(*args, **kwargs)
        finally:
            self._in_attempt = False
        self._just_closed = self.rhythm.closes_step(optimizer)
        self._awaits_update = self._just_closed and self._closes_on_update
        if self.rhythm.is_lost():
            raise SystemExit(0)
        if not self._just_closed:
            self.await_next()
        elif not self._awaits_update:
            self._end_step()
        return result

    def _end_step(self) -> None:
        if self.scaling:
            self.scaling.update()
        self.step_ended()

    def _is_set_aside(self, scaler: Any) -> bool:
        """The script's own scaler works only in the case that leaves its precision alone."""
        if self.scaling and scaler is self.scaling.scaler:
            return False
        if scaler.is_enabled():
            self.own_scaler = scaler
        return self.autocast.precision != "as-is" or self.infers

    def _as_scaler(self, original: Function, scaler: Any, /, *args: Any, **kwargs: Any) -> Any:
        if not scaler.is_enabled():
            return original(scaler, *args, **kwargs)
        return self.within("scaler", original, scaler, *args, **kwargs)

    def _scaler_scale(self, original: Function, scaler: Any, outputs: Any) -> Any:
        self._note_loss(outputs)
        return outputs if self._is_set_aside(scaler) else self._as_scaler(original, scaler, outputs)

    def _scaler_unscale(self, original: Function, scaler: Any, optimizer: Optimizer) -> None:
        if not self._is_set_aside(scaler):
            self._as_scaler(original, scaler, optimizer)
        elif self.scaling:
            self.scaling.unscale([self._known(optimizer)])

    def _scaler_step(
        self, original: Function, scaler: Any, optimizer: Optimizer, *args: Any, **kwargs: Any
    ) -> Any:
        if self._is_set_aside(scaler):
            return optimizer.step(*args, **kwargs)
        return self._attempt(
            self._known(optimizer), self._as_scaler, original, scaler, optimizer, *args, **kwargs
        )

    def _scaler_update(self, original: Function, scaler: Any, *args: Any, **kwargs: Any) -> None:
        if not self._is_set_aside(scaler):
            self._as_scaler(original, scaler, *args, **kwargs)
        if self.scaling and scaler is self.scaling.scaler:
            return
        # The next case must not begin between a scaler's step and its update.
        self._closes_on_update |= self._just_closed
        if self._awaits_update:
            self._awaits_update = False
            self._end_step()

    def _known(self, optimizer: Any) -> Optimizer:
        """Looks through Accelerate's and Lightning's wrappers."""
        while optimizer not in self.rhythm.made and hasattr(optimizer, "optimizer"):
            optimizer = optimizer.optimizer
        return optimizer
