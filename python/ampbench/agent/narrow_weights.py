"""What the script's own optimizer would do with weights in 16 bits, tried on a sample of each."""

from __future__ import annotations

import inspect
from collections import Counter
from typing import Any

import torch
from torch.optim import Optimizer

from .autocast import TYPES
from .figures import Summary, sample_of


def _one_update(
    optimizer: Optimizer, gradients: dict[torch.Tensor, Summary], dtype: torch.dtype
) -> dict[torch.Tensor, tuple[torch.Tensor, list[torch.Tensor]]]:
    """For each weight: the change in its sample, and the optimizer's state for that."""
    stand_ins: dict[torch.Tensor, torch.Tensor] = {}
    groups = []
    for group in optimizer.param_groups:
        weights = [weight for weight in group["params"] if weight in gradients]
        for weight in weights:
            # Some optimizers take only matrices.
            shape = (
                (-1, 64)
                if weight.dim() > 1 and len(gradients[weight].sample) % 64 == 0
                else (-1, *[1][: weight.dim() > 1])
            )
            stand_ins[weight] = sample_of(weight).to(dtype).view(shape).requires_grad_()
            stand_ins[weight].grad = gradients[weight].sample.to(dtype, copy=True).view(shape)
        plain = {name: False for name in ("fused", "foreach", "capturable") if name in group}
        # A warm-up starts near zero, and the rate that matters is the one that it reaches.
        rate = {"lr": learning_rate(group)} if group.get("lr") is not None else {}
        groups.append({**group, **plain, **rate, "params": [stand_ins[weight] for weight in weights]})
    before = {
        weight: stand_in.detach().to(torch.float32, copy=True) for weight, stand_in in stand_ins.items()
    }
    accepted = inspect.signature(type(optimizer)).parameters
    twin = type(optimizer)(
        [group for group in groups if group["params"]],
        **{k: v for k, v in groups[0].items() if k in accepted and k != "params"},
    )
    with torch.no_grad():
        inspect.unwrap(type(optimizer).step)(twin)
    return {
        weight: (
            stand_in.detach().float() - before[weight],
            [
                s
                for s in twin.state[stand_in].values()
                if isinstance(s, torch.Tensor) and s.shape == stand_in.shape
            ],
        )
        for weight, stand_in in stand_ins.items()
    }


def learning_rate(group: dict[str, Any]) -> float:
    return max(float(group.get(name) or 0) for name in ("lr", "initial_lr", "max_lr"))


def narrow_weights(
    optimizers: list[Optimizer], gradients: dict[torch.Tensor, Summary]
) -> list[dict[str, Any]]:
    optimizers = [
        o for o in optimizers if any(w in gradients for group in o.param_groups for w in group["params"])
    ]
    wide = [_one_update(optimizer, gradients, torch.float32) for optimizer in optimizers]
    outcomes = []
    for name, dtype in TYPES.items() if optimizers else ():
        totals: Counter[str] = Counter()
        for optimizer, wanted in zip(optimizers, wide):
            for weight, (change, states) in _one_update(optimizer, gradients, dtype).items():
                wanted_change, wanted_states = wanted[weight]
                counts = {
                    "weights": change.numel(),
                    "broken": (~change.isfinite()).sum(),
                    "updates": (wanted_change != 0).sum(),
                    "lost": ((wanted_change != 0) & (change == 0)).sum(),
                }
                pairs = list(zip(states, wanted_states))
                counts["states"] = sum((theirs != 0).sum() for _, theirs in pairs)
                counts["flushed"] = sum(((theirs != 0) & (ours == 0)).sum() for ours, theirs in pairs)
                totals.update(
                    {key: int(count) * weight.numel() // change.numel() for key, count in counts.items()}
                )
        outcomes.append(
            {
                "precision": name,
                "learning_rate": max(learning_rate(group) for o in optimizers for group in o.param_groups),
                "lost_updates": totals["lost"] / max(1, totals["updates"]),
                "flushed_state": totals["flushed"] / totals["states"] if totals["states"] else None,
                "non_finite": totals["broken"] / totals["weights"],
            }
        )
    return outcomes
