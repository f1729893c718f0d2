"""`ampbench accuracy`, on models small enough to work out by hand."""

import json
import math
import statistics

import pytest
from arrays import npy, read_npy, safetensors

HEAD = 'name = "<b>chain"\nbatch = 1\ninput = [2]\nloss = "mse"\noptimizer = { kind = "sgd", lr = 1e-3 }\n'
LAYER = '[[layer]]\nkind = "linear"\nname = "{}"\nout = 2\nbias = false\n'


@pytest.fixture
def chain(ampbench):
    """Linear layers with the given 2x2 weights, on one input. Gives a function that runs them."""

    def make(weights, x, dtype="F32", head=HEAD):
        (ampbench.folder / "m.toml").write_text(head + "".join(LAYER.format(name) for name in weights))
        tensors = {f"{name}.weight": ([2, 2], values) for name, values in weights.items()}
        (ampbench.folder / "w.safetensors").write_bytes(safetensors(tensors, dtype))
        (ampbench.folder / "x.npy").write_bytes(npy([1, 2], x))
        files = "--weights", "w.safetensors", "--input", "x.npy"
        return lambda *more, **options: ampbench(
            "accuracy", "m.toml", "--device=cpu", *files, *more, **options
        )

    return make


def diagonal(value):
    return [value, 0, 0, value]


def outputs(done):
    return {entry["precision"]: entry for entry in json.loads(done.stdout)["outputs"]}


def causes(done):
    return [finding["cause"] for finding in json.loads(done.stdout)["findings"]]


@pytest.mark.parametrize("dtype", ["F32", "F16", "BF16"])
def test_weights_and_input_reach_the_model(ampbench, chain, dtype):
    chain({"a": [1, 2, 3, 4]}, [10, 100], dtype)("--out", "out", "--save-outputs")
    assert read_npy(ampbench.folder / "out/fp32.npy") == ([1, 2], [210, 430])
    assert "<b>" not in (ampbench.folder / "out/report.html").read_text()


def test_each_precision_rounds_its_operands(chain):
    # A tie for FP16 and TF32: the first goes to even, and the second away from zero.
    x = 1 + 2**-11
    done = chain({"a": diagonal(1)}, [x, 1 + 2**-9])("--json")
    errors = {name: entry["max_abs_error"] for name, entry in outputs(done).items()}
    assert errors == {"fp32": 0, "tf32": 2**-11, "fp16": 2**-11, "bf16": 2**-9}
    assert outputs(done)["fp16"]["relative_error"] == pytest.approx(2**-11 / math.hypot(x, 1 + 2**-9))
    assert [entry["emulated"] for entry in outputs(done).values()] == [False, True, True, True]
    assert causes(done) == []


def test_a_planted_overflow_is_located_and_cured(chain):
    run = chain({"a": diagonal(100), "b": diagonal(1000), "c": diagonal(2**-14), "d": diagonal(1)}, [1, 2])
    done = run("--json")
    half = outputs(done)["fp16"]
    assert (half["first_overflow"], half["safe"], causes(done)) == ("b", False, ["overflow"])
    assert [layer["largest_in_fp32"] for layer in half["layers"]][:2] == [200, 200000]
    assert half["cure"]["keep_fp32"] == ["b", "c"]
    assert outputs(done)["bf16"]["safe"]
    assert "--keep-fp32 b,c" in run().stdout
    assert outputs(run("--json", "--keep-fp32=b"))["fp16"]["first_overflow"] == "c"
    assert outputs(run("--json", "--keep-fp32=[bc]"))["fp16"]["safe"]


def test_a_large_error_that_does_no_harm_is_told_from_one_that_does(chain):
    logits = HEAD.replace("mse", "cross_entropy")
    # BF16's step is 4 here, so both become 1000, and a 3 to 1 favourite becomes a toss-up.
    close = chain({"a": diagonal(1)}, [1000, 1000 + math.log(3)], head=logits)("--json", "--precision=bf16")
    brain = outputs(close)["bf16"]
    assert brain["kl_divergence"] == pytest.approx(0.25 * math.log(0.5) + 0.75 * math.log(1.5), rel=1e-3)
    assert (brain["top1_agreement"], brain["cure"]["keep_fp32"], causes(close)) == (0, ["a"], ["rounding"])
    apart = chain({"a": diagonal(1)}, [900, 1001.5], head=logits)("--json", "--precision=bf16")
    assert (outputs(apart)["bf16"]["max_abs_error"], outputs(apart)["bf16"]["safe"], causes(apart)) == (
        1.5,
        True,
        [],
    )


def test_keeping_a_layer_costs_in_run_what_it_shows_in_accuracy(ampbench):
    (case,) = ampbench.cases("gpt2", "--precision=bf16", "--keep-fp32=head")
    assert (case["keep_fp32"], case["layer_types"]["head"]) == (["head"], "fp32")
    assert case["layer_types"]["layer.0.mlp.expand"].startswith("bf16")
    ampbench("accuracy", "gpt2", "--device=cpu", "--size=tiny", "--keep-fp32=head", "--out=errors")
    ampbench("report", "out", "errors", "--out=both")
    beside = (
        (ampbench.folder / "both/report.html")
        .read_text()
        .split("Error beside speed")[1]
        .split("</section>")[0]
    )
    assert "<td>bf16</td>" in beside and "step ms" in beside and "KL, nats" in beside
    assert "no layer matches 'haed'" in ampbench.quick_run("gpt2", "--keep-fp32=haed", code=2).stderr


