"""--shard, --resume and the Slurm script."""

import json
import os

import pytest

SWEEP = "linear", "mlp", "--batch=4,8", "--precision=fp32,fp16"


def keys(results):
    return [(case["workload"], case["batch"], case["precision"]) for case in results["cases"]]


@pytest.fixture
def shards(ampbench):
    for index in 1, 2, 3:
        ampbench.quick_run(*SWEEP, f"--shard={index}/3", f"--out=all/{index}")
    return [ampbench.results(f"all/{index}") for index in (1, 2, 3)]


def test_shards_cover_the_sweep_once_and_the_report_names_a_missing_one(ampbench, shards):
    every = [key for shard in shards for key in keys(shard)]
    assert len(every) == len(set(every)) == 8
    assert all(
        case["speedup"]["paired"]
        for shard in shards
        for case in shard["cases"]
        if case["precision"] == "fp16"
    )
    assert "Missing" not in ampbench("report", "all", "--out=whole").stdout
    assert "Missing shards: 2 of 3" in ampbench("report", "all/1", "all/3", "--out=part").stdout
    assert "Missing shards: 2 of 3" in (ampbench.folder / "part/report.html").read_text()


@pytest.mark.parametrize(("factor", "named"), [(1.3, True), (1.02, False)])
def test_a_slow_card_is_named(ampbench, shards, factor, named):
    for index, shard in enumerate(shards, 1):
        shard["host"] = f"node{index}"
        for case in shard["yardstick"]:
            ms = factor if index == 2 else 1
            case["step_ms"] = {"median": ms, "low": ms * 0.999, "high": ms * 1.001, "samples": [ms] * 10}
        (ampbench.folder / f"all/{index}/results.json").write_text(json.dumps(shard))
    said = " ".join(ampbench("report", "all", "--out=out").stdout.split())
    assert said.count("slower than others") == named
    assert ("node2" in said) == named


def test_resume_keeps_what_was_measured_and_finishes_the_rest(ampbench):
    ampbench.quick_run(*SWEEP)
    whole = ampbench.results()
    (ampbench.folder / "out/results.json").write_text(
        json.dumps(whole | {"complete": False, "cases": whole["cases"][:3]})
    )
    assert "options or workload files differ" in ampbench.quick_run("linear", "--resume", code=2).stderr
    ampbench("run", "--resume", "--out", "out")
    resumed = ampbench.results()
    assert (resumed["complete"], keys(resumed)) == (True, keys(whole))
    assert [case["step_ms"] for case in resumed["cases"][:3]] == [
        case["step_ms"] for case in whole["cases"][:3]
    ]


@pytest.mark.parametrize("shard", ["0/3", "4/3", "3", "a/b"])
def test_a_bad_shard_is_refused(ampbench, shard):
    assert "--shard" in ampbench.quick_run("linear", "--shard", shard, code=2).stderr


@pytest.mark.parametrize(
    ("task", "first", "last", "count", "total", "wanted"),
    [
        (2, 1, 4, 4, "", "2/4"),
        (0, 0, 3, 4, "", "1/4"),
        (5, 2, 5, 2, "8", "5/8"),
        (5, 2, 5, 2, "", None),
        (0, 0, 7, 8, "8", "1/8"),
        (7, 0, 7, 8, "8", "8/8"),
        (9, 9, 9, 1, "8", None),
    ],
)
def test_the_slurm_script_turns_a_task_into_a_shard(
    program_at, repo, task, first, last, count, total, wanted
):
    numbers = {"ID": task, "MIN": first, "MAX": last, "COUNT": count}
    variables = {f"SLURM_ARRAY_TASK_{name}": str(value) for name, value in numbers.items()} | {
        "AMPBENCH": "/bin/echo",
        "SHARDS": total,
    }
    done = program_at(repo / "tools/slurm-array")("sweep", "mlp", env=variables, code=0 if wanted else 2)
    assert done.stdout == (
        f"run mlp --shard {wanted} --out sweep/shard-{wanted[0]} --resume\n" if wanted else ""
    )


def test_a_retry_takes_its_total_from_the_folder_and_its_program_from_path(ampbench, program_at, repo, build):
    ampbench.quick_run("linear", "--shard=3/8", "--out=sweep/shard-3")
    variables = {
        f"SLURM_ARRAY_TASK_{name}": value
        for name, value in {"ID": "1", "MIN": "1", "MAX": "2", "COUNT": "2"}.items()
    }
    variables |= {"AMPBENCH": "ampbench", "PATH": f"{build / 'bin'}:{os.environ['PATH']}"}
    flags = "linear", "--device=cpu", "--size=tiny", "--budget=0"
    program_at(repo / "tools/slurm-array")(ampbench.folder / "sweep", *flags, env=variables)
    assert ampbench.results("sweep/shard-1")["shard"] == {"index": 1, "count": 8}


def test_two_runs_on_one_processor_are_not_two_cards(ampbench, shards):
    for case in shards[1]["yardstick"]:
        case["step_ms"] = {"median": 9, "low": 9, "high": 9, "samples": [9] * 10}
    (ampbench.folder / "all/2/results.json").write_text(json.dumps(shards[1]))
    assert "slower than" not in ampbench("report", "all", "--out=out").stdout
