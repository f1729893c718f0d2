"""Reductions of tensors, so that a few numbers are kept and sent, and never every activation."""

from __future__ import annotations

import functools
import math
from dataclasses import dataclass
from typing import Any

import torch

from .timing import finite

SAMPLE = 8192
_MASKED = -1e9  # And below: an attention mask's stand-in for -inf.


@functools.lru_cache(maxsize=256)
def _places(count: int, device: torch.device) -> torch.Tensor:
    # A prime stride, which no row's length divides.
    return (torch.arange(SAMPLE, device=device) * 2654435761 % count).sort().values


def sample_of(tensor: torch.Tensor) -> torch.Tensor:
    """The same places in every tensor of this size, as FP32 on the CPU."""
    tensor = tensor.detach()
    tensor = tensor.to_dense() if tensor.is_sparse else tensor
    taken = (
        tensor.flatten() if tensor.numel() <= SAMPLE else tensor.take(_places(tensor.numel(), tensor.device))
    )
    return taken.to("cpu", torch.float32, copy=True)


def largest_finite(tensor: torch.Tensor) -> float:
    values = tensor.detach().float()
    return float(values.masked_fill(~values.isfinite() | (values <= _MASKED), 0).abs().max())


@dataclass
class Summary:
    """The largest value and the count of those that are not finite are exact."""

    sample: torch.Tensor
    count: int
    largest: float
    non_finite: int

    @staticmethod
    def of(tensor: torch.Tensor) -> Summary:
        tensor = tensor.detach()
        tensor = tensor.to_dense() if tensor.is_sparse else tensor
        low, high = (bound.item() for bound in torch.aminmax(tensor))
        if low > _MASKED and high < math.inf:
            return Summary(sample_of(tensor), tensor.numel(), max(-low, high), 0)
        return Summary(
            sample_of(tensor), tensor.numel(), largest_finite(tensor), int((~tensor.isfinite()).sum())
        )


def distance(got: torch.Tensor, wanted: torch.Tensor) -> dict[str, float | None]:
    """Leaves out the places that FP32 masks."""
    worst = error = size = torch.zeros((), dtype=torch.float64)
    for ours, theirs in zip(got.flatten().split(1 << 20), wanted.flatten().split(1 << 20)):
        masked = theirs <= _MASKED
        difference = (ours.to(theirs) - theirs).masked_fill_(masked, 0)
        worst = torch.maximum(worst, difference.abs().max())
        error = error + difference.double().square().sum()
        size = size + theirs.masked_fill(masked, 0).double().square().sum()
    relative = 0 if error == 0 else (error / size).sqrt()
    return {"max_abs_error": finite(worst), "relative_error": finite(relative)}


def logit_distance(got: torch.Tensor, wanted: torch.Tensor) -> dict[str, float | None]:
    """Classes lie along the last axis. The divergence is the mean over rows of KL(wanted || got)."""
    classes = wanted.shape[-1]
    rows_at_once = max(1, (1 << 20) // classes)
    agreeing = divergence = 0.0
    for ours, theirs in zip(
        got.reshape(-1, classes).split(rows_at_once), wanted.reshape(-1, classes).split(rows_at_once)
    ):
        ours, theirs = ours.to("cpu", torch.float64).log_softmax(1), theirs.double().log_softmax(1)
        agreeing += float(((ours.argmax(1) == theirs.argmax(1)) & ~ours.isnan().any(1)).sum())
        divergence += float(torch.where(theirs.exp() == 0, 0, theirs.exp() * (theirs - ours)).sum())
    rows = wanted.numel() // classes
    return {"top1_agreement": agreeing / rows, "kl_divergence": finite(abs(divergence) / rows)}


def products(got: Summary, wanted: Summary) -> list[float | None]:
    """The three sums that a cosine needs, scaled from the sample to the whole."""
    if got.non_finite or wanted.non_finite:
        return [None] * 3
    ours, theirs, weight = got.sample.double(), wanted.sample.double(), got.count / len(got.sample)
    return [finite(weight * a.dot(b)) for a, b in ((ours, theirs), (ours, ours), (theirs, theirs))]


def magnitudes(gradient: Summary, judged: bool) -> dict[str, Any]:
    """How many values have each of FP32's biased exponents, and what they add up to."""
    values = gradient.sample.abs()
    values = values[(values > 0) & values.isfinite()]
    exponents = (values.view(torch.int32) >> 23).long()
    counts = torch.bincount(exponents) * (gradient.count / len(gradient.sample))
    masses = torch.bincount(exponents, values.double())
    used = counts.nonzero().flatten()
    return {
        "exponents": used.tolist(),
        "counts": counts[used].tolist(),
        "masses": masses[used].tolist(),
        "largest": gradient.largest,
        "judged": judged,
    }
