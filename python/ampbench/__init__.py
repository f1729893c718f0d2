"""Will mixed precision make this model's training faster, and if not, why?

    result = ampbench.run(model, inputs, precision=["fp32", "bf16"])
    print(result)

The `ampbench` program does the work. Keywords other than those named are its flags, each a value or a list.
"""

from __future__ import annotations

import os
import tempfile
from pathlib import Path
from typing import Any

from .program import PACKAGE, Error, Program
from .result import Result

__all__ = ["Error", "Result", "accuracy", "cmake_prefix_path", "explain", "plan", "run"]

cmake_prefix_path = str(PACKAGE)
"""Where find_package(ampbench) finds the C++ library, once the wheel is installed."""


def run(model: Any, inputs: Any, loss: Any = None, optimizer: Any = None, **flags: Any) -> Result:
    """Times training steps of `model` on one batch, in each precision. The model is left as it was.

    `inputs` is a tensor, a tuple or a dict. `loss` takes the model's output; the default is its `.loss`, or
    else its mean square. `optimizer` is one of yours, its class, or its name; the default is SGD.
    """
    from .model_loop import serve  # Only now, so that explain() needs no PyTorch.

    return serve("run", model, inputs, loss, optimizer, flags)


def accuracy(model: Any, inputs: Any, loss: Any = None, optimizer: Any = None, **flags: Any) -> Result:
    """Finds the module that breaks in 16 bits, and the lines that cure it. The model is left as it was.

    The arguments are run()'s. The model stays in the mode that it is in: train or eval.
    """
    from .model_loop import serve

    return serve("accuracy", model, inputs, loss, optimizer, flags)


def plan(model: Any, inputs: Any, loss: Any = None, optimizer: Any = None, **flags: Any) -> Result:
    """Forecasts the step's time and memory on the cards that `gpu` names. Meta tensors will do.

    The other arguments are run()'s. Nothing is measured, and the model is left as it was.
    """
    from .planning import plan as forecast

    return forecast(model, inputs, loss, optimizer, flags)


def explain(trace: Any, amp_trace: Any = None, **flags: Any) -> Result:
    """Says why a trace is slow, or what changed in a second. Each is a path, or a finished torch.profiler."""
    with tempfile.TemporaryDirectory(prefix="ampbench-") as folder:
        paths = []
        for place, given in enumerate([trace] if amp_trace is None else [trace, amp_trace]):
            path = given
            if hasattr(given, "export_chrome_trace"):
                path = Path(folder, f"{place}.json")
                path.write_bytes(_exported(given, path))
            elif not isinstance(given, (str, os.PathLike)):
                raise Error(
                    "explain() takes a trace's path or a finished torch.profiler, not a "
                    f"{type(given).__name__}; for a model, call ampbench.run(model, inputs)"
                )
            paths.append(os.path.abspath(path))
        with Program("explain", flags, paths) as program:
            return program.result()


def _exported(profiler: Any, path: Path) -> bytes:
    # A profiler exports only once, and a notebook's cell is often run again.
    if not hasattr(profiler, "_ampbench_trace"):
        profiler.export_chrome_trace(str(path))
        profiler._ampbench_trace = path.read_bytes()
    return bytes(profiler._ampbench_trace)
