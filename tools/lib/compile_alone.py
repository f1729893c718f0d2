"""The work of tools/check-includes."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from units import sources_in, units_of

TESTS = Path(__file__).resolve().parents[2] / "tests"


def errors_in(source: str, command: list[str]) -> str:
    language = ["-x", "c++"] if source.endswith(".cu") else []  # The simulated GPU builds kernels as C++.
    alone = [*command[: command.index("-o")], "-fsyntax-only", "-w", *language, source]
    return subprocess.run(alone, capture_output=True, text=True, check=False).stderr


def main(build: str, part: str = "") -> int:
    commands = {
        source: command
        for unit, command in units_of(Path(build)).items()
        for source in sources_in(unit)
        if unit.parent.name == "Unity" and part in source and not Path(source).is_relative_to(TESTS)
    }
    os.chdir(build)  # A command with --coverage leaves its notes where it runs.
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        failures = [text for text in pool.map(errors_in, commands, commands.values()) if text]
    print("".join(failures), end="")
    print(f"{len(commands) - len(failures)} of {len(commands)} sources compile by themselves")
    return int(bool(failures) or not commands)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
