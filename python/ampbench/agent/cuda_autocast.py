"""Makes the CPU's autocast follow CUDA's rules, for CPU and meta tensors.

    with cuda_rules(), torch.autocast("cpu", torch.float16):
        loss = model(batch)

The rules take the place of the CPU's own in PyTorch's dispatcher, so they reach every call that the real
ones would, and a model's own autocast regions work as they do on a GPU.
"""

from __future__ import annotations

import contextlib
import functools
from typing import Any, Iterator

import torch
from torch.utils._pytree import tree_flatten, tree_map

from .autocast import autocast_type
from .patches import Function, Patches, replaced_kernels

CONVOLUTIONS = """_convolution convolution conv1d conv2d conv3d conv_tbc conv_transpose1d conv_transpose2d
    conv_transpose3d cudnn_convolution cudnn_convolution_transpose"""
MATMULS = """addmm addmv addr matmul einsum mm mv linalg_vecdot linear addbmm baddbmm bmm chain_matmul
    linalg_multi_dot lstm_cell gru_cell rnn_tanh_cell rnn_relu_cell _thnn_fused_lstm_cell _thnn_fused_gru_cell
    scaled_dot_product_attention _scaled_dot_product_flash_attention"""
# CUDA's rule for these sits on cuDNN's RNN, which the CPU never reaches.
RNNS = "lstm gru rnn_tanh rnn_relu"
_NAMES = {
    "lower": f"{CONVOLUTIONS} {MATMULS} {RNNS} _cudnn_rnn prelu",
    "fp32": """acos asin cosh erfinv exp expm1 log log10 log2 log1p reciprocal rsqrt sinh tan pow softplus
        layer_norm native_layer_norm rms_norm group_norm frobenius_norm nuclear_norm cosine_similarity dist
        pdist cdist renorm logsumexp norm nll_loss nll_loss2d poisson_nll_loss cosine_embedding_loss
        hinge_embedding_loss kl_div l1_loss smooth_l1_loss huber_loss mse_loss margin_ranking_loss
        multilabel_margin_loss soft_margin_loss triplet_margin_loss multi_margin_loss
        binary_cross_entropy_with_logits linalg_matrix_sqrth""",
    "fp32 result": "softmax log_softmax sum prod cumsum cumprod linalg_vector_norm linalg_matrix_norm",
    "widest": "addcdiv addcmul atan2 bilinear cross dot vdot grid_sampler index_put tensordot scatter_add",
    "refused": "binary_cross_entropy",
}
_RULES = {name: rule for rule, names in _NAMES.items() for name in names.split()}
_KEY = torch._C.DispatchKey.AutocastCPU
_COMPOSITE = torch._C.DispatchKey.CompositeImplicitAutograd


def registered(key: str) -> set[str]:
    """The overloads, such as pow.Tensor_Scalar, that have a rule under a dispatch key."""
    names = torch._C._dispatch_get_registrations_for_dispatch_key(key)
    return {name[len("aten::") :] for name in names if name.startswith("aten::")}


def rule_for(overload: str) -> str | None:
    name = overload.split(".")[0]
    return "fp32" if "upsample_" in name else _RULES.get(name)


def _is_eligible(value: Any) -> bool:
    return isinstance(value, torch.Tensor) and value.is_floating_point() and value.dtype != torch.float64


def cast_all(values: Any, cast: Function) -> Any:
    return tree_map(lambda value: cast(value) if _is_eligible(value) else value, values)


