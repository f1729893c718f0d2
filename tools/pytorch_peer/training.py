"""A training step as PyTorch's AMP recipe writes it, and the forward pass under real autocast."""

from collections.abc import Callable, Iterable
from typing import Any

import torch
from torch import Tensor, nn

from .fp8 import convert_to_fp8
from .losses import LOSSES
from .workload import Workload

PRECISIONS = ("fp32", "tf32", "fp16", "bf16")
HALF_TYPES = {"fp16": torch.float16, "bf16": torch.bfloat16, "fp8": torch.bfloat16}  # autocast's

# From an input and a target to the output and the loss.
Forward = Callable[[Tensor, Tensor], tuple[Tensor, Tensor]]


def supports(device: str, precision: str) -> bool:
    """TF32 and BF16 came with Ampere; before it PyTorch ignores the one and emulates the other."""
    if device == "cpu" or precision in ("fp32", "fp16"):
        return True
    return torch.cuda.get_device_capability() >= ((8, 9) if precision == "fp8" else (8, 0))


def channels_last_format(tensor: Tensor) -> torch.memory_format:
    return {4: torch.channels_last, 5: torch.channels_last_3d}.get(tensor.dim(), torch.contiguous_format)


class Autocast:
    """The ordinary eager forward pass. Moves the network; each call sets the process's TF32 switches."""

    def __init__(
        self, network: nn.Module, loss: str, precision: str, device: str, channels_last: bool = False
    ) -> None:
        self._tf32 = precision == "tf32"
        self._network = network.to(device)
        if channels_last:
            for parameter in network.parameters():
                parameter.data = parameter.data.contiguous(memory_format=channels_last_format(parameter))
        if precision == "fp8":
            convert_to_fp8(network)
        self._loss = LOSSES[loss]
        self._device = device
        self._type = HALF_TYPES.get(precision)

    def _set_switches(self) -> None:
        # PyTorch's default allows TF32 in cuDNN alone, which is neither of our two precisions.
        torch.backends.cuda.matmul.allow_tf32 = torch.backends.cudnn.allow_tf32 = self._tf32

    def __call__(self, x: Tensor, target: Tensor) -> tuple[Tensor, Tensor]:
        self._set_switches()
        with torch.autocast(self._device, self._type, enabled=self._type is not None):
            output = self._network(x)
            return output, self._loss(output, target)

    def infer(self, x: Tensor) -> Tensor:
        self._set_switches()
        with torch.no_grad(), torch.autocast(self._device, self._type, enabled=self._type is not None):
            return self._network(x)


def make_optimizer(workload: Workload, parameters: Iterable[Tensor], form: str) -> torch.optim.Optimizer:
    options: dict[str, Any] = dict(workload.optimizer_options)
    options |= {"single": {"foreach": False}, "foreach": {"foreach": True}, "fused": {"fused": True}}[form]
    if workload.optimizer == "sgd":
        return torch.optim.SGD(parameters, **options)
    options["betas"] = (options.pop("beta1", 0.9), options.pop("beta2", 0.999))
    return {"adam": torch.optim.Adam, "adamw": torch.optim.AdamW}[workload.optimizer](parameters, **options)


class Trainer:
    def __init__(
        self,
        workload: Workload,
        network: nn.Module,
        forward: Forward,
        precision: str,
        form: str = "foreach",
        initial_scale: float = 65536,
        growth_interval: int = 2000,
    ) -> None:
        self._workload = workload
        self._forward = forward
        self._parameters = list(network.parameters())
        self.optimizer = make_optimizer(workload, self._parameters, form)
        self.scaler = torch.amp.GradScaler(
            self._parameters[0].device.type,
            init_scale=initial_scale,
            growth_interval=growth_interval,
            enabled=precision == "fp16",
        )

    def step(self, x: Tensor, target: Tensor) -> tuple[Tensor, Tensor]:
        """Gives the output and the loss, and leaves the gradients unscaled and clipped."""
        self.optimizer.zero_grad()
        output, loss = self._forward(x, target)
        self.scaler.scale(loss).backward()
        if self._workload.clip is not None:
            self.scaler.unscale_(self.optimizer)
            nn.utils.clip_grad_norm_(self._parameters, self._workload.clip)
        self.scaler.step(self.optimizer)
        self.scaler.update()
        if self._workload.read_loss:
            loss.item()
        return output, loss
