"""Traces whose every figure is known by construction. Times are microseconds."""

import itertools
import sqlite3
from contextlib import closing, contextmanager

HALF_GEMM = "ampere_fp16_s16816gemm_fp16_128x128_ldg8_f2f_tn"
FLOAT_GEMM = "ampere_sgemm_128x64_tn"
ADD = "void at::native::vectorized_elementwise_kernel<4, CUDAFunctor_add<float>>"
LAUNCH = 5


class Trace:
    """A host that issues work, and one stream that runs it as soon as it can."""

    def __init__(self, gpu=("NVIDIA A100-SXM4-80GB", 8, 0)):
        self.gpu, self.events, self.now, self.free, self.thread = gpu, [], 0, 0, 1

    def add(self, category, name, start, length, **arguments):
        thread = 7 if category in ("kernel", "gpu_memcpy") else self.thread
        event = {
            "ph": "X",
            "cat": category,
            "name": name,
            "pid": 1,
            "tid": thread,
            "ts": start,
            "dur": length,
        }
        self.events.append(event | {"args": arguments})

    @contextmanager
    def range(self, name, dims=None, dtype="c10::Half", thread=None):
        start, before, place = self.now, self.thread, len(self.events)
        self.thread = thread or before
        yield
        inputs = {"Input Dims": dims, "Input type": [dtype] * len(dims)} if dims else {}
        self.add("cpu_op", name, start, self.now - start, **inputs)
        # As a profiler has it, before its children, which may begin and end with it.
        self.events.insert(place, self.events.pop())
        self.thread = before

    def call(self, name, length=LAUNCH, **arguments):
        self.add("cuda_runtime", name, self.now, length, **arguments)
        self.now += length

    def launch(self, name, length, category="kernel"):
        number = len(self.events) + 1
        self.call("cudaLaunchKernel", correlation=number)
        start = max(self.now, self.free)
        self.add(category, name, start, length, correlation=number, device=0, stream=7)
        self.free = start + length

    def op(self, name, kernel, length, dims=((64, 64), (64, 64)), dtype="c10::Half"):
        with self.range(name, dims, dtype):
            self.launch(kernel, length)

    def sync(self):
        self.call("cudaStreamSynchronize", max(1, self.free - self.now))

    def kineto(self):
        name, major, minor = self.gpu
        device = {"id": 0, "name": name, "computeMajor": major, "computeMinor": minor}
        return {"schemaVersion": 1, "deviceProperties": [device], "traceEvents": self.events}

    def write_nsys(self, path, page_size=4096):
        process = 77 << 24
        names = {name: number for number, name in enumerate({event["name"]: 0 for event in self.events})}
        rows = {"cpu_op": [], "cuda_runtime": [], "kernel": []}
        for event in self.events:
            times = round(event["ts"] * 1000), round((event["ts"] + event["dur"]) * 1000)
            owner = process + (0 if event["cat"] == "kernel" else event["tid"])
            rows[event["cat"]].append(
                (*times, owner, event["args"].get("correlation", 0), names[event["name"]])
            )
        tables = {
            "StringIds(value, id)": names.items(),
            "NVTX_EVENTS(start, end, globalTid, unused, textId)": rows["cpu_op"],
            "CUPTI_ACTIVITY_KIND_RUNTIME(start, end, globalTid, correlationId, nameId)": rows["cuda_runtime"],
            "CUPTI_ACTIVITY_KIND_KERNEL(start, end, globalPid, correlationId, demangledName)": rows["kernel"],
            "TARGET_INFO_GPU(id, name, computeMajor, computeMinor)": [(0, *self.gpu)],
            "META_DATA_CAPTURE(name, value)": [("PROCESS_0:ENVIRONMENT_VARIABLE", "USER=private-person")],
        }
        write_tables(path, tables, page_size)


def in_steps(numbers, action):
    """For healthy(): the action, in those steps alone."""
    count = itertools.count()
    return lambda trace: action(trace) if next(count) in numbers else None


def foreach_sgd(trace):
    with trace.range("Optimizer.step#SGD.step"):
        trace.op("aten::_foreach_add_", ADD, 100, None)


def healthy(
    steps=4, gemm=HALF_GEMM, gemm_us=1000, dtype="c10::Half", marker="ProfilerStep#{}", gpu=None, **extras
):
    """Each step is 3 products forward, 6 backward on another thread, and 100 us of optimizer. `extras` are
    functions of the trace, run `before` forward, `after` it, before the `update`, or as the `optimizer`."""
    before, after, update = (extras.get(name, lambda _: None) for name in ("before", "after", "update"))
    trace = Trace(gpu) if gpu else Trace()
    for step in range(steps):
        with trace.range(marker.format(step)):
            before(trace)
            for _ in range(3):
                trace.op("aten::mm", gemm, gemm_us, dtype=dtype)
            after(trace)
            with trace.range("autograd::engine::evaluate_function: MmBackward0", thread=2):
                for _ in range(6):
                    trace.op("aten::mm", gemm, gemm_us, dtype=dtype)
            update(trace)
            extras.get("optimizer", foreach_sgd)(trace)
    return trace


def write_nvprof(path):
    """One FP32 matmul of 1 ms on a K80."""
    tables = {
        "StringTable(_id_, value)": [
            (1, "Tesla K80"),
            (2, "_Z18sgemm_largek_lds64ILb0EEvPf"),
            (3, "mm, seq = 1"),
        ],
        "CUPTI_ACTIVITY_KIND_DEVICE(id, name, computeCapabilityMajor, computeCapabilityMinor)": [
            (0, 1, 3, 7)
        ],
        "CUPTI_ACTIVITY_KIND_RUNTIME(cbid, start, end, threadId, correlationId)": [(211, 2000, 3000, 5, 9)],
        "CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL(start, end, deviceId, correlationId, name)": [
            (4000, 1004000, 0, 9, 2)
        ],
        "CUPTI_ACTIVITY_KIND_MARKER(flags, timestamp, id, objectId, name)": [
            (flags, time, 1, bytes([1, 0, 0, 0, 5, 0, 0, 0]), 3) for flags, time in ((2, 1000), (4, 3500))
        ],
    }
    write_tables(path, tables, 512)


def write_tables(path, tables, page_size=4096):
    with closing(sqlite3.connect(path)) as database, database:
        database.execute(f"PRAGMA page_size = {page_size}")
        for table, values in tables.items():
            database.execute(f"DROP TABLE IF EXISTS {table.split('(')[0]}")
            database.execute(f"CREATE TABLE {table}")
            database.executemany(
                f"INSERT INTO {table} VALUES ({', '.join('?' * (table.count(',') + 1))})", values
            )
