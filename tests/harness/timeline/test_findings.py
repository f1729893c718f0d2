"""Each cause fires on a trace that has it, and is silent on its nearest healthy twin."""

import json

import pytest
from made_traces import ADD, FLOAT_GEMM, HALF_GEMM, Trace, foreach_sgd, healthy, in_steps

TF32_GEMM = "cutlass::Kernel<cutlass_80_tensorop_s1688gemm_64x64_16x6_tn_align4>"
NARROW_GEMM = "cutlass::Kernel<cutlass_75_tensorop_f16_s1688gemm_f16_64x64_nn_align1>"
T4, GTX = ("Tesla T4", 7, 5), ("NVIDIA GeForce GTX 1660", 7, 5)


def pause(us, label=None):
    def wait(trace):
        with trace.range(label or "python"):
            trace.now += us

    return wait


def kernel(name, us, *operation):
    return lambda trace: trace.op(operation[0] if operation else "aten::other", name, us, *operation[1:])


def scaler_read(host_us):
    def read(trace):
        trace.op("aten::_amp_foreach_non_finite_check_and_unscale_", "non_finite_check_and_unscale", 50, None)
        with trace.range("aten::item"):
            trace.sync()
        trace.now += host_us

    return read


def search(trials):
    def convolve(trace):
        with trace.range("aten::convolution", [[8, 8, 9, 9], [8, 8, 3, 3]]):
            for _ in range(trials):
                trace.launch(HALF_GEMM, 500)
                trace.sync()
            trace.launch(HALF_GEMM, 500)

    return convolve


def allocate(us):
    return lambda trace: trace.call("cudaMalloc", us)


def download(us):
    return lambda trace: trace.launch("Memcpy DtoH (Device -> Pinned)", us, "gpu_memcpy")


def adam(operation, calls, dtype="float"):
    def step(trace):
        with trace.range("Optimizer.step#Adam.step"):
            for _ in range(calls):
                trace.op(operation, ADD, 2, dtype=dtype)
                trace.now += 60

    return step


def attention(backend, name):
    def attend(trace):
        with trace.range(f"aten::_scaled_dot_product_{backend}", [[1, 8, 9, 20]] * 3):
            trace.op("aten::bmm", name, 2000)

    return attend


def scale_loss(factor):
    """A GradScaler multiplies by a tensor. A double is a number of the user's own."""

    def scale(trace):
        for name, types in ("to", ["float"]), ("mul", ["float", factor]), ("ones_like", ["float"]):
            trace.add(
                "cpu_op",
                f"aten::{name}",
                trace.now,
                1,
                **{"Input Dims": [[]] * len(types), "Input type": types},
            )
            trace.now += 2

    return scale


BIG = [[4096, 4096], [4096, 4096]]
COMPILE = "_compile.compile_inner (dynamo_timed)"
LOADER = "enumerate(DataLoader)#_SingleProcessDataLoaderIter.__next__"
TWINS = {
    "input-bound": ({"before": pause(20000, LOADER)}, {"before": pause(3000, LOADER)}),
    "launch-bound": ({"after": pause(20000)}, {"after": pause(2000)}),
    "host-sync": ({"update": scaler_read(2000)}, {"update": scaler_read(10)}),
    "communication": (
        {"update": kernel("ncclDevKernel_AllReduce", 5000)},
        {"update": kernel("ncclDevKernel_AllReduce", 200)},
    ),
    "autotune": ({"after": search(8)}, {"after": search(0)}),
    "noise": ({"before": allocate(20000), "steps": 1}, {"before": allocate(200), "steps": 1}),
    "allocator": ({"before": allocate(20000)}, {"before": in_steps([0], allocate(20000))}),
    "transfer-bound": ({"after": download(9000)}, {"after": download(500)}),
    "compile": ({"before": pause(90000, COMPILE)}, {"before": pause(100, "Torch-Compiled Region")}),
    "optimizer-overhead": (
        {"optimizer": adam("aten::addcdiv_", 200)},
        {"optimizer": adam("aten::_fused_adam_", 1)},
    ),
    "low-precision-weights": (
        {"update": adam("aten::addcdiv_", 2, "c10::Half")},
        {"update": adam("aten::addcdiv_", 2)},
    ),
    "attention-fallback": (
        {"after": attention("attention_math", FLOAT_GEMM)},
        {"after": attention("flash_attention", "flash_fwd_kernel")},
    ),
    "scaler-misuse": ({"after": scale_loss("float")}, {"after": scale_loss("double")}),
    "tf32-off": ({"gemm": FLOAT_GEMM, "dtype": "float"}, {"gemm": FLOAT_GEMM, "dtype": "float", "gpu": T4}),
    "slow-kernel": (
        {"after": kernel(HALF_GEMM, 9000, "aten::mm", BIG)},
        {"after": kernel(HALF_GEMM, 600, "aten::mm", BIG)},
    ),
    "no-hardware": ({"gemm": "volta_fp16_sgemm_fp16_64x64", "gpu": GTX}, {"gpu": T4}),
    "misaligned": (
        {"after": kernel(NARROW_GEMM, 2000, "aten::mm", [[64, 64], [64, 1001]])},
        {"after": kernel(HALF_GEMM, 2000, "aten::mm", [[64, 64], [64, 1001]])},
    ),
    "amp-inactive": ({"after": kernel(FLOAT_GEMM, 9000)}, {"after": kernel(FLOAT_GEMM, 500)}),
    "layout-conversion": (
        {"after": kernel("nchwToNhwcKernel", 2000)},
        {"after": kernel("nchwToNhwcKernel", 100)},
    ),
    "tf32-baseline": (
        {"gemm": TF32_GEMM, "dtype": "float"},
        {"gemm": FLOAT_GEMM, "dtype": "float", "gpu": T4},
    ),
    "little-matmul": ({"after": kernel(ADD, 40000)}, {"after": kernel(ADD, 4000)}),
}


