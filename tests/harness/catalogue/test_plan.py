"""`ampbench plan` on workloads and traces. Expected times are published measurements, or a trace's own."""

import csv
import json
import os
from pathlib import Path

import pytest


def plan(ampbench, *arguments):
    return json.loads(ampbench("plan", *arguments, "--json").stdout)["cases"]


def holds(estimate, measured):
    return estimate["low"] < measured < estimate["high"] < 2 * estimate["low"]


def causes(case):
    return {finding["cause"]: finding for finding in case["forecast"]["findings"]}


@pytest.fixture
def traces(repo):
    folder = Path(os.environ.get("AMPBENCH_CORPUS", repo.parent / "shared/data")) / "traces"
    if not folder.exists():
        pytest.skip("AMPBENCH_CORPUS does not hold the traces")
    return folder


@pytest.mark.parametrize(
    ("gpu", "flags", "ms"),
    [
        # NVIDIA's DeepLearningExamples, and then timm's benchmark.
        ("A100", "--precision=tf32 --batch=256", 272.9),
        ("A100", "--precision=fp16 --batch=256 --layout=nhwc", 103.6),
        ("V100", "--precision=fp32 --batch=112", 305.2),
        ("T4", "--precision=fp16 --batch=256 --layout=nhwc --mode=infer", 213.7),
        ("5090", "--precision=fp16 --batch=1024 --mode=infer", 161.1),
    ],
)
def test_resnet50s_published_steps_lie_in_their_intervals(ampbench, gpu, flags, ms):
    (case,) = plan(ampbench, "resnet50", "--gpu", gpu, "--optimizer=sgd", *flags.split())
    assert holds(case["forecast"]["step_ms"], ms)
    assert case["step_ms"]["median"] <= case["forecast"]["step_ms"]["low"]


def test_channels_last_pays_as_timm_measured(ampbench):
    cases = plan(ampbench, "resnet50", "--gpu=3090", "--precision=fp16", "--batch=256", "--layout=nchw,nhwc")
    plain, last = (case["forecast"]["step_ms"]["median"] for case in cases)
    assert plain / last == pytest.approx(1.48, rel=0.15)


def test_a_cpu_bound_step_is_promised_no_gain(ampbench):
    _, small, _, large = plan(ampbench, "resnet50", "--gpu=H100", "--precision=fp32,fp16", "--batch=2,256")
    assert (small["forecast"]["limit"], large["forecast"]["limit"]) == ("cpu", "gpu")
    assert "launch-bound" in causes(small) and "launch-bound" not in causes(large)
    assert small["forecast"]["speedup"]["median"] < 1 < large["forecast"]["speedup"]["low"]


def test_depthwise_convolutions_come_with_the_command_that_measures_them(ampbench):
    (case,) = plan(ampbench, "mobilenet-v2", "--gpu=T4", "--precision=fp16")
    assert "depthwise" in causes(case)["slow-kernel"]["evidence"]
    assert "ampbench run mobilenet-v2 --layers" in causes(case)["slow-kernel"]["advice"]


def test_the_padding_that_it_advises_gains_what_it_said(ampbench):
    flags = "gpt2", "--gpu=A100", "--precision=bf16", "--batch=8"
    (odd,), (padded,) = plan(ampbench, *flags), plan(ampbench, *flags, "--set=vocab=50264")
    advice = causes(odd)["misaligned"]
    assert advice["advice"] == "pad 50257 to 50264" and "misaligned" not in causes(padded)
    gain = odd["forecast"]["step_ms"]["median"] - padded["forecast"]["step_ms"]["median"]
    assert gain == pytest.approx(advice["ms"], rel=0.05)


def test_a_card_with_no_data_gets_a_wider_interval_and_one_with_no_figures_none(ampbench):
    *known, unknown = plan(ampbench, "resnet50", "--gpu=3090,3080,M40,sm_86", "--precision=fp32")
    widths = [case["forecast"]["step_ms"]["high"] / case["forecast"]["step_ms"]["low"] for case in known]
    assert 1 < widths[0] < widths[1] < widths[2]
    assert unknown["forecast"] is None and "FILE.toml" in unknown["modelled"]["notes"][0]


def test_the_largest_batch_leaves_little_room(ampbench):
    flags = "resnet50", "--gpu=T4", "--precision=fp32"
    largest = plan(ampbench, *flags)[0]["modelled"]["largest_batch"]
    fits, too_large = plan(ampbench, *flags, f"--batch={largest},{largest * 5 // 4}")
    assert (fits["status"], too_large["status"]) == ("ok", "out_of_memory")
    assert 13 < fits["peak_bytes"] / 2**30 < 14.6  # PyTorch finds 14.6 GiB on a T4.


