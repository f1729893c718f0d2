"""The real models, and the axes and tables that come with them."""

import csv
import math

import pytest

MODELS = ["gru-lm", "deepspeech2", "resnet50", "mobilenet-v2", "gpt2", "llama", "vit"]

CONVOLUTION = """\
batch = 2
input = [3, "side", "side"]
loss = "mse"
optimizer = { kind = "sgd" }
vary = { variable = "side", step = 2 }
variables = { side = 8 }
layer = [
  { kind = "conv2d", name = "first", out = 4, kernel = 3, padding = 1, bias = false },
  { kind = "conv2d", name = "second", out = 4, kernel = 3, padding = 1, groups = 2, bias = false },
]
"""


def write(ampbench, text):
    (ampbench.folder / "mine.toml").write_text(text)
    return "mine.toml"


def test_every_model_learns_in_every_precision_and_infers(ampbench):
    cases = ampbench.cases(*MODELS, "--mode", "train,infer")
    assert len(cases) == len(MODELS) * 3 * 2
    for case in cases:
        assert case["status"] == "ok", case["reason"]
        if case["mode"] == "train":
            assert 0 < case["loss_last"] < case["loss_first"], case["workload"]
        else:
            assert set(case["phases"]) == {"input", "forward"}


def test_an_untrained_language_model_starts_at_the_log_of_its_vocabulary(ampbench):
    for case in ampbench.cases("gru-lm", "gpt2", "--set", "vocab=1000", "--precision", "fp32"):
        assert case["loss_first"] == pytest.approx(math.log(1000), rel=0.01)


def test_fp8_learns_and_shows_what_its_scaling_costs(ampbench):
    for narrow in ampbench.cases("llama", "vit", "--precision=fp32,fp8")[1::2]:
        assert (narrow["precision"], narrow["native"]) == ("fp8", False)
        assert 0 < narrow["loss_last"] < narrow["loss_first"]
        assert narrow["fp8_scaling_ms"] > 0
        types = {name: kind.removesuffix("-storage") for name, kind in narrow["layer_types"].items()}
        assert (types["layer.0.attn.qkv"], types["layer.0.attn.attention"]) == ("fp8", "bf16")


def test_fp8_with_no_linear_layer_is_not_passed_off_as_fp8(ampbench):
    _, case = ampbench.cases("mlp", "--precision=bf16,fp8", "--keep-fp32=*")
    assert (case["status"], "none here would use it" in case["reason"]) == ("unsupported", True)


def test_a_layout_changes_no_value(ampbench):
    first, last = ampbench.cases("resnet50", "--precision=fp32", "--layout=nchw,channels-last")
    assert (first["layout"], last["layout"]) == ("contiguous", "channels_last")
    assert last["loss_first"] == pytest.approx(first["loss_first"], rel=1e-4)
    assert all("nhwc" in record["shape"] for record in last["convolutions"])


def test_an_axis_that_cannot_matter_adds_no_cases(ampbench):
    axes = "--precision=fp32", "--layout=nchw,nhwc", "--autotune=off,on", "--attention=unfused,fused"
    names = [case["workload"] for case in ampbench.cases("mlp", "gpt2", "mobilenet-v2", *axes)]
    assert names == ["mlp"] + ["gpt2"] * 2 + ["mobilenet-v2"] * 4


def test_fused_attention_on_a_cpu_is_a_result_with_a_reason(ampbench):
    unfused, fused = ampbench.cases("gpt2", "--precision=bf16", "--attention=fused,unfused")
    assert (unfused["status"], fused["status"]) == ("ok", "unsupported")
    assert "needs a GPU" in fused["reason"]


def test_layers_run_in_the_types_that_autocast_gives_them(ampbench):
    (case,) = ampbench.cases("gpt2", "--precision=bf16")
    types = {name: kind.removesuffix("-storage") for name, kind in case["layer_types"].items()}
    assert types["layer.0.attn.qkv"] == types["layer.0.attn.attention"] == types["head"] == "bf16"
    assert types["tokens"] == types["layer.0.attn.norm"] == types["layer.0.attn"] == "fp32"


