"""The commands that pip installs. Each becomes the program of its name in the package's folder."""

from __future__ import annotations

import os
import signal
import sys
from pathlib import Path

from .program import PACKAGE, Error, program_environment, program_path


def _become(path: Path, search_path: list[str]) -> None:
    # Python ignores these, and the program would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    variables = program_environment() | {"PATH": os.pathsep.join(search_path)}
    try:
        os.execve(path, [str(path), *sys.argv[1:]], variables)
    except OSError as error:
        sys.exit(f"ampbench: cannot start {path}: {error.strerror}; install the wheel again")


def main() -> None:
    try:
        # Last, so that `-- python train.py` means what it does in the user's shell, if it means anything.
        _become(Path(program_path()), [*os.get_exec_path(), os.path.dirname(sys.executable)])
    except Error as error:
        sys.exit(f"ampbench: {error}")


def benchmark() -> None:
    _become(PACKAGE / "bin" / Path(sys.argv[0]).name, os.get_exec_path())


def qualify() -> None:
    # First, since its stages run python3, and need this environment's PyTorch.
    _become(PACKAGE / "tools" / "qualify", [os.path.dirname(sys.executable), *os.get_exec_path()])
