"""A build's translation units, which are mostly unity batches."""

import json
import re
import shlex
from pathlib import Path


def sources_in(unit: Path) -> set[str]:
    if unit.parent.name != "Unity":
        return {str(unit)}
    return set(re.findall(r'^#include "(.+)"', unit.read_text(), re.MULTILINE))


def units_of(build: Path) -> dict[Path, list[str]]:
    """Each unit's compile command. The simulated GPU compiles sources again, and those units are left out."""
    entries = json.loads((build / "compile_commands.json").read_text())
    seen: set[str] = set()
    units = {}
    for entry in sorted(entries, key=lambda entry: "simulated_gpu" in entry["directory"] + entry["command"]):
        unit, command = Path(entry["file"]), shlex.split(entry["command"])
        if "nvcc" not in Path(command[0]).name and not sources_in(unit) <= seen:
            seen |= sources_in(unit)
            units[unit] = command
    return units
