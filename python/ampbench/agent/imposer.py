"""Puts the script's model and loop into a case's settings, and takes them out again."""

from __future__ import annotations

import functools
from typing import Any

import torch
from torch import nn
from torch.utils._pytree import tree_map

from . import settings
from .autocast import keep_in_fp32
from .discovery import EntryFinder
from .loop import Loop
from .models import Models, unwrapped
from .patches import Function, Patches, input_shape
from .scaling import Scaling, set_scale
from .state import Snapshot

# For matmul and for cuDNN. The other precisions leave the script's own.
_TF32 = {"fp32": (False, False), "tf32": (True, True), "torch-default": (False, True)}


class Imposer:
    def __init__(
        self,
        patches: Patches,
        loop: Loop,
        models: Models,
        device_type: str,
        found: EntryFinder,
        own: dict[str, Any],
    ) -> None:
        self.loop, self.models, self.device_type, self.own = loop, models, device_type, own
        self.first_scale = loop.own_scaler.get_scale() if loop.own_scaler else None
        self._switched_off = found.switched_off
        self._usually_without_gradients = set.intersection(*found.without_gradients[:-1])
        self._layout: str | None = None
        self._compiled: dict[int, Function] = {}
        for module in models.entries:
            patches.before_forward(module, self._enter_model)
        for root in map(unwrapped, models.in_use):
            if hasattr(root, "training_step") and own["framework"] == "lightning":
                patches.wrap(root, "training_step", self._training_step)
        self._case = patches.enter_context(Patches())

    def refusal(self, case: dict[str, Any]) -> str:
        if case["optimizer_impl"] != self.own["optimizer_impl"]:
            for optimizer in self.loop.rhythm.stepping:
                if reason := settings.form_refusal(optimizer, case["optimizer_impl"]):
                    return reason
        if case["compile"] == "on" != self.own["compile"] and not self.models.entries:
            return "the script calls no nn.Module, so there is none to compile"
        if case["compile"] == "off" != self.own["compile"] and not hasattr(torch.compiler, "set_stance"):
            return "turning a script's torch.compile off needs PyTorch 2.6 or later"
        return ""

    def impose(self, case: dict[str, Any], snapshot: Snapshot | None) -> None:
        """Every case starts from the snapshot, so that one's NaN cannot reach the next."""
        loop, patches = self.loop, self._case
        patches.close()
        self._layout = case["layout"] if case["layout"] != self.own["layout"] else None
        if self._layout:
            settings.impose_layout(patches, self.models.parameters(), self._layout)
        if snapshot is not None:
            snapshot.restore()
        loop.infers = case["mode"] == "infer"
        if loop.infers:
            settings.impose_inference(patches, self.models.in_use)
        if case["optimizer_impl"] != self.own["optimizer_impl"]:
            for optimizer in loop.rhythm.stepping:
                settings.impose_optimizer_form(patches, optimizer, case["optimizer_impl"])
        if case["compile"] != self.own["compile"]:
            self._impose_compile(case["compile"] == "on")
        self._impose_precision(case)

    def scaler(self) -> Any:
        """The one that works in the present case, if any."""
        if self.loop.scaling:
            return self.loop.scaling.scaler
        return (
            self.loop.own_scaler if self.loop.autocast.precision == "as-is" and not self.loop.infers else None
        )

    def _impose_precision(self, case: dict[str, Any]) -> None:
        loop, precision = self.loop, case["precision"]
        loop.autocast.impose(precision)
        if precision in _TF32:
            settings.impose_tf32(self._case, *_TF32[precision])
        if case["keep_fp32"]:
            modules = dict(self.models.named_modules())
            for name in case["keep_fp32"]:
                keep_in_fp32(self._case, modules[name], self.device_type)
        loop.scaling = Scaling(self.device_type) if precision == "fp16" and not loop.infers else None
        scale = case["loss_scale"] or (None if loop.scaling else self.first_scale)
        if self.scaler() and scale:
            set_scale(self.scaler(), scale)

    def _impose_compile(self, on: bool) -> None:
        if not on:
            torch.compiler.set_stance("force_eager")
            self._case.callback(torch.compiler.set_stance, "default")
            return
        for module in self.models.entries:
            if id(module) not in self._compiled:
                self._compiled[id(module)] = torch.compile(module._call_impl)
            settings.impose_compile(self._case, module, self._compiled[id(module)], self._enter_model)

    def _training_step(self, original: Function, *args: Any, **kwargs: Any) -> Any:
        self.loop.begin_forward()
        return original(*args, **kwargs)

    def _enter_model(self, module: nn.Module, args: Any, kwargs: Any) -> Any:
        loop = self.loop
        if not loop.is_on_thread():
            return None
        if loop.infers:
            # Again at each call, since frameworks turn both back on.
            torch.set_grad_enabled(False)
            if module.training:
                module.eval()
        if loop.infers or torch.is_grad_enabled() or id(module) in self._usually_without_gradients:
            loop.begin_forward(override_switch=id(module) in self._switched_off)
        else:
            loop.facts.evaluations += 1
        if not loop.facts.input_shape:
            loop.facts.input_shape = input_shape(args, kwargs)
        if self._layout is None:
            return None
        return tree_map(functools.partial(settings.in_layout, layout=self._layout), (args, kwargs))
