"""A plain training loop around the caller's model, which the agent then treats as it would a script's."""

from __future__ import annotations

import copy
import json
import time
import traceback
from collections.abc import Mapping
from typing import Any, Callable

import torch
from torch import nn
from torch.optim import Optimizer

from .agent.agent import Agent, Stop
from .agent.patches import Patches, tensors_in
from .agent.state import Snapshot
from .program import Error, Program
from .result import Result


def default_loss(output: Any) -> torch.Tensor:
    own = output.get("loss") if isinstance(output, Mapping) else getattr(output, "loss", None)
    if isinstance(own, torch.Tensor):
        return own.mean()
    first = next((tensor for tensor in tensors_in(output) if tensor.is_floating_point()), None)
    if first is None:
        raise Error("the model's output holds no floating-point tensor; pass loss=")
    return first.float().square().mean()


def call(model: nn.Module, inputs: Any) -> Any:
    if isinstance(inputs, Mapping):
        return model(**inputs)
    return model(*inputs) if isinstance(inputs, (tuple, list)) else model(inputs)


def check_arguments(model: Any, inputs: Any, loss: Any) -> None:
    if not isinstance(model, nn.Module):
        raise TypeError(f"the model must be a torch.nn.Module, and is a {type(model).__name__}")
    if isinstance(inputs, torch.utils.data.DataLoader):
        raise Error("inputs is one batch of the model's arguments; take it from next(iter(loader))")
    if type(loss).__module__ == nn.modules.loss.__name__:
        raise Error("loss gets only the model's output; pass loss=lambda output: criterion(output, targets)")


def _input_restorer(inputs: Any) -> Callable[[], None]:
    """For a model that changes its input in place. Any other pays for no copy in its steps."""
    tensors = [tensor.detach() for tensor in tensors_in(inputs) if not tensor.is_inference()]
    originals, versions = [tensor.clone() for tensor in tensors], [tensor._version for tensor in tensors]

    def restore() -> None:
        for place, tensor in enumerate(tensors):
            if tensor._version != versions[place]:
                versions[place] = tensor.copy_(originals[place])._version

    return restore


def _optimizer_for(model: nn.Module, given: Any) -> Optimizer:
    if given is torch.optim.LBFGS or isinstance(given, torch.optim.LBFGS):
        raise Error("LBFGS needs a closure; measure your own loop, with `ampbench run -- python train.py`")
    if isinstance(given, Optimizer):
        held = {id(weight) for group in given.param_groups for weight in group["params"]}
        if held.isdisjoint(map(id, model.parameters())):
            raise Error("the optimizer holds none of this model's parameters; make it again, from this model")
        return given
    if isinstance(given, str):
        kinds = {name.lower(): kind for name, kind in vars(torch.optim).items() if isinstance(kind, type)}
        if given.lower() not in kinds:
            raise Error(f"torch.optim has no optimizer called '{given}'")
        given = kinds[given.lower()]
    weights = [weight for weight in model.parameters() if weight.requires_grad]
    if not weights:
        raise Error("the model has no weights to train; pass mode='infer'")
    made: Optimizer = (
        torch.optim.SGD(weights, lr=1e-3) if given in (None, torch.optim.SGD) else given(weights)
    )
    return made


def _preserve(patches: Patches, model: nn.Module, inputs: Any, optimizer: Optimizer | None) -> Snapshot:
    """Closing `patches` puts back all that a step changes."""
    cards = sorted({weight.device.index for weight in model.parameters() if weight.is_cuda})
    patches.enter_context(torch.random.fork_rng(cards))
    trained = [p for group in optimizer.param_groups for p in group["params"]] if optimizer else []
    leaves = {id(t): t for t in (*model.parameters(), *trained, *tensors_in(inputs)) if t.is_leaf}
    for tensor in leaves.values():
        patches.callback(setattr, tensor, "grad", tensor.grad)
        tensor.grad = None
    for module in model.modules():
        patches.callback(setattr, module, "training", module.training)
        patches.callback(module._buffers.update, dict(module._buffers))
    if optimizer is not None:
        # The caller's own state is set aside whole, and the steps work on a copy.
        patches.set(optimizer, "state", copy.copy(optimizer.state))
    snapshot = Snapshot([model], trained, [optimizer] if optimizer else [])
    patches.callback(snapshot.restore)
    return snapshot


def _await_settings(program: Program) -> dict[str, Any] | None:
    """The program writes them for each start. None if it has ended instead."""
    path = program.meeting / "settings.json"
    while program.process.poll() is None:
        try:
            options = dict(json.loads(path.read_bytes()))
            path.unlink()
            return options
        except FileNotFoundError:
            time.sleep(0.01)
    return None


def _run_until_stopped(
    program: Program,
    options: dict[str, Any],
    model: nn.Module,
    optimizer: Optimizer | None,
    step: Callable[[], None],
    snapshot: Snapshot,
) -> bool:
    """False once the program wants no further start."""
    agent = Agent(program.meeting, options, [model])
    agent.snapshot = snapshot  # One copy of the weights serves both.
    try:
        if optimizer is not None:
            agent.loop.watch_optimizer(optimizer)
            # A scheduler has bound the class's own step to it, which would pass the agent by.
            agent.patches.set(optimizer, "step", type(optimizer).step.__get__(optimizer))
        while True:
            step()
    except Stop as stop:
        return not stop.final
    except Exception:
        if not agent.is_connected():
            raise  # It fails as it is, with nothing imposed.
        with open(program.meeting / "log", "a", encoding="utf-8") as log:
            traceback.print_exc(file=log)
        return True
    finally:
        agent.close()


def serve(command: str, model: Any, inputs: Any, loss: Any, optimizer: Any, flags: dict[str, Any]) -> Result:
    check_arguments(model, inputs, loss)
    if any(weight.is_meta for weight in model.parameters()):
        raise Error("the model's weights are meta tensors, which only plan() can use; load real ones")
    only_infers = flags.get("mode") in ("infer", ["infer"], ("infer",))
    optimizer = None if only_infers else _optimizer_for(model, optimizer)
    inputs = (
        inputs.detach().requires_grad_(inputs.requires_grad) if isinstance(inputs, torch.Tensor) else inputs
    )

    restore_inputs = _input_restorer(inputs)

    def step() -> None:
        restore_inputs()
        if optimizer is None:
            with torch.no_grad():
                call(model, inputs)
            return
        optimizer.zero_grad()
        (loss or default_loss)(call(model, inputs)).backward()
        optimizer.step()

    with Program(command, {"name": type(model).__name__, **flags}) as program, Patches() as patches:
        patches.enter_context(torch.enable_grad())
        patches.callback(restore_inputs)
        snapshot = _preserve(patches, model, inputs, optimizer)
        while (options := _await_settings(program)) is not None:
            snapshot.restore()
            if command != "accuracy" or only_infers:
                model.train(not only_infers)
            if not _run_until_stopped(program, options, model, optimizer, step, snapshot):
                break
        return program.result()
