"""ampbench.accuracy on models whose faults are planted, so that arithmetic gives the answers."""

import copy

import ampbench
import pytest
import torch
from torch import nn


def linear(gain, size=4):
    layer = nn.Linear(size, size, bias=False)
    layer.weight.data = gain * torch.eye(size)
    return layer


class Around(nn.Module):
    """`between` is code that no module holds."""

    def __init__(self, between, gain=1.0):
        super().__init__()
        self.first, self.last, self.between = linear(gain), linear(1), between

    def forward(self, x):
        return self.last(self.between(self.first(x)))


def checked(model, inputs=None, loss=None, **flags):
    result = ampbench.accuracy(
        model, torch.ones(2, 4) if inputs is None else inputs, loss, **{"precision": "fp16", **flags}
    )
    return result, {outputs["precision"]: outputs for outputs in result.json["outputs"]}


def test_the_origin_is_found_behind_a_module_that_is_called_twice_and_the_printed_cure_works():
    class Stack(nn.Module):
        def __init__(self):
            super().__init__()
            self.dropout, self.up, self.out = nn.Dropout(0), linear(300), linear(300)
            self.norm, self.head = nn.RMSNorm(4), linear(1)

        def forward(self, x):
            return self.head(self.norm(self.dropout(self.out(self.up(self.dropout(x))))))

    model = Stack()
    result, outputs = checked(model, precision=["fp16", "bf16"])
    assert (outputs["fp16"]["first_overflow"], outputs["fp16"]["origin"]["value"]) == ("out", 300 * 300)
    assert [layer["name"] for layer in outputs["fp16"]["layers"]][:4] == ["dropout", "up", "out", "dropout#2"]
    assert (outputs["fp16"]["cure"]["keep_fp32"], outputs["bf16"]["safe"]) == (["out"], True)
    assert "it reaches 90,000" in " ".join(str(result).split())
    with torch.autocast("cpu", torch.float16):
        assert not model(torch.ones(2, 4)).isfinite().any()
        exec(result.json["findings"][0]["code"], {"torch": torch, "model": model})
        assert model(torch.ones(2, 4)).tolist() == [[1] * 4] * 2


def test_fail_on_sets_the_exit_code():
    assert checked(nn.Sequential(linear(1e5)), fail_on="overflow")[0].exit_code == 1
    assert checked(nn.Sequential(linear(1)), fail_on="overflow")[0].exit_code == 0


def test_an_operation_between_modules_is_named_with_its_line():
    model = nn.Sequential(Around(lambda x: (x * x) / 1000, gain=300))
    fp16 = checked(model)[1]["fp16"]
    assert (fp16["first_overflow"], fp16["origin"]["operation"]) == ("0", "mul")
    assert fp16["origin"]["source"].startswith("test_accuracy.py:")
    assert fp16["cure"]["keep_fp32"] == ["0"]


def test_an_overflow_in_the_loss_is_outside_the_model():
    fp16 = checked(nn.Sequential(linear(300)), loss=lambda y: (y * y).mean())[1]["fp16"]
    assert (fp16["first_overflow"], fp16["origin"]["operation"]) == ("the code outside the model", "mul")
    assert fp16["cure"]["keep_fp32"] == ["0"]


def test_an_overflow_that_only_backward_has():
    # The gradient of 1 / x is -1 / x^2, which is 10^8 here, and the loss gives it no room to shrink.
    model = nn.Sequential(Around(lambda x: torch.ones_like(x) / x, gain=1e-4))
    fp16 = checked(model, loss=lambda y: y.float().sum())[1]["fp16"]
    assert (fp16["origin"]["direction"], fp16["origin"]["operation"]) == ("backward", "DivBackward0")
    assert (fp16["first_overflow"], fp16["cure"]["keep_fp32"]) == ("0", ["0"])


MASK = torch.tensor([False, False, True, True])


@pytest.mark.parametrize(
    "masking",
    [
        lambda x: x.masked_fill(MASK, -torch.inf),
        lambda x: x + torch.zeros(4).masked_fill(MASK, -torch.inf),
        lambda x: x + (MASK * torch.finfo(torch.float32).min).to(x.dtype),
        lambda x: x.masked_fill(MASK, torch.finfo(x.dtype).min),
    ],
)
def test_a_masks_infinity_is_no_overflow(masking):
    model = Around(nn.Sequential(nn.Identity(), nn.Softmax(-1)))
    model.between[0].forward = masking
    fp16 = checked(model)[1]["fp16"]
    assert (fp16["safe"], fp16["first_overflow"], fp16["peak"]["value"]) == (True, None, 1)


