"""CUPTI's pass, and `accuracy`, on the simulated GPU."""

import json

import pytest
from simulated_program import needs_cuda, run, simulate

pytestmark = needs_cuda


def test_each_phase_gets_its_kernels_and_the_trace_reads_back(tmp_path):
    done = run(tmp_path, "linear --precision=fp32,tf32,fp16 --trace")
    shares = {case["precision"]: case["activity"]["step"]["tensor_core_share"] for case in done.cases}
    assert shares == {"fp32": 0, "tf32": 1, "fp16": 1}
    half = done.case("fp16")
    # Unscale and update; and SGD's one pass.
    assert [half["activity"]["phases"][phase]["kernels"] for phase in ("scaler", "optimizer")] == [2, 1]
    assert half["activity"]["class_ms"]["cast"] > 0 and "unknown" not in half["activity"]["class_ms"]
    assert half["activity"]["phases"]["scaler"]["wait_ms"] > 0
    found = json.loads(simulate("explain", tmp_path / half["trace"], "--json").stdout)
    assert found["phases"] == half["activity"]["phases"]
    assert (found["precision"], found["device"]["name"]) == ("fp16", done.results["device"]["name"])
    assert "forward_tensor_core_share" in (tmp_path / "results.csv").read_text()


def test_a_graph_shows_the_same_kernels_as_its_launches(tmp_path):
    eager, graph = run(tmp_path, "linear --precision=bf16 --optimizer-impl=fused --graph=off,on").cases
    assert graph["activity"]["step"]["kernels"] == eager["activity"]["step"]["kernels"] > 0
    assert graph["activity"]["phases"] == {}


@pytest.mark.parametrize(
    ("fault", "words"),
    [("cupti-busy", "another profiler"), ("cupti-refuses", "CUPTI gave"), ("cupti-dies", "worker ended")],
)
def test_a_failed_recording_loses_no_timing(tmp_path, fault, words):
    done = run(tmp_path, "linear --precision=fp32,fp16", fault=fault)
    assert (done.status, done.statuses()) == (0, {"fp32": "ok", "fp16": "ok"})
    assert all(case["activity"] is None and words in case["unrecorded"] for case in done.cases)


def test_dropped_records_are_reported(tmp_path):
    assert "CUPTI dropped" in run(tmp_path, "linear --precision=fp32", fault="cupti-drops").stdout


def test_it_steps_aside_for_nsight_systems_and_on_request(tmp_path, monkeypatch):
    assert run(tmp_path / "a", "linear --precision=fp32 --no-cupti").cases[0]["activity"] is None
    monkeypatch.setenv("NSYS_PROFILING_SESSION_ID", "1")
    assert "another profiler" in run(tmp_path / "b", "linear --precision=fp32").cases[0]["unrecorded"]


def test_advice_tries_a_graph_on_a_gpu(tmp_path):
    advice = run(tmp_path, "linear --precision=fp16 --advise").results["advice"]
    assert next(tried["status"] for tried in advice if tried["fix"] == "graph") == "ok"


def test_a_traces_operations_run(tmp_path, repo):
    trace = repo / "tests/harness/timeline/recorded/fp32.json.gz"
    simulate("run", "--from-trace", trace, "--precision=fp32,fp16", "--budget=0", "--out", tmp_path)
    assert [case["status"] for case in json.loads((tmp_path / "results.json").read_text())["cases"]] == [
        "ok"
    ] * 4


def test_accuracy_finds_the_errors_that_the_cpu_emulates():
    def errors(device, card="A100"):
        done = simulate(
            "accuracy", "mlp", "--size=tiny", "--steps=2", "--json", "--device", device, card=card
        )
        return {entry["precision"]: entry["relative_error"] for entry in json.loads(done.stdout)["outputs"]}

    assert errors("cuda") == pytest.approx(errors("cpu"), rel=0.05)
    assert errors("cuda", "T4")["bf16"] is None


def test_every_gpu_of_a_node_is_measured_in_turn(tmp_path):
    arguments = "run linear --size=tiny --budget=0 --precision=fp32 --device=all --out"
    assert simulate(*arguments.split(), tmp_path, fault="gpus=2").returncode == 0
    ids = [json.loads(path.read_text())["device"]["id"] for path in sorted(tmp_path.glob("*/results.json"))]
    assert ids == ["cuda:0", "cuda:1"]
    assert (tmp_path / "results.csv").read_text().count("\nlinear,") == 2


def test_doctor_opens_the_card():
    assert "NVIDIA A100-SXM4-80GB opens" in simulate("doctor").stdout
    failed = simulate("doctor", fault="no-kernels")
    assert (failed.returncode, failed.stdout.count("PROBLEM")) == (1, 1)
