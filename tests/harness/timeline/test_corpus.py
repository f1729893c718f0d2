"""Real traces that belong to others, in AMPBENCH_CORPUS, against the figures published for them."""

import csv
import json
import os
import statistics
from pathlib import Path

import pytest

CORPUS = (
    Path(os.environ.get("AMPBENCH_CORPUS", Path(__file__).resolve().parents[4] / "shared/data")) / "traces"
)
pytestmark = pytest.mark.skipif(not CORPUS.is_dir(), reason="no corpus of traces; set AMPBENCH_CORPUS")


@pytest.fixture
def real(explain):
    return lambda start: explain(next(CORPUS.glob(f"{start}*")))


def test_totals(explain):
    rows = list(csv.DictReader((CORPUS / "expected.tsv").read_text().splitlines(), delimiter="\t"))
    assert rows
    for row in rows:
        totals = explain(CORPUS / row["file"])["totals"]
        assert totals == pytest.approx({key: float(row[key]) for key in totals}, abs=0.002), row["file"]


# From the tests of Kineto's TensorBoard plugin.
@pytest.mark.parametrize(
    ("name", "kernel_us", "step_us", "input_bound"),
    [
        ("v100_resnet50_workers0", [98598, 98570, 98596, 98623, 98504, 98641], 177592, True),
        ("v100_resnet50_workers4", [99778, 99208, 99114, 99021, 98791, 98956], 141068, False),
    ],
)
def test_published_steps(real, name, kernel_us, step_us, input_bound):
    found = real(name)
    assert [step["kernel_us"] for step in found["steps"]] == kernel_us
    assert statistics.mean(step["span_us"] for step in found["steps"]) == pytest.approx(step_us, rel=1e-3)
    assert (list(found["causes"])[:1] == ["input-bound"]) == ("input-bound" in found["causes"]) == input_bound


def test_an_idle_gpu_comes_before_tf32_and_layout(real):
    found = real("a100_ddp_tf32")
    assert list(found["causes"]) == ["launch-bound", "layout-conversion", "tf32-baseline"]
    assert found["kernel_classes"]["layout"] == {"count": 633, "us": pytest.approx(15120.910)}
    assert found["step"]["tensor_core_share"] == pytest.approx(0.96, abs=0.005)


def test_new_kernel_names_and_whole_graphs(real):
    vit = real("h100_vit")
    assert (vit["precision"], list(vit["causes"]), vit["step"]["tensor_core_share"]) == (
        "bf16",
        ["launch-bound"],
        1,
    )
    graph = real("nsys_a100_cudagraph")
    assert list(graph["causes"]) == ["incomplete-trace"]
    assert any("Not all CUDA events" in warning for warning in graph["warnings"])
    assert graph["busy_ms"] > 0.99 * graph["step_ms"]


def test_the_profilers_own_closing_sync_is_not_blamed(real):
    assert real("v100_ddp_ns")["causes"] == {}


def test_old_files_keep_the_engines_sums_in_backward(real):
    operations = real("v100_resnet50_workers0")["top_operations"]
    assert {row["phase"] for row in operations if row["name"] == "aten::add" and "[32," in row["shapes"]} == {
        "backward"
    }


LIMITS = ("tf32-off", "tf32-baseline", "little-matmul")  # They bound the gain, and are no fault.
LABELS = (
    list(csv.DictReader((CORPUS / "labels.tsv").read_text().splitlines(), delimiter="\t"))
    if CORPUS.is_dir()
    else []
)


@pytest.mark.parametrize("row", LABELS, ids=lambda row: row["file"])
def test_the_leading_cause_is_the_labelled_one(explain, row):
    found = explain(CORPUS / row["file"])
    leading = next((cause for cause in found["causes"] if cause not in LIMITS), "none")
    assert row["leading_cause"] == "any" or leading in row["leading_cause"].split("|")
    assert not {"loop-order", "scaler-misuse", "overflow"} & set(found["causes"])
    if found["device"]:
        assert sum(found["parts_ms"].values()) == pytest.approx(found["step_ms"])


@pytest.mark.parametrize(
    ("name", "said", "unsaid"),
    [
        ("nsys_h100_2gpu", "25.5 GB", "pin_memory"),
        ("mi300_merged", "waiting for rank 3", "no_sync"),
        ("mi300_resnet18", "272 frees", "schedule"),
        ("mi300_timesformer", "MI300X", "num_workers"),
        ("a100_no_kernels", "CUPTI", "ProfilerActivity.CUDA"),
        ("a100_qlora", "the benchmark's own", "Unknown kernels"),
        ("param_dlrm", "all_to_all", "no_sync"),
        ("v100_resnet50_workers0", "has no workers", "3.66x"),
        ("v100_resnet50_workers4", "644 kernels", "nothing stands out"),
        ("a100_ddp_tf32", "broadcast_buffers=False", "no_sync"),
        ("a100_train_cudagraph", "## sparse_data_dist ##", "nothing stands out"),
        ("h100_vit", "torch.compile", "optimizer"),
        ("gp100", "CUDA graph", "torch.compile"),
        ("cpu_only", "ProfilerActivity.CUDA", "input-bound"),
        ("nvprof", "an nvprof trace of Tesla V100", "torch.profiler"),
    ],
)
def test_the_advice_fits(ampbench, name, said, unsaid):
    text = " ".join(ampbench("explain", next(CORPUS.glob(f"{name}*"))).stdout.split())
    assert said in text
    assert unsaid not in text


def test_the_scalers_sync_is_not_blamed_on_the_user(explain):
    findings = {
        finding["cause"]: finding for finding in explain(next(CORPUS.glob("mi300_merged*")))["findings"]
    }
    assert "the GradScaler" in findings["host-sync"]["evidence"]


def test_a_cold_step_and_a_full_queue_do_not_hide_the_gain(real):
    big, small = real("nsys_a100_2p7b"), real("nsys_rtx3070ti")
    assert (big["step_ms"], small["step_ms"]) == pytest.approx((841, (223 + 244 + 223 + 224) / 4), abs=1)
    assert big["headroom"]["speedup"] > 3
    assert small["busy_ms"] / small["step_ms"] == pytest.approx(0.95, abs=0.01)


def test_nvprof(real):
    found = real("nvprof")
    assert (found["totals"]["kernels"], round(found["totals"]["kernel_us"]), found["precision"]) == (
        160,
        7297,
        "fp32",
    )


def test_ranks(real):
    assert [len(real(name)["ranks"]["list"]) for name in ("param_dlrm", "mi300_merged")] == [8, 4]


def test_two_bf16_traces_get_no_advice_about_fp32(explain):
    found = explain(*(CORPUS / f"{card}_timesformer_infer.json.gz" for card in ("h100", "mi300")))
    assert "FP32" not in json.dumps(found["findings"])
    assert any("Neither trace is FP32" in limit for limit in found["limits"])
