"""`ampbench report` and `ampbench compare`, on saved runs."""

import csv
import json

import pytest


def csv_rows(ampbench):
    with (ampbench.folder / "out/results.csv").open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def page(ampbench):
    return (ampbench.folder / "out/report.html").read_text()


def on_device(name, factor=1.0, **axes):
    def edit(results):
        results["device"]["name"] = name
        for case in results["cases"]:
            case.update(axes)
            if case["step_ms"]:
                for stat in (case["step_ms"], *(phase["synced_ms"] for phase in case["phases"].values())):
                    stat.update({key: stat[key] * factor for key in ("median", "low", "high")})
                    stat["samples"] = [sample * factor for sample in stat["samples"]]

    return edit


def test_format_1_opens_whole(ampbench, format_1):
    ampbench("report", format_1, "--out", "out")
    cases = json.loads(format_1.read_bytes())["cases"]
    rows = csv_rows(ampbench)
    assert [(row["precision"], row["layout"], row["status"]) for row in rows] == [
        (case["precision"], case["layout"], case["status"]) for case in cases
    ]
    for row, case in zip(rows, cases, strict=True):
        if case["status"] == "ok":
            assert float(row["step_ms"]) == pytest.approx(case["step_ms"]["median"])
            assert float(row["backward_host_ms"]) == pytest.approx(case["phases"]["backward"]["host_ms"])
    for part in (
        "Speed-up against batch size",
        "Layout against precision",
        "Algorithm search",
        "roofline",
        "compute capability 8.0",
    ):
        assert part in page(ampbench)
    assert "Device, host and waiting time" not in page(ampbench)


def test_two_devices_are_set_side_by_side(ampbench, saved):
    ampbench(
        "report", saved("a.json", on_device("Slow", 2)), saved("b.json", on_device("Quick")), "--out", "out"
    )
    assert "Quick has the shortest step" in page(ampbench)
    assert "Slow takes 2.00x as long" in page(ampbench)
    assert {row["device"] for row in csv_rows(ampbench)} == {"Slow", "Quick"}


@pytest.mark.parametrize("axes", [{"size": "tiny"}, {"batch": 77}, {"set": {"side": 3}}])
def test_other_sizes_and_batches_are_never_compared(ampbench, saved, axes):
    files = saved("a.json", on_device("One")), saved("b.json", on_device("Other", 2, **axes))
    ampbench("report", *files, "--out", "out")
    assert "as long in" not in page(ampbench)
    assert "share no case" in ampbench("compare", *files, code=2).stderr


def test_folders_and_benchmark_programs_go_into_one_report(ampbench, build, program_at):
    ampbench.quick_run("linear", "--precision=fp32", "--out", "runs/one")
    ampbench.quick_run("mlp", "--precision=fp32", "--out", "runs/two")
    flags = (
        "--device=cpu",
        "--size=tiny",
        "--shape=4,5,6",
        "--precision=fp32",
        "--benchmark_min_time=0.0001",
        "--benchmark_repetitions=2",
    )
    program_at(build / "bin/bench_gemm")(*flags, f"--benchmark_out={ampbench.folder}/gemm.json")
    ampbench("report", "runs", "runs/one/results.json", "gemm.json", "--out", "out")
    rows = csv_rows(ampbench)
    assert [row["workload"] for row in rows[:3]] == ["linear", "mlp", "gemm/4x5x6/forward/fp32"]
    assert [bool(row["operation_ms"]) for row in rows] == [False] * 2 + [True] * 3
    assert "--overwrite" in ampbench("report", "runs", "--out", "out", code=2).stderr


def test_markdown_keeps_a_name_in_its_cell(ampbench, saved):
    text = ampbench("report", saved("a.json", on_device("a|b <i>")), "--format", "markdown").stdout
    table = [line.replace("\\|", "") for line in text.splitlines() if line.startswith("|")]
    assert len(table) > 2 and len({line.count("|") for line in table}) == 1
    assert "<i>" not in text


def test_modelled_figures_never_mix_with_measured_ones(ampbench, format_1):
    ampbench("plan", "mlp", "--gpu", "T4,K80", "--out", "plan")
    assert "never mixes" in ampbench("report", format_1, "plan", "--out", "out", code=2).stderr
    assert "modelled" in ampbench("compare", "plan", "plan", code=2).stderr
    ampbench("report", "plan", "--out", "out")
    assert page(ampbench) == (ampbench.folder / "plan/report.html").read_text()
    assert "Measured" not in page(ampbench)
    assert {row["source"] for row in csv_rows(ampbench)} == {"modelled"}


@pytest.mark.parametrize(
    ("damage", "reason"),
    [
        (lambda text: "", "it is empty"),
        (lambda text: text[: len(text) // 2], "damaged, or is not JSON"),
        (lambda text: "workload,step_ms\n", "is not JSON"),
        (lambda text: '{"name": "x"}', "not from `ampbench run`"),
        (lambda text: "[" * 100_000, "nests more than"),
        (lambda text: '{"context": {}, "benchmarks": []}', "not one of ampbench's"),
        (lambda text: json.dumps(json.loads(text) | {"format": 2}), "update ampbench"),
        (lambda text: json.dumps(json.loads(text) | {"cases": 3}), "damaged"),
        (lambda text: json.dumps(json.loads(text) | {"cases": [{}]}), "case 1 lacks"),
        (lambda text: text.replace('"fp16"', '"fp6"'), "unknown precision"),
    ],
)
def test_a_bad_file_is_refused_with_the_reason(ampbench, format_1, damage, reason):
    (ampbench.folder / "bad.json").write_text(damage(format_1.read_text()))
    for command in (("report", "bad.json", "--out", "out"), ("compare", format_1, "bad.json")):
        message = ampbench(*command, code=2).stderr
        assert message.startswith("ampbench: bad.json: ") and reason in message
    assert not (ampbench.folder / "out").exists()


def test_compare_exits_1_only_for_a_regression_past_the_threshold(ampbench, saved):
    base, slow = saved("a.json", on_device("A")), saved("b.json", on_device("B", 3))
    assert ampbench("compare", base, base).stderr == ""
    assert "faster" in ampbench("compare", slow, base).stdout
    done = ampbench("compare", base, slow, code=1)
    assert "+200.0%" in done.stdout and "  backward" in done.stdout
    assert "the device differs" in done.stderr
    ampbench("compare", base, slow, "--threshold", "250%")


def test_compare_notices_a_case_that_stopped_running_and_a_new_library(ampbench, saved):
    def edit(results):
        results["software"]["onednn"] = "99.0"
        results["cases"][0].update(status="failed", step_ms=None, speedup=None)

    done = ampbench("compare", saved("a.json"), saved("b.json", edit), code=1)
    assert "stopped running" in done.stdout
    assert "onednn differs" in done.stderr


@pytest.mark.parametrize("factor", [1, 2])
def test_medians_that_contradict_the_speedup_are_explained(ampbench, saved, factor):
    def drift(results):
        results["cases"] = [case for case in results["cases"] if case["status"] == "ok"][:2]
        first, second = results["cases"]
        first["step_ms"]["median"] = second["step_ms"]["median"] * second["speedup"]["median"] * factor

    ampbench("report", saved("run.json", drift), "--out", "out")
    assert ("speed drifted" in page(ampbench)) == (factor == 2)
