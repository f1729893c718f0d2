"""Traces and weights in the forms that they arrive in. Each must give what the plain file gives."""

import bz2
import contextlib
import gzip
import json
import shutil
import sqlite3
import struct
import subprocess
import zipfile

import pytest
from arrays import npy, safetensors
from made_traces import healthy

TRACE = json.dumps(healthy().kineto()).encode()


def zstd(data):
    """One frame of one block that is stored as it is, by RFC 8878."""
    return (
        b"\x28\xb5\x2f\xfd\xa0"
        + struct.pack("<I", len(data))
        + struct.pack("<I", len(data) << 3 | 1)[:3]
        + data
    )


@pytest.fixture
def explained(ampbench):
    def run(data=None, name="trace"):
        if data is not None:
            (ampbench.folder / name).write_bytes(data)
        return json.loads(ampbench("explain", name, "--json").stdout)

    return run


@pytest.mark.parametrize("pack", [bytes, gzip.compress, zstd, bz2.compress])
def test_any_compression_in_a_file_or_a_pipe(ampbench, explained, pack):
    plain = explained(TRACE)
    assert explained(pack(TRACE)) == plain
    assert (
        json.loads(subprocess.check_output([ampbench.path, "explain", "-", "--json"], input=pack(TRACE)))
        == plain
    )


def test_a_file_that_was_cut_short_is_called_so(ampbench):
    (ampbench.folder / "t.bz2").write_bytes(bz2.compress(TRACE)[:-100])
    assert "cut short" in ampbench("explain", "t.bz2", code=2).stderr
    (ampbench.folder / "t.json").write_bytes(TRACE[:-100])
    ampbench("explain", "t.json", "--fail-on=incomplete-trace", code=1)


def test_a_zip_from_a_mac(ampbench, explained):
    with zipfile.ZipFile(ampbench.folder / "a.zip", "w") as archive:
        archive.writestr("__MACOSX/._t.json", "resource fork")
        archive.writestr("t.json.zst", zstd(TRACE))
    assert explained(name="a.zip") == explained(TRACE)


def test_a_report_packed_with_its_export_is_one_trace(ampbench, explained):
    healthy().write_nsys(ampbench.folder / "t.sqlite")
    with zipfile.ZipFile(ampbench.folder / "a.zip", "w") as archive:
        archive.writestr("run/t.nsys-rep", "NVIDIA Tegra Profiler Report")
        archive.write(ampbench.folder / "t.sqlite", "run/t.sqlite")
    assert explained(name="a.zip") == explained(name="t.sqlite")


def test_a_forecast_from_a_folder_names_the_trace_that_it_left_out(ampbench, repo):
    folder = ampbench.folder / "log"
    folder.mkdir()
    shutil.copy(repo / "tests/harness/timeline/recorded/fp32.json.gz", folder / "1.json.gz")
    (folder / "2.json").write_text("")
    done = ampbench("plan", "--gpu=T4", "--from-trace=log")
    assert "left out 2.json: it is empty" in " ".join((done.stdout + done.stderr).split())


def test_a_tensorboard_folders_cycles_are_not_ranks(ampbench, explained):
    run = ampbench.folder / "log/resnet"
    run.mkdir(parents=True)
    (run / "events.out.tfevents.1700000000.node.7.0").write_bytes(b"\0\1")
    (run / "node_7.1700000000001.pt.trace.json").write_text(json.dumps(healthy(steps=2).kineto()))
    (run / "node_7.1700000000999.pt.trace.json.gz").write_bytes(gzip.compress(TRACE))
    found = explained(name="log")
    assert "ranks" not in found and found["totals"] == explained(TRACE)["totals"]
    assert "several cycles" in found["warnings"][0]


@pytest.mark.parametrize("in_time_order", [False, True])
def test_begin_and_end_events(explained, in_time_order):
    trace = json.loads(TRACE)
    halves = []
    for event in sorted(trace["traceEvents"], key=lambda event: (event["ts"], -event["dur"])):
        length = event.pop("dur")
        end = {key: event[key] for key in ("pid", "tid", "name", "args") if key in event}
        event.pop("args", None)
        halves += [event | {"ph": "B"}, end | {"ph": "E", "ts": event["ts"] + length}]
    if in_time_order:
        halves.sort(key=lambda half: half["ts"])
    assert explained(json.dumps(trace | {"traceEvents": halves}).encode()) == explained(TRACE)
    assert (
        "only a begin" in explained(json.dumps(trace | {"traceEvents": halves[:-1]}).encode())["warnings"][0]
    )


