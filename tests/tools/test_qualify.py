"""tools/qualify's GPU stages and its handling of failures, with stand-ins for the programs that it calls."""

import json
import os
import re
import signal
import subprocess
import tarfile
import time

import pytest

STAGES = "machine cudnn selftest trace suite script operations pytorch versus sanitizer nsight accuracy"
PASSED = dict.fromkeys(STAGES.split(), "passed")
BENCHMARKS = [f"bench_{name}" for name in ("gemm", "conv", "attention", "norm", "cast", "launch")]


@pytest.fixture
def stand_in(tmp_path, monkeypatch):
    """Writes a program that prints its name and arguments, and then runs the given shell code."""
    (tmp_path / "bin").mkdir()
    monkeypatch.setenv("AMPBENCH_BUILD", str(tmp_path))
    monkeypatch.setenv("CUDA_HOME", str(tmp_path))
    monkeypatch.setenv("PATH", f"{tmp_path}/bin:{os.environ['PATH']}")

    def write(name, code=""):
        (tmp_path / "bin" / name).write_text(f'#!/bin/sh\necho "{name} $*"\n{code}\n')
        (tmp_path / "bin" / name).chmod(0o755)

    for name in ("ampbench", "compute-sanitizer", "python3", "nvidia-smi", "nsys", *BENCHMARKS):
        write(name)
    return write


@pytest.fixture
def qualify(program_at, repo, stand_in):
    return program_at(repo / "tools/qualify")


def outcomes(qualify):
    summary = (qualify.folder / "out/summary.txt").read_text()
    assert archived(qualify, "summary.txt") == summary
    return dict(re.findall(r"^(\w+) +([a-zA-Z ]+?) +\d+ s", summary, re.MULTILINE))


def archived(qualify, name):
    with tarfile.open(qualify.folder / "out/qualify.tar.gz") as archive:
        return archive.extractfile(f"qualify/{name}").read().decode()


def test_each_stage_runs_on_the_chosen_gpu(qualify):
    qualify("--quick", "--device=CUDA:1", "--out", "out")
    assert outcomes(qualify) == PASSED | {"nsight": "skipped"}
    assert list(outcomes(qualify)) == STAGES.split()
    assert re.search(
        "ampbench run --device cuda:1 .* -- python3 -B train.py --device cuda:1",
        archived(qualify, "script/log.txt"),
    )
    assert archived(qualify, "cudnn/device.json") == "ampbench devices --describe cuda:1\n"
    assert re.search(
        "--target-processes all --error-exitcode 1 .*ampbench selftest --device cuda:1 --quick",
        archived(qualify, "sanitizer/log.txt"),
    )
    assert "make-fixtures --device cuda --out fixtures" in archived(qualify, "pytorch/log.txt")
    assert "ampbench selftest --device cuda:1 --against fixtures" in archived(qualify, "pytorch/log.txt")


def test_a_failure_does_not_stop_the_rest(qualify, stand_in):
    stand_in("ampbench", '[ "$*" != "selftest --device cuda:0" ] || { echo "1 failed"; exit 1; }')
    assert "exit code 1: 1 failed" in qualify("--out", "out", code=1).stdout
    assert outcomes(qualify) == PASSED | {"selftest": "FAILED"}


def test_a_stage_that_hangs_is_ended_and_the_next_runs(qualify, stand_in):
    stand_in("ampbench", "[ $1 != selftest ] || { trap '' TERM; sleep 1000; }")
    qualify("--only", "suite,selftest", "--limit", 13, "--out", "out", code=1)
    assert outcomes(qualify) == {"selftest": "TIMED OUT", "suite": "passed"}


def test_what_the_machine_lacks_is_skipped_with_the_reason(qualify, stand_in):
    stand_in("python3", '[ "$1" != -c ]')
    stand_in("compute-sanitizer", "echo '========= Error: Device not supported.'; exit 1")
    assert "no PyTorch" in qualify("--out", "out").stdout
    assert outcomes(qualify) == PASSED | dict.fromkeys(
        ("script", "pytorch", "sanitizer", "versus"), "skipped"
    )


def test_ctrl_c_keeps_what_was_done(qualify, stand_in, tmp_path):
    stand_in("compute-sanitizer", f"touch '{tmp_path}/started'; sleep 1000")
    # A background job inherits an ignored SIGINT, which a shell then may not trap.
    with subprocess.Popen(
        [qualify.path, "--out", "out"],
        cwd=qualify.folder,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        while not (tmp_path / "started").exists() and process.poll() is None:
            time.sleep(0.02)
        assert outcomes(qualify)["selftest"] == "passed"
        process.send_signal(signal.SIGINT)
    assert process.returncode == 130
    assert list(outcomes(qualify).items())[-1] == ("sanitizer", "INTERRUPTED")


def test_the_folder_for_committing_names_the_card_and_nothing_of_the_machine(qualify, stand_in, repo):
    private = {"host": "node-7", "uuid": "GPU-1234", "cudnn_path": '/home/a "b"/libcudnn.so'}
    results = json.dumps(private | {"command": f"{repo}/bin/ampbench run", "cases": [1.5]}, indent=1)
    stand_in(
        "ampbench",
        f"""case $1 in
devices) echo '{{"deviceName":"NVIDIA H100 80GB HBM3"}}' ;;
run) mkdir run; cat >run/results.json <<'END'\n{results}\nEND\n exit 1 ;;
esac""",
    )
    stand_in("bench_gemm", """echo '{"host_name": "node-7"}' >gemm.json""")
    stand_in("bench_conv", """echo '{"cut short' >conv.json; exit 1""")
    qualify("--only=suite,operations", "--out", "out", code=1)
    (folder,) = (qualify.folder / "out").glob("h100-80gb-hbm3-20*")
    files = {str(path.relative_to(folder)): path.read_text() for path in folder.rglob("*.*")}
    assert set(files) == {"summary.txt", "suite.json", "operations/gemm.json"}
    assert json.loads(files["suite.json"]) == dict.fromkeys(private, "") | {
        "command": "bin/ampbench run",
        "cases": [1.5],
    }
    assert json.loads(files["operations/gemm.json"]) == {"host_name": ""}


def test_an_earlier_run_is_kept(qualify):
    qualify("--only", "cudnn", "--out", "out")
    assert "earlier run" in qualify("--out", "out", code=2).stderr
    assert outcomes(qualify) == {"cudnn": "passed"}


@pytest.mark.parametrize(
    ("argument", "message"),
    [
        ("--only=tests", "choose from machine"),
        ("--device=tpu", "choose from cpu"),
        ("--limit=soon", "whole number"),
        ("--out", "needs a value"),
        ("--fast", "unknown option"),
    ],
)
def test_bad_usage(qualify, argument, message):
    assert message in qualify(argument, code=2).stderr
    assert list(qualify.folder.iterdir()) == []
