"""The harness as a library, through own_code.cpp and the CUDA example."""

import csv
import json

import pytest


@pytest.fixture
def own_code(program_at, build):
    return program_at(build / "tests/own_code")


def test_own_phases_and_axes_reach_all_three_files(own_code, ampbench):
    done = own_code("spin", "--device=cpu", "--budget=0.02", "--workers=2", "--us=200", "--out=out")
    slow, quick = own_code.results()["cases"]
    assert (quick["subject"], quick["axes"]) == ("library", {"us": 200, "form": "quick"})
    assert (slow["speedup"], quick["speedup"]["baseline"], quick["speedup"]["paired"]) == (None, "slow", True)
    assert list(quick["phases"]) == ["z first", "=<b>second,", "forward"]
    # Each spins for at least its time.
    for phase, least in zip(quick["phases"].values(), [0.2, 0.6, 0.2], strict=True):
        assert min(phase["synced_ms"]["samples"]) >= least
    assert min(slow["step_ms"]["samples"]) >= 2 and len(slow["workers"]) == 2
    assert quick["flops_per_s"] == pytest.approx(1e9 / quick["step_ms"]["median"])
    assert "GB/s" in done.stdout and "fp32" not in done.stdout

    out = own_code.folder / "out"
    row = list(csv.DictReader((out / "results.csv").read_text().splitlines()))[1]
    assert (row["axis_form"], row["axis_us"], row["precision"]) == ("quick", "200", "")
    assert float(row["'=<b>second,_synced_ms"]) >= 0.6 and float(row["forward_synced_ms"]) >= 0.2
    page = (out / "report.html").read_text()
    assert "<b>second" not in page and "second," in page
    ampbench("report", out, "--out=again")
    assert (ampbench.folder / "again/report.html").read_text() == page
    assert "0 of 2 cases" in ampbench("compare", out, out).stdout


@pytest.mark.parametrize("flags", [[], ["--trace", "--cold-l2"]])
def test_each_fault_costs_only_its_own_case(own_code, flags):
    own_code("fault", "--device=cpu", "--budget=0", "--out=out", *flags, code=1)
    cases = {case["axes"]["kind"]: case for case in own_code.results()["cases"]}
    for kind, (status, reason) in {
        "none": ("ok", ""),
        "skip": ("unsupported", "not today"),
        "returns": ("failed", "without calling state.measure"),
        "throws": ("failed", "in the step"),
        "throws_int": ("failed", "no std::exception"),
        "crashes": ("failed", "crashed"),
        "exits": ("failed", "exit code 0"),
        "wrong_axis": ("failed", "did you mean 'kind'"),
        "too_large": ("out_of_memory", "256 TiB"),
        "wrong_result": ("failed", "the result is wrong"),
    }.items():
        assert cases[kind]["status"] == status and reason in cases[kind]["reason"], kind
        assert (cases[kind]["step_ms"] is None) == (status != "ok")


@pytest.mark.parametrize(
    ("mistake", "flag", "message"),
    [
        ("flag", "--list", "one of ampbench's flags"),
        ("empty", "--list", "at least one value"),
        ("compared", "--list", "did you mean 'form'"),
        ("namesake", "--list", "two benchmarks"),
        ("", "--form=quik", "did you mean 'quick'"),
        ("", "--us=1.5", "whole number"),
        ("", "spun", "did you mean 'spin'"),
    ],
)
def test_a_mistake_is_refused_before_any_work(own_code, mistake, flag, message):
    assert message in own_code(flag, env={"OWN_CODE_MISTAKE": mistake}, code=2).stderr
    assert list(own_code.folder.iterdir()) == []


def test_own_phases_are_nvtx_ranges(own_code, build):
    recorder = build / "tests/libampbench_nvtx_recorder.so"
    if not recorder.exists():
        pytest.skip("built without NVTX headers")
    log = own_code.folder / "nvtx.tsv"
    variables = {"NVTX_INJECTION64_PATH": str(recorder), "NVTX_RECORDER_FILE": str(log)}
    own_code("spin", "--device=cpu", "--budget=0", "--us=1", env=variables)
    names = {line.split("\t")[3] for line in log.read_text().splitlines() if line.startswith("push")}
    assert names == {
        "spin slow",
        "spin quick",
        "warm-up",
        "measure",
        "step",
        "z first",
        "=<b>second,",
        "forward",
    }


@pytest.mark.parametrize("flags", [[], ["--cold-l2", "--workers=2"]])
def test_the_cuda_example_runs_on_the_simulated_gpu(program_at, build, flags):
    if not (build / "tests/own_kernel_simulated").exists():
        pytest.skip("built without CUDA")
    example = program_at(build / "tests/own_kernel_simulated")
    variables = {"AMPBENCH_SIMULATED_GPU": "A100"} | ({"AMPBENCH_SIMULATED_NEIGHBOUR": "1"} if flags else {})
    done = example("--elements=1028", "--budget=0", "--out=out", *flags, env=variables)
    assert "Sanitizer" not in done.stderr and "simulated GPU:" not in done.stderr
    assert ("1 other process had the GPU open" in " ".join(done.stdout.split())) == bool(flags)
    results = json.loads((example.folder / "out/results.json").read_text())
    assert results["source"] == "simulated"
    for case in results["cases"]:
        assert case["activity"]["step"]["kernels"] == case["activity"]["own_phases"]["work"]["kernels"] == 1
        assert (case["bytes"], case["cold_l2"]) == (12 * 1028, bool(flags))
    assert results["cases"][1]["speedup"]["baseline"] == "scalar"


@pytest.mark.parametrize("cold", [False, True])
def test_a_fault_on_the_gpu_costs_only_its_own_case(program_at, build, cold):
    if not (build / "tests/own_faults_simulated").exists():
        pytest.skip("built without CUDA")
    program = program_at(build / "tests/own_faults_simulated")
    flags = ["--cold-l2"] if cold else []
    program("--budget=0", "--out=out", *flags, env={"AMPBENCH_SIMULATED_GPU": "A100"}, code=1)
    cases = {case["axes"]["kind"]: case for case in program.results()["cases"]}
    for kind in ("in_the_step", "in_the_check"):
        assert cases[kind]["status"] == "failed" and "cudaErrorIllegalAddress" in cases[kind]["reason"]
    assert cases["none"]["status"] == "ok"
    # Events on our stream would time none of its work.
    assert cases["default_stream"]["status"] == ("failed" if cold else "ok")
    assert ("work on another" in cases["default_stream"]["reason"]) == cold
