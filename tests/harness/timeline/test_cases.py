"""The traces in cases/, each with the answer that its script's author knows."""

import json

import pytest


@pytest.fixture
def case(explain, repo):
    return lambda *names: explain(*(repo / f"tests/harness/timeline/cases/{name}.json.gz" for name in names))


@pytest.mark.parametrize(
    ("name", "cause", "words", "code"),
    [
        ("fp16-weights-adam", "low-precision-weights", "NaN", "model.float()"),
        ("step-without-unscale", "scaler-misuse", "never unscaled (5 times)", "scaler.step(optimizer)"),
        (
            "new-scaler-each-step",
            "scaler-misuse",
            "a new GradScaler is made in the loop",
            "Once, before the loop",
        ),
        ("attention-math-backend", "attention-fallback", "AMP is on", "sdpa_kernel"),
        ("accumulation-cleared", "loop-order", "6 of 8 backward passes", "accumulation_steps"),
        ("first-compiled-call", "compile", "in 1 of 5 steps", "schedule"),
        ("made-up-transposes", "layout-conversion", "(92%) of kernel time", "channels_last"),
    ],
)
def test_the_leading_cause(case, name, cause, words, code):
    found = case(name)
    first = found["findings"][0]
    assert (first["cause"], words in first["evidence"], code in first["code"]) == (cause, True, True)
    assert not {"overflow", "noise", "amp-inactive"} & set(found["causes"])


def test_a_fused_optimizer_hides_skipped_steps(case):
    assert (
        "a fused optimizer hides whether the scaler skips steps"
        in case("overflow-fused-optimizer")["verdict"]
    )


def test_evaluation_is_set_aside(case):
    found = case("evaluation-inside")
    assert [step["kind"] for step in found["steps"]] == ["steady", "evaluation", "steady", "steady"]
    assert found["step_ms"] == pytest.approx((64.8 + 70.9 + 25.2) / 3, abs=0.1)
    assert "noise" not in found["causes"]


def test_lightnings_closure_is_not_the_optimizer(case):
    assert {row["phase"] for row in case("lightning")["top_operations"] if row["name"] == "aten::addmm"} == {
        "forward"
    }


def test_what_is_fp32_in_both_was_not_slowed_by_16_bits(case):
    found = case("mlp-fp32", "mlp-bf16")
    assert "slow-kernel" not in found["causes"]
    assert "may be noise" in found["verdict"]


def test_a_fallback_is_named(case):
    first = case("conv3d-usual", "conv3d-fallback")["findings"][0]
    assert (first["cause"], "aten::slow_conv3d" in first["evidence"]) == ("slow-kernel", True)


@pytest.mark.parametrize(
    ("name", "precision"),
    [("fp8-matmul", "fp8"), ("made-up-nvjet", "bf16"), ("attention-math-backend", "bf16")],
)
def test_precision(case, name, precision):
    assert case(name)["precision"] == precision


@pytest.mark.parametrize(
    ("name", "tflops"), [("made-up-fast-misaligned", 115.6), ("made-up-slow-aligned", 89.6)]
)
def test_a_matmul_is_judged_by_its_rate(case, name, tflops):
    found = case(name)
    (row,) = found["achieved"]["operations"]
    assert (row["tflops"], row["peak_share"]) == pytest.approx((tflops, tflops / 165.2), rel=0.002)
    assert "misaligned" not in json.dumps(found["findings"])


@pytest.mark.parametrize("name", ["made-up-one-rank", "made-up-two-ranks"])
def test_one_processs_ranges_never_apply_to_anothers(case, name):
    phases = case(name)["phases"]
    assert [phases[phase]["kernels"] for phase in ("forward", "backward", "optimizer")] == [1, 1, 2]
