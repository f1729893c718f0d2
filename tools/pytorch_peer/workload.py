"""Reads a workload file (docs/workloads.md), leaving no variable or block in it."""

import sys
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .expressions import evaluate, evaluate_whole

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

BUILT_IN = Path(__file__).resolve().parents[2] / "benchmarks" / "workloads"

Table = dict[str, Any]

_FLAGS = {"bias", "bidirectional", "causal"}
_FOR_EACH_AXIS = {"kernel", "stride", "padding", "dilation", "output_padding", "size"}
_FRACTIONS = {"init", "eps", "momentum", "p", "dropout", "base"}
_STRUCTURE = {"kind", "name", "body", "shortcut"}


@dataclass
class Layer:
    kind: str
    name: str
    options: Table
    body: list["Layer"]
    shortcut: list["Layer"]


@dataclass
class Workload:
    name: str
    batch: int
    input: tuple[int, ...]
    loss: str
    optimizer: str
    optimizer_options: dict[str, float]
    clip: float | None
    read_loss: bool
    layers: list[Layer]


def all_layers(layers: list[Layer]) -> list[Layer]:
    return [inner for layer in layers for inner in (layer, *all_layers(layer.body + layer.shortcut))]


def workload_text(name_or_path: str) -> str:
    path = Path(name_or_path) if name_or_path.endswith(".toml") else BUILT_IN / f"{name_or_path}.toml"
    return path.read_text(encoding="utf-8-sig")


def load_workload(
    name_or_path: str, size: str = "full", settings: Mapping[str, float] | None = None
) -> Workload:
    return parse_workload(workload_text(name_or_path), size, settings, Path(name_or_path).stem)


def parse_workload(
    text: str, size: str = "full", settings: Mapping[str, float] | None = None, name: str = "workload"
) -> Workload:
    """`settings` overrides variables, and also `batch`."""
    if size not in ("full", "small", "tiny"):
        raise ValueError(f"unknown size '{size}'")
    file = tomllib.loads(text)
    declared = file.get("variables", {})
    overrides = {**file.get("sizes", {}).get(size, {}), **(settings or {})}
    batch = overrides.pop("batch", file["batch"])
    if unknown := overrides.keys() - declared.keys():
        raise ValueError(f"unknown variable '{min(unknown)}'")
    variables: dict[str, float] = {}
    for key, value in {**declared, **overrides}.items():
        variables[key] = evaluate(value, variables)
    optimizer = file["optimizer"]
    return Workload(
        name=file.get("name", name),
        batch=evaluate_whole(batch, variables),
        input=tuple(evaluate_whole(extent, variables) for extent in file["input"]),
        loss=file["loss"].lower(),
        optimizer=optimizer["kind"].lower(),
        optimizer_options={k: evaluate(v, variables) for k, v in optimizer.items() if k != "kind"},
        clip=evaluate(file["clip"], variables) if "clip" in file else None,
        read_loss=file.get("read_loss", False),
        layers=_expand(file["layer"], "", variables, file.get("block", {})),
    )


def _expand(tables: list[Table], prefix: str, variables: dict[str, float], blocks: Table) -> list[Layer]:
    layers = []
    for position, table in enumerate(tables):
        kind = table["kind"].lower()
        name = prefix + table.get("name", f"{kind}{position}")
        if kind == "block":
            scope = variables | {k: evaluate(v, variables) for k, v in table.get("with", {}).items()}
            for index in range(evaluate_whole(table.get("repeat", 1), variables)):
                outer = f"{name}.{index}." if "repeat" in table else f"{name}."
                layers += _expand(blocks[table["use"]], outer, scope, blocks)
        else:
            options = {k: _option(kind, k, v, variables) for k, v in table.items() if k not in _STRUCTURE}
            body = _expand(table.get("body", []), f"{name}.", variables, blocks)
            shortcut = _expand(table.get("shortcut", []), f"{name}.shortcut.", variables, blocks)
            layers.append(Layer(kind, name, options, body, shortcut))
    return layers


def _option(kind: str, key: str, value: Any, variables: dict[str, float]) -> Any:
    if key in _FLAGS or key in ("tie", "memory"):
        return value
    if key == "approximate":
        return value.lower()
    if key in _FOR_EACH_AXIS:
        items = value if isinstance(value, list) else [value]
        axes = int(kind[-2]) if kind.startswith("conv") else 2
        return tuple(evaluate_whole(item, variables) for item in (items * axes if len(items) == 1 else items))
    return evaluate(value, variables) if key in _FRACTIONS else evaluate_whole(value, variables)
