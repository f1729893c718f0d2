"""Steps, phases, the two-trace split, and what `explain` does with each kind of file."""

import gzip
import json
import sqlite3
from contextlib import closing

import pytest
from made_traces import ADD, FLOAT_GEMM, HALF_GEMM, Trace, healthy


def without(trace, *starts):
    trace.events = [event for event in trace.events if not event["name"].startswith(starts)]
    return trace


@pytest.mark.parametrize(
    ("trace", "source"),
    [
        (healthy(), "profiler"),
        (healthy(marker="all"), "optimizer"),
        (without(healthy(marker="Iteration {}"), "Optimizer"), "label"),
        (without(healthy(marker="all"), "Optimizer", "aten", "autograd"), "repetition"),
    ],
)
def test_steps_are_found_with_or_without_markers(explain, trace, source):
    found = explain(trace)
    assert found["steps_found_by"] == source
    assert [(step["kernels"], step["kernel_us"]) for step in found["steps"]] == [(10, 9100)] * 4
    assert found["step_ms"] == pytest.approx(9.1, abs=0.01)


def test_equal_layers_before_a_head_are_not_steps(explain):
    trace = Trace()
    for name in [HALF_GEMM, ADD] * 12 + ["softmax_warp_forward"]:
        trace.launch(name, 100)
    found = explain(trace)
    assert found["steps"] == []
    assert any("No steps were found" in limit for limit in found["limits"])


def test_the_profilers_empty_last_step_is_no_step(explain):
    trace = healthy()
    trace.add("user_annotation", "ProfilerStep#4", trace.now, 3)
    assert (len(explain(trace)["steps"]), explain(trace)["totals"]["steps"]) == (4, 5)


def test_kernels_count_for_the_phase_that_launched_them_though_they_run_later(explain):
    phases = explain(healthy())["phases"]
    assert {name: phase["kernel_ms"] for name, phase in phases.items()} == pytest.approx(
        {"forward": 3, "backward": 6, "optimizer": 0.1}
    )


def test_a_closure_inside_the_optimizers_step_keeps_its_phases(explain):
    phases = explain(without(healthy(marker="Optimizer.step#LBFGS.step"), "Optimizer.step#SGD"))["phases"]
    assert {name: phase["kernels"] for name, phase in phases.items()} == {
        "forward": 3,
        "backward": 6,
        "optimizer": 1,
    }


def test_unknown_kernels_are_not_taken_for_ones_without_tensor_cores(ampbench, explain):
    found = explain(healthy(gemm="next_years_gemm"))
    assert found["kernel_classes"]["unknown"] == {"count": 36, "us": 36000}
    assert (found["step"]["tensor_core_share"], found["precision"]) == (None, "unknown")
    assert " 0%" not in ampbench("explain", "0.json").stdout


def test_headroom_is_amdahls_law_on_the_published_peaks(explain):
    # An A100 has 312 TFLOP/s in FP16, and 19.5 in FP32.
    found = explain(healthy(gemm=FLOAT_GEMM, dtype="float"))
    assert found["precision"] == "fp32"
    assert found["headroom"]["speedup"] == pytest.approx(9.1 / (0.1 + 9 * 19.5 / 312), rel=0.01)
    assert explain(healthy())["headroom"]["speedup"] == 1


def test_the_change_from_fp32_to_amp_is_split_into_parts_that_add_up(ampbench, explain):
    def extra_work(trace):
        trace.op("aten::_to_copy", "float16_copy_kernel_cuda", 700)
        trace.op("aten::contiguous", "nchwToNhwcKernel", 300)
        trace.op("aten::add", ADD, 40)

    def scaler(trace):
        trace.op(
            "aten::_amp_foreach_non_finite_check_and_unscale_", "non_finite_check_and_unscale", 200, None
        )

    change = explain(
        healthy(gemm=FLOAT_GEMM, dtype="float"), healthy(gemm_us=400, after=extra_work, update=scaler)
    )["change"]
    wanted = {"matmul": -5.4, "casts": 0.7, "layout": 0.3, "scaler": 0.2, "idle": 0, "input": 0, "rest": 0.04}
    assert change["parts_ms"] == pytest.approx(wanted, abs=1e-6)
    assert change["ms"] == pytest.approx(sum(wanted.values()))
    top = change["operations"][0]
    assert (top["name"], top["phase"], top["before_ms"], top["after_ms"]) == (
        "aten::mm",
        "backward",
        6,
        pytest.approx(2.4),
    )
    assert "check their order" in ampbench("explain", "1.json", "0.json").stdout


def test_a_change_within_the_steps_own_spread_is_called_that(explain):
    lengths = iter([100, 100, 100, 3000])
    uneven = healthy(after=lambda trace: trace.op("aten::add", ADD, next(lengths)))
    assert "may be noise" in explain(uneven, healthy(gemm_us=1200))["verdict"]
    assert "may be noise" not in explain(uneven, healthy(gemm_us=500))["verdict"]


def test_autocasts_nested_operations_match_their_fp32_twins(explain, recorded):
    found = explain(recorded("fp32"), recorded("bf16"))
    products = [
        row for row in found["change"]["operations"] if "mm" in row["name"] or "convolution" in row["name"]
    ]
    assert [(row["before_calls"], row["after_calls"]) for row in products] == [(1, 1)] * 5
    assert (found["baseline"]["precision"], found["precision"]) == ("fp32", "bf16")


