"""`compare` as a gate. tools/bench-gate measures how often it errs on real runs."""

import copy
import json
import subprocess
import sys

import pytest
from made_traces import healthy


@pytest.fixture(scope="module")
def real(program_at, build):
    """A real run, in five workers."""
    program = program_at(build / "bin/ampbench")
    program.quick_run("linear", "mlp", "--budget=0.01")
    return program.results()


@pytest.fixture
def steady(ampbench, real):
    """Saves it with steady times, as if on a quiet machine."""

    def write(name, code=1, machine=1, edit=lambda results: None):
        results = copy.deepcopy(real) | {"other_work": None}
        for case in results["cases"]:
            ms = code * machine
            case["step_ms"] = {
                "median": ms,
                "low": ms,
                "high": ms,
                "samples": [ms] * len(case["step_ms"]["samples"]),
            }
            for worker in case["workers"]:
                worker.update(cpu_yardstick_us=100 * machine, device_yardstick_us=100 * machine)
        edit(results)
        (ampbench.folder / name).mkdir(parents=True)
        (ampbench.folder / name / "results.json").write_text(json.dumps(results))
        return name

    return write


def words(done):
    return " ".join(done.stdout.split())


def test_a_run_is_spread_over_workers_and_its_figures_agree(real):
    for case in real["cases"]:
        assert len(case["workers"]) == 5
        assert sum(worker["rounds"] for worker in case["workers"]) == len(case["step_ms"]["samples"])
        assert all(
            worker["cpu_yardstick_us"] > 0 < worker["device_yardstick_us"] for worker in case["workers"]
        )
    for fp32, *others in (real["cases"][:3], real["cases"][3:]):
        for case in others:
            assert [w["rounds"] for w in case["workers"]] == [w["rounds"] for w in fp32["workers"]]
            ratio = fp32["step_ms"]["median"] / case["step_ms"]["median"]
            assert case["speedup"]["low"] <= ratio <= case["speedup"]["high"]
            assert (case["speedup"]["median"] > 1) == (ratio > 1)


def test_slower_code_fails_and_a_slower_machine_cannot_tell(ampbench, steady):
    base = steady("base")
    found = json.loads(ampbench("compare", base, steady("slow", code=1.2), "--json", code=1).stdout)
    assert (found["passed"], found["regressions"]) == (False, 6)
    assert [case["change_percent"] for case in found["cases"]] == pytest.approx([20] * 6)
    assert "the machine itself changed" in words(ampbench("compare", base, steady("warm", machine=1.5)))
    busy = steady("busy", code=3, edit=lambda r: r.update(other_work={"cores": 2, "of_cores": 2}))
    assert "Cannot tell for 6 cases: the machine was busy" in words(ampbench("compare", base, busy))
    assert ampbench("compare", base, busy, "--format=markdown").stdout.startswith("**Cannot tell.**")


def test_several_runs_on_a_side_show_their_own_noise(ampbench, steady):
    slow = steady("new/1", code=1.2)
    for place, code in enumerate([1, 0.8, 1.25]):
        steady(f"base/{place}", code=code)
    ampbench("compare", "base/0", slow, code=1)
    assert "within the noise" in words(ampbench("compare", "base", "new"))
    flags = "--base=base/0", "--base=base/1", "--base=base/1", "--new=new", "--json"
    assert json.loads(ampbench("compare", *flags, code=None).stdout)["base_runs"] == 2


@pytest.mark.parametrize("left", [0, 2])
def test_a_run_that_was_cut_short_fails(ampbench, steady, left):
    base, cut = (
        steady("base"),
        steady("cut", edit=lambda r: r.update(complete=False, cases=r["cases"][:left])),
    )
    assert f"lacks {6 - left} of BASE's 6 cases" in words(ampbench("compare", base, cut, code=1))
    ampbench("compare", cut, base, code=1)


def test_a_cut_is_never_passed_over_in_silence(ampbench, steady):
    base = steady("base")
    late = steady("late", edit=lambda r: r.update(complete=False))
    assert "A run was cut short" in words(ampbench("compare", base, late))
    ampbench("compare", base, late, "--require-all", code=1)
    early = steady("early", edit=lambda r: r.update(complete=False, cases=r["cases"][:2]))
    assert "One of NEW's runs" in words(
        ampbench("compare", "--base=base", "--new=base", f"--new={early}", code=1)
    )


