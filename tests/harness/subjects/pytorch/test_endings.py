"""However a script ends, nothing is lost and nothing is left running."""

import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
import safetensors.torch
import torch

CHECKPOINTS = """by-path.pt linked.pt no-extension buffered.ckpt descriptor.pth renamed.pt rotated.pt
    removed.pt copied-over.pt checkpoint-1/optimizer.pt"""


def is_running(pid):
    return Path(f"/proc/{pid}").exists()


def test_no_checkpoint_is_replaced_and_no_process_is_left(script):
    folder = script.folder
    (folder / "checkpoint-1").mkdir()
    for name in CHECKPOINTS.split():
        torch.save({"precious": name}, folder / name)
    (folder / "link.pt").symlink_to("linked.pt")
    (folder / "checkpoint-1/config.json").write_text('{"layers": 12}')
    safetensors.torch.save_file({"precious": torch.ones(3)}, folder / "model.safetensors")
    before = {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}
    (folder / "train.log").write_text("an earlier run\n")

    script.run("--precision as-is,bf16", "saver.py")

    assert {path: path.read_bytes() for path in before} == before
    assert "Traceback" not in (folder / "out/script.log").read_text()
    assert (folder / "train.log").read_text().startswith("an earlier run\n" + "saved\n" * 4)
    assert "was not allowed to replace or remove" in script.text
    assert "do not resume from what it saved" in script.text
    assert not any(map(is_running, (folder / "pids").read_text().split()))
    assert not list((folder / "out").glob(".*"))
    # A whole model that was pickled in mid-run needs nothing of ours.
    assert torch.load(folder / "new.pt", weights_only=False)(torch.ones(8)).shape == (8,)


def test_a_script_that_ends_early_is_started_again(script):
    cases = script.run("--precision as-is,bf16", "plain.py --steps 45").cases
    assert all(len(case["step_ms"]["samples"]) >= 10 for case in cases.values())
    assert len({step["pid"] for step in script.logged_steps()}) > 1
    assert "The script ends after 45 steps" in script.text


def test_a_crash_of_the_scripts_own_is_shown_and_blamed_on_no_case(script):
    cases = script.run("--precision as-is,bf16", "plain.py --crash-at 50", code=1).cases
    assert [case["status"] for case in cases.values()] == ["ok", "ok"]
    assert 'raise ValueError("a label is out of range")' in script.done.stderr
    assert "the script crashed: ValueError: a label is out of range" in script.text


def test_a_script_that_skips_every_nan_is_not_called_too_short(script):
    cases = script.run("--precision as-is,fp16", "plain.py --gain 1e6 --skip-nan --steps 2000", code=1).cases
    assert "`ampbench accuracy` finds what overflows" in cases["fp16"]["reason"]
    assert "ends after 3 steps" not in script.text


def test_a_case_that_crashes_or_runs_out_of_memory_does_not_end_the_rest(script):
    cases = script.run("", "plain.py --exhaust-in float16 --crash-in bfloat16", code=1).cases
    assert [case["status"] for case in cases.values()] == ["ok", "ok", "out_of_memory", "failed"]
    assert cases["bf16"]["reason"] == "the script crashed: ValueError: a label is out of range"
    assert "Traceback (most recent call last)" in script.done.stderr


@pytest.mark.parametrize(
    ("command", "code", "reason"),
    [
        ([sys.executable, "-c", "print('\\033[31mhello')"], 2, "never imported PyTorch"),
        ([sys.executable, "-c", "import no_such_package"], 2, "No module named 'no_such_package'"),
        ([sys.executable, "-I", "-c", "pass"], 2, "drop -E, -I or -S"),
        ([sys.executable, "-c", "import torch"], 2, "ended without a training step"),
        ([sys.executable, "-c", "import torch; {}['\\033[31m' + 'key']"], 1, "KeyError"),
        (["no-such-program", "train.py"], 2, "cannot start 'no-such-program'"),
        (["train.py"], 2, "put `python` before it"),
    ],
)
def test_a_script_that_cannot_be_measured_gets_the_reason(script, command, code, reason):
    done = script.run("", command, code=code).done
    assert reason in done.stderr
    assert "\033" not in done.stderr


def test_a_script_that_never_steps_gets_a_progress_line_and_is_ended(script):
    program = "import os, time; print('pid', os.getpid()); time.sleep(600)"
    errors = script.run("--wait 6", [sys.executable, "-c", program], code=2).done.stderr
    assert "waiting for its first steps: 5 s; it last printed: pid" in errors
    assert "raise --wait" in errors
    assert not is_running((script.folder / "out/script.log").read_text().split()[1])


def test_ctrl_c_keeps_the_cases_that_have_their_rounds(script):
    # A speed-up over a noisy step of a millisecond does not settle, so only the signal ends this.
    arguments = [
        script.ampbench.path,
        "run",
        "--precision=as-is,fp32,bf16",
        "--budget=600",
        "--out=out",
        "--",
    ]
    with subprocess.Popen(
        [*arguments, *script.command("plain.py --forward-ms 25 --workers 1")], cwd=script.folder
    ) as running:
        log = script.folder / "steps.jsonl"
        while running.poll() is None and (not log.exists() or log.read_text().count("\n") < 135):
            time.sleep(0.01)
        running.send_signal(signal.SIGINT)
    assert (running.returncode, script.results["complete"]) == (130, False)
    assert [case["status"] for case in script.cases.values()] == ["ok"] * 3
    assert not is_running(script.logged_steps()[0]["pid"])


def test_the_environments_own_sitecustomize_still_runs(script):
    (script.folder / "sitecustomize.py").write_text("print('the site was customised')")
    script.run("", [sys.executable, "-c", "pass"], env={"PYTHONPATH": str(script.folder)}, code=2)
    assert "the site was customised" in (script.folder / "out/script.log").read_text()


def test_words_after_the_dashes_that_name_workloads_keep_their_meaning(ampbench):
    (ampbench.folder / "-mine.toml").write_text(ampbench("workloads", "--show", "linear").stdout)
    (ampbench.folder / "-mine.toml").chmod(0o755)
    cases = ampbench.cases("--precision", "fp32", "--", "mlp", "-mine.toml")
    assert [(case["workload"], case["subject"]) for case in cases] == [
        ("mlp", "workload"),
        ("linear", "workload"),
    ]


@pytest.mark.parametrize(
    ("words", "reason"),
    [
        ("run --batch 8 -- python train.py", "--batch cannot go with a script"),
        ("run mlp -- python train.py", "a workload cannot go with a script"),
        ("run mlp --precision as-is", "as-is is for your own script"),
        ("run mlp --compile on", "--compile is for a script"),
        ("run mlp --wait 5", "are for a script"),
    ],
)
def test_flags_that_do_not_fit_the_subject_are_refused(ampbench, words, reason):
    assert reason in ampbench(*words.split(), code=2).stderr