def as_old_kineto(data):
    for event in data["traceEvents"]:
        event["cat"] = {"cpu_op": "Operator", "cuda_runtime": "Runtime", "kernel": "Kernel"}[event["cat"]]
        event["tid"] = {"Operator": "{}", "Runtime": "300481926{}", "Kernel": "stream {}"}[
            event["cat"]
        ].format(event["tid"])
        event["ts"] += 1_623_142_623_636_318
    return json.dumps(data | {"traceEvents": data["traceEvents"][::-1]}).encode()


@pytest.mark.parametrize(
    "encode",
    [
        as_old_kineto,
        lambda data: gzip.compress(json.dumps(data).encode()),
        lambda data: json.dumps(json.loads(json.dumps(data), parse_int=float)).encode(),
        lambda data: (
            b"\xef\xbb\xbf" + json.dumps(data, indent=2, sort_keys=True).replace("\n", "\r\n").encode()
        ),
    ],
    ids=["old", "gzipped", "all floats", "edited on Windows"],
)
def test_every_spelling_of_a_trace_reads_alike(ampbench, explain, encode):
    (ampbench.folder / "my tracé").write_bytes(encode(healthy().kineto()))
    assert explain("my tracé") == explain(healthy())


def test_an_nsys_export_gives_the_same_figures(ampbench, explain):
    healthy().write_nsys(ampbench.folder / "t.sqlite")
    ours, theirs = explain("t.sqlite"), explain(healthy())
    assert all(ours[key] == theirs[key] for key in ("totals", "steps", "phases", "kernel_classes", "device"))


def test_a_report_goes_through_nsys_or_gets_the_command(ampbench):
    healthy().write_nsys(ampbench.folder / "t.sqlite")
    (ampbench.folder / "my run.nsys-rep").write_bytes(b"NVIDIA Tegra Profiler Report")
    path = {"PATH": str(ampbench.folder)}
    said = ampbench("explain", "my run.nsys-rep", env=path, code=2).stderr
    assert "nsys export --type sqlite --output 'my run.sqlite' 'my run.nsys-rep'" in said
    (ampbench.folder / "nsys").write_text('#!/bin/sh\n/bin/cp t.sqlite "$5"\n')
    (ampbench.folder / "nsys").chmod(0o755)
    assert "nothing stands out" in ampbench("explain", "my run.nsys-rep", env=path).stdout


@pytest.mark.parametrize(
    "pack", [bytes, lambda data: gzip.compress(data, compresslevel=0)], ids=["plain", "gzipped"]
)
def test_a_trace_that_was_cut_short_is_read_as_far_as_it_goes(ampbench, pack):
    data = pack(json.dumps(healthy().kineto()).encode())
    (ampbench.folder / "cut").write_bytes(data[: len(data) * 55 // 100])
    done = ampbench("explain", "cut", "--json")
    assert "cut short" in done.stderr
    assert [step["kind"] for step in json.loads(done.stdout)["steps"]] == ["steady", "steady", "partial"]


@pytest.mark.parametrize(
    ("data", "reason"),
    [
        (b"", "empty"),
        (b"name,us\n", "not a trace"),
        (b'{"format": 1, "cases": []}', "traceEvents"),
        (b"[1, 2, 3]", "not valid JSON"),
        (b'{"traceEvents": [{"args": ' + b"[" * 100000, "64"),
        (b'{"ampbench": {"format": 2}, "traceEvents": []}', "newer"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_any_other_file_is_refused_with_the_reason(ampbench, data, reason):
    (ampbench.folder / "file").write_bytes(data)
    assert reason in ampbench("explain", "file", code=2).stderr


def test_another_programs_database_is_refused(ampbench):
    with closing(sqlite3.connect(ampbench.folder / "other.sqlite")) as database:
        database.execute("CREATE TABLE notes(text)")
    assert "not from Nsight Systems" in ampbench("explain", "other.sqlite", code=2).stderr


def test_nothing_private_reaches_the_output_and_names_stay_text(ampbench):
    trace = healthy(
        after=lambda t: t.op(
            "<img src=x>\x1b[2J /home/private-person/train.py(3)", "/home/private-person", 5000
        )
    )
    trace.write_nsys(ampbench.folder / "private-host.sqlite")
    trace.add("python_function", "/home/private-person/train.py(9): main", 0, 9)
    secrets = {
        "host_name": "private-host",
        "traceName": "/home/private-person/t.json",
        "env": {"USER": "private-person"},
    }
    (ampbench.folder / "private-host.json").write_text(json.dumps(secrets | trace.kineto()))
    for name in "private-host.json", "private-host.sqlite":
        done = ampbench("explain", name, "--out", "out", "--overwrite")
        page = (ampbench.folder / "out/report.html").read_text()
        everything = done.stdout + done.stderr + page + (ampbench.folder / "out/explain.json").read_text()
        assert "train.py" in everything and "private-" not in everything and "\x1b" not in everything
        assert "<img" not in page and "<svg class=sketch" in page


def test_a_cpu_trace_says_what_it_cannot_tell(ampbench, recorded):
    text = " ".join(ampbench("explain", recorded("fp32")).stdout.split())
    assert "ProfilerActivity.CUDA" in text and "inflates CPU time" in text


def test_fail_on_exits_1_only_for_a_cause_that_fires(ampbench, recorded):
    ampbench("explain", recorded("zero-before-step"), "--fail-on=input-bound,loop-order", code=1)
    ampbench("explain", recorded("correct"), "--fail-on=loop-order")
    assert "never finds rounding" in ampbench("explain", recorded("correct"), "--fail-on=rounding").stderr
    misspelt = ampbench("explain", recorded("correct"), "--fail-on=loop-ordre", code=2)
    assert "did you mean 'loop-order'" in misspelt.stderr
