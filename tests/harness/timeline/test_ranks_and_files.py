"""Folders, archives and merged traces of many ranks, and the files of other profilers."""

import gzip
import json
import lzma
import shutil

import pytest
from made_traces import healthy, write_nvprof, write_tables


def rank_trace(rank):
    """Rank 2 waits 20 ms for its batch, and the others wait for it in their all-reduce."""

    def load(trace):
        trace.sync()
        with trace.range("enumerate(DataLoader)#_SingleProcessDataLoaderIter.__next__"):
            trace.now += 20000 if rank == 2 else 1

    trace = healthy(
        before=load, update=lambda t: t.launch("ncclDevKernel_AllReduce", 500 if rank == 2 else 20500)
    )
    return trace.kineto() | {"distributedInfo": {"rank": rank}}


@pytest.mark.parametrize("form", ["folder", "gztar", "zip", "merged"])
def test_the_slow_rank_is_found_in_every_form(ampbench, explain, form):
    job = ampbench.folder / "job"
    job.mkdir()
    (job / "notes.txt").write_text("no trace")
    events = []
    for rank in range(4):
        (job / f"private-host{9 - rank}.json.gz").write_bytes(
            gzip.compress(json.dumps(rank_trace(rank)).encode())
        )
        events += [
            e | {"pid": rank + (0 if e["cat"] == "kernel" else 100)} for e in rank_trace(rank)["traceEvents"]
        ]
    (ampbench.folder / "merged").write_text(json.dumps({"traceEvents": events}))
    found = explain({"folder": job, "merged": "merged"}.get(form) or shutil.make_archive(job, form, job))
    assert (found["ranks"]["slowest"], found["ranks"]["skew_ms"]) == (2, pytest.approx(20, abs=0.02))
    assert found["ranks"]["collective_ms"] == {"all_reduce": pytest.approx((3 * 20.5 + 0.5) / 4)}
    assert found["totals"]["kernels"] == 4 * 44
    assert "waiting for rank 2, which has input-bound" in found["findings"][0]["evidence"]
    assert "private-" not in json.dumps(found)


def test_a_damaged_rank_is_left_out_and_said(ampbench):
    (ampbench.folder / "job").mkdir()
    assert "holds no traces" in ampbench("explain", "job", code=2).stderr
    for rank, text in enumerate([json.dumps(rank_trace(0)), json.dumps(rank_trace(1)), ""]):
        (ampbench.folder / f"job/{rank}.json").write_text(text)
    done = ampbench("explain", "job")
    assert "2.json: it is empty" in done.stderr
    assert "1 of the files could not be read" in done.stdout


def test_another_compression_reads_alike(ampbench, explain):
    (ampbench.folder / "t.json.xz").write_bytes(lzma.compress(json.dumps(healthy().kineto()).encode()))
    assert explain("t.json.xz") == explain(healthy())


@pytest.mark.parametrize(
    "tables",
    [
        {
            "TARGET_INFO_GPU(id, name, computeMajor, computeMinor, cuDevice)": [
                (0, "Tesla T4", 7, 5, 1),
                (1, "NVIDIA L4", 8, 9, 0),
            ]
        },
        {
            "TARGET_INFO_GPU(id, name, computeMajor, computeMinor)": [
                (0, "Tesla T4", 7, 5),
                (1, "NVIDIA L4", 8, 9),
            ],
            "TARGET_INFO_CUDA_DEVICE(gpuId, cudaId, pid)": [(0, 0, 76), (1, 0, 77)],
        },
    ],
)
def test_nsys_numbers_its_cards_twice(ampbench, explain, tables):
    healthy().write_nsys(ampbench.folder / "t.sqlite")
    write_tables(ampbench.folder / "t.sqlite", tables)
    assert explain("t.sqlite")["device"]["name"] == "NVIDIA L4"


def test_nvprof(ampbench, explain):
    write_nvprof(ampbench.folder / "t.nvvp")
    found = explain("t.nvvp")
    assert (found["profiler"], found["device"]["name"], found["precision"]) == ("nvprof", "Tesla K80", "fp32")
    assert [(row["name"], row["ms"]) for row in found["top_operations"]] == [("aten::mm", 1)]
    assert "sgemm_largek_lds64<false>" in found["top_kernels"][0]["name"]


def test_the_profilers_own_warning_is_passed_on(ampbench, explain):
    log = ["WARNING:2024-11-11 10:03:10 1:1 Api.cpp:47] Exceeded max GPU buffer count (5 > 4)"]
    (ampbench.folder / "t.json").write_text(json.dumps(healthy().kineto() | {"WARNING": log}))
    found = explain("t.json")
    assert found["warnings"][0].startswith("the profiler said: Exceeded max GPU buffer count")
    assert list(found["causes"]) == ["incomplete-trace"]


@pytest.mark.parametrize(
    ("process", "event", "framework"),
    [
        ("/host:CPU", "EagerExecute", "TensorFlow"),
        ("/host:CPU", "PjitFunction(step)", "JAX"),
        ("gpu/0", "Convolution", "MXNet"),
    ],
)
def test_another_frameworks_profile_is_named(ampbench, process, event, framework):
    events = [
        {"ph": "M", "name": "process_name", "pid": 1, "args": {"name": process}},
        {"ph": "X", "name": event, "pid": 1, "ts": 1, "dur": 1},
    ]
    (ampbench.folder / "t.json").write_text(json.dumps({"traceEvents": events}))
    assert f"a profile from {framework}," in ampbench("explain", "t.json", code=2).stderr


def test_what_breaks_training_is_reported_from_any_rank(ampbench, recorded):
    (ampbench.folder / "job").mkdir()
    (ampbench.folder / "job/0.json").write_text(json.dumps(healthy(gemm_us=900000).kineto()))
    shutil.copy(recorded("clip-before-unscale"), ampbench.folder / "job/1.json.gz")
    said = " ".join(ampbench("explain", "job", "--fail-on", "loop-order", code=1).stdout.split())
    assert "On rank 1, gradients are clipped" in said
    assert "do not look like ranks of one job" in said


def test_missing_ranks_are_said(ampbench, explain):
    (ampbench.folder / "job").mkdir()
    for rank in range(2):
        trace = healthy().kineto() | {"distributedInfo": {"rank": rank, "world_size": 8}}
        (ampbench.folder / f"job/{rank}.json").write_text(json.dumps(trace))
    assert "2 of the job's 8 ranks" in explain("job")["warnings"][0]
