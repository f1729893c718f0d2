"""Changes to PyTorch and to a model that can all be taken back."""

from __future__ import annotations

import contextlib
import functools
import warnings
from typing import Any, Callable, Iterable, Iterator

import torch
from torch._compile import _disable_dynamo
from torch.utils._pytree import tree_flatten

Function = Callable[..., Any]
_ABSENT = object()
_DOES_NOTHING = BaseException()  # Its __init__ takes any arguments, and returns None.


def is_compiling() -> bool:
    """True while torch.compile traces. A hook must then do nothing, or it would break the graph."""
    compiler = torch.compiler if hasattr(torch.compiler, "is_compiling") else torch._dynamo
    return bool(compiler.is_compiling())


def tensors_in(value: object) -> Iterator[torch.Tensor]:
    for leaf in tree_flatten(value)[0]:
        if isinstance(leaf, torch.Tensor):
            yield leaf
        elif hasattr(leaf, "keys") and hasattr(leaf, "values"):
            yield from tensors_in(list(leaf.values()))
        elif hasattr(leaf, "__dataclass_fields__"):
            yield from tensors_in(vars(leaf))


def input_shape(args: Any, kwargs: Any) -> list[int]:
    """Of a call's first tensor."""
    first = args[0] if args and isinstance(args[0], torch.Tensor) else next(tensors_in((args, kwargs)), None)
    return [] if first is None or first.is_nested else list(first.shape)


@contextlib.contextmanager
def replaced_kernels(kernels: Iterable[tuple[Any, Any, str]]) -> Iterator[None]:
    """Each is an aten operation, its new kernel, and the dispatch key under which that stands."""
    library = torch.library.Library("aten", "IMPL")
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # That a kernel is overridden.
            for operation, kernel, key in kernels:
                library.impl(operation, kernel, key)
        yield
    finally:
        if hasattr(library, "_destroy"):
            library._destroy()
        del library  # PyTorch 2.1 puts the old kernels back when the object goes.


class Hook:
    """A module's hook that a pickled or copied model does not take with it."""

    def __init__(self, function: Function | None = None) -> None:
        self.function = function

    def __call__(self, *arguments: Any) -> Any:
        return None if self.function is None or is_compiling() else self.function(*arguments)

    def __reduce__(self) -> tuple[Any, ...]:
        # The copy must load where this package is absent, so it is made of built-in parts.
        return getattr, (_DOES_NOTHING, "__init__")


class Patches(contextlib.ExitStack):  # type: ignore[type-arg]
    """`close` undoes them, last first."""

    def set(self, owner: object, name: str, value: object) -> None:
        before = vars(owner).get(name, _ABSENT)
        setattr(owner, name, value)
        if before is _ABSENT:
            self.callback(delattr, owner, name)
        else:
            self.callback(setattr, owner, name, before)

    def wrap(self, owner: object, name: str, handler: Function, compilable: bool = False) -> None:
        """`handler` gets the original function, and then the call's own arguments."""
        original = getattr(owner, name)

        def wrapper(*args: Any, **kwargs: Any) -> Any:
            return handler(original, *args, **kwargs)

        self.set(owner, name, functools.wraps(original)(wrapper if compilable else _disable_dynamo(wrapper)))

    def before_forward(self, module: torch.nn.Module, hook: Function) -> None:
        """`hook(module, args, kwargs)` may return new arguments."""
        self.enter_context(module.register_forward_pre_hook(self._hook(hook), with_kwargs=True))

    def after_forward(self, module: torch.nn.Module, hook: Function) -> None:
        """`hook(module, args, output)` runs even if the module raises, with no output."""
        self.enter_context(module.register_forward_hook(self._hook(hook), always_call=True))

    def _hook(self, function: Function) -> Hook:
        hook = Hook(function)
        # A call that has begun still runs the hooks that it began with.
        self.callback(setattr, hook, "function", None)
        return hook
