"""`ampbench devices NAME` and `ampbench plan`. Expected figures are NVIDIA's, or arithmetic on them."""

import json
import os
from pathlib import Path

import pytest


def devices(ampbench, *names):
    return json.loads(ampbench("devices", *names, "--json").stdout)


def plan(ampbench, *arguments):
    results = json.loads(ampbench("plan", *arguments, "--json").stdout)
    assert results["source"] == "modelled"
    return results["cases"]


@pytest.mark.parametrize(
    ("name", "fp16", "bf16", "listed"),
    [
        ("k80", "storage", "absent", True),
        ("P40", "storage", "absent", True),
        ("Tesla P100", "native", "absent", True),
        ("GTX1660", "native", "absent", True),
        ("T4", "tensor_core", "absent", True),
        ("rtx-3090", "tensor_core", "tensor_core", True),
        ("GTX 1650", "native", "absent", True),
        ("GTX 1650 SUPER", "native", "absent", False),
        ("Quadro RTX 6000", "tensor_core", "absent", False),
        ("sm_86", "tensor_core", "tensor_core", False),
    ],
)
def test_what_a_card_can_do(ampbench, name, fp16, bf16, listed):
    (device,) = devices(ampbench, name)
    assert device["precisions"] == {"fp32": "native", "tf32": bf16, "fp16": fp16, "bf16": bf16}
    assert (device["listed"], device["peak_tflops"]["fp32"] is not None) == (listed, listed)


def test_names_find_the_right_card(ampbench):
    found = devices(ampbench, "A10", "A100", "H100", "h100 pcie", "2080ti")
    assert [device["peak_tflops"]["fp16"] for device in found] == [125, 312, 989.4, 756, 53.8]
    assert all(device["figures_from"] for device in devices(ampbench, "all"))
    assert "did you mean 'h100'?" in ampbench("devices", "H10O", code=2).stderr


@pytest.mark.parametrize(
    ("name", "entry"),
    [
        ("NVIDIA H100 80GB HBM3", "H100 SXM5"),
        ("NVIDIA H100 NVL", "H100 NVL"),
        ("Tesla V100-SXM2-16GB", "Tesla V100 SXM2"),
        ("Tesla V100-PCIE-32GB", "Tesla V100 PCIe 32GB"),
        ("V100 32 GB", "Tesla V100 SXM2 32GB"),
        ("Tesla P100-PCIE-16GB", "Tesla P100 PCIe"),
        ("NVIDIA A100-SXM4-40GB", "A100 SXM4 40GB"),
        ("NVIDIA A100 80GB PCIe", "A100 PCIe 80GB"),
        ("NVIDIA A10G", "A10G"),
        ("NVIDIA L40", "L40"),
        ("A6000", "RTX A6000"),
        ("NVIDIA RTX 6000 Ada Generation", "RTX 6000 Ada"),
        ("NVIDIA GH200 480GB", "GH200"),
        ("NVIDIA GH200 144G HBM3e", "GH200 144GB"),
        ("NVIDIA B300 SXM6 AC", "B300 (HGX)"),
        ("NVIDIA RTX PRO 6000 Blackwell Max-Q Workstation Edition", "RTX PRO 6000 Blackwell Max-Q"),
        ("RTXPRO6000", "RTX PRO 6000 Blackwell"),
        ("rtx4070tisuper", "GeForce RTX 4070 Ti SUPER"),
        # Another chip, and a slice of one, must not borrow the figures of their namesakes.
        ("NVIDIA GeForce RTX 4090 Laptop GPU", None),
        ("NVIDIA A100-SXM4-40GB MIG 1g.5gb", None),
    ],
)
def test_drivers_names_find_their_entries(ampbench, name, entry):
    (device,) = devices(ampbench, name)
    assert (device["name"], device["listed"]) == (entry or name, entry is not None)


def test_every_entry_is_found_by_its_own_name(ampbench):
    listed = devices(ampbench, "all")
    assert devices(ampbench, *(device["name"] for device in listed)) == listed
    assert all(device["power_w"] and device["l2_mb"] for device in listed)


CARD = """name = "H20"
compute_capability = 9.0
sm_count = 78
memory_gb = 96
bandwidth_gb_s = 4000
fp32_tflops = 44
fp16_tflops = 148
"""


