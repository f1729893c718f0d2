"""What `ampbench run` measures, and how its flags are read."""

import json

import pytest

TRAINING = {"input", "forward", "backward", "optimizer"}


def test_every_supported_precision_has_phases_and_learns(ampbench):
    cases = ampbench.cases("linear", "mlp", "--precision", "fp32,tf32,fp16,bf16")
    assert [(case["workload"], case["precision"]) for case in cases] == [
        (workload, precision)
        for workload in ("linear", "mlp")
        for precision in ("fp32", "tf32", "fp16", "bf16")
    ]
    for case in cases:
        if case["precision"] == "tf32":
            assert (case["status"], case["step_ms"]) == ("unsupported", None)
            assert "compute capability 8.0" in case["reason"]
            continue
        assert case["status"] == "ok"
        assert set(case["phases"]) == TRAINING | ({"scaler"} if case["precision"] == "fp16" else set())
        assert all(phase["synced_ms"]["median"] > 0 for phase in case["phases"].values())
        assert 0 < case["loss_last"] < case["loss_first"]


def test_the_default_suite_on_a_cpu_is_a_subset_with_both_layouts(ampbench):
    cases = ampbench.cases()
    models = [(name, "contiguous") for name in ("linear", "mlp", "gru-lm", "resnet50", "gpt2")]
    assert {(case["workload"], case["layout"], case["precision"]) for case in cases} == {
        (*model, precision)
        for model in [*models, ("resnet50", "channels_last")]
        for precision in ("fp32", "fp16", "bf16")
    } | {("mlp", "contiguous", "fp8")}
    assert {case["status"] for case in cases} == {"ok"}


def test_workloads_counts_parameters_at_full_size(ampbench):
    counts = {
        entry["name"]: entry["parameters"] for entry in json.loads(ampbench("workloads", "--json").stdout)
    }
    assert counts == {
        "linear": (1024 + 1) * 512,
        "mlp": 3 * (4096 + 1) * 4096,
        # PyTorch's counts for the same models.
        "gru-lm": 76_968_278,
        "deepspeech2": 23_705_373,
        "resnet50": 25_557_032,
        "mobilenet-v2": 3_504_872,
        "gpt2": 124_439_808,
        "llama": 134_515_008,
        "vit": 86_567_656,
    }


def test_every_optimizer_learns_the_same_in_each_form(ampbench):
    cases = ampbench.cases(
        "mlp", "--precision=fp16", "--optimizer=sgd,adam,adamw", "--optimizer-impl=single,foreach,fused"
    )
    for optimizer in ("sgd", "adam", "adamw"):
        falls = [case["loss_first"] - case["loss_last"] for case in cases if case["optimizer"] == optimizer]
        assert falls[0] > 0
        assert falls == pytest.approx([falls[0]] * 3, rel=0.01)


def test_only_an_unfused_optimizer_waits_for_the_overflow_flag(ampbench):
    cases = ampbench.cases("mlp", "--precision", "fp16", "--optimizer-impl", "single,foreach,fused")
    waits = {case["optimizer_impl"]: case["phases"]["scaler"]["wait_ms"] > 0 for case in cases}
    assert waits == {"single": True, "foreach": True, "fused": False}


def test_inference_is_the_forward_pass_alone(ampbench):
    train, infer = ampbench.cases("mlp", "--precision", "fp16", "--mode", "train,infer")
    assert set(infer["phases"]) == {"input", "forward"}
    assert infer["loss_first"] == train["loss_first"]
    assert (infer["loss_last"], infer["loss_scale"]) == (None, None)
    assert infer["peak_bytes"] < train["peak_bytes"]


def test_an_axis_that_cannot_matter_adds_no_cases(ampbench):
    assert len(ampbench.cases("mlp", "--precision=fp32", "--mode=infer", "--optimizer=sgd,adam")) == 1


def test_batches_are_the_same_from_every_source(ampbench):
    cases = ampbench.cases("mlp", "--precision", "fp32", "--data", "device,pageable,pinned")
    assert [case["data"] for case in cases] == ["device", "pageable", "pinned"]
    assert [case["loss_last"] for case in cases] == pytest.approx([cases[0]["loss_last"]] * 3, rel=1e-6)


def test_reading_the_loss_is_a_phase_that_waits(ampbench):
    off, on = ampbench.cases("linear", "--precision", "fp32", "--read-loss", "off,on")
    assert set(off["phases"]) == TRAINING
    assert on["phases"]["loss_read"]["wait_ms"] > 0


def test_a_graph_implies_fused_and_is_unsupported_on_the_cpu(ampbench):
    off, on = ampbench.cases("linear", "--precision", "fp32", "--graph", "off,on")
    assert (off["status"], off["optimizer_impl"]) == ("ok", "foreach")
    assert (on["status"], on["optimizer_impl"]) == ("unsupported", "fused")
    assert "need a GPU" in on["reason"]


def test_the_seed_decides_weights_and_data(ampbench):
    first, again, other = (ampbench.cases("linear", "--precision=fp32", "--seed", s)[0] for s in (1, 1, 2))
    assert first["loss_first"] == again["loss_first"] != other["loss_first"]


def test_set_and_batch_change_the_model(ampbench):
    cases = ampbench.cases("mlp", "--precision", "fp32", "--set", "WIDTH=10", "--batch", "1,5")
    assert [(case["batch"], case["parameters"]) for case in cases] == [(1, 330), (5, 330)]


def test_common_spellings_are_accepted(ampbench):
    cases = ampbench.cases(
        "MLP",
        "--precision=Half, BFloat16,float32,FP16,Torch_Default",
        "--optimizer=AdamW",
        "--optimizer-impl=for-each",
        "--mode=Training",
        "--device=CPU",
        "--size=TINY",
    )
    assert [case["precision"] for case in cases] == ["fp32", "fp16", "bf16", "torch-default"]
    assert {(case["workload"], case["optimizer"], case["size"]) for case in cases} == {
        ("mlp", "adamw", "tiny")
    }
    assert cases[1]["speedup_over_torch_default"]["baseline"] == "torch-default"
