"""`run --trace`, `--from-trace` and `--advise`, on the CPU."""

import csv
import json

import pytest
import torch
from made_traces import healthy


def test_our_trace_reads_back(ampbench, explain):
    (case,) = ampbench.cases("gru-lm", "--precision=fp16", "--trace")
    found = explain(f"out/{case['trace']}")
    assert (found["profiler"], len(found["steps"])) == ("ampbench", 3)
    assert set(found["phases"]) == set(case["phases"])


def test_a_workloads_name_does_not_become_a_path(ampbench, repo):
    text = (
        (repo / "benchmarks/workloads/linear.toml")
        .read_text()
        .replace('name = "linear"', 'name = "../../up"', 1)
    )
    (ampbench.folder / "w.toml").write_text(text)
    (case,) = ampbench.cases("w.toml", "--precision=fp32", "--trace")
    assert (ampbench.folder / "out" / case["trace"]).resolve().parent == ampbench.folder / "out/traces"


def test_a_traces_operations_are_measured_by_their_counts(ampbench, recorded):
    cases = ampbench.cases("--from-trace", recorded("bf16"), "--precision=fp32,bf16")
    assert [(case["layout"], case["precision"], case["status"]) for case in cases] == [
        (layout, precision, "ok")
        for layout in ("contiguous", "channels_last")
        for precision in ("fp32", "bf16")
    ]
    # The image needs no gradient. Each is twice its multiplications.
    convolution, product = 2 * 4 * 8 * 4 * 4 * 27, 2 * 4 * 128 * 10
    assert {layer["name"]: layer["flops"] for layer in cases[0]["layers"]} == {
        "1 x conv 4x3x8x8 by 8x3x3x3 s2 p1": convolution,
        "1 x wgrad 4x3x8x8 by 8x3x3x3 s2 p1": convolution,
        "1 x matmul 4x128 by 128x10": product,
        "1 x matmul 4x10 by 10x128": product,
        "1 x matmul 10x4 by 4x128": product,
    }
    assert cases[1]["speedup"]["baseline"] == "fp32"
    ampbench("report", "out", "--out", "again")


@pytest.mark.parametrize(("model", "operation"), [("r3d-18", "by 64x64x3x3x3"), ("whisper", "attention")])
def test_newer_models_replay_and_every_file_gives_the_coverage(ampbench, repo, model, operation):
    trace = repo / f"tests/harness/timeline/cases/{model}.json.gz"
    done = ampbench.quick_run("--from-trace", trace, "--precision=fp32", "--layout=channels_last")
    (case,) = ampbench.results()["cases"]
    assert (case["workload"], case["subject"]) == (model, "trace")
    assert 0.95 < case["coverage"] <= 1
    assert any(operation in layer["name"] for layer in case["layers"])
    with (ampbench.folder / "out/results.csv").open(newline="") as file:
        assert float(next(csv.DictReader(file))["coverage"]) == pytest.approx(case["coverage"], rel=1e-4)
    for text in (" ".join(done.stdout.split()), (ampbench.folder / "out/report.html").read_text()):
        assert "coverage is" in text and "is an upper bound" in text


@pytest.mark.parametrize(("left_out_us", "coverage"), [(1000, 0.9), (11000, 0.45)])
def test_a_replay_of_under_half_gets_no_verdict(ampbench, left_out_us, coverage):
    # A step has 9,000 us of plain matmuls.
    trace = healthy(
        after=lambda t: t.op("xformers::efficient_attention_forward", "fmha_cutlassF_f16", left_out_us)
    )
    (ampbench.folder / "t.json").write_text(json.dumps(trace.kineto()))
    text = " ".join(ampbench.quick_run("--from-trace=t.json", "--precision=fp32,bf16").stdout.split())
    _, narrow = ampbench.results()["cases"]
    assert narrow["coverage"] == pytest.approx(coverage)
    assert ("No verdict" in text, narrow["speedup"] is None) == (coverage < 0.5, coverage < 0.5)
    assert "xformers::efficient_attention_forward" in text


def test_a_convolution_with_same_padding_is_replayed(ampbench):
    layer = torch.nn.Conv2d(4, 4, 3, padding="same")
    with torch.no_grad(), torch.profiler.profile(record_shapes=True) as profiler:
        layer(torch.ones(2, 4, 8, 8))
    profiler.export_chrome_trace(str(ampbench.folder / "same.json"))
    (case,) = ampbench.cases("--from-trace=same.json", "--precision=fp32", "--layout=contiguous")
    assert (case["coverage"], case["layers"][0]["flops"]) == (1, 2 * 2 * 4 * 8 * 8 * 4 * 9)


def test_compare_takes_two_traces_for_one_model_only_if_told_to(ampbench, repo, recorded):
    for out, trace in {
        "a": recorded("fp32"),
        "b": repo / "tests/harness/timeline/cases/mlp-fp32.json.gz",
    }.items():
        (ampbench.folder / "trace.json.gz").write_bytes(trace.read_bytes())
        flags = "--from-trace=trace.json.gz", "--precision=fp32", "--layout=contiguous"
        ampbench.quick_run(*flags, "--out", out)
        ampbench.quick_run(*flags, "--name=mine", "--out", f"named-{out}")
    assert "with one --name" in ampbench("compare", "a", "b", code=2).stderr
    ampbench.quick_run("--from-trace", recorded("fp32"), *flags[1:], "--out=renamed")
    assert "of 1 cases" in ampbench("compare", "a", "renamed", code=None).stdout
    assert "mine" in ampbench("compare", "named-a", "named-b", "--threshold=1000", code=None).stdout


def test_from_trace_needs_shapes_and_no_workload(ampbench, recorded):
    ampbench.quick_run("linear", "--precision=fp32", "--trace", "--out=own")
    assert (
        "record_shapes=True" in ampbench.quick_run("--from-trace=own/traces/linear-fp32.json", code=2).stderr
    )
    assert "takes no workload" in ampbench.quick_run("mlp", "--from-trace", recorded("fp32"), code=2).stderr


@pytest.mark.parametrize(
    ("workload", "fixes"),
    [
        ("gru-lm", {"padded-sizes", "fused-optimizer", "larger-batch"}),
        ("deepspeech2", {"layout", "search", "fused-optimizer", "no-loss-read", "larger-batch"}),
    ],
)
def test_advice_is_measured_and_ranked(ampbench, workload, fixes):
    assert len(ampbench.cases(workload, "--precision=fp32,fp16", "--advise")) == 2
    advice = ampbench.results()["advice"]
    assert fixes <= {tried["fix"] for tried in advice} <= fixes | {"together", "padded-sizes"}
    gains = [tried["speedup"]["median"] for tried in advice]
    assert gains == sorted(gains, reverse=True)
    assert all(tried["from"]["precision"] == "fp16" and tried["step_ms"] > 0 for tried in advice)
    for tried in advice:
        assert ampbench.cases(workload, "--precision=fp16", *tried["flags"].split())[0]["status"] == "ok"
