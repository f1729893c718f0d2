"""What a case imposes on a plain loop is what a user would have written by hand."""

import csv
import json
import subprocess
import sys

import pytest


@pytest.fixture(scope="module")
def plain(new_script):
    return new_script().run("--layers --trace", "plain.py")


def losses_by_hand(script, amp):
    subprocess.run(script.command(f"plain.py --steps 4 {amp}"), cwd=script.folder, check=True)
    losses = [step["loss"] for step in script.logged_steps()]
    return [losses[0], losses[3]]


def test_the_default_cases_are_as_is_and_each_precision(plain):
    assert list(plain.cases) == ["as-is", "fp32", "fp16", "bf16"]
    for precision, case in plain.cases.items():
        assert (case["status"], case["subject"], case["workload"]) == ("ok", "pytorch", "plain.py")
        assert (case["batch"], case["parameters"]) == (8, 3 * 8 * 9 + 8 + 8 * 8 + 8 + 8 * 4 + 4)
        assert len(case["step_ms"]["samples"]) >= 10
        assert case["peak_bytes"] > 4 * 4 * case["parameters"]  # Weights, gradients and Adam's two moments.
        scaler = {"scaler"} if precision == "fp16" else set()
        assert set(case["phases"]) == {"input", "forward", "backward", "clip", "optimizer"} | scaler
        if precision != "as-is":
            assert (case["speedup"]["baseline"], case["speedup"]["paired"]) == ("as-is", True)


def test_each_case_reports_the_types_that_ran_and_an_island_stays(plain):
    for precision, case in plain.cases.items():
        narrow = precision.replace("as-is", "fp32")
        assert case["layer_types"] == {"conv": narrow, "island": "fp32", "head": narrow}
    assert "33% of the layers ran in fp32, so this is bf16 only in part" in plain.text


@pytest.mark.parametrize(("precision", "amp"), [("as-is", ""), ("bf16", "--amp bf16")])
def test_the_losses_are_those_of_the_script_edited_by_hand(plain, script, precision, amp):
    case = plain.cases[precision]
    assert [case["loss_first"], case["loss_last"]] == losses_by_hand(script, amp)


def test_clipping_sees_unscaled_gradients_and_so_does_the_scripts_own_code(plain):
    first = plain.logged_steps()[0]
    in_fp16 = next(s for s in plain.logged_steps() if s["type"] == "torch.float16" and s["norm"] < 1e30)
    assert plain.cases["fp16"]["loss_scale"] >= 1024
    assert in_fp16["norm"] == pytest.approx(first["norm"], rel=0.01)
    assert in_fp16["by_hand"] == pytest.approx(first["by_hand"], rel=0.01)


def test_layers_have_their_own_names_and_flops(plain):
    layers = {(layer["name"], layer["direction"]): layer for layer in plain.cases["bf16"]["layers"]}
    assert set(layers) == {(n, d) for n in ("Net", "conv", "island", "head") for d in ("forward", "backward")}
    assert layers["head", "forward"]["flops"] == 2 * 8 * 8 * 4
    assert layers["head", "backward"]["flops"] == 2 * 2 * 8 * 8 * 4
    assert layers["conv", "backward"]["flops"] == 2 * (8 * 8 * 6 * 6) * (
        3 * 9
    )  # The image needs no gradient.
    assert all(layer["ms"] > 0 and layer["speedup"] > 0 for layer in layers.values())


def test_the_parts_add_up_to_the_difference_from_as_is(plain):
    change = plain.cases["bf16"]["script"]["change"]
    steps = [plain.cases[name]["step_ms"]["median"] for name in ("as-is", "bf16")]
    assert change["ms"] == pytest.approx(steps[1] - steps[0])
    assert sum(change["parts_ms"].values()) == pytest.approx(change["ms"])
    assert change["parts_ms"]["casts"] > 0


def test_it_writes_the_same_files_as_a_workload_and_the_scripts_log(plain):
    out = plain.folder / "out"
    assert {path.name for path in out.iterdir()} == {
        "results.json",
        "results.csv",
        "report.html",
        "script.log",
        "traces",
    }
    assert "training begins" in (out / "script.log").read_text()
    assert "training begins" not in plain.done.stdout
    rows = list(csv.DictReader((out / "results.csv").open()))
    assert [(row["subject"], row["graph"]) for row in rows] == [("pytorch", "")] * 4
    plain.ampbench("compare", "out", "out")
    plain.ampbench("report", "out", "--out", "again")
    assert "your code as written" in (plain.folder / "again/report.html").read_text()
    explained = json.loads(plain.ampbench("explain", "--json", out / plain.cases["fp32"]["trace"]).stdout)
    assert (explained["precision"], len(explained["steps"])) == ("fp32", 3)


def test_a_scripts_own_amp_follows_the_case(plain, script):
    cases = script.run("", "plain.py --amp fp16").cases
    assert {name: case["layer_types"]["head"] for name, case in cases.items()} == {
        "as-is": "fp16",
        "fp32": "fp32",
        "fp16": "fp16",
        "bf16": "bf16",
    }
    assert [name for name, case in cases.items() if "scaler" in case["phases"]] == ["as-is", "fp16"]
    for name in ("fp32", "fp16", "bf16"):
        assert cases[name]["loss_last"] == plain.cases[name]["loss_last"]
    assert cases["as-is"]["loss_last"] == plain.cases["fp16"]["loss_last"]
    assert max(step["norm"] for step in script.logged_steps() if step["norm"] < 1e30) < 100