def test_the_search_records_both_choices_and_its_cost(ampbench):
    off, on = ampbench.cases(write(ampbench, CONVOLUTION), "--precision=fp32", "--autotune=off,on")
    assert (off["search"], off["autotune_ms"]) == (None, 0)
    # The first layer's input needs no gradient.
    assert [(record["layer"], record["direction"]) for record in on["convolutions"]] == [
        ("first", "forward"),
        ("second", "forward"),
        ("second", "backward_data"),
        ("second", "backward_weights"),
        ("first", "backward_weights"),
    ]
    for plain, searched in zip(off["convolutions"], on["convolutions"], strict=True):
        assert plain["chosen"]["algorithm"] == searched["heuristic"]["algorithm"]
        assert 0 < searched["chosen"]["ms"] <= searched["heuristic"]["ms"]
    search = on["search"]
    assert on["autotune_ms"] == pytest.approx(search["build_ms"] + search["trial_ms"])
    assert search["gain_from"] == "steps"
    assert search["payback_steps"] in (None, math.ceil(on["autotune_ms"] / (search["gain_ms"] or math.inf)))
    with (ampbench.folder / "out/results.csv").open(newline="") as file:
        paybacks = [row["autotune_payback_steps"] for row in csv.DictReader(file)]
    assert paybacks == ["", str(search["payback_steps"] or "never")]


def test_each_input_size_pays_for_its_own_search(ampbench):
    (case,) = ampbench.cases(
        write(ampbench, CONVOLUTION), "--precision=fp32", "--autotune=on", "--vary-shapes=3"
    )
    assert len(case["search"]["ms_by_input_size"]) == 3
    assert all(ms > 0 for ms in case["search"]["ms_by_input_size"])
    firsts = [record["shape"] for record in case["convolutions"]][::5]
    assert [f"[2, 3, {side}, {side}]" in shape for side, shape in zip((8, 10, 12), firsts, strict=True)] == [
        True
    ] * 3
    assert case["steps_per_block"] % 3 == 0


def test_layers_have_their_flops_bytes_and_speed_ups(ampbench):
    done = ampbench.quick_run(
        write(ampbench, CONVOLUTION), "--precision=fp32,bf16", "--layout=nchw,nhwc", "--layers"
    )
    assert max(map(len, done.stdout.splitlines()[:-1])) <= 100
    assert "Layers of bf16 nhwc" in done.stdout
    tables = [
        {(row["name"], row["direction"]): row for row in case["layers"]}
        for case in ampbench.results()["cases"]
    ]
    plain, narrow, _, both = tables
    outputs = 2 * 4 * 8 * 8
    assert plain["first", "forward"]["flops"] == plain["first", "backward"]["flops"] == 2 * outputs * 3 * 9
    assert plain["second", "backward"]["flops"] == 2 * 2 * outputs * 2 * 9
    assert plain["second", "forward"]["bytes"] == 4 * (2 * outputs + 4 * 2 * 9)
    for key, row in both.items():
        assert row["layout_speedup"] == pytest.approx(narrow[key]["ms"] / row["ms"])
        assert narrow[key]["speedup"] == pytest.approx(plain[key]["ms"] / narrow[key]["ms"])


def test_dropout_is_on_in_training_and_off_when_the_loss_is_read(ampbench):
    text = 'batch = 64\ninput = [64]\nloss = "mse"\noptimizer.kind = "sgd"\nvariables.p = 0\n'
    text += 'layer = [{ kind = "linear", out = 64 }, { kind = "dropout", p = "p" }]\n'
    without, half = (
        ampbench.cases(write(ampbench, text), "--precision=fp32", f"--set=p={p}")[0] for p in (0, 0.5)
    )
    assert half["loss_first"] == without["loss_first"]
    assert half["loss_first"] > half["loss_last"] != without["loss_last"]