class Rules:
    """A subclass may change how the operations that autocast lowers are computed."""

    def __init__(self) -> None:
        self.cache: dict[int, tuple[torch.Tensor, torch.Tensor]] = {}

    def lowered(self, tensor: torch.Tensor, dtype: torch.dtype) -> torch.Tensor:
        """A weight is cast once in each autocast region."""
        is_weight = tensor.dtype == torch.float32 and tensor.requires_grad and tensor.is_leaf
        if (
            not (is_weight and torch.is_autocast_cache_enabled() and torch.is_grad_enabled())
            or tensor._is_view()
        ):
            return tensor.to(dtype)
        if id(tensor) not in self.cache:
            self.cache[id(tensor)] = tensor, tensor.to(dtype)
        return self.cache[id(tensor)][1]

    def multiply(self, operation: Any, dtype: torch.dtype, args: Any, kwargs: Any) -> Any:
        args, kwargs = cast_all((args, kwargs), lambda tensor: self.lowered(tensor, dtype))
        return operation(*args, **kwargs)

    def call(self, operation: Any, rule: str | None, /, *args: Any, **kwargs: Any) -> Any:
        dtype = autocast_type("cpu")
        with torch._C._ExcludeDispatchKeyGuard(torch._C.DispatchKeySet(_KEY)):
            if dtype is None or rule is None:
                return _in_own_type(operation, args, kwargs)
            return self.follow(operation, rule, dtype, args, kwargs)

    def follow(self, operation: Any, rule: str, dtype: torch.dtype, args: Any, kwargs: Any) -> Any:
        if rule == "lower":
            return self.multiply(operation, dtype, args, kwargs)
        if rule == "refused":
            raise RuntimeError(
                "CUDA's autocast refuses binary_cross_entropy and BCELoss; drop the sigmoid, and use "
                "binary_cross_entropy_with_logits or BCEWithLogitsLoss"
            )
        if rule == "fp32 result":
            return (
                operation(*args, **kwargs)
                if not _is_eligible(args[0])
                else _with_result_type(operation, args, kwargs)
            )
        types = {leaf.dtype for leaf in tree_flatten((args, kwargs))[0] if _is_eligible(leaf)}
        wanted = torch.float32 if rule == "fp32" or types != {dtype} else dtype
        args, kwargs = cast_all((args, kwargs), lambda tensor: tensor.to(wanted))
        return operation(*args, **kwargs)


def _with_result_type(operation: Any, args: Any, kwargs: Any) -> Any:
    place = [argument.name for argument in operation._schema.arguments].index("dtype")
    if place < len(args):
        return operation(*args[:place], args[place] or torch.float32, *args[place + 1 :], **kwargs)
    return operation(*args, **{**kwargs, "dtype": kwargs.get("dtype") or torch.float32})


def _in_own_type(operation: Any, args: Any, kwargs: Any) -> Any:
    """The CPU has rules of its own mostly where it lacks the 16-bit kernel that a GPU has."""
    try:
        return operation(*args, **kwargs)
    except RuntimeError as error:
        first = next((leaf for leaf in tree_flatten(args)[0] if _is_eligible(leaf)), None)
        if first is None or "not implemented for" not in str(error):
            raise
        args, kwargs = cast_all((args, kwargs), torch.Tensor.float)
        return cast_all(operation(*args, **kwargs), lambda tensor: tensor.to(first.dtype))


def _on_the_cpu(
    original: Function, region: Any, device_type: str, dtype: Any = None, *args: Any, **kwargs: Any
) -> None:
    """A region for CUDA would do nothing here."""
    if device_type in ("cuda", "meta"):
        device_type, dtype = "cpu", dtype or autocast_type("cpu") or torch.float16
    original(region, device_type, dtype, *args, **kwargs)


def _autocast_kernels(rules: Rules) -> Iterator[tuple[str, Any, str]]:
    rnns = {f"{name}.{form}" for name in RNNS.split() for form in ("input", "data")}
    on_cuda = registered("AutocastCUDA") | rnns
    for overload in sorted(on_cuda | registered("AutocastCPU")):
        name, _, form = overload.partition(".")
        operation = getattr(getattr(torch.ops.aten, name), form or "default")
        rule = rule_for(overload) if overload in on_cuda else None
        kernel: Any = functools.partial(rules.call, operation, rule)
        # Cross-entropy, for one, has no rule of its own, and the calls that it makes have.
        if rule is None and operation.has_kernel_for_dispatch_key(_COMPOSITE):
            kernel = torch.library.fallthrough_kernel
        yield overload, kernel, "AutocastCPU"


@contextlib.contextmanager
def cuda_rules(rules: Rules | None = None) -> Iterator[None]:
    rules = rules or Rules()

    def clear_cache(original: Function) -> None:
        rules.cache.clear()
        original()

    with replaced_kernels(_autocast_kernels(rules)), Patches() as patches:
        patches.wrap(torch, "clear_autocast_cache", clear_cache, compilable=True)
        patches.wrap(torch.autocast, "__init__", _on_the_cpu, compilable=True)
        # A meta tensor does not carry the key itself.
        set_included = torch._C._dispatch_tls_set_dispatch_key_included
        patches.callback(set_included, _KEY, torch._C._dispatch_tls_is_dispatch_key_included(_KEY))
        set_included(_KEY, True)
        yield