def test_amp_that_is_only_switched_off_is_imposed(script):
    case = script.run("--precision bf16", "plain.py --amp switched-off").cases["bf16"]
    assert case["layer_types"] == {"conv": "bf16", "island": "fp32", "head": "bf16"}


def test_a_case_in_which_the_type_never_ran_has_no_time(script):
    case = script.run("--precision as-is,bf16", "plain.py --amp island").cases["bf16"]
    assert (case["status"], case["step_ms"]) == ("unsupported", None)
    assert "nothing ran in bf16" in case["reason"]


def test_weights_in_16_bits_are_measured_as_they_are(script):
    cases = script.run("", "plain.py --weights bfloat16").cases
    assert [case["status"] for case in cases.values()] == ["ok"] + ["unsupported"] * 3
    assert "the weights are already bf16" in script.text


def test_one_cases_nan_does_not_reach_the_next(plain, script):
    cases = script.run("--precision as-is,fp16,bf16", "plain.py --gain 1e6", code=1).cases
    assert [case["status"] for case in cases.values()] == ["ok", "failed", "ok"]
    assert "ampbench accuracy" in cases["fp16"]["reason"]
    assert cases["bf16"]["loss_last"] == pytest.approx(plain.cases["bf16"]["loss_last"], rel=0.02)


def test_kept_modules_run_in_fp32_and_the_printed_lines_do_the_same(script):
    import torch

    case = script.run("--precision fp16 --keep-fp32 conv", "plain.py --gain 1e6").cases["fp16"]
    assert case["layer_types"] == {"conv": "fp32", "island": "fp32", "head": "fp16"}
    model = torch.nn.ModuleDict({"conv": torch.nn.Linear(2, 2), "head": torch.nn.Linear(2, 2)})
    exec(case["script"]["code"].partition("scaler =")[0], {"torch": torch, "model": model})
    with torch.autocast("cpu", torch.float16):
        x = torch.ones(2, dtype=torch.float16)
        assert (model.conv(x).dtype, model.head(x).dtype) == (torch.float32, torch.float16)


def test_the_other_axes_reach_the_script(script):
    script.run(
        "--precision as-is --layout nchw,nhwc --optimizer-impl single,fused --autotune off,on", "plain.py"
    )
    assert [case["status"] for case in script.results["cases"]] == ["ok"] * 8
    steps = script.logged_steps()
    assert len({(step["nhwc"], step["fused"], step["benchmark"]) for step in steps}) == 8
    processes = {(step["pid"], step["benchmark"]) for step in steps}
    assert len(processes) == len({pid for pid, _ in processes}) == 2
    assert [case["speedup"]["paired"] for case in script.results["cases"][1:]] == [True] * 3 + [False] * 4
    first, *others = [case["loss_last"] for case in script.results["cases"]]
    assert others == pytest.approx([first] * 7, rel=1e-4)


def test_inference_runs_forward_alone(script):
    cases = script.run("--precision as-is,bf16 --mode train,infer", "plain.py --amp fp16").results["cases"]
    inferring = [case for case in cases if case["mode"] == "infer"]
    assert [case["layer_types"]["head"] for case in inferring] == ["fp16", "bf16"]
    assert all(not {"backward", "scaler", "clip"} & set(case["phases"]) for case in inferring)
    assert all("backward" in case["phases"] for case in cases if case["mode"] == "train")
    assert {step["training"] for step in script.logged_steps()} == {True, False}


def test_a_compiled_script_is_checked_by_the_profiler_and_compiles_in_set_up(script):
    cases = script.run("--precision as-is,bf16 --trace", "plain.py --compile").cases
    assert {case["compile"] for case in cases.values()} == {"on"}
    assert cases["bf16"]["compile_ms"] > 20 * cases["bf16"]["step_ms"]["high"]
    assert {step["type"] for step in script.logged_steps()} == {"torch.float32", "torch.bfloat16"}
    assert "of the matmul time ran in fp32" in script.text


def test_advice_is_measured_and_has_its_lines(script):
    advice = script.run(
        "--precision as-is --advise",
        "plain.py",
        env={"TORCHINDUCTOR_CACHE_DIR": str(script.folder / "cache")},
    ).results["advice"]
    tried = {entry["fix"]: entry for entry in advice}
    assert set(tried) - {"together"} == {"layout", "fused-optimizer", "compile"}
    assert all(entry["speedup"]["paired"] for entry in advice)
    assert tried["compile"]["code"] == "model = torch.compile(model)\n"
    assert tried["fused-optimizer"]["code"] == "optimizer = torch.optim.AdamW(..., fused=True)\n"


CUDA_SCRIPT = """import torch
model = torch.nn.Linear(4, 4)
optimizer = torch.optim.SGD(model.parameters(), 0.01)
while True:
    with torch.autocast("cuda"):
        loss = model(torch.ones(2, 4)).square().mean()
    loss.backward()
    optimizer.step()
    optimizer.zero_grad()
"""


def test_a_report_says_that_cuda_autocast_was_off_and_holds_no_secret(script):
    (script.folder / "train.py").write_text(CUDA_SCRIPT)
    options = ["--hf_token", "hush1", "--api-key=hush2", "wandb.key=hush3", "--max_tokens", "512"]
    script.run("--precision as-is", [sys.executable, "train.py", *options])
    assert "CUDA autocast and GradScaler do nothing" in script.text
    assert script.results["command"].endswith("--max_tokens 512")
    assert not [path for path in (script.folder / "out").glob("*.*") if b"hush" in path.read_bytes()]