def test_a_file_describes_a_card(ampbench, tmp_path):
    (tmp_path / "h20.toml").write_text(CARD)
    (tmp_path / "windows.toml").write_text(CARD, encoding="utf-8-sig", newline="\r\n")
    (tmp_path / "slow.toml").write_text('like = "T4"\npower_w = 50')
    card, same, slow = devices(ampbench, "h20.toml", "windows.toml", "slow.toml")
    assert card | {"figures_from": "windows.toml"} == same
    assert card["peak_tflops"] == {"fp32": 44, "tf32": 74, "fp16": 148, "bf16": 148, "fp8": 296}
    assert (slow["name"], slow["power_w"], slow["bandwidth_gb_s"]) == ("slow", 50, 320)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (CARD.replace("sm_count = 78", ""), "sm_count is missing"),
        (CARD.replace("sm_count = 78", 'sm_count = ""'), "sm_count must be a number"),
        (CARD.replace("fp16_tflops = 148", ""), "fp16_tflops is missing"),
        (CARD.replace("memory_gb", "memory_gib"), "did you mean 'memory_gb'"),
        (CARD.replace("4000", "4.0"), "bandwidth_gb_s must be a number from"),
        (CARD.replace("44", "nan"), "fp32_tflops must be a number from"),
        ('like = "card.toml"', "like must name a card of the catalogue"),
        ("name = ", "card.toml:1"),
    ],
)
def test_a_bad_card_file_says_what_is_wrong(ampbench, tmp_path, text, words):
    (tmp_path / "card.toml").write_text(text)
    assert words in " ".join(ampbench("devices", "card.toml", code=2).stderr.split())


def test_the_table_says_what_capability_alone_would_hide(ampbench):
    text = ampbench("devices", "1660", "3090", "K80", "A16").stdout
    assert max(map(len, text.splitlines())) <= 100
    for words in ("no tensor cores", "TF32 adds no peak", "11.4 to 11.8", "what its architecture implies"):
        assert words in " ".join(text.split())


def test_this_machine_can_be_measured(ampbench):
    cpu = devices(ampbench, "--measure")[-1]
    assert (cpu["kind"], cpu["precisions"]["tf32"]) == ("cpu", "absent")
    assert set(cpu["measured"]["gemm_tflops"]) == {"fp32", "fp16", "bf16"}
    assert min(*cpu["measured"]["gemm_tflops"].values(), cpu["measured"]["copy_gb_s"]) > 0


def test_fp16_pays_on_a_t4_and_not_on_a_k80(ampbench):
    k80, k80_half, t4, t4_half = plan(ampbench, "mlp", "--gpu=K80,T4", "--precision=fp32,fp16")
    assert k80_half["speedup"]["median"] < 1 < 1.5 < t4_half["speedup"]["median"]
    assert (k80_half["native"], t4_half["native"]) == (False, True)
    # Three products at the peak rate; two ReLUs and the loss, each moving two tensors at the full bandwidth.
    for case, tflops, gb_s in ((k80, 4.37, 240), (t4, 8.1, 320)):
        floor = 3 * 2 * 512 * 4096**2 / tflops / 1e9 + 3 * 2 * 4 * 512 * 4096 / gb_s / 1e6
        assert case["phases"]["forward"]["synced_ms"]["median"] == pytest.approx(floor, rel=1e-4)
    assert t4["phases"]["optimizer"]["synced_ms"]["median"] == pytest.approx(12 * 50_343_936 / 320e6)


def test_support_memory_and_misaligned_sizes(ampbench):
    half, brain = plan(ampbench, "gru-lm", "--gpu=T4", "--precision=fp16,bf16")
    assert {(found["size"], found["padded"]) for found in half["misaligned"]} == {
        (1500, 1504),
        (33278, 33280),
    }
    assert (brain["status"], brain["modelled"]["support"]) == ("unsupported", "absent")
    (padded,) = plan(ampbench, "gru-lm", "--gpu=T4", "--precision=fp16", "--set=hidden=1504,vocab=33280")
    assert padded["misaligned"] == []
    small, large = plan(ampbench, "gpt2", "--gpu=1660,H100", "--precision=fp32", "--batch=16")
    assert (small["status"], large["status"]) == ("out_of_memory", "ok")
    assert small["peak_bytes"] == large["peak_bytes"] > 16 * 124_439_808


def test_cudnn_names_its_engines_for_a_described_card(ampbench, build):
    if not any("cudnn" in file.read_text() for file in (build / "lib/ampbench").glob("*.needs")):
        pytest.skip("this build has no cuDNN")
    k80, _, strict, half = plan(
        ampbench, "resnet50", "--gpu=K80,T4", "--precision=fp32,fp16", "--layout=nhwc"
    )
    assert k80["convolutions"] == []
    assert half["modelled"]["engines_from"] == "specification"
    # 53 convolutions in three directions, less the first one's input gradient.
    assert len(strict["convolutions"]) == len(half["convolutions"]) == 53 * 3 - 1
    assert not any(record["chosen"]["tensor_cores"] for record in strict["convolutions"])
    assert any(record["chosen"]["tensor_cores"] for record in half["convolutions"])


def test_no_published_matmul_beats_its_lower_bound(program_at, repo):
    folder = Path(os.environ.get("AMPBENCH_CORPUS", repo.parent / "shared/data")) / "deepbench"
    if not folder.exists():
        pytest.skip("AMPBENCH_CORPUS does not hold DeepBench's results")
    rows = [
        line.split("|") for line in program_at(repo / "tools/check-floors")(folder).stdout.splitlines()[2:]
    ]
    products = [row for row in rows if row[1].strip() == "gemm"]
    assert len(products) >= 3
    assert all(int(row[8]) == 0 for row in products)
    assert all(float(row[6]) > 1 for row in rows)
