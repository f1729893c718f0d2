"""Builds a workload from ordinary torch.nn modules, and knows its parameters by ampbench's names."""

import math
from typing import TypeAlias

import torch
from torch import Tensor, nn

from .modules import (
    Attention,
    AttentionForm,
    ClassToken,
    FirstStep,
    Memory,
    PositionEmbedding,
    Recurrent,
    Residual,
    Rotary,
    SwiGlu,
    Transpose,
)
from .workload import Layer, Table, Workload, all_layers

Shape = tuple[int, ...]
Convolution: TypeAlias = (
    nn.Conv1d | nn.Conv2d | nn.Conv3d | nn.ConvTranspose1d | nn.ConvTranspose2d | nn.ConvTranspose3d
)
BatchNorm: TypeAlias = nn.BatchNorm1d | nn.BatchNorm2d | nn.BatchNorm3d

_CONVOLUTIONS: dict[str, type[Convolution]] = {
    "conv1d": nn.Conv1d,
    "conv2d": nn.Conv2d,
    "conv3d": nn.Conv3d,
    "conv_transpose1d": nn.ConvTranspose1d,
    "conv_transpose2d": nn.ConvTranspose2d,
    "conv_transpose3d": nn.ConvTranspose3d,
}


class Model:
    def __init__(self, workload: Workload, fused_attention: bool = False) -> None:
        # A name maps to a list, because one flat parameter stands for several of an RNN's.
        self.parameters: dict[str, list[Tensor]] = {}
        self.ranges: dict[str, tuple[float, float]] = {}  # of the first values
        self.batch_norms: dict[str, BatchNorm] = {}
        self._fused_attention = fused_attention
        self._memories = {
            layer.options["memory"]: Memory()
            for layer in all_layers(workload.layers)
            if "memory" in layer.options
        }
        self._shapes: dict[str, Shape] = {}  # of each layer's output
        self.network, self.output_shape = self._sequence(workload.layers, workload.input)

    def _sequence(self, layers: list[Layer], shape: Shape) -> tuple[nn.Sequential, Shape]:
        sequence = nn.Sequential()
        for layer in layers:
            module, shape = self._layer(layer, shape)
            if isinstance(module, nn.ReLU | nn.ReLU6) and sequence:
                module.inplace = isinstance(sequence[-1], BatchNorm | Residual)  # as in torchvision
            sequence.append(module)
            self._shapes[layer.name] = shape
            if layer.name in self._memories:
                sequence.append(self._memories[layer.name])
        return sequence, shape

    def _layer(self, layer: Layer, shape: Shape) -> tuple[nn.Module, Shape]:
        name, options = layer.name, layer.options
        match layer.kind:
            case "linear":
                linear = nn.Linear(shape[-1], options["out"], options.get("bias", True))
                return self._weighted(layer, linear), (*shape[:-1], options["out"])
            case kind if kind in _CONVOLUTIONS:
                given = {k: v for k, v in options.items() if k not in ("out", "kernel", "init")}
                conv = _CONVOLUTIONS[kind](shape[0], options["out"], options["kernel"], **given)
                return self._weighted(layer, conv), (options["out"], *_convolved(shape, conv))
            case "patches":
                size = options["size"]
                conv = nn.Conv2d(shape[0], options["out"], size, size, bias=options.get("bias", True))
                patches = nn.Sequential(self._weighted(layer, conv), nn.Flatten(2), Transpose())
                return patches, (math.prod(_convolved(shape, conv)), options["out"])
            case "batch_norm":
                kinds: list[type[BatchNorm]] = [nn.BatchNorm1d, nn.BatchNorm2d, nn.BatchNorm3d]
                self.batch_norms[name] = kinds[len(shape) - 2](shape[0], **options)
                return self._norm(name, self.batch_norms[name]), shape
            case "layer_norm":
                return self._norm(name, nn.LayerNorm(shape[-1], **options)), shape
            case "rms_norm":
                norm = nn.RMSNorm(shape[-1], options.get("eps", 1e-6))
                self._add(f"{name}.weight", [norm.weight], 1, 1)
                return norm, shape
            case "max_pool" | "avg_pool":
                pool = nn.MaxPool2d if layer.kind == "max_pool" else nn.AvgPool2d
                module = pool(options["kernel"], options.get("stride"), options.get("padding", 0))
                return module, (shape[0], *_pooled(shape, options))
            case "global_avg_pool":
                average = (nn.AdaptiveAvgPool1d, nn.AdaptiveAvgPool2d, nn.AdaptiveAvgPool3d)[len(shape) - 2]
                return nn.Sequential(average(1), nn.Flatten()), shape[:1]
            case "relu":
                return nn.ReLU(), shape
            case "relu6":
                return nn.ReLU6(), shape
            case "gelu":
                return nn.GELU(**options), shape
            case "silu":
                return nn.SiLU(), shape
            case "swiglu":
                return SwiGlu(), (*shape[:-1], shape[-1] // 2)
            case "dropout":
                return nn.Dropout(options["p"]), shape
            case "embedding":
                embedding = nn.Embedding(options["vocab"], options["out"])
                self._add_uniform(f"{name}.weight", [embedding.weight], options.get("init", 0.1))
                return embedding, (*shape, options["out"])
            case "position_embedding":
                positions = PositionEmbedding(options["positions"], shape[-1])
                self._add_uniform(f"{name}.weight", [positions.weight], options.get("init", 0.1))
                return positions, shape
            case "gru" | "lstm":
                return self._recurrent(layer, shape)
            case "attention":
                return self._attention(options, shape)
            case "rotary":
                heads: int = options["heads"]
                return Rotary(heads, options.get("kv_heads", heads), shape, options.get("base", 10000)), shape
            case "class_token":
                token = ClassToken(shape[1])
                self._add_uniform(f"{name}.weight", [token.weight], options.get("init", 0.1))
                return token, (shape[0] + 1, shape[1])
            case "first_step":
                return FirstStep(), shape[1:]
            case "flatten":
                merged = len(shape) - options.get("keep", 0)
                return nn.Flatten(1, merged), (math.prod(shape[:merged]), *shape[merged:])
            case "transpose":
                return Transpose(), (*shape[:-2], shape[-1], shape[-2])
            case "residual":
                body, body_shape = self._sequence(layer.body, shape)
                shortcut, shortcut_shape = self._sequence(layer.shortcut, shape)
                if body_shape != shortcut_shape:
                    raise ValueError(f"{name}: the body gives {body_shape}, the shortcut {shortcut_shape}")
                return Residual(body, shortcut), body_shape
        raise ValueError(f"{name}: unknown kind '{layer.kind}'")

    def _attention(self, options: Table, shape: Shape) -> tuple[nn.Module, Shape]:
        heads: int = options["heads"]
        memory = options.get("memory")
        causal = options.get("causal", memory is None)
        form = AttentionForm(heads, options.get("kv_heads", heads), causal, self._fused_attention)
        if memory is not None:
            return Attention(form, shape[0], self._shapes[memory][0], self._memories[memory]), shape
        width = shape[1] // (heads + 2 * form.kv_heads) * heads
        return Attention(form, shape[0], shape[0], None), (shape[0], width)

    def _weighted(self, layer: Layer, module: nn.Linear | Convolution) -> nn.Module:
        options = layer.options
        bound: float = options.get("init", module.weight[0].numel() ** -0.5)
        if "tie" in options:
            (module.weight,) = self.parameters[f"{options['tie']}.weight"]
        else:
            self._add_uniform(f"{layer.name}.weight", [module.weight], bound)
        if module.bias is not None:
            zero = "init" in options or "tie" in options
            self._add_uniform(f"{layer.name}.bias", [module.bias], 0 if zero else bound)
        return module

    def _norm(self, name: str, module: BatchNorm | nn.LayerNorm) -> nn.Module:
        self._add(f"{name}.weight", [module.weight], 1, 1)
        self._add(f"{name}.bias", [module.bias], 0, 0)
        return module

    def _recurrent(self, layer: Layer, shape: Shape) -> tuple[nn.Module, Shape]:
        options = layer.options
        hidden, depth = options["hidden"], options.get("layers", 1)
        directions = ["", "_reverse"] if options.get("bidirectional", False) else [""]
        rnn = (nn.GRU if layer.kind == "gru" else nn.LSTM)(
            shape[-1],
            hidden,
            depth,
            batch_first=True,
            dropout=options.get("dropout", 0) if depth > 1 else 0,
            bidirectional=len(directions) == 2,
        )
        for k in range(depth):
            parts = [
                getattr(rnn, f"{role}_{source}_l{k}{direction}")
                for role in ("weight", "bias")
                for direction in directions
                for source in ("ih", "hh")
            ]
            self._add_uniform(f"{layer.name}.weights_l{k}", parts, hidden**-0.5)
        return Recurrent(rnn), (shape[0], hidden * len(directions))

    def _add_uniform(self, name: str, parts: list[Tensor], bound: float) -> None:
        self._add(name, parts, -bound, bound)

    def _add(self, name: str, parts: list[Tensor], low: float, high: float) -> None:
        if name in self.parameters:
            raise ValueError(f"two parameters are named '{name}'")
        self.parameters[name] = parts
        self.ranges[name] = (low, high)
        for part in parts:
            nn.init.uniform_(part, low, high)


def _convolved(shape: Shape, conv: Convolution) -> Shape:
    """PyTorch works it out, from a batch of no samples."""
    return tuple(conv(torch.empty(0, *shape)).shape[2:])


def _pooled(shape: Shape, options: Table) -> Shape:
    kernel = options["kernel"]
    stride, padding = options.get("stride") or kernel, options.get("padding", (0, 0))
    return tuple((shape[1 + i] + 2 * padding[i] - kernel[i]) // stride[i] + 1 for i in range(2))