@pytest.mark.parametrize(
    ("between", "constant"),
    [
        (lambda x: x.masked_fill(MASK, -1e9).softmax(-1), -1e9),
        (lambda x: (x + torch.full((4,), -1e9).to(x.dtype)).softmax(-1), -1e9),
        (lambda x: (x + 1e5) / 1e5, 1e5),
        (lambda x: x + (x - 1) / ((x - 1).abs() + 1e-12), 1e-12),
    ],
)
def test_a_constant_that_fp16_cannot_hold_is_named(between, constant):
    result, outputs = checked(Around(between), no_gradients=True)
    assert outputs["fp16"]["origin"]["is_constant"]
    assert outputs["fp16"]["origin"]["value"] == pytest.approx(constant, rel=1e-6, abs=0)
    assert "which fp16 cannot hold" in result.json["findings"][0]["evidence"]


def test_it_says_how_near_a_model_is_even_inside_a_module():
    result, outputs = checked(Around(lambda x: (x * x) / 1000, gain=200))
    assert (outputs["fp16"]["safe"], outputs["fp16"]["peak"]["value"]) == (True, 200 * 200)
    assert "61.06% of its limit" in result.json["verdict"]
    assert "FP32 master weights" in result.json["verdict"]


def test_errors_are_those_of_rounding_and_dropout_is_the_same_in_each_precision():
    torch.manual_seed(0)
    model, x = nn.Sequential(nn.Linear(64, 64, bias=False), nn.Dropout(0.5)), torch.randn(32, 64)
    model[1].register_forward_hook(lambda _, __, y: y + torch.randn_like(y))
    outputs = checked(model, x, precision=["tf32", "fp16", "bf16"])[1]
    exact = model[0](x)
    for name, dtype in (("fp16", torch.float16), ("bf16", torch.bfloat16)):
        rounded = (x.to(dtype).float() @ model[0].weight.to(dtype).float().T).to(dtype)
        error = ((rounded - exact).norm() / exact.norm()).item()
        assert outputs[name]["layers"][0]["relative_error"] == pytest.approx(error, rel=1e-3)
        assert outputs[name]["emulated"] and outputs[name]["relative_error"] < 2 * error
    # TF32 has FP16's fraction, and does not round its result.
    wide = x.half().float() @ model[0].weight.half().float().T
    assert outputs["tf32"]["layers"][0]["relative_error"] == pytest.approx(
        ((wide - exact).norm() / exact.norm()).item(), rel=0.02
    )


def test_logits_get_pytorchs_own_divergence():
    torch.manual_seed(0)
    model, x, labels = nn.Linear(16, 10, bias=False), 30 * torch.randn(64, 16), torch.randint(10, (64,))
    bf16 = checked(model, x, lambda y: nn.functional.cross_entropy(y, labels), precision="bf16")[1]["bf16"]
    wanted, got = (
        model(x).double(),
        (x.bfloat16().float() @ model.weight.bfloat16().float().T).bfloat16().double(),
    )
    divergence = nn.functional.kl_div(
        got.log_softmax(1), wanted.log_softmax(1), reduction="batchmean", log_target=True
    )
    assert bf16["kl_divergence"] == pytest.approx(divergence.item(), rel=1e-4)
    assert bf16["top1_agreement"] == (got.argmax(1) == wanted.argmax(1)).double().mean().item()


def test_gradients_that_vanish_without_a_loss_scale():
    # Each output's gradient is 2^-30, and FP16 rounds what is below 2^-25 to zero.
    gradients = checked(nn.Sequential(linear(1)), loss=lambda y: y.float().sum() * 2.0**-30)[0].json[
        "gradients"
    ]
    underflow = {outcome["scale"]: outcome["underflow"] for outcome in gradients["scales"]}
    assert (underflow[1], underflow[2**16]) == (1, 0)
    assert (gradients["agreement"][0]["loss_scale"], gradients["agreement"][0]["cosine"]) == (
        2**16,
        pytest.approx(1),
    )


def test_fp16_weights_with_adam_lead_the_verdict():
    # Gradients of 2^-16 have squares that FP16 cannot hold, and neither can it hold Adam's 1e-8.
    model = nn.Sequential(linear(1)).half()
    result, _ = checked(
        model, torch.ones(2, 4).half(), lambda y: y.float().sum() * 2.0**-17, optimizer="adam"
    )
    assert result.json["verdict"].startswith("Your weights are fp16")
    assert result.json["findings"][0]["cause"] == "low-precision-weights"
    half = result.json["narrow_weights"][0]
    assert (half["non_finite"], half["flushed_state"]) == (1, 0.5)
    assert torch.equal(model[0].weight, torch.eye(4).half())


