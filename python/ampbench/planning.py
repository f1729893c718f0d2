"""`ampbench.plan`: stands in for a script's agent, and answers with steps recorded on meta tensors."""

from __future__ import annotations

import dataclasses
import json
import socket
from typing import Any

import torch
from torch import nn

from .agent import discovery, settings
from .agent.model_operations import ModelStep, batch_of
from .agent.scaling import fp16_refusal
from .model_loop import _await_settings, _optimizer_for, call, check_arguments, default_loss
from .program import Error, Program
from .result import Result


def _description(step: ModelStep) -> dict[str, Any]:
    weights = list(step.model.parameters())
    modules = dict(step.model.named_modules())
    convolutions = {name: m for name, m in modules.items() if isinstance(m, nn.modules.conv._ConvNd)}
    return {
        "device": {"kind": "cpu", "id": "cpu"},
        "software": {"pytorch": torch.__version__},
        "parameters": sum(weight.numel() for weight in weights),
        "weights": discovery.weights_type(weights) if weights else "fp32",
        "batch": batch_of(step.inputs),
        "convolutions": list(convolutions),
        "recurrent": [name for name, module in modules.items() if isinstance(module, nn.RNNBase)],
        "filter_rank": max((module.weight.dim() for module in convolutions.values()), default=0),
        "optimizers": [type(step.optimizer).__name__] if step.optimizer else [],
        "optimizer_impl": settings.optimizer_form(step.optimizer, "cuda") if step.optimizer else "foreach",
        "layout": settings.layout_of(weights),
        "loader": None,
        "no_fp16": fp16_refusal("cpu"),
    }


def _answer(step: ModelStep, order: dict[str, Any]) -> dict[str, Any]:
    case = order["case"]
    if step.may_be_sequence_first() and order["batch"] not in (None, 0, batch_of(step.inputs)):
        raise Error(
            "batch= resizes the first axis, and this model has layers with batch_first=False; "
            "pass inputs of the size that you want"
        )
    choices = case["precision"], case["mode"], case["layout"], order["batch"], case["optimizer_impl"]
    try:
        return step.step(*choices)
    except (NotImplementedError, RuntimeError) as error:
        # Such as nonzero(), whose result's shape depends on values.
        if "meta" not in str(error).lower() and not isinstance(error, NotImplementedError):
            raise
        if any(weight.is_meta for weight in step.model.parameters()):
            raise Error(
                f"the model needs real values, which meta tensors lack; build it on the CPU ({error})"
            ) from error
    return dataclasses.replace(step, real=True).step(*choices)


def plan(model: Any, inputs: Any, loss: Any, optimizer: Any, flags: dict[str, Any]) -> Result:
    check_arguments(model, inputs, loss)
    if not flags.get("gpu"):
        raise Error('name the cards to forecast for, as in gpu=["T4", "A100"]')
    only_infers = flags.get("mode") in ("infer", ["infer"], ("infer",))
    optimizer = None if only_infers else _optimizer_for(model, optimizer)
    step = ModelStep(model, inputs, call, loss or default_loss, optimizer)
    with Program("plan", {"name": type(model).__name__, **flags}) as program:
        if _await_settings(program) is not None:
            with socket.socket(socket.AF_UNIX) as connection:
                connection.settimeout(None)
                connection.connect(str(program.meeting / "socket"))
                connection.sendall(json.dumps(_description(step)).encode() + b"\n")
                for line in connection.makefile("rb"):
                    order = json.loads(line)
                    if order["order"] == "stop":
                        break
                    connection.sendall(json.dumps(_answer(step, order)).encode() + b"\n")
        return program.result()
