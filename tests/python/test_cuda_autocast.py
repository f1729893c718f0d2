"""Our CPU copy of CUDA's autocast, against the real one on fake CUDA tensors, which need no GPU."""

import pytest
import torch
import torch.nn.functional as F
from ampbench.agent.cuda_autocast import cuda_rules, registered, rule_for
from torch._subclasses import FakeTensorMode

pytestmark = pytest.mark.filterwarnings("ignore")

# Each gets `t`, which makes a tensor of the shape given, and `i`, which makes indices.
ON_ONE_TENSOR = """acos asin cosh erfinv exp expm1 log log10 log2 log1p reciprocal rsqrt sinh tan sum prod
    norm relu sigmoid tanh mean sqrt abs sin max var trace std square tril"""
ON_TWO = """linear mse_loss l1_loss smooth_l1_loss huber_loss kl_div soft_margin_loss cosine_similarity
    binary_cross_entropy_with_logits poisson_nll_loss hinge_embedding_loss"""
CALLS = {
    **{name: lambda t, i, name=name: getattr(torch, name)(t(4, 4)) for name in ON_ONE_TENSOR.split()},
    **{
        name: lambda t, i, name=name: getattr(torch, name)(t(4, 4), 1)
        for name in ["cumsum", "cumprod", "softmax", "log_softmax", "logsumexp", "amax"]
    },
    **{
        name: lambda t, i, name=name: getattr(torch, name)(t(4, 4), t(4, 4))
        for name in ["mm", "matmul", "atan2", "pow", "dist", "cdist", "add", "mul", "maximum", "tensordot"]
    },
    **{
        name: lambda t, i, name=name: getattr(torch, name)(t(4, 4), t(4, 4), t(4, 4))
        for name in ["addmm", "addcmul", "addcdiv"]
    },
    **{name: lambda t, i, name=name: getattr(F, name)(t(4, 4), t(4, 4)) for name in ON_TWO.split()},
    **{
        name: lambda t, i, name=name: getattr(F, name)(t(4, 4))
        for name in ["softplus", "gelu", "silu", "pdist", "normalize", "dropout"]
    },
    **{
        name: lambda t, i, name=name: getattr(F, name)(t(4, 4), i(4))
        for name in ["nll_loss", "cross_entropy", "multi_margin_loss"]
    },
    **{
        f"{name}{n}d": lambda t, i, name=name, n=n: getattr(F, f"{name}{n}d")(
            t(2, 2, *[4] * n), t(2, 2, *[1] * n)
        )
        for name in ("conv", "conv_transpose")
        for n in (1, 2, 3)
    },
    **{
        f"{name}{n}d": lambda t, i, name=name, n=n: getattr(F, f"{name}{n}d")(t(2, 2, *[4] * n), 2)
        for name in ("avg_pool", "max_pool", "adaptive_avg_pool")
        for n in (2, 3)
    },
    **{
        mode: lambda t, i, mode=mode: F.interpolate(t(1, 2, 4, 4), scale_factor=2, mode=mode)
        for mode in ("nearest", "bilinear", "bicubic")
    },
    "bmm": lambda t, i: torch.bmm(t(2, 4, 4), t(2, 4, 4)),
    "baddbmm": lambda t, i: torch.baddbmm(t(2, 4, 4), t(2, 4, 4), t(2, 4, 4)),
    "addbmm": lambda t, i: torch.addbmm(t(4, 4), t(2, 4, 4), t(2, 4, 4)),
    "mv": lambda t, i: torch.mv(t(4, 4), t(4)),
    "addmv": lambda t, i: torch.addmv(t(4), t(4, 4), t(4)),
    "addr": lambda t, i: torch.addr(t(4, 4), t(4), t(4)),
    "dot": lambda t, i: torch.dot(t(4), t(4)),
    "cross": lambda t, i: torch.cross(t(4, 3), t(4, 3), dim=1),
    "einsum": lambda t, i: torch.einsum("ij,jk->ik", t(4, 4), t(4, 4)),
    "multi_dot": lambda t, i: torch.linalg.multi_dot([t(4, 4), t(4, 4), t(4, 4)]),
    "vector_norm": lambda t, i: torch.linalg.vector_norm(t(4, 4)),
    "matrix_norm": lambda t, i: torch.linalg.matrix_norm(t(4, 4)),
    "matrix_sqrth": lambda t, i: torch.ops.aten.linalg_matrix_sqrth(t(4, 4)),
    "renorm": lambda t, i: torch.renorm(t(4, 4), 2, 0, 1),
    "prelu": lambda t, i: F.prelu(t(4, 4), t(1)),
    "bilinear layer": lambda t, i: F.bilinear(t(4, 4), t(4, 4), t(2, 4, 4)),
    "attention": lambda t, i: F.scaled_dot_product_attention(t(1, 2, 4, 8), t(1, 2, 4, 8), t(1, 2, 4, 8)),
    "layer_norm": lambda t, i: F.layer_norm(t(4, 4), (4,), t(4), t(4)),
    "rms_norm": lambda t, i: F.rms_norm(t(4, 4), (4,), t(4)),
    "group_norm": lambda t, i: F.group_norm(t(2, 4, 4), 2),
    "batch_norm": lambda t, i: F.batch_norm(t(4, 4), None, None, training=True),
    "embedding": lambda t, i: F.embedding(i(4), t(4, 4)),
    "cat": lambda t, i: torch.cat([t(4, 4), t(4, 4)]),
    "stack": lambda t, i: torch.stack([t(4, 4), t(4, 4)]),
    "reflect": lambda t, i: F.pad(t(1, 2, 4, 4), (1, 1, 1, 1), mode="reflect"),
    "grid_sample": lambda t, i: F.grid_sample(t(1, 2, 4, 4), t(1, 2, 2, 2)),
    "scatter_add": lambda t, i: torch.scatter_add(t(4), 0, i(4), t(4)),
    "index_put": lambda t, i: torch.index_put(t(4), (i(4),), t(4)),
    "softmax of a named type": lambda t, i: torch.softmax(t(4, 4), 0, torch.float16),
    "sum of a named type": lambda t, i: torch.sum(t(4, 4), dtype=torch.float16),
    "sum of integers": lambda t, i: i(4).sum(),
    "doubles": lambda t, i: torch.mm(t(4, 4).double(), t(4, 4).double()),
}