def test_under_a_like_load_only_a_vast_change_counts(ampbench, steady):
    def busy(name, code, cores=1, **more):
        return steady(
            name, code=code, edit=lambda r: r.update(other_work={"cores": cores, "of_cores": 2} | more)
        )

    base = busy("base", 1)
    ampbench("compare", base, busy("sixfold", 6), code=1)
    for new in busy("a half", 1.5), busy("busier", 6, cores=1.5), busy("gpu", 6, gpu_processes=1):
        assert "Cannot tell for 6 cases" in words(ampbench("compare", base, new))


def test_a_pipe_may_hold_a_trace_or_a_run(ampbench, steady):
    (ampbench.folder / "t.json").write_text(json.dumps(healthy().kineto()))
    (ampbench.folder / "bad").write_text("no JSON")

    def compare(arguments):
        command = ["bash", "-c", f'"$0" compare {arguments}', ampbench.path]
        return subprocess.run(command, cwd=ampbench.folder, capture_output=True, text=True, check=False)

    assert "0 of 1 cases" in compare("t.json <(cat t.json)").stdout
    assert "0 of 6 cases" in compare(f"{steady('base')} - < base/results.json").stdout
    refusal = compare("base - < bad").stderr
    assert refusal.startswith("ampbench: standard input: ") and "/input" not in refusal


def test_fewer_cases_fail_only_where_all_are_required(ampbench, steady):
    base, fewer = steady("base"), steady("fewer", edit=lambda r: r.update(cases=r["cases"][:3]))
    ampbench("compare", base, fewer)
    ampbench("compare", fewer, base, "--require-all")
    text = ampbench("compare", base, fewer, "--require-all", "--format=markdown", code=1).stdout
    assert text.startswith("**Failed.**") and text.count("| missing |") == 3


def test_a_case_that_died_before_counting_its_parameters_has_stopped_running(ampbench, steady):
    def kill(results):
        results["cases"][1].update(status="failed", step_ms=None, speedup=None, parameters=0)

    assert "stopped running" in ampbench("compare", steady("base"), steady("dead", edit=kill), code=1).stdout
    assert "stopped running" in ampbench("compare", "--base=base", "--new=base", "--new=dead", code=1).stdout


def test_two_traces_or_their_explanations_compare_alike(ampbench):
    for name, factor in ("a", 1), ("b", 1.5):
        events = [
            e | {"ts": e["ts"] * factor, "dur": e["dur"] * factor} for e in healthy().kineto()["traceEvents"]
        ]
        (ampbench.folder / f"{name}.json").write_text(json.dumps({"traceEvents": events}))
        ampbench("explain", f"{name}.json", "--out", name)
    printed = ampbench("compare", "a.json", "b.json", "--json", code=1).stdout
    (case,) = json.loads(printed)["cases"]
    assert case["change_percent"] == pytest.approx(50, abs=0.01) and case["phases"]
    assert ampbench("compare", "a/explain.json", "b", "--json", code=1).stdout == printed
    assert "faster" in ampbench("compare", "b.json", "a").stdout
    ampbench("compare", "a.json", "a.json")
    assert "ampbench explain" in ampbench("report", "a/explain.json", "--out=out", code=2).stderr


def test_other_work_is_said_once_at_the_top(ampbench):
    # More loops than a large machine's threshold would be too many, so the run gets one core.
    with subprocess.Popen(["taskset", "-c", "0", sys.executable, "-c", "while True: pass"]) as other:
        try:
            flags = (
                "linear",
                "mlp",
                "--size=tiny",
                "--device=cpu",
                "--budget=0.1",
                "--workers=20",
                "--out=out",
            )
            command = ["taskset", "-c", "0", ampbench.path, "run", *flags]
            text = subprocess.check_output(command, cwd=ampbench.folder, text=True, stderr=subprocess.DEVNULL)
        finally:
            other.kill()
    assert text.count("The machine was busy") == 1 and text.index("was busy") < text.index("linear:")
    assert (ampbench.folder / "out/report.html").read_text().count("The machine was busy") == 1


def test_a_resumed_run_says_that_saved_cases_missed_workers(ampbench):
    ampbench.quick_run("linear", "--budget=0.01", "--workers=2")
    results = ampbench.results() | {"complete": False}
    for case in results["cases"]:
        case["workers"] = [case["workers"][0] | {"rounds": len(case["step_ms"]["samples"])}]
    (ampbench.folder / "out/results.json").write_text(json.dumps(results))
    assert "before all 2 workers had timed them" in words(ampbench("run", "--resume", "--out=out"))