@pytest.mark.parametrize("name", ["linear", "mlp", *MODELS])
def test_a_shown_workload_runs_as_a_file(ampbench, name):
    path = write(ampbench, ampbench("workloads", "--show", name).stdout)
    mine, built_in = (
        ampbench.cases(source, "--precision=fp32", "--mode=infer")[0] for source in (path, name)
    )
    assert (mine["parameters"], mine["loss_first"]) == (built_in["parameters"], built_in["loss_first"])


@pytest.mark.parametrize(
    ("shape", "layer", "causes"),
    [
        ("[6]", 'kind = "conv2d", out = 2, kernel = 1', ["[channels, height, width]", "[6]"]),
        ("[3, 4, 4]", 'kind = "conv2d", out = 2, kernel = 5', ["[5, 5]", "[3, 4, 4]"]),
        ("[3, 4, 4]", 'kind = "conv2d", out = 4, kernel = 1, groups = 2', ["2 groups", "[3, 4, 4]"]),
        ("[3, 4, 4]", 'kind = "conv2d", out = 4, kernal = 1', ["did you mean 'kernel'?"]),
        ("[3, 4, 4]", 'kind = "max_pool", kernel = 2, padding = 2', ["at most half"]),
        ("[6]", 'kind = "residual", body = [{ kind = "linear", out = 5 }]', ["[5]", "[6]"]),
        ("[4, 10]", 'kind = "attention", heads = 2', ["3 x 2 heads", "[4, 10]"]),
        ("[4, 24]", 'kind = "attention", heads = 4, kv_heads = 3', ["must divide the 4 heads"]),
        ("[4, 8]", 'kind = "attention", heads = 2, memory = "none"', ["no earlier layer is named 'none'"]),
        ("[4, 9]", 'kind = "rotary", heads = 1', ["pairs of features", "[4, 9]"]),
        ("[4, 9]", 'kind = "swiglu"', ["2 x width", "[4, 9]"]),
        ("[3, 4, 4]", 'kind = "conv3d", out = 2, kernel = 1', ["depth, height, width", "[3, 4, 4]"]),
        ("[3, 2]", 'kind = "conv_transpose1d", out = 2, kernel = 1, padding = 1', ["leaves nothing"]),
        ("[4, 10]", 'kind = "position_embedding", positions = 3', ["[3, 10]", "[4, 10]"]),
        ("[6]", 'kind = "relu" }, { kind = "embedding", vocab = 5, out = 2', ["must be the first layer"]),
        ("[6]", 'kind = "linear", out = 5, tie = "tokens"', ["no earlier layer named 'tokens'"]),
        (
            "[6]",
            'kind = "embedding", name = "e", vocab = 5, out = 2 }, { kind = "linear", out = 4, tie = "e"',
            ["[4, 2]", "[5, 2]"],
        ),
        ("[6]", 'kind = "gru", hidden = 3', ["[steps, features]", "[6]"]),
        ("[6]", 'kind = "dropout", p = 1', ["'p' is 1"]),
        ("[6]", 'kind = "block", use = "b", repeat = 100000', ["'repeat' is 100000"]),
    ],
)
def test_a_shape_that_does_not_fit_is_named_with_both_shapes(ampbench, shape, layer, causes):
    text = (
        f'batch = 2\ninput = {shape}\nloss = "mse"\noptimizer = {{ kind = "sgd" }}\nlayer = [{{ {layer} }}]\n'
    )
    message = ampbench.quick_run(write(ampbench, text + 'block.b = [{ kind = "relu" }]\n'), code=2).stderr
    assert message.startswith("ampbench: mine.toml:5: ")
    assert all(cause in message for cause in causes), message


def test_a_model_that_cannot_fit_is_refused_before_it_is_allocated(ampbench):
    text = 'batch = 1\ninput = [40000]\nloss = "mse"\noptimizer = { kind = "adam" }\n'
    text += 'layer = [{ kind = "block", use = "b", repeat = 1000 }]\n'
    text += 'block.b = [{ kind = "linear", out = 40000 }]\n'
    (case,) = ampbench.cases(write(ampbench, text), "--precision=fp32", code=1)
    assert case["status"] == "out_of_memory"
    assert "TiB" in case["reason"]
