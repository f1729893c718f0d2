"""Each kind of loop, unedited. Every forward pass sleeps for 10 ms."""

import sys

import pytest
import torch

ON_LOOPBACK = {"GLOO_SOCKET_IFNAME": "lo"}


def check(cases, as_is="fp32"):
    assert {name: case["status"] for name, case in cases.items()} == dict.fromkeys(
        ["as-is", "fp32", "fp16", "bf16"], "ok"
    )
    for name, case in cases.items():
        assert set(case["layer_types"].values()) == {name.replace("as-is", as_is)}
        phases = {phase: times["synced_ms"]["low"] for phase, times in case["phases"].items()}
        assert 10 <= phases["forward"] < 20
        assert phases["backward"] > 0 and phases["input"] > 0 and 0 < phases["optimizer"] < 10
        assert ("scaler" in phases) == (name == "fp16")


def torchrun(script, kind):
    launcher = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2", "--rdzv-backend=c10d"]
    return [
        *launcher,
        "--rdzv-endpoint=127.0.0.1:0",
        "--local-addr=127.0.0.1",
        *script.command(f"frameworks.py {kind}")[1:],
    ]


def test_hugging_faces_trainer(script):
    # Its own save_total_limit would delete this.
    old = script.folder / "trainer/checkpoint-1"
    old.mkdir(parents=True)
    torch.save({"precious": torch.ones(2)}, old / "optimizer.pt")
    cases = script.run("", "frameworks.py trainer").cases
    check(cases)
    assert cases["bf16"]["script"]["code"] == "args = TrainingArguments(..., bf16=True)\n"
    assert "precious" in torch.load(old / "optimizer.pt")


def test_lightning(script):
    cases = script.run("", "frameworks.py lightning").cases
    check(cases)
    assert all("clip" in case["phases"] for case in cases.values())
    assert list(cases["fp16"]["layer_types"]) == ["net.head", "net.hidden"]
    assert cases["fp16"]["script"]["code"] == 'trainer = Trainer(..., precision="16-mixed")\n'


def test_accelerate_with_its_own_amp(script):
    cases = script.run("", "frameworks.py accelerate").cases
    check(cases, as_is="bf16")
    assert cases["fp16"]["script"]["code"] == 'accelerator = Accelerator(mixed_precision="fp16")\n'
    assert cases["bf16"]["script"]["code"] is None


def test_a_gans_step_has_both_optimizers(script):
    cases = script.run("", "frameworks.py gan").cases
    check(cases)
    assert (cases["fp16"]["script"]["optimizers"], cases["fp16"]["script"]["backward_passes"]) == (
        ["Adam"] * 2,
        3,
    )
    assert list(cases["fp16"]["layer_types"]) == ["Generator.head", "Generator.hidden", "Sequential.0"]


def test_torchrun_with_ddp(script):
    cases = script.run("", torchrun(script, "ddp"), env=ON_LOOPBACK).cases
    check(cases)
    assert (cases["bf16"]["script"]["ranks"], list(cases["bf16"]["layer_types"])) == (2, ["head", "hidden"])


def test_fsdp_is_measured_as_it_is(script):
    cases = script.run("--precision as-is,bf16", torchrun(script, "fsdp"), env=ON_LOOPBACK).cases
    assert [case["status"] for case in cases.values()] == ["ok", "unsupported"]
    assert "FSDP owns this script's precision" in script.text


def test_a_loop_with_no_modules(script):
    case = script.run("--precision as-is,bf16 --trace", "frameworks.py no_modules").cases["bf16"]
    assert case["phases"]["forward"]["synced_ms"]["low"] >= 10
    assert '"precision": "bf16"' in script.ampbench("explain", "--json", f"out/{case['trace']}").stdout


@pytest.mark.parametrize("kind", ["inference", "lightning"])
def test_inference(script, kind):
    cases = script.run("--mode infer --precision as-is,fp16", f"frameworks.py {kind}").cases
    assert set(cases["fp16"]["layer_types"].values()) == {"fp16"}
    assert 10 <= cases["fp16"]["phases"]["forward"]["synced_ms"]["low"] < 20
    assert "backward" not in cases["fp16"]["phases"]
