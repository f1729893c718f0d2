"""The published times of single operations, as the PyTorch calls that were timed."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .runs import hashed, read_rows

Row = dict[str, str]
Call = dict[str, Any]

TYPES = {"fp32": "float32", "fp16": "float16", "bf16": "bfloat16", "fp8": "float8_e4m3fn"}
# Attention backends that PyTorch has. The others are inference servers' own.
PYTORCH_ATTENTION = ("flash_attn", "flash_attn_fa2", "cudnn", "pyt_cudnn", "pyt_flash_attention")
# NeuSight's times include the launch, which is no part of a kernel's.
SHORTEST_NEUSIGHT_US = 150


@dataclass(frozen=True)
class Operation:
    kind: str
    gpu: str
    call: Call
    ms: float


def tensor(precision: str, *shape: int, strides: list[int] | None = None) -> Call:
    return {"type": TYPES[precision], "shape": shape, "strides": strides or []}


def values(*numbers: int) -> Call:
    return {"values": numbers}


def matmul_call(row: Row) -> Call:
    batch, m, n, k = (int(row[name]) for name in ("batch", "m", "n", "k"))
    if batch > 1:
        return {
            "name": "bmm",
            "inputs": [tensor(row["dtype"], batch, m, k), tensor(row["dtype"], batch, k, n)],
        }
    if row["source"] == "deepbench":  # Column-major, which is the transposed product in PyTorch's terms.
        m, n, row = n, m, row | {"trans": row["trans"][::-1]}
    a = tensor(row["dtype"], m, k, strides=[1, m] if row["trans"][0] == "T" else [k, 1])
    b = tensor(row["dtype"], k, n, strides=[1, k] if row["trans"][1] == "T" else [n, 1])
    return {"name": "mm", "inputs": [a, b]}


def convolution_call(row: Row) -> Call:
    n, c, h, w, k, r, s, groups = (int(row[name]) for name in [*"nchwkrs", "groups"])
    x = tensor(
        row["dtype"], n, c, h, w, strides=[c * h * w, 1, w * c, c] if row["layout"] == "nhwc" else None
    )
    weight = tensor(row["dtype"], k, c // groups, r, s)
    window = [values(int(row[f"{name}_h"]), int(row[f"{name}_w"])) for name in ("stride", "pad")]
    window += [values(1, 1), values(0), values(0, 0), values(groups)]
    if row["direction"] == "fwd":
        return {"name": "convolution", "inputs": [x, weight, {}, *window]}
    wanted = values(1, 0, 0) if "data" in row["direction"] else values(0, 1, 0)
    return {"name": "convolution_backward", "inputs": [{}, x, weight, {}, *window, wanted]}


def attention_call(row: Row) -> Call | None:
    if row["backend"] not in PYTORCH_ATTENTION or row["dtype"] != "bf16":
        return None
    batch, heads, size = (int(row[name]) for name in ("batch", "heads", "head_dim"))
    query, key = (tensor("bf16", batch, heads, int(row[name]), size) for name in ("seq_q", "seq_kv"))
    name = "scaled_dot_product_attention" + ("_backward" if row["direction"] == "bwd" else "")
    return {"name": name, "inputs": [query, key, key, {}, {}, values(int(row["causal"]))]}


def streaming_call(row: Row) -> Call | None:
    if row["backend"] != "pytorch":
        return None
    x = tensor(row["dtype"], int(row["rows"]), int(row["cols"]))
    name = row["op"].removesuffix("_scalar") + ("_backward" if row["direction"] == "bwd" else "")
    has_two = row["op"] in ("add", "mul", "div", "pow") or row["direction"] == "bwd"
    return {"name": name, "inputs": [x, x] if has_two else [x], "outputs": [x]}


def published_operations(folder: Path, most_in_group: int) -> list[Operation]:
    """A sample of each kind on each GPU, so that no source outweighs the others."""
    readers: dict[str, Callable[[Row], Call | None]] = {
        "gemm": matmul_call,
        "conv": convolution_call,
        "attention": attention_call,
        "memory_ops": streaming_call,
    }
    titles = {"gemm": "matmul", "conv": "convolution", "memory_ops": "elementwise, softmax and norms"}
    operations = []
    for file, reader in readers.items():
        groups: dict[tuple[str, ...], list[Operation]] = defaultdict(list)
        for row in sorted(read_rows(folder / f"{file}.csv"), key=lambda row: hashed(str(row))):
            group = groups[row["gpu"], row["dtype"], row["source"], row.get("op", "").replace("_scalar", "")]
            us = float(row["time_us"])
            most = (
                most_in_group // 8
                if file == "memory_ops" and row["op"] not in ("softmax", "layer_norm")
                else most_in_group
            )
            if (
                len(group) < most
                and us > (SHORTEST_NEUSIGHT_US if row["source"] == "neusight" else 0)
                and (call := reader(row))
            ):
                dtype = "16-bit" if row["dtype"].endswith("16") else row["dtype"].upper()
                kind = f"{dtype} {titles.get(file, file)}"
                group.append(Operation(kind, row["gpu"], call, us / 1000))
        operations += [operation for group in groups.values() for operation in group]
    return operations
