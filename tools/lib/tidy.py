"""Runs clang-tidy on a build's unity translation units, so that library headers are read once a batch."""

import argparse
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from units import units_of

ROOT = Path(__file__).resolve().parents[2]
# GCC's warnings are the build's business, and clang does not know them all.
GCC_ONLY = ("-W", "-fsanitize", "-fno-sanitize", "--coverage")


def tidy(program: str, unit: Path, command: list[str]) -> subprocess.CompletedProcess[str]:
    flags = [flag for flag in command[1 : command.index("-o")] if not flag.startswith(GCC_ONLY)]
    # For omp.h, which comes with the compiler.
    own_headers = subprocess.check_output([command[0], "-print-file-name=include"], text=True).strip()
    options = ["--quiet", f"--config-file={ROOT}/.clang-tidy"]
    options.append(
        f"--header-filter=^{re.escape(str(ROOT))}/(benchmarks|examples|harness|kernels|reports|tests|tools)/"
    )
    return subprocess.run(
        [program, *options, unit, "--", *flags, "-w", "-idirafter", own_headers],
        capture_output=True,
        text=True,
        check=False,
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", help="clang-tidy")
    parser.add_argument("build", type=Path, help="a configured build folder")
    parser.add_argument("part", nargs="?", default="", help="only the units whose path holds this")
    arguments = parser.parse_args()
    units = [unit for unit in units_of(arguments.build).items() if arguments.part in str(unit[0])]
    if not units:
        parser.error("there is nothing to check")
    failed = False
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        for done in pool.map(lambda unit: tidy(arguments.program, *unit), units):
            if done.returncode != 0:
                failed = True
                print(done.stdout or done.stderr, end="", flush=True)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
