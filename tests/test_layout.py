"""Data flows one way, and so do includes."""

import graphlib
import re
from collections import defaultdict
from pathlib import PurePosixPath

import pytest

# A folder may include itself and those above it in this list.
LAYERS = [
    "harness/core",
    "harness/timeline",
    "harness/results",
    "harness/flags",
    "harness/include",
    "harness/checkpoint",
    "kernels",
    "harness/backend",
    "harness/measure",
    "harness/training",
    "harness/subjects",
    "harness/accuracy",
    "harness/catalogue",
    "harness/findings",
    "reports",
    "benchmarks",
    "tools/ampbench",
]


def layer_of(folder):
    return next(i for i, layer in enumerate(LAYERS) if PurePosixPath(folder).is_relative_to(layer))


@pytest.fixture(scope="module")
def includes(repo):
    """For each folder, the other folders that it includes, each with one file that does."""
    found = defaultdict(dict)
    for top in ("benchmarks", "harness", "kernels", "reports", "tools"):
        for path in (repo / top).rglob("*"):
            if path.suffix not in (".c", ".cpp", ".h", ".cu", ".cuh", ".in"):
                continue
            folder = str(path.parent.relative_to(repo))
            for header in re.findall(r'^#include "(.+)/[^/"]+"', path.read_text(), re.MULTILINE):
                if header != folder and (repo / header).is_dir():
                    found[folder][header] = path.name
    assert len(found) > 20
    return found


def test_includes_point_one_way(includes):
    backwards = [
        f"{folder}/{file} includes {other}"
        for folder, others in includes.items()
        for other, file in others.items()
        if layer_of(other) > layer_of(folder)
    ]
    assert backwards == []


def test_no_folders_include_each_other(includes):
    order = list(graphlib.TopologicalSorter(includes).static_order())
    assert set(includes) <= set(order)
