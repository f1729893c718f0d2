"""The benchmark of what a run costs the CPU. Its times are for people, and no test holds it to them."""

import re
import subprocess

import pytest
from simulated_program import PROGRAM


def test_it_plans_and_checks_every_case_of_a_full_size_workload() -> None:
    benchmark = PROGRAM.with_name("bench_host_cost")
    if not benchmark.exists():
        pytest.skip("built without cuDNN 9.8 or later, or without cudnn-frontend")
    table = subprocess.check_output([benchmark, "deepspeech2"], text=True)
    ((cases, *seconds),) = re.findall(r"^deepspeech2 +(\d+) +(\S+) +(\S+) +(\S+)$", table, re.MULTILINE)
    assert cases == "5"
    assert all(float(part) > 0 for part in seconds)
