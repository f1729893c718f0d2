"""Writes each fuzz target's first inputs under the folder given. `ampbench` makes those that are its own."""

import bz2
import gzip
import json
import shutil
import subprocess
import sys
from pathlib import Path

TESTS = Path(__file__).resolve().parents[1]
sys.path[:0] = [str(TESTS / "harness/timeline"), str(TESTS / "harness/accuracy")]

from arrays import npy, safetensors  # noqa: E402
from made_traces import Trace, healthy, write_nvprof  # noqa: E402


def main(program, folder):
    def put(target, name, data):
        (folder / target).mkdir(parents=True, exist_ok=True)
        (folder / target / name).write_bytes(data)

    trace = healthy(steps=2)
    put("trace", "gpu", json.dumps(trace.kineto()).encode())
    put("trace", "gzipped", gzip.compress(json.dumps(trace.kineto()).encode()))
    recorded = json.loads(
        gzip.decompress((TESTS / "harness/timeline/recorded/correct.json.gz").read_bytes())
    )["traceEvents"]
    telling = ("conv", "mm", "_amp_", "Optimizer", "norm", "clamp", "mul_", "item", "MmBackward")
    put(
        "trace",
        "loop",
        json.dumps(
            [e for e in recorded[: len(recorded) // 3] if any(w in e["name"] for w in telling)]
        ).encode(),
    )
    put("trace", "empty", json.dumps(Trace().kineto()).encode())
    put("nsys", "export", b"")
    trace.write_nsys(folder / "nsys/export", page_size=512)
    put("nvprof", "database", b"")
    write_nvprof(folder / "nvprof/database")
    put("gpu", "like", b'like = "T4"\npower_w = 50')
    put(
        "gpu",
        "whole",
        b"compute_capability = 9.0\nsm_count = 78\nmemory_gb = 96\nbandwidth_gb_s = 4000\n"
        b"fp32_tflops = 44\nfp16_tflops = 148",
    )
    put("trace", "bzip2", bz2.compress(json.dumps(trace.kineto()).encode()))
    shutil.copytree(TESTS.parent / "benchmarks/workloads", folder / "workload", dirs_exist_ok=True)
    put(
        "safetensors",
        "two",
        safetensors({"a.weight": ([2, 2], [1, 2, 3, 4]), "a.bias": ([2], [5, 6])}, "F16"),
    )
    put("shards", "index", b'{"metadata": {}, "weight_map": {"a.weight": "one.safetensors", "b": "two"}}')
    halves = [
        event | {"ph": half, "ts": event["ts"] + (event["dur"] if half == "E" else 0)}
        for event in trace.kineto()["traceEvents"]
        if event["ph"] == "X"
        for half in "BE"
    ]
    put("trace", "halves", json.dumps(halves).encode())
    put("npy", "floats", npy([2, 3], range(6)))
    put("npy", "integers", npy([4], range(4), "<i8"))
    put("tokens", "lines", b"1 2 3\n4, 5, 6\n")
    put("tokens", "printed", b"tensor([[1, 2],\n [3, 4]])\n")
    for name, arguments in {
        "results.json": "run linear --precision fp32,fp16 --budget 0 --layers --advise --shard 1/1",
        "accuracy.json": "accuracy linear --precision fp16 --steps 3",
        "explain.json": "explain",
    }.items():
        out = folder / "made" / name
        subject = [folder / "trace/gpu"] if name == "explain.json" else ["--size=tiny", "--device=cpu"]
        subprocess.run(
            [program, *arguments.split(), *subject, "--overwrite", "--out", out],
            check=True,
            capture_output=True,
        )
        put(
            "results", name, json.dumps(json.loads((out / name).read_bytes()), separators=(",", ":")).encode()
        )


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
