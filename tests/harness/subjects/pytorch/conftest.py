import json
import sys
from pathlib import Path

import pytest

PROGRAMS = Path(__file__).parent / "programs"


class Scripts:
    """Runs the scripts in programs/ under ampbench, with this Python."""

    def __init__(self, program):
        self.ampbench, self.folder = program, program.folder

    def command(self, words):
        name, *rest = words.split()
        return [sys.executable, PROGRAMS / name, *rest]

    def run(self, flags, words, **options):
        command = self.command(words) if isinstance(words, str) else words
        self.done = self.ampbench(
            "run", "--budget", 0, "--out", "out", *flags.split(), "--", *command, **options
        )
        self.text = " ".join(self.done.stdout.split())
        return self

    @property
    def results(self):
        return self.ampbench.results()

    @property
    def cases(self):
        """By precision, for a run with no other axis."""
        return {case["precision"]: case for case in self.results["cases"]}

    def logged_steps(self):
        return [json.loads(line) for line in (self.folder / "steps.jsonl").read_text().splitlines()]


@pytest.fixture
def script(ampbench):
    return Scripts(ampbench)


@pytest.fixture(scope="session")
def new_script(program_at, build):
    return lambda: Scripts(program_at(build / "bin/ampbench"))
