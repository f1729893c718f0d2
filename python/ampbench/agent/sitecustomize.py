"""Python imports this as it starts, from the folder that `ampbench run -- COMMAND` puts on its path."""

import os
import sys


def _start():  # type: () -> None
    folder = os.path.dirname(__file__)
    if sys.version_info >= (3, 8):  # noqa: UP036 - a command may start an older Python on the side
        import importlib
        import pathlib

        importlib.import_module("_ampbench_agent.startup").start(pathlib.Path(folder))
    # This file hides the environment's own, if it has one.
    sys.path[:] = [entry for entry in sys.path if entry != folder]
    this = sys.modules.pop("sitecustomize")
    try:
        __import__("sitecustomize")
    except ImportError:
        sys.modules["sitecustomize"] = this


_start()
