"""tools/check-nsight, under the real Nsight Systems."""

import shutil
import sys

import pytest


@pytest.mark.skipif(shutil.which("nsys") is None, reason="Nsight Systems is not installed")
def test_a_workload_and_a_script_are_explained_case_by_case(program_at, repo):
    lines = program_at(sys.executable)(repo / "tools/check-nsight").stdout.splitlines()
    assert [line.partition(":")[0] for line in lines] == [
        "mlp fp16",
        "mlp fp32",
        "train.py as-is",
        "train.py fp32",
    ]


def test_without_nsys_it_says_how_to_get_it(program_at, repo, build):
    done = program_at(sys.executable)(repo / "tools/check-nsight", env={"PATH": "/absent"}, code=2)
    assert "docs/dev/verification.md" in done.stderr