def test_the_first_screen_and_the_price(ampbench):
    flags = "resnet50", "--gpu=K80,T4,L4,A100,H100", "--price=T4=0.35,a100=$1.8"
    text = ampbench("plan", *flags).stdout.partition("\n  - ")[0]
    assert max(map(len, text.splitlines())) <= 100 and len(text.splitlines()) < 45
    assert all(words in text for words in ("not measured", "H100 SXM5", "cost/1k", "slow in PyTorch"))
    forecasts = {
        case["modelled"]["gpu"]: case["forecast"] for case in plan(ampbench, *flags, "--precision=fp16")
    }
    hours = forecasts["Tesla T4"]["step_ms"]["median"] / 3600
    assert forecasts["Tesla T4"]["cost_of_1000_steps"]["median"] == pytest.approx(0.35 * hours)
    assert forecasts["L4"]["cost_of_1000_steps"] is None


@pytest.mark.parametrize(
    ("price", "words"), [("T4", "as in T4=0.35"), ("L4=1", "--gpu does not name"), ("T4=cheap", "--price")]
)
def test_a_bad_price_says_why(ampbench, price, words):
    assert words in ampbench("plan", "mlp", "--gpu=T4", "--price", price, code=2).stderr


def test_a_saved_plan_keeps_its_forecast_and_a_cards_name_stays_text(ampbench, tmp_path):
    (tmp_path / "card.toml").write_text('like = "T4"\nname = "<b>mine</b>"')
    ampbench("plan", "mlp", "--gpu=card.toml,L4", "--precision=fp32,fp16", "--out=out")
    ampbench("report", "out", "--out=again")
    page = (tmp_path / "again/report.html").read_text()
    assert "Forecast: mlp" in page and "<b>mine" not in page
    rows = csv.DictReader((tmp_path / "again/results.csv").read_text(encoding="utf-8-sig").splitlines())
    saved = [case["forecast"]["step_ms"]["median"] for case in ampbench.results()["cases"]]
    assert [float(row["forecast_step_ms"]) for row in rows] == pytest.approx(saved, rel=1e-3)


@pytest.mark.parametrize(
    ("name", "gpu", "ms"),
    [("v100_resnet50_workers0_oldcats", "V100", 177.6), ("h100_vit_infer_bf16", "H100", 7.9)],
)
def test_a_trace_is_forecast_near_its_own_step_on_its_own_card(ampbench, traces, name, gpu, ms):
    (case,) = plan(ampbench, "--from-trace", traces / f"{name}.json.gz", "--gpu", gpu, "--precision=as-is")
    assert case["subject"] == "trace"
    assert case["forecast"]["step_ms"]["median"] == pytest.approx(ms, rel=0.15)


def test_a_traces_waits_and_unknown_operations_are_told(ampbench, traces):
    (slow,) = plan(
        ampbench,
        "--from-trace",
        traces / "v100_resnet50_workers0_oldcats.json.gz",
        "--gpu=H100",
        "--precision=bf16",
    )
    assert "input-bound" in causes(slow) and slow["forecast"]["speedup"]["median"] < 1.5
    (compiled,) = plan(
        ampbench,
        "--from-trace",
        traces / "a100_train_cudagraph_triton.json.gz",
        "--gpu=H100",
        "--precision=bf16",
    )
    assert compiled["forecast"]["unknown_share"] > 0.5
    assert (
        "record_shapes"
        in ampbench("plan", "--from-trace", traces / "gp100_train.json.gz", "--gpu=T4", code=2).stderr
    )


def test_explain_gives_one_gain_and_it_is_the_forecast_where_there_are_shapes(ampbench, traces):
    trace = traces / "v100_resnet50_workers0_oldcats.json.gz"
    speedup = json.loads(ampbench("explain", trace, "--json").stdout)["forecast"]["speedup"]
    assert speedup["low"] <= speedup["median"] <= speedup["high"]
    text = ampbench("explain", trace).stdout
    assert f"AMP could gain: about {speedup['median']:.2f}x" in text and "at most" not in text


def test_a_trace_from_a_cpu_is_forecast_too(ampbench, repo):
    _, half = plan(
        ampbench,
        "--from-trace",
        repo / "tests/harness/timeline/recorded/fp32.json.gz",
        "--gpu=T4",
        "--precision=fp32,fp16",
    )
    assert half["forecast"]["limit"] != "gpu" and half["forecast"]["speedup"]["median"] < 1
