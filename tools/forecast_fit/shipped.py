"""The program's own model, behind a pipe, and the list of its constants."""

import array
import json
import os
import re
import subprocess
from collections.abc import Sequence
from pathlib import Path
from typing import Any

REPO = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("AMPBENCH_BUILD", REPO / "build"))
CONSTANT_LIST = REPO / "harness/catalogue/forecast/constant_list.inc"
CONSTANT = re.compile(r"^AMPBENCH_CONSTANT\((\w+), ([^,]+), ([^,]+), ([^,]+)\)$", re.MULTILINE)

FIGURES = 5  # For each row.


class Model:
    def __init__(self) -> None:
        self.process = subprocess.Popen(
            [BUILD / "bin/ampbench-model"], stdin=subprocess.PIPE, stdout=subprocess.PIPE
        )
        assert self.process.stdin and self.process.stdout
        self.orders, self.answers = self.process.stdin, self.process.stdout
        self.rows = 0

    def add(
        self, step: dict[str, Any], gpu: str, precision: str, clock_share: float = 0, machine: int = 0
    ) -> None:
        self._send(
            {"step": step, "gpu": gpu, "precision": precision, "clock_share": clock_share, "machine": machine}
        )
        self.rows += 1

    def figures(self, constants: dict[str, Any] | None = None) -> Sequence[float]:
        """By row: the step's, GPU's and CPU's ms, the lower bound, and whether it may be CPU-bound.

        A constant that is not given has the value that the program was built with.
        """
        self._send(constants or {})
        return array.array("d", self.answers.read(8 * FIGURES * self.rows))

    def parts(self, row: int, constants: dict[str, float]) -> list[tuple[str, float, bool]]:
        """Each operation's name, its milliseconds, and whether the model knows it."""
        self._send({**constants, "parts": row})
        return [(name, ms, known) for name, ms, known in json.loads(self.answers.readline())]

    def _send(self, line: dict[str, Any]) -> None:
        self.orders.write(json.dumps(line).encode() + b"\n")
        self.orders.flush()


def priors() -> dict[str, tuple[float, float]]:
    """Each constant's starting value and spread. The intervals' have no spread, and are not fitted."""
    return {
        name: (float(start), float(spread))
        for name, _, start, spread in CONSTANT.findall(CONSTANT_LIST.read_text())
        if float(spread) > 0
    }


def save_constants(values: dict[str, float]) -> None:
    text = CONSTANT.sub(
        lambda old: f"AMPBENCH_CONSTANT({old[1]}, {values[old[1]]:.4g}, {old[3]}, {old[4]})",
        CONSTANT_LIST.read_text(),
    )
    CONSTANT_LIST.write_text(text)
