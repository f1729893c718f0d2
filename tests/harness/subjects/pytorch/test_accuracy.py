"""`accuracy -- COMMAND`: the script's own weights, batch and loss, and the order of its calls."""

import json

import pytest


def checked(script, words, *flags):
    done = script.ampbench("accuracy", "--json", "--precision=fp16", *flags, "--", *script.command(words))
    return json.loads(done.stdout)


def test_a_script_gets_its_origin_a_cure_and_a_page(script):
    report = checked(script, "plain.py --gain 1e6 --amp fp16", "--out", "out")
    fp32, fp16 = report["outputs"]
    assert fp32["loss"] == pytest.approx(1.4, abs=0.2)  # Near ln 4, as it is untrained.
    assert (fp16["first_overflow"], fp16["cure"]["keep_fp32"]) == ("conv", ["conv"])
    assert fp16["cure"]["loss"] == pytest.approx(fp32["loss"], rel=0.01)
    assert (report["subject"], report["input_shape"], report["loop_mistakes"]) == (
        "pytorch",
        [8, 3, 8, 8],
        [],
    )
    assert "def keep_fp32(module):" in (script.folder / "out/report.html").read_text()


def test_a_precision_that_overflows_does_not_take_the_next_ones_cosines(script):
    command = script.command("plain.py --gain 1e6")
    done = script.ampbench("accuracy", "--precision=fp16,bf16", "--no-cure", "--", *command)
    rows = [line.split() for line in done.stdout.split("Cosine with")[1].splitlines()]
    (_, in_fp16, in_bf16) = next(row for row in rows if row[:1] == ["conv"])
    assert in_fp16 == "-" and 0 < float(in_bf16) <= 1


@pytest.mark.parametrize(
    ("mistakes", "cause"),
    [
        (["clips-before-unscale"], "loop-order"),
        (["clears-before-step"], "loop-order"),
        (["steps-on-scaled", "never-updates"], "scaler-misuse"),
        (["scaler-each-step"], "scaler-misuse"),
        (["unscales-too-early"], "scaler-misuse"),
    ],
)
def test_a_mistake_in_the_loop_is_seen(script, mistakes, cause):
    amp = "" if mistakes == ["clears-before-step"] else "--amp fp16"
    report = checked(script, f"plain.py {amp} --mistake {mistakes[0]}")
    assert (report["loop_mistakes"], [finding["cause"] for finding in report["findings"]]) == (
        mistakes,
        [cause],
    )


@pytest.mark.parametrize(
    ("kind", "layers"), [("lightning", {"net.head"}), ("gan", {"Generator.head", "Sequential.0"})]
)
def test_a_loop_that_calls_no_one_model_is_covered_whole_and_not_accused(script, kind, layers):
    report = checked(script, f"frameworks.py {kind}")
    assert (report["findings"], report["notes"], report["outputs"][1]["safe"]) == ([], [], True)
    assert layers <= {layer["name"] for layer in report["gradients"]["agreement"][0]["layers"]}
    assert 0 < report["outputs"][1]["relative_error"] < 0.002
