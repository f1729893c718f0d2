"""ampbench.run and ampbench.explain, as a notebook would call them."""

import copy
import html
import os

import ampbench
import pytest
import torch
from torch import nn


def convolutional():
    torch.manual_seed(0)
    return nn.Sequential(nn.Conv2d(3, 4, 3), nn.BatchNorm2d(4), nn.Dropout(), nn.Flatten(), nn.Linear(144, 2))


def switches():
    backends = torch.backends
    return (
        torch.is_autocast_enabled("cpu"),
        torch.get_autocast_dtype("cpu"),
        torch.is_grad_enabled(),
        backends.cudnn.allow_tf32,
        backends.cudnn.benchmark,
        backends.cuda.matmul.fp32_precision,
        torch.get_float32_matmul_precision(),
        torch.autograd.backward,
        torch.autocast.__enter__,
        torch.nn.utils.clip_grad_norm_,
        torch.optim.AdamW.step,
        torch.get_rng_state().tolist(),
    )


def test_everything_is_left_as_it_was_found():
    model, x = convolutional(), torch.randn(4, 3, 8, 8)
    optimizer = torch.optim.AdamW(model.parameters())
    torch.optim.lr_scheduler.StepLR(optimizer, 1)
    model(x).sum().backward()
    optimizer.step()
    model[1].eval()
    gradients = [weight.grad for weight in model.parameters()]

    def state():
        return model.state_dict(), optimizer.state_dict()["state"], [p.grad for p in model.parameters()]

    before, groups, switches_before = (
        copy.deepcopy(state()),
        optimizer.state_dict()["param_groups"],
        switches(),
    )

    result = ampbench.run(
        model,
        x,
        optimizer=optimizer,
        layout="channels_last",
        optimizer_impl="fused",
        mode=["train", "infer"],
        budget=0,
        layers=True,
    )

    assert {case["status"] for case in result.json["cases"]} == {"ok"}
    torch.testing.assert_close(state(), before, rtol=0, atol=0, check_stride=True)
    assert all(
        weight.grad is gradient for weight, gradient in zip(model.parameters(), gradients, strict=True)
    )
    assert (optimizer.state_dict()["param_groups"], switches()) == (groups, switches_before)
    assert [module.training for module in model] == [True, False, True, True, True]
    assert not any(module._forward_hooks or module._forward_pre_hooks for module in model.modules())
    assert os.listdir() == []


def test_a_result_has_json_a_table_text_a_page_and_files():
    model, x = nn.Linear(8, 2), torch.randn(4, 8)
    result = ampbench.run(model, x, precision=["fp32", torch.bfloat16], budget=0, name="<mine>")
    fp32, bf16 = result.json["cases"]
    assert fp32["loss_first"] == model(x).square().mean().item()
    assert (bf16["precision"], bf16["speedup"]["baseline"], bf16["subject"]) == ("bf16", "fp32", "pytorch")
    assert list(result.to_pandas()["precision"]) == ["fp32", "bf16"]
    assert "<mine>: " in str(result)
    page = html.unescape(result._repr_html_().partition("srcdoc=")[2])
    assert "<mine>" not in page and "<mine>" in html.unescape(page)
    assert result.save("kept").read_text().startswith("<!doctype html>")
    assert sorted(os.listdir("kept")) == ["report.html", "results.csv", "results.json"]
    with pytest.raises(FileExistsError):
        ampbench.run(model, x, precision="fp32", budget=0).save("kept")


def test_inputs_may_be_a_tuple_or_a_dict_and_the_loss_the_models_own_or_a_function():
    class Pair(nn.Bilinear):
        def forward(self, a, b):
            return {"logits": super().forward(a, b), "loss": super().forward(a, b).sum()}

    model, a = Pair(2, 2, 2), torch.ones(3, 2)

    def first_loss(*args):
        return ampbench.run(model, *args, precision="fp32", budget=0).json["cases"][0]["loss_first"]

    assert first_loss({"a": a, "b": a}) == model(a, a)["loss"].item()
    assert first_loss((a, a), lambda output: output["logits"].max()) == model(a, a)["logits"].max().item()


def test_a_frozen_model_can_be_timed_in_inference():
    result = ampbench.run(
        convolutional().requires_grad_(False), torch.randn(4, 3, 8, 8), mode="infer", budget=0
    )
    assert [case["layer_types"]["4"] for case in result.json["cases"]] == ["fp32", "fp32", "fp16", "bf16"]


def test_a_case_that_raises_fails_alone():
    result = ampbench.run(
        nn.Linear(2, 2), torch.ones(2, 2), lambda y: y.sum() + y.detach().numpy().sum(), budget=0
    )
    assert [case["status"] for case in result.json["cases"]] == ["ok", "ok", "ok", "failed"]
    assert "BFloat16" in result.json["cases"][3]["reason"]


def test_mistakes_are_exceptions_that_say_the_cause():
    model, before = nn.Linear(2, 2), torch.autograd.backward
    with pytest.raises(ampbench.Error, match="did you mean 'bf16'"):
        ampbench.run(model, torch.ones(2), precision="bf61")
    with pytest.raises(ampbench.Error, match="no layer matches 'head'"):
        ampbench.run(model, torch.ones(2), keep_fp32="head")
    with pytest.raises(RuntimeError, match="shapes cannot be multiplied"):
        ampbench.run(model, torch.ones(2, 3))
    assert torch.autograd.backward is before


def test_explain_takes_a_path_or_a_profiler(repo):
    assert ampbench.explain(repo / "tests/harness/timeline/recorded/bf16.json.gz").json["precision"] == "bf16"
    with torch.profiler.profile(record_shapes=True) as profiler:
        nn.Linear(8, 8)(torch.ones(8, 8))
    assert [ampbench.explain(profiler).json["precision"] for _ in range(2)] == ["fp32"] * 2
    with pytest.raises(ampbench.Error, match="absent"):
        ampbench.explain("absent.json")
    with pytest.raises(ampbench.Error, match=r"not a Linear; for a model, call ampbench\.run"):
        ampbench.explain(nn.Linear(8, 8), torch.ones(8, 8))


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        ({"optimizer": torch.optim.SGD(nn.Linear(1, 1).parameters(), 1)}, "none of this model's parameters"),
        ({"optimizer": torch.optim.LBFGS}, "needs a closure"),
        ({"loss": nn.CrossEntropyLoss()}, "loss=lambda"),
        ({"inputs": torch.utils.data.DataLoader([0])}, "one batch"),
        ({"model": nn.Linear(4, 4, device="meta")}, "meta tensors"),
    ],
)
def test_arguments_that_cannot_work_get_the_fix(arguments, reason):
    with pytest.raises(ampbench.Error, match=reason):
        ampbench.run(**{"model": nn.Linear(4, 4), "inputs": torch.ones(4)} | arguments)


def test_an_input_that_the_model_changes_in_place_is_put_back_and_an_rnn_needs_no_gpu():
    x = torch.ones(5, 2, 4)
    result = ampbench.run(
        nn.Sequential(nn.Dropout(inplace=True), nn.LSTM(4, 4)), x, precision="as-is", budget=0
    )
    assert (x.unique().tolist(), result.json["findings"]) == ([1], [])