def test_the_right_loop_learns_and_the_wrong_ones_do_not(ampbench):
    arguments = "gru-lm --device=cpu --size=tiny --steps=150 --precision=fp32,fp16 --json"
    done = ampbench("accuracy", *arguments.split(), "--loop=correct,clip-before-unscale,zero-before-step")
    curves = json.loads(done.stdout)["training"]
    ends = {(curve["precision"], curve["loop"]): statistics.mean(curve["loss"][-10:]) for curve in curves}
    assert ends["fp32", "correct"] < math.log(101) - 1
    assert ends["fp16", "correct"] == pytest.approx(ends["fp32", "correct"], abs=0.5)
    for stuck in ("fp16", "clip-before-unscale"), ("fp16", "zero-before-step"), ("fp32", "zero-before-step"):
        assert ends[stuck] == pytest.approx(math.log(101), abs=0.1)
    assert causes(done) == ["loop-order"] * 3
    assert "understate" in json.loads(done.stdout)["notes"][0]


def test_a_scale_that_is_too_high_skips_steps_until_it_fits(chain):
    # On this input the weight's gradient is just under 32 * 32, so FP16 holds it from a scale of 2^6 down.
    done = chain({"a": diagonal(1)}, [32, 32])("--json", "--precision=fp16", "--steps=14")
    found = json.loads(done.stdout)
    curve = found["training"][1]
    skipped = curve["skipped_steps"]
    assert skipped[0] == 0
    assert curve["loss_scale"] == [2.0 ** (16 - sum(skip <= step for skip in skipped)) for step in range(14)]
    assert max(row["scale"] for row in found["gradients"]["scales"] if row["safe"]) == 64
    assert found["gradients"]["agreement"][0]["cosine"] == pytest.approx(1, abs=1e-5)


def test_a_workload_can_name_its_tensors(ampbench, chain):
    rules = 'tensors = [{ ours = "l{n}", theirs = "net.{2 * n}", transposed = true }]\n'
    run = chain({"l1": diagonal(1)}, [10, 100], head=HEAD + rules)
    (ampbench.folder / "w.safetensors").write_bytes(
        safetensors({"module.net.2.weight": ([2, 2], [1, 2, 3, 4])})
    )
    run("--out", "out", "--save-outputs")
    assert read_npy(ampbench.folder / "out/fp32.npy")[1] == [310, 420]


def test_an_rnn_loads_from_pytorchs_names(ampbench):
    (ampbench.folder / "m.toml").write_text(
        HEAD.replace("[2]", "[1, 1]") + '[[layer]]\nkind = "gru"\nname = "rnn"\nhidden = 1\n'
    )
    parts = {
        "weight_ih": [1, 2, 3],
        "weight_hh": [9, 9, 9],
        "bias_ih": [0.1, 0.2, 0.3],
        "bias_hh": [0.4, 0.5, 0.6],
    }
    tensors = {
        f"rnn.{name}_l0": ([3, 1] if "weight" in name else [3], values) for name, values in parts.items()
    }
    (ampbench.folder / "w").write_bytes(safetensors(tensors))
    (ampbench.folder / "x").write_bytes(npy([1, 1], [0.25], "<f8"))
    ampbench("accuracy", "m.toml", "--device=cpu", "--weights=w", "--input=x", "--out=out", "--save-outputs")
    reset, update = (1 / (1 + math.exp(-total)) for total in (0.75, 1.2))
    assert read_npy(ampbench.folder / "out/fp32.npy")[1] == [
        pytest.approx((1 - update) * math.tanh(1.05 + 0.6 * reset), rel=1e-5)
    ]


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("w.safetensors", safetensors({"b.weight": ([2, 2], diagonal(1))}), "no tensor 'a.weight'"),
        ("w.safetensors", safetensors({"a.weight": ([4, 1], diagonal(1))}), "'a.weight' is [4, 1]"),
        ("w.safetensors", safetensors({"a.weight": ([2, 2], diagonal(1))})[:-1], "'a.weight' runs"),
        ("w.safetensors", safetensors({"a.weight": ([2, 3], diagonal(1))}), "damaged at tensor 'a.weight'"),
        ("w.safetensors", safetensors({"a.weight": ([2, 2], diagonal(math.nan))}), "'a.weight' holds NaN"),
        ("w.safetensors", safetensors({"a.weight": ([2, 2], diagonal(1))}, "I32"), "'a.weight': it is I32"),
        ("w.safetensors", b"PK\3\4 and so on", "pickle"),
        ("x.npy", npy([1, 3], [1, 2, 3]), "shape is [1, 3]"),
        ("x.npy", npy([1, 2], [1, math.inf]), "holds inf"),
        ("x.npy", npy([1, 2], [1, 2])[:-1], "x.npy"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_named_with_its_fault(ampbench, chain, name, data, message):
    run = chain({"a": diagonal(1)}, [1, 2])
    (ampbench.folder / name).write_bytes(data)
    assert message in run(code=2).stderr


def test_token_ids_read_alike_however_they_were_saved(ampbench):
    def errors(data, code=0):
        (ampbench.folder / "ids").write_bytes(data)
        done = ampbench(
            "accuracy",
            "gpt2",
            "--size=tiny",
            "--device=cpu",
            "--input=ids",
            "--json",
            "--no-gradients",
            code=code,
        )
        return outputs(done) if code == 0 else done.stderr

    wanted = errors(npy([1, 3], [5, 17, 100], "<i8"))
    for text in (
        b"5 17 100",
        b"\xef\xbb\xbf5,17,100\r\n",
        b"5\n17\n100\n",
        b"[5, 17, 100]",
        b"tensor([[  5,  17, 100]])",
    ):
        assert errors(text) == wanted
    assert "below 101" in errors(b"5 101", code=2)
    assert "positions" in errors(b"1 " * 17, code=2)
