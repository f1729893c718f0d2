"""Which steps the figures describe, and when two traces are compared."""

import pytest
from made_traces import ADD, FLOAT_GEMM, HALF_GEMM, Trace, healthy, in_steps

LOADER = "enumerate(DataLoader)#_MultiProcessingDataLoaderIter.__next__"


def spend(us, label="python"):
    def wait(trace):
        with trace.range(label):
            trace.now += us

    return wait


@pytest.mark.parametrize(
    ("steps", "action", "kinds"),
    [
        ([0], spend(50000), "warm_up steady steady steady"),
        ([0, 1, 2], lambda trace: trace.call("cudaMalloc", 50000), "warm_up warm_up warm_up steady"),
        ([0], spend(900000, "entire_frame_compile"), "compilation steady steady steady"),
        ([2], spend(900000), "steady steady one_off steady"),
    ],
)
def test_what_is_not_steady_is_set_aside_and_said(ampbench, explain, steps, action, kinds):
    found = explain(healthy(before=in_steps(steps, action)))
    assert [step["kind"] for step in found["steps"]] == kinds.split()
    assert found["step_ms"] == pytest.approx(9.1, abs=0.01)
    assert not {"noise", "launch-bound", "allocator"} & set(found["causes"])
    assert "set aside" in " ".join(ampbench("explain", "0.json").stdout.split())


def test_a_loaders_stall_is_part_of_the_steady_state(explain):
    assert list(explain(healthy(before=in_steps([2], spend(90000, LOADER))))["causes"]) == ["input-bound"]


def test_a_last_step_whose_kernels_were_not_recorded_is_set_aside(explain):
    trace = healthy()
    trace.events = [event for event in trace.events if event["cat"] != "kernel" or event["ts"] < 30000]
    found = explain(trace)
    assert (found["steps"][-1]["kind"], found["step_ms"]) == ("partial", pytest.approx(9.1, abs=0.01))


def test_launches_behind_a_full_queue_are_waiting(explain):
    trace = Trace()
    for step in range(4):
        with trace.range(f"ProfilerStep#{step}"):
            for _ in range(20):
                trace.launch(FLOAT_GEMM, 1000)
                call = trace.events[-2]
                trace.now = max(trace.now, trace.free - 4000)  # The queue holds four.
                call["dur"] = trace.now - call["ts"]
    step = explain(trace)["step"]
    assert step["host_ms"] < 0.1 < 18 < step["wait_ms"]


def test_traces_are_compared_step_for_step_or_not_at_all(explain):
    whole = Trace()
    for name in [FLOAT_GEMM, ADD] * 60 + ["softmax_warp_forward"]:
        whole.launch(name, 1000)
    longer = healthy(
        gemm=FLOAT_GEMM, dtype="float", after=lambda t: [t.op("aten::mm", FLOAT_GEMM, 9) for _ in range(30)]
    )
    for first in whole, longer:
        found = explain(first, healthy())
        assert ("change" in found, "cannot be compared" in found["verdict"]) == (False, True)


def test_our_own_capture_is_explained_case_by_case(ampbench, explain):
    trace = Trace()
    for stage, slowness in ("warm-up", 50), ("measure", 1), ("measure", 1):
        for case, us in ("mlp fp32", 3000), ("mlp bf16", 1000):
            with trace.range(case), trace.range(stage):
                for _ in range(3):
                    with trace.range("step"), trace.range("forward"):
                        trace.launch("conv2d_c1_k1_nhwc_specialized", us * slowness)
                trace.sync()
    trace.write_nsys(ampbench.folder / "own.sqlite")
    cases = explain("own.sqlite")["cases"]
    assert [
        (one["case"], one["precision"], len(one["steps"]), one["step_ms"], one["findings"]) for one in cases
    ] == [
        ("mlp fp32", "fp32", 6, pytest.approx(3, abs=0.01), []),
        ("mlp bf16", "bf16", 6, pytest.approx(1, abs=0.01), []),
    ]
    assert "== mlp bf16" in ampbench("explain", "own.sqlite", "--out", "out").stdout
    assert "<h2>mlp bf16</h2>" in (ampbench.folder / "out/report.html").read_text()


@pytest.mark.parametrize(
    ("name", "dims", "values", "flops"),
    [
        ("addmm", [[8], [4, 6], [6, 8]], [], 2 * 4 * 6 * 8),
        (
            "convolution",
            [[2, 8, 9, 9], [16, 4, 3, 3], []],
            ["", "", "", "[2, 2]", "[1, 1]", "[1, 1]", "False"],
            2 * 2 * 16 * 5 * 5 * 36,
        ),
        (
            "_scaled_dot_product_flash_attention",
            [[2, 4, 32, 8]] * 3,
            ["", "", "", "0.", "False"],
            4 * 8 * 32 * 32 * 8,
        ),
        (
            "_scaled_dot_product_flash_attention",
            [[2, 4, 32, 8]] * 3,
            ["", "", "", "0.", "True"],
            2 * 8 * 32 * 32 * 8,
        ),
    ],
)
def test_arithmetic_is_counted_from_the_shapes(explain, name, dims, values, flops):
    trace = Trace()
    trace.op(f"aten::{name}", HALF_GEMM, 100, dims)
    trace.events[0]["args"]["Concrete Inputs"] = values
    (row,) = explain(trace)["achieved"]["operations"]
    assert (row["flops"], row["tflops"]) == (flops, pytest.approx(flops / 100e6))


@pytest.mark.parametrize(("start", "end"), [(20000, 29000), (38000, 99000)])
def test_steps_that_lost_kernels_are_set_aside(explain, start, end):
    trace = healthy(steps=6)
    trace.events = [e for e in trace.events if e["cat"] != "kernel" or not start < e["ts"] < end]
    found = explain(trace)
    assert (found["causes"], found["step_ms"]) == ({}, pytest.approx(9.1, abs=0.01))


def test_a_pair_with_different_batches_is_also_compared_for_each_sample(explain):
    larger = healthy(gemm_us=500)
    for event in larger.events:
        if "Input Dims" in event["args"]:
            event["args"]["Input Dims"] = [[128, 64], [64, 64]]
    verdict = explain(healthy(gemm=FLOAT_GEMM, dtype="float"), larger)["verdict"]
    assert f"a batch of 128 against 64: for each sample, it is {2 * 9.1 / 4.6:.2f}x" in verdict
