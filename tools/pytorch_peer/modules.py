"""The few layers that torch.nn lacks."""

import math
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional as F


class Residual(nn.Module):
    def __init__(self, body: nn.Sequential, shortcut: nn.Sequential) -> None:
        super().__init__()
        self.body = body
        self.shortcut = shortcut

    def forward(self, x: Tensor) -> Tensor:
        return (self.shortcut(x) if self.shortcut else x) + self.body(x)


class Recurrent(nn.Module):
    """A GRU or LSTM that starts from zero states and gives only its output."""

    def __init__(self, rnn: nn.GRU | nn.LSTM) -> None:
        super().__init__()
        self.rnn = rnn

    def forward(self, x: Tensor) -> Tensor:
        return self.rnn(x)[0]


class PositionEmbedding(nn.Module):
    def __init__(self, positions: int, width: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.empty(positions, width))

    def forward(self, x: Tensor) -> Tensor:
        return x + self.weight[: x.shape[1]]


class Transpose(nn.Module):
    def forward(self, x: Tensor) -> Tensor:
        return x.transpose(-1, -2)


class ClassToken(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.empty(width))

    def forward(self, x: Tensor) -> Tensor:
        return torch.cat([self.weight.expand(len(x), 1, -1), x], 1)


class FirstStep(nn.Module):
    def forward(self, x: Tensor) -> Tensor:
        return x[:, 0]


class SwiGlu(nn.Module):
    def forward(self, x: Tensor) -> Tensor:
        gate, value = x.chunk(2, -1)
        return F.silu(gate) * value


class Rotary(nn.Module):
    """As Hugging Face's Llama writes it, on the queries and keys of packed rows."""

    cos: Tensor
    sin: Tensor

    def __init__(self, heads: int, kv_heads: int, shape: tuple[int, ...], base: float) -> None:
        super().__init__()
        self.heads = heads + kv_heads, kv_heads
        size = shape[1] // sum(self.heads)
        angles = torch.outer(torch.arange(shape[0]), base ** -(torch.arange(0, size, 2).double() / size))
        angles = angles.repeat(1, 2)[:, None]
        self.register_buffer("cos", angles.cos().float(), persistent=False)
        self.register_buffer("sin", angles.sin().float(), persistent=False)

    def forward(self, x: Tensor) -> Tensor:
        turned, values = torch.split(x.unflatten(-1, (sum(self.heads), -1)), list(self.heads), 2)
        low, high = turned.chunk(2, -1)
        turned = turned * self.cos + torch.cat([-high, low], -1) * self.sin
        return torch.cat([turned.to(x.dtype), values], 2).flatten(2)


class Memory(nn.Module):
    """Holds what passes through it, for a later cross-attention."""

    value: Tensor

    def forward(self, x: Tensor) -> Tensor:
        self.value = x
        return x


@dataclass(frozen=True)
class AttentionForm:
    heads: int
    kv_heads: int
    causal: bool
    fused: bool


class Attention(nn.Module):
    future: Tensor

    def __init__(self, form: AttentionForm, steps: int, key_steps: int, memory: Memory | None) -> None:
        super().__init__()
        self.form = form
        self.memory = memory
        self.register_buffer(
            "future", torch.ones(steps, key_steps, dtype=torch.bool).triu(1), persistent=False
        )

    def split(self, x: Tensor, memory: Tensor | None) -> tuple[Tensor, ...]:
        """Queries, keys and values, each [batch, its heads, steps, head size]."""
        heads, kv_heads = self.form.heads, self.form.kv_heads

        def parts(rows: Tensor, *counts: int) -> tuple[Tensor, ...]:
            return torch.split(rows.unflatten(-1, (sum(counts), -1)).transpose(1, 2), list(counts), 1)

        if memory is None:
            return parts(x, heads, kv_heads, kv_heads)
        return *parts(x, heads), *parts(memory, kv_heads, kv_heads)

    def for_each_head(self, shared: Tensor) -> Tensor:
        group = self.form.heads // self.form.kv_heads
        return shared.repeat_interleave(group, 1) if group > 1 else shared

    def masked(self, scores: Tensor) -> Tensor:
        return scores.masked_fill(self.future, -math.inf) if self.form.causal else scores

    @staticmethod
    def join(y: Tensor) -> Tensor:
        return y.transpose(1, 2).flatten(2)

    def forward(self, x: Tensor) -> Tensor:
        q, k, v = self.split(x, self.memory.value if self.memory else None)
        k, v = self.for_each_head(k), self.for_each_head(v)
        if self.form.fused:
            return self.join(F.scaled_dot_product_attention(q, k, v, is_causal=self.form.causal))
        return self.join(self.masked(q @ k.mT / math.sqrt(q.shape[-1])).softmax(-1) @ v)