def test_bf16_weights_lose_small_updates():
    # BF16's neighbours of 1 are 2^-8 and 2^-7 away, so only the diagonal loses an update of 0.001.
    result, _ = checked(
        nn.Sequential(linear(1)).bfloat16(), torch.ones(1, 4).bfloat16(), lambda y: y.float().sum()
    )
    assert [weights["lost_updates"] for weights in result.json["narrow_weights"]] == [0, 0.25]
    assert result.json["findings"][0]["cause"] == "low-precision-weights"


def test_loss_curves_and_the_model_left_as_it_was():
    torch.manual_seed(0)
    model, x = (
        nn.Sequential(nn.Linear(4, 8), nn.BatchNorm1d(8), nn.Dropout(), nn.Linear(8, 2)),
        torch.randn(16, 4),
    )
    before, generator = copy.deepcopy(model.state_dict()), torch.get_rng_state()
    result, _ = checked(model, x, steps=12, precision=["fp16", "bf16"])
    fp32, _, bf16 = (curve["loss"] for curve in result.json["training"])
    assert len(fp32) == 12 and bf16 == pytest.approx(fp32, rel=0.03) and bf16 != fp32
    torch.testing.assert_close(model.state_dict(), before, rtol=0, atol=0)
    assert torch.equal(torch.get_rng_state(), generator) and all(p.grad is None for p in model.parameters())
    with torch.autocast("cpu", torch.bfloat16):
        assert model(x).softmax(1).dtype == torch.bfloat16, "the CPU has its own rules back"


class TwoHeads(nn.Module):
    def __init__(self, second):
        super().__init__()
        self.classes, self.boxes, self.second = linear(1), linear(1), second

    def forward(self, x):
        return {"logits": self.classes(x), "boxes": self.second(self.boxes(x))}


def test_every_output_is_judged():
    assert checked(TwoHeads(lambda x: x * 300 * 300), mode="infer")[1]["fp16"]["origin"]["operation"] == "mul"
    # BF16 numbers near 1,024 are 8 apart, so the 1 is lost.
    bf16 = checked(TwoHeads(lambda x: x + 1024 - 1024), precision="bf16", no_cure=True)[1]["bf16"]
    assert (bf16["safe"], bf16["kl_divergence"], bf16["other_outputs_error"]) == (False, 0, 1)


def test_an_overflow_that_a_later_operation_hides_is_the_origin_only_if_it_does_harm():
    norm = Around(lambda x: x / (x * x).mean(-1, keepdim=True).sqrt(), gain=300)
    assert checked(norm, mode="infer")[1]["fp16"]["origin"]["operation"] == "mul"
    result, outputs = checked(Around(lambda x: (x * x).sigmoid(), gain=300), mode="infer")
    assert (outputs["fp16"]["safe"], outputs["fp16"]["harmless_overflow"]["operation"]) == (True, "mul")
    assert "of its limit" not in result.json["verdict"]


class Product(nn.Module):
    def __init__(self):
        super().__init__()
        self.gain = nn.Parameter(torch.tensor(1e-4))

    def forward(self, factors):
        return factors[0] * factors[1] * self.gain


def test_the_printed_cure_widens_lists_and_survives_a_deep_copy():
    model = Around(lambda x: x, gain=300)
    model.product = Product()
    model.between = lambda x: model.product([x, x])
    exec(checked(model, mode="infer")[0].json["findings"][0]["code"], {"torch": torch, "model": model})
    average = copy.deepcopy(model.product)
    average.gain.data.zero_()
    with torch.autocast("cpu", torch.float16):
        assert model(torch.ones(2, 4)).tolist() == [[9] * 4] * 2
        assert average([torch.ones(1), torch.ones(1)]) == 0


def test_a_16_bit_model_that_casts_by_name_has_an_fp32_twin():
    model = Around(lambda x: x.to(torch.bfloat16)).bfloat16()
    result, outputs = checked(model, torch.ones(2, 4).bfloat16(), precision="bf16")
    assert (result.json["weights_type"], outputs["bf16"]["safe"]) == ("bf16", True)


def test_a_nan_in_fp32_is_blamed_on_no_precision():
    result = checked(Around(lambda x: (-x).sqrt()), precision=["fp16", "bf16"])[0]
    assert [finding["evidence"][:7] for finding in result.json["findings"]] == ["in fp32"]