def result_types(device, dtype, first, others):
    def result_of(call):
        types = iter([first, *[others] * 8])
        make = lambda *shape: torch.ones(shape, dtype=next(types), device=device)  # noqa: E731
        return call(make, lambda *shape: torch.zeros(shape, dtype=torch.long, device=device)).dtype

    kind = "cuda" if device == "cuda" else "cpu"
    # Not torch.autocast, which turns itself off where it finds no GPU.
    own_type = torch.get_autocast_dtype(kind)
    torch.set_autocast_dtype(kind, dtype)
    torch.set_autocast_enabled(kind, True)
    try:
        return {name: result_of(call) for name, call in CALLS.items()}
    finally:
        torch.set_autocast_enabled(kind, False)
        torch.set_autocast_dtype(kind, own_type)


@pytest.mark.parametrize("device", ["cpu", "meta"])
@pytest.mark.parametrize("inputs", ["wide", "narrow", "mixed"])
@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
def test_each_operation_gives_the_type_that_cuda_gives(device, inputs, dtype):
    first, others = (
        (torch.float32 if inputs == "wide" else dtype),
        (dtype if inputs == "narrow" else torch.float32),
    )
    with FakeTensorMode():
        expected = result_types("cuda", dtype, first, others)
    assert (expected["mm"], expected["exp"]) == (dtype, torch.float32)
    with cuda_rules():
        assert result_types(device, dtype, first, others) == expected


def test_every_operation_that_cuda_casts_has_a_rule():
    assert len(registered("AutocastCUDA")) > 100
    assert [name for name in registered("AutocastCUDA") if rule_for(name) is None] == []


def test_a_region_for_cuda_is_an_island_and_the_cpus_rules_come_back():
    layer, x = torch.nn.Linear(4, 4), torch.ones(2, 4)
    with cuda_rules(), torch.autocast("cpu", torch.bfloat16):
        assert layer(x).softmax(0).dtype == torch.float32
        with torch.autocast("cuda", enabled=False):
            assert layer(x).dtype == torch.float32
    with torch.autocast("cpu", torch.bfloat16):
        assert layer(x).softmax(0).dtype == torch.bfloat16