@pytest.mark.parametrize("cause", TWINS)
def test_a_cause_fires_alone_and_its_twin_is_silent(explain, cause):
    sick, well = (explain(healthy(**options)) for options in TWINS[cause])
    assert list(sick["causes"]) == [cause]
    assert sick["causes"][cause] > 0
    assert well["causes"] == {}
    assert "nothing stands out" in well["verdict"]


def test_a_sync_costs_the_idling_after_it_and_not_the_wait(explain):
    found = explain(healthy(update=scaler_read(2000)))
    assert found["phases"]["scaler"]["wait_ms"] > 9
    assert found["causes"]["host-sync"] == pytest.approx(2, abs=0.02)
    assert "fused=True" in found["findings"][0]["advice"]


def test_a_sync_on_an_idle_gpu_is_not_to_blame(explain):
    def late_read(trace):
        trace.now += 20000
        scaler_read(5000)(trace)

    assert list(explain(healthy(update=late_read))["causes"]) == ["launch-bound"]


def test_a_loader_with_no_range_shows_by_its_copy(explain):
    def load(trace):
        trace.now += 30000
        trace.launch("Memcpy HtoD (Pinned -> Device)", 50, "gpu_memcpy")

    assert list(explain(healthy(before=load))["causes"]) == ["input-bound"]


def test_bf16_on_a_card_that_has_only_fp16_units(explain):
    found = explain(healthy(gemm="magma_sgemmEx_kernel<float, __nv_bfloat16>", dtype="c10::BFloat16", gpu=T4))
    assert [(finding["cause"], finding["advice"][:8]) for finding in found["findings"]] == [
        ("no-hardware", "Use FP16")
    ]


@pytest.mark.parametrize(("amp_us", "causes"), [(3000, {"slow-kernel": pytest.approx(2)}), (1050, {})])
def test_an_operation_that_amp_slowed(explain, amp_us, causes):
    def with_scatter(us, **options):
        return healthy(after=kernel(ADD, us, "aten::scatter_add_", [[9, 9]]), **options)

    assert (
        explain(with_scatter(1000, gemm=FLOAT_GEMM, dtype="float"), with_scatter(amp_us))["causes"] == causes
    )


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("clip-before-unscale", "clipped before they are unscaled (3 times)"),
        ("clip-values-before-unscale", "clipped before they are unscaled (3 times)"),
        ("zero-before-step", "cleared between backward and the optimizer's step (3 times)"),
        ("model-zero-before-step", "cleared between backward and the optimizer's step (3 times)"),
        ("none-before-step", "cleared between backward and the optimizer's step (3 times)"),
        ("overflowing", "skipped 3 of 3 steps"),
    ],
)
def test_mistakes_in_pytorchs_own_traces(explain, recorded, name, words):
    found = explain(recorded(name))
    assert found["findings"][0]["cause"] == ("overflow" if name == "overflowing" else "loop-order")
    assert words in found["findings"][0]["evidence"]


