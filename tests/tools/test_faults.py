"""What goes wrong around a run, and files as people really save them."""

import json
import shutil
import subprocess

import pytest


def files_in(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_a_full_disk_leaves_the_earlier_results_whole(ampbench, program_at):
    ampbench.quick_run("linear")
    before = files_in(ampbench.folder / "out")
    # A limit on a file's size fails a write as a full disk does.
    command = (
        f"ulimit -f 4; exec {ampbench.path} run mlp --device=cpu --size=tiny --budget=0 --overwrite --out=out"
    )
    done = subprocess.run(
        ["bash", "-c", command], cwd=ampbench.folder, capture_output=True, text=True, check=False
    )
    assert done.returncode == 1 and "cannot write" in done.stderr
    assert "mlp" in done.stdout
    assert files_in(ampbench.folder / "out") == before


@pytest.mark.parametrize(
    "command", ["run linear --size=tiny --device=cpu", "accuracy linear --size=tiny --device=cpu"]
)
def test_an_unwritable_folder_is_refused_before_any_work(ampbench, command):
    done = ampbench(*command.split(), "--out=/proc/version/out", code=2)
    assert "choose another --out" in done.stderr and done.stdout == ""


def test_what_a_killed_writer_left_is_cleared_away(ampbench):
    ampbench.quick_run("linear")
    (ampbench.folder / "out/.results.json.99999.tmp").write_text('{"format": 1, "cas')
    ampbench("report", "out", "--format=markdown")
    ampbench("run", "--resume", "--out=out")
    assert sorted(files_in(ampbench.folder / "out")) == ["report.html", "results.csv", "results.json"]


@pytest.mark.parametrize("command", ["run", "accuracy"])
@pytest.mark.parametrize("batch", [2**31, 2**63, "1e30", 2**30])
def test_a_size_that_overflows_is_refused(ampbench, command, batch):
    ampbench(command, "mlp", "--device=cpu", f"--batch={batch}", "--out=out", code=2)
    assert not (ampbench.folder / "out").exists()


def test_accuracy_refuses_at_once_what_cannot_fit(ampbench):
    done = ampbench("accuracy", "gpt2", "--device=cpu", "--size=tiny", "--set=width=12288,layers=300", code=1)
    assert "it needs" in done.stderr and "lower --batch" in done.stderr


@pytest.fixture
def comma_locale(tmp_path_factory):
    """German, compiled for the test, since few machines have it."""
    folder = tmp_path_factory.mktemp("locales")
    command = ["localedef", "-i", "de_DE", "-f", "UTF-8", folder / "de_DE.UTF-8"]
    if not shutil.which("localedef") or subprocess.run(command, capture_output=True, check=False).returncode:
        pytest.skip("localedef cannot make de_DE; install the locales package")
    return {"LOCPATH": str(folder), "LC_ALL": "de_DE.UTF-8"}


def test_a_decimal_comma_changes_no_workload(ampbench, comma_locale):
    (ampbench.folder / "modèle un.toml").write_text(ampbench("workloads", "--show=gru-lm").stdout)
    arguments = "--precision=fp32", "--set=dropout=0.25"
    (plain,) = ampbench.cases("gru-lm", *arguments)
    (german,) = ampbench.cases("modèle un.toml", *arguments, env=comma_locale)
    assert (german["loss_last"], german["set"]) == (plain["loss_last"], {"dropout": 0.25})


def test_results_read_alike_however_they_were_saved(ampbench, repo, comma_locale):
    clean = repo / "tests/reports/saved/format-1.json"
    text = json.dumps(json.loads(clean.read_bytes()), indent="\t", sort_keys=True).replace("\n", "\r\n")
    (ampbench.folder / "résultats d'été.json").write_bytes(b"\xef\xbb\xbf" + text.encode())
    ampbench("report", clean, "--out=clean")
    ampbench("report", "résultats d'été.json", "--out=à moi", env=comma_locale)
    assert files_in(ampbench.folder / "à moi") == files_in(ampbench.folder / "clean")


def test_a_ulimit_is_named_and_resume_tries_the_case_again(ampbench):
    flags = "run linear --device=cpu --size=tiny --budget=0 --precision=fp32 --mode=infer"
    flags += " --batch=2,400000 --out=out"
    command = f"ulimit -d 60000; OMP_NUM_THREADS=1 exec {ampbench.path} {flags}"
    subprocess.run(["bash", "-c", command], cwd=ampbench.folder, capture_output=True, check=True)
    small, large = ampbench.results()["cases"]
    assert large["status"] == "out_of_memory" and "`ulimit -d`" in large["reason"]
    ampbench("run", "--resume", "--out=out", env={"OMP_NUM_THREADS": "1"})
    kept, again = ampbench.results()["cases"]
    assert (kept, again["status"]) == (small, "ok")


@pytest.mark.parametrize("flag", [["--shard", ""], ["--shard="], ["--from-trace", ""], ["--size", ""]])
def test_an_empty_value_never_means_the_default(ampbench, flag):
    assert f"{flag[0].rstrip('=')} is empty" in ampbench.quick_run(*flag, "linear", code=2).stderr
