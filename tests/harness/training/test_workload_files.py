"""Workload files as people write and save them."""

import pytest

FILE = """\
batch = 4
input = [6]
loss = "mse"
optimizer = { kind = "sgd", lr = 0.01 }

[variables]
width = 5

[[layer]]
kind = "linear"
out = "2 * width"

[[layer]]
kind = "relu"
"""


def outcome(ampbench, contents, *arguments):
    (ampbench.folder / "mine.toml").write_bytes(contents.encode())
    (case,) = ampbench.cases("mine.toml", "--precision", "fp32", *arguments)
    return case


def test_a_file_gives_the_model_that_it_describes(ampbench):
    case = outcome(ampbench, "clip = 1.0\nread_loss = true\n" + FILE)
    assert (case["workload"], case["batch"], case["parameters"]) == ("mine", 4, (6 + 1) * 10)
    assert {"clip", "loss_read"} <= set(case["phases"])


def test_set_wins_over_the_size_and_the_size_over_the_variables(ampbench):
    text = FILE + "[sizes.tiny]\nwidth = 2\n"
    counts = [
        outcome(ampbench, text, flag)["parameters"]
        for flag in ("--size=full", "--size=tiny", "--set=width=3")
    ]
    assert counts == [7 * 10, 7 * 4, 7 * 6]


def test_a_block_repeats_with_its_own_variables(ampbench):
    block = '[[layer]]\nkind = "block"\nuse = "b"\nrepeat = 3\nwith = { n = 2 }\n'
    block += '[[block.b]]\nkind = "linear"\nout = "n * width"\nbias = false\n'
    assert outcome(ampbench, FILE + block)["parameters"] == 7 * 10 + 3 * 10 * 10


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + FILE,
        FILE.replace("\n", "\r\n"),
        FILE.rstrip().replace(" = ", "\t=\t"),
        FILE.replace('"mse"', '"MSELoss"')
        .replace("sgd", "SGD")
        .replace("linear", "Linear")
        .replace("relu", "ReLU"),
        FILE.replace("2 * width", "2*WIDTH"),
        FILE.replace("batch = 4", "batch = 4.0").replace("0.01", '"1e-2"').replace("[6]", "6"),
    ],
    ids=["bom", "crlf", "tabs", "letter case", "variable's case", "numbers"],
)
def test_other_ways_to_write_it_mean_the_same(ampbench, text):
    plain, other = outcome(ampbench, FILE), outcome(ampbench, text)
    assert other["parameters"] == plain["parameters"]
    assert other["loss_last"] == pytest.approx(plain["loss_last"], rel=1e-6)


@pytest.mark.parametrize(
    ("right", "wrong", "line", "cause"),
    [
        ("batch = 4", "batch = 0", 1, "must be a whole number from 1"),
        ("batch = 4", "batch = 4,5", 1, "not valid TOML"),
        ("batch = 4", "batch = 4\u00d72", 1, "not valid TOML"),
        ("batch = 4", "\u00e9paisseur = 4", 1, "not valid TOML"),
        ("batch = 4", "batch = 4 \u0448\u0442", 1, "not valid TOML"),
        ("batch = 4", "batch = 4\u3001", 1, "not valid TOML"),
        ("input = [6]", "input = []", 2, "one to four axes"),
        ("input", "inputs", 2, "did you mean 'input'?"),
        ('"mse"', '"hinge"', 3, "unknown loss 'hinge'"),
        ('"mse"', "mse", 3, "not valid TOML"),
        ("0.01", "nan", 4, "'lr' must be a finite number"),
        ("0.01", "-1", 4, "'lr' is -1"),
        ("lr = 0.01", "beta1 = 0.9", 4, "unknown key 'beta1'"),
        ("width = 5", 'width = "width + 1"', 7, "unknown variable 'width'"),
        ('"linear"', '"linaer"', 10, "did you mean 'linear'?"),
        ('out = "2 * width"', "", 9, "'out' is missing"),
        ("2 * width", "2 * widht", 11, "did you mean 'width'?"),
        ("2 * width", "width / 2", 11, "'out' is 2.5, and must be a whole number"),
        ("2 * width", "2 * (width", 11, "a ')' is missing"),
        ("2 * width", "2000000000", 10, "layer 'linear0'"),
        ('kind = "relu"', 'knid = "relu"', 14, "did you mean 'kind'?"),
        ('kind = "relu"', 'kind = "relu"\nname = "linear0"', 15, "two layers are named 'linear0'"),
        (
            'kind = "relu"',
            'kind = "block"\nuse = "b"\n[[block.b]]\nkind = "block"\nuse = "b"',
            17,
            "use itself",
        ),
    ],
)
def test_a_mistake_is_named_with_its_file_and_line(ampbench, right, wrong, line, cause):
    (ampbench.folder / "mine.toml").write_text(FILE.replace(right, wrong))
    done = ampbench.quick_run("linear", "mine.toml", code=2)
    assert done.stderr.startswith(f"ampbench: mine.toml:{line}: ")
    assert cause in done.stderr
    assert not (ampbench.folder / "out").exists()


@pytest.mark.parametrize(
    ("contents", "cause"),
    [
        (b"", "'batch' is missing"),
        (FILE.encode("utf-16"), "save it as UTF-8"),
        (bytes(range(256)), "not valid TOML"),
        (FILE.encode().split(b"[[layer]]")[0], "no layers"),
        (b"#" * 2_000_000, "is it the right file?"),
    ],
    ids=["empty", "utf-16", "binary", "no layers", "huge"],
)
def test_a_file_that_is_no_workload_is_refused(ampbench, contents, cause):
    (ampbench.folder / "mine.toml").write_bytes(contents)
    done = ampbench.quick_run("mine.toml", code=2)
    assert "mine.toml" in done.stderr
    assert cause in done.stderr
