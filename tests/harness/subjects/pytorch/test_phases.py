"""Planted delays are the expected values. A sleep can only overrun, so each test takes a low sample."""

import json

import pytest


def phase_ms(case, phase):
    return case["phases"][phase]["synced_ms"]["low"]


def test_planted_delays_land_in_their_phases(script):
    planted = {"input": 30, "forward": 40, "backward": 50, "optimizer": 35}
    words = "plain.py --loader-ms 30 --forward-ms 40 --backward-ms 50 --optimizer-ms 35"
    case = script.run("--precision as-is", words).cases["as-is"]
    assert {phase: phase_ms(case, phase) for phase in planted} == pytest.approx(planted, rel=0.1)
    assert case["step_ms"]["low"] == pytest.approx(sum(planted.values()), rel=0.1)


def test_a_full_queue_does_not_hide_a_slow_loader(script):
    # Two workers that take 120 ms give a batch every 60, and the model's own time overlaps that.
    cases = script.run(
        "--precision as-is,bf16", "plain.py --workers 2 --loader-ms 120 --forward-ms 20 --epoch 70"
    ).cases
    for case in cases.values():
        assert case["step_ms"]["median"] == pytest.approx(60, rel=0.1)
        phases = {name: phase["synced_ms"]["median"] for name, phase in case["phases"].items()}
        assert phases.pop("input") == pytest.approx(60 - sum(phases.values()), rel=0.1)
    finding = script.results["findings"][0]
    assert finding["cause"] == "input-bound"
    assert "num_workers=4" in finding["code"]


def test_evaluation_and_an_epochs_start_are_not_steps(script):
    words = "plain.py --epoch 5 --evaluation-ms 150 --forward-ms 5"
    for case in script.run("--precision as-is,bf16", words).cases.values():
        # One evaluation would add 150 ms to its block.
        assert sum(sample * case["steps_per_block"] > 150 for sample in case["step_ms"]["samples"]) <= 1


def test_an_evaluation_in_the_step_that_shows_the_types_is_not_taken_for_the_cases_type(script):
    case = script.run("--precision bf16", "plain.py --epoch 4 --evaluation-ms 1").cases["bf16"]
    assert (case["status"], case["layer_types"]["head"]) == ("ok", "bf16")


def test_a_step_holds_all_the_passes_that_it_accumulates(script):
    cases = script.run("--precision as-is,fp16", "plain.py --accumulate 3 --forward-ms 30").cases
    for case in cases.values():
        assert (phase_ms(case, "forward") // 30, case["script"]["backward_passes"]) == (3, 3)
    assert cases["fp16"]["loss_last"] == pytest.approx(cases["as-is"]["loss_last"], rel=0.01)


def test_explain_records_the_script_as_written(script):
    command = script.command("plain.py --loader-ms 30")
    explained = json.loads(script.ampbench("explain", "--json", "--out", "why", "--", *command).stdout)
    assert (explained["precision"], explained["findings"][0]["cause"]) == ("fp32", "input-bound")
    assert {path.name for path in (script.folder / "why").iterdir()} == {
        "explain.json",
        "report.html",
        "script.log",
        "trace.json",
    }


def test_steps_have_a_workloads_nvtx_ranges(script, build):
    recorder = build / "tests/libampbench_nvtx_recorder.so"
    if not recorder.exists():
        pytest.skip("built without NVTX headers")
    log = script.folder / "nvtx.tsv"
    script.run(
        "--precision fp16 --profile",
        "plain.py",
        env={"NVTX_INJECTION64_PATH": str(recorder), "NVTX_RECORDER_FILE": str(log)},
    )
    stack, paths = [], set()
    for call, domain, *rest in (line.split("\t") for line in log.read_text().splitlines()):
        assert domain == "ampbench"
        stack = [*stack, rest[1]] if call == "push" else stack[:-1]
        paths.add(tuple(stack))
    assert stack == []
    assert {path for path in paths if len(path) == 4} == {
        ("plain.py fp16", stage, "step", phase)
        for stage in ("warm-up", "measure", "profile")
        for phase in ("input", "forward", "backward", "scaler", "clip", "optimizer")
    }


def test_a_slow_loader_leads_the_verdict_over_several_starts(script):
    # The epoch ends among the rounds, with a spare batch for each of the many that were drained.
    script.run("--precision as-is,bf16 --workers 2", "plain.py --workers 2 --loader-ms 30 --epoch 150")
    assert "Nearly every step" not in script.text
    assert "waits for its data" in script.text or script.cases["bf16"]["speedup"]["verdict"] == "faster"
    for case in script.cases.values():
        assert [worker["rounds"] for worker in case["workers"]] == [10, 10]
        assert case["step_ms"]["median"] >= 12