def test_a_live_write_ahead_log_is_read_and_left_alone(ampbench, explained):
    folder = ampbench.folder / "live"
    folder.mkdir()
    healthy().write_nsys(ampbench.folder / "whole.sqlite")
    with (
        contextlib.closing(sqlite3.connect(ampbench.folder / "whole.sqlite")) as whole,
        contextlib.closing(sqlite3.connect(folder / "t.sqlite")) as live,
    ):
        live.execute("PRAGMA journal_mode=WAL")
        live.executescript("\n".join(whole.iterdump()))
        before = {path: path.read_bytes() for path in folder.iterdir()}
        packed = shutil.make_archive(ampbench.folder / "live", "tar", folder)
        assert explained(name="live/t.sqlite") == explained(name=packed) == explained(name="whole.sqlite")
        assert {path: path.read_bytes() for path in folder.iterdir()} == before


@pytest.fixture
def sharded(ampbench):
    """y = 3 * (2 * x), with a layer in each shard."""
    layer = '[[layer]]\nkind = "linear"\nname = "{}"\nout = 1\nbias = false\n'
    head = 'batch = 1\ninput = [1]\nloss = "mse"\noptimizer.kind = "sgd"\n'
    (ampbench.folder / "m.toml").write_text(head + layer.format("a") + layer.format("b"))
    (ampbench.folder / "x.npy").write_bytes(npy([1, 1], [7]))
    folder = ampbench.folder / "model"
    folder.mkdir()
    files = {"a.weight": "model-00001-of-00002.safetensors", "b.weight": "model-00002-of-00002.safetensors"}
    for value, (tensor, file) in enumerate(files.items(), 2):
        (folder / file).write_bytes(safetensors({tensor: ([1, 1], [value])}))
    (folder / "model.safetensors.index.json").write_text(json.dumps({"weight_map": files}))
    flags = "accuracy", "m.toml", "--device=cpu", "--input=x.npy", "--out=out", "--save-outputs"
    return lambda weights, **options: ampbench(*flags, "--weights", weights, **options)


@pytest.mark.parametrize("name", ["", "model.safetensors.index.json", "model-00002-of-00002.safetensors"])
def test_sharded_weights(ampbench, sharded, name):
    sharded(f"model/{name}")
    assert (ampbench.folder / "out/fp32.npy").read_bytes()[-4:] == struct.pack("<f", 42)


def test_a_folders_config_shows_a_wrong_number_of_heads(ampbench, sharded):
    with open(ampbench.folder / "m.toml", "a") as workload:
        workload.write("[variables]\nheads = 4\n")
    (ampbench.folder / "model/config.json").write_text('{"n_head": 2}')
    assert "pass --set heads=2" in sharded("model", code=2).stderr
    (ampbench.folder / "model/config.json").write_text('{"n_head": 4}')
    sharded("model")


@pytest.mark.parametrize(
    ("config", "difference"),
    [
        ({"n_layer": 2, "activation_function": "relu"}, None),
        ({"n_layer": 12}, "12 layers, and the workload 2"),
        ({"hidden_act": "gelu_new"}, "GELU, and the workload ReLU"),
    ],
)
def test_the_verdict_says_if_the_config_is_of_another_model(ampbench, sharded, config, difference):
    with open(ampbench.folder / "m.toml", "a") as workload:
        workload.write('[[layer]]\nkind = "relu"\n[variables]\nlayers = 2\n')
    (ampbench.folder / "model/config.json").write_text(json.dumps(config))
    sharded("model")
    verdict = json.loads((ampbench.folder / "out/accuracy.json").read_text())["verdict"]
    assert verdict.startswith("This is not the checkpoint's model") == (difference is not None)
    assert difference is None or difference in verdict


def test_weights_that_cannot_be_read_are_named(ampbench, sharded):
    (ampbench.folder / "model/model-00001-of-00002.safetensors").unlink()
    assert "model-00001-of-00002.safetensors is missing" in sharded("model", code=2).stderr
    (ampbench.folder / "old").mkdir()
    (ampbench.folder / "old/pytorch_model.bin").write_bytes(b"PK\3\4" + bytes(60))
    (ampbench.folder / "older.pt").write_bytes(b"\x80\4" + bytes(60))
    for weights in ("old", "old/pytorch_model.bin", "older.pt"):
        assert "PyTorch pickle" in sharded(weights, code=2).stderr


def test_an_input_that_is_huge_or_binary_is_refused_with_its_whole_message(ampbench):
    with open(ampbench.folder / "huge.json", "wb") as file:
        file.truncate(1 << 36)  # Reading it would take minutes.
    flags = "accuracy", "gpt2", "--size=tiny", "--device=cpu", "--input"
    assert "over the limit" in ampbench(*flags, "huge.json", code=2).stderr
    assert "over the limit" in ampbench("report", "huge.json", "--out=out", code=2).stderr
    (ampbench.folder / "huge.json").write_bytes(b"12\0\0 7")
    assert "numpy.save" in ampbench(*flags, "huge.json", code=2).stderr
