"""The workloads that need cuDNN, on the simulated GPU."""

import json
from pathlib import Path

import pytest
from simulated_program import PROGRAM, ROOT, assert_same_losses, needs_cuda, run, simulate

pytestmark = needs_cuda
FIXTURES = ROOT / "tests" / "fixtures"
# The driver's double is built only for fused attention.
HAS_FRONTEND = (PROGRAM.with_name("simulated_gpu") / "libcuda.so.1").exists()


@pytest.fixture(scope="module", autouse=True)
def _with_cudnn() -> None:
    if "this build has no cuDNN" in simulate("devices", "--describe", "cuda:0").stderr:
        pytest.skip("built without cuDNN 9.8 or later")


def test_devices_describes_the_card_for_cudnn() -> None:
    description = json.loads(simulate("devices", "--describe", "cuda:0", card="T4").stdout)
    assert (description["deviceVer"], description["multiProcessorCount"]) == (750, 40)


@pytest.mark.parametrize(
    ("card", "folder", "precisions"),
    [
        ("H100", "pytorch", "fp32,tf32,fp16,bf16,fp8"),
        ("T4", "pytorch", "fp32,fp16"),
        # cuDNN takes a minute to compile attention for each 16-bit type, and we treat both alike.
        ("H100", "pytorch-layers", "bf16"),
        ("H100", "pytorch-layers", "fp32,fp8"),
    ],
)
def test_pytorchs_values_are_matched(card: str, folder: str, precisions: str) -> None:
    process = simulate("selftest", "--against", FIXTURES / folder, "--precision", precisions, card=card)
    assert process.returncode == 0, process.stdout
    skips = [line for line in process.stdout.splitlines() if line.startswith("Skipped")]
    if HAS_FRONTEND:
        assert all("head size that divides by 8" in line for line in skips), skips


def test_resnet50_by_layout_and_autotune(tmp_path: Path) -> None:
    axes = "--layout contiguous,channels_last --autotune off,on"
    result = run(tmp_path, f"resnet50 {axes} --layers --precision fp32", card="H100")
    assert result.status == 0
    assert [case["status"] for case in result.cases] == ["ok"] * 4
    for case in result.cases:
        assert case["layers"]
        assert case["loss_first"] == pytest.approx(result.cases[0]["loss_first"], rel=1e-5)


def test_the_other_models_start_at_the_cpus_losses(tmp_path: Path) -> None:
    arguments = "gru-lm deepspeech2 gpt2 mobilenet-v2 --precision fp32"
    gpu = run(tmp_path / "gpu", arguments, card="H100")
    cpu = run(tmp_path / "cpu", f"{arguments} --device cpu")
    assert gpu.status == 0
    assert gpu.statuses("workload") == dict.fromkeys(arguments.split()[:4], "ok")
    for case, reference in zip(gpu.cases, cpu.cases, strict=True):
        assert case["loss_first"] == pytest.approx(reference["loss_first"], rel=1e-5)


@pytest.mark.parametrize(
    "model", ["deepspeech2", "gru-lm", "gpt2 --attention " + ("fused" if HAS_FRONTEND else "unfused")]
)
def test_a_graph_does_not_change_a_models_losses(tmp_path: Path, model: str) -> None:
    result = run(tmp_path, f"{model} --precision bf16 --optimizer-impl fused --graph off,on")
    eager, graph = (case for case in result.cases if case["precision"] == "bf16")
    assert_same_losses(graph, eager)


def test_llama_and_vit_learn_in_fp8_where_the_card_has_it(tmp_path: Path) -> None:
    result = run(tmp_path / "new", "llama vit --precision fp32,bf16,fp8", card="H100")
    assert [case["status"] for case in result.cases] == ["ok"] * 6
    assert all(0 < case["loss_last"] < case["loss_first"] for case in result.cases)
    older = run(tmp_path / "old", "linear --precision fp32,fp8", card="A100")
    assert older.statuses() == {"fp32": "ok", "fp8": "unsupported"}
    assert "compute capability 8.9" in older.case("fp8")["reason"]


def test_the_search_is_paid_again_for_each_input_size(tmp_path: Path) -> None:
    result = run(tmp_path, "deepspeech2 --precision fp32 --autotune on --vary-shapes 3")
    assert result.statuses() == {"fp32": "ok"}
    costs = result.case("fp32")["search"]["ms_by_input_size"]
    assert [cost > 0 for cost in costs] == [True] * 3


def test_a_convolution_with_no_engine_costs_only_its_own_case(tmp_path: Path) -> None:
    result = run(tmp_path, "deepspeech2 linear --precision fp32", fault="no-engine")
    assert result.status == 0
    assert result.statuses("workload") == {"deepspeech2": "unsupported", "linear": "ok"}
    assert "none of cuDNN's" in result.cases[0]["reason"]


def test_a_wrong_convolution_is_never_timed(tmp_path: Path) -> None:
    result = run(tmp_path, "deepspeech2 --precision fp32,fp16", fault="wrong-convolution")
    assert result.status == 1
    assert result.statuses() == {"fp32": "ok", "fp16": "failed"}
    assert "convolution" in result.case("fp16")["reason"]
    assert result.case("fp16")["step_ms"] is None