@pytest.mark.parametrize("name", ["correct", "logs-norm-before-unscale", "fp32", "bf16"])
def test_a_right_loop_is_left_alone(explain, recorded, name):
    found = explain(recorded(name))
    assert (found["causes"], len(found["steps"])) == ({}, 3)
    assert ("clip" in found["phases"]) == (name == "correct")


def test_a_trace_that_ends_inside_the_optimizer_has_not_cleared_its_gradients(explain):
    trace = healthy()
    *_, last = (event for event in trace.events if event["name"].startswith("Optimizer.step"))
    trace.events = [event for event in trace.events if event["ts"] < last["ts"]] + [last]
    assert "loop-order" not in explain(trace)["causes"]


def test_launches_with_no_kernels_are_an_incomplete_trace(explain):
    trace = healthy()
    trace.events = [event for event in trace.events if event["cat"] != "kernel"]
    assert list(explain(trace)["causes"]) == ["incomplete-trace"]


def test_a_large_unknown_kernel_is_named_and_never_nothing(explain):
    found = explain(healthy(after=kernel("my_own_kernel", 40000, "mylib::scan")))
    assert found["causes"] == {}
    assert "my_own_kernel, launched in mylib::scan" in found["verdict"]
    assert found["parts_ms"]["unknown_kernels"] == pytest.approx(40)


def test_a_small_loss_does_not_hide_a_larger_one(explain):
    def update(trace):
        trace.launch("ncclDevKernel_AllReduce", 1000)  # 9% of the step, under its threshold of 10%.
        scaler_read(700)(trace)

    assert list(explain(healthy(update=update))["causes"]) == ["communication", "host-sync"]


@pytest.mark.parametrize(
    ("collective", "advised"),
    [("AllReduce_Sum_f32", True), ("AllReduce_Sum_f16", False), ("SendRecv", False)],
)
def test_compression_is_advised_only_for_ddps_fp32_gradients(explain, collective, advised):
    trace = healthy(
        before=pause(1, "DistributedDataParallel.forward"), update=kernel(f"ncclDevKernel_{collective}", 5000)
    )
    (finding,) = explain(trace)["findings"]
    assert ("compress_hook" in (finding["code"] or ""), "no_sync" in finding["advice"]) == (advised, False)


def test_a_syncs_source_line_is_named_without_its_folders(explain):
    def read(trace):
        start = trace.now
        with trace.range("aten::item"):
            trace.sync()
        trace.add("python_function", "/home/private-person/train.py(9): log", start, trace.now - start)
        trace.now += 2000

    assert "in aten::item, in train.py(9): log" in explain(healthy(after=read))["findings"][0]["evidence"]


@pytest.mark.parametrize(("optimizers", "causes"), [(1, ["loop-order"]), (2, [])])
def test_a_second_optimizer_clears_only_its_own_gradients(explain, optimizers, causes):
    trace = Trace()
    for step in range(4):
        with trace.range(f"ProfilerStep#{step}"):
            for _ in range(2):
                pause(1, "Optimizer.zero_grad#SGD.zero_grad")(trace)
                trace.op("aten::mm", HALF_GEMM, 1000)
                with trace.range("torch::autograd::AccumulateGrad", thread=2):
                    trace.op("aten::mm", HALF_GEMM, 1000)
            for _ in range(optimizers):
                foreach_sgd(trace)
    assert list(explain(trace)["causes"]) == causes


def test_an_optimizers_own_matmuls_are_not_the_models_precision(explain):
    def muon(trace):
        with trace.range("Optimizer.step#Muon.step"):
            trace.op("aten::mm", HALF_GEMM, 20000)

    assert explain(healthy(gemm=FLOAT_GEMM, dtype="float", optimizer=muon))["precision"] == "fp32"


def test_a_file_cut_before_its_kernels_does_not_blame_the_profiler(ampbench, explain):
    trace = healthy()
    trace.events.sort(key=lambda event: event["cat"] == "kernel")
    text = json.dumps(trace.kineto())
    (ampbench.folder / "cut.json").write_text(text[: text.index('"kernel"')])
    assert explain("cut.json")["findings"][0]["advice"].startswith("Copy or export the file again")
