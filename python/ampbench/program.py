"""Runs one of the program's commands, and gathers what it wrote."""

from __future__ import annotations

import contextlib
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from .result import Result

PACKAGE = Path(__file__).parent
_JSON_FILES = {"explain": "explain.json", "accuracy": "accuracy.json"}


class Error(RuntimeError):
    """The program could not answer. The message is its own."""


def program_path() -> str:
    beside = PACKAGE / "bin" / "ampbench"
    found = str(beside) if beside.exists() else shutil.which("ampbench")
    if found is None:
        raise Error("the ampbench program is not on PATH; build it with tools/quickstart, and add build/bin")
    return found


def program_environment() -> dict[str, str]:
    """The program looks for NVIDIA's libraries beside this Python's PyTorch."""
    return {**os.environ, "AMPBENCH_PYTHON": sys.executable}


def words_for(flags: dict[str, Any]) -> list[str]:
    words = []
    for name, value in flags.items():
        flag = "--" + name.replace("_", "-")
        if value is None:
            continue
        if isinstance(value, bool) and name not in ("autotune", "compile"):
            words += [flag] if value else []
            continue
        items = [f"{k}={v}" for k, v in value.items()] if isinstance(value, dict) else value
        items = items if isinstance(items, (list, tuple)) else [items]
        # A torch.dtype or a memory format is spelt as the flag takes it, after its "torch.".
        texts = [
            str(item).replace("torch.", "") if type(item).__module__ == "torch" else str(item)
            for item in items
        ]
        words.append(f"{flag}={','.join(texts)}")
    return words


class Program(contextlib.ExitStack):  # type: ignore[type-arg]
    def __init__(self, command: str, flags: dict[str, Any], words: list[str] | None = None) -> None:
        """With no `words`, it is attached: it waits for this process's agent, in the folder `meeting`."""
        super().__init__()
        self.command = command
        path = program_path()
        # A socket's path is short, and TMPDIR may not be.
        self.folder = Path(self.enter_context(tempfile.TemporaryDirectory(prefix="ampbench-", dir="/tmp")))
        self.meeting = self.folder / "agent"
        self.keeps_files = flags.get("out") is not None
        self.out = Path(os.path.abspath(flags["out"])) if self.keeps_files else self.folder / "out"
        arguments = [path, command, *words_for({**flags, "out": self.out, "json": None})]
        with open(self.folder / "stdout", "wb") as stdout, open(self.folder / "stderr", "wb") as stderr:
            self.process = subprocess.Popen(
                [*arguments, *([f"--attach={self.meeting}"] if words is None else words)],
                env=program_environment(),
                stdin=subprocess.DEVNULL,
                stdout=stdout,
                stderr=stderr,
            )
        self.callback(self.process.wait)
        self.callback(self.process.kill)

    def result(self) -> Result:
        code = self.process.wait()
        text, messages = ((self.folder / name).read_text("utf-8", "replace") for name in ("stdout", "stderr"))
        main_file = _JSON_FILES.get(self.command, "results.json")
        if code not in (0, 1) or not text or not (self.out / main_file).exists():
            raise Error(messages.rpartition("ampbench: ")[2].strip() or f"the program ended with {code}")
        written = [
            main_file,
            "results.csv",
            "report.html",
            *(f"traces/{p.name}" for p in self.out.glob("traces/*")),
        ]
        files = {name: (self.out / name).read_bytes() for name in written if (self.out / name).exists()}
        return Result(
            text if self.keeps_files else text.rpartition("\nReport: ")[0] or text, files, main_file, code
        )
