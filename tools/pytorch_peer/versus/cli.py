"""The command: which cases to compare, and the table."""

import argparse
import json
import os
import statistics
import sys
from collections.abc import Iterator
from contextlib import closing
from dataclasses import asdict, dataclass
from pathlib import Path

import torch

from ..training import PRECISIONS, supports
from ..workload import BUILT_IN, load_workload
from .ours import OurError, OurSteps, benchmark_rows, find_programs
from .rounds import Interval, alternate, median_interval, ratio
from .theirs import eager_steps, other_algorithm, square_products

_GEMM_SIDE = 8192
_PRECISIONS = (*PRECISIONS, "fp8")
_GRAPH = "fused, graph"

Times = list[list[float]]


@dataclass
class Row:
    measure: str
    case: str
    ratio: Interval
    ours_ms: float | None = None
    pytorch_ms: float | None = None
    apart: str = ""


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description="Time ampbench and PyTorch eager in alternation.")
    parser.add_argument("workloads", nargs="*", help="names or TOML files (default: all built-in ones)")
    parser.add_argument("--device", default="cuda:0" if torch.cuda.is_available() else "cpu")
    parser.add_argument("--precision", help="a comma list (default: fp32, and fp16 too on a GPU)")
    parser.add_argument("--layout", default="contiguous", choices=["contiguous", "channels_last"])
    parser.add_argument("--optimizer-impl", default="foreach", choices=["single", "foreach", "fused"])
    parser.add_argument("--size", choices=["full", "small", "tiny"], help="default: as for `ampbench run`")
    parser.add_argument("--rounds", type=int, default=10, help="10 or more")
    parser.add_argument("--steps-only", action="store_true", help="on a GPU, leave out graphs and operations")
    parser.add_argument("--json", type=Path, help="also write the rows here, as each comes")
    options = parser.parse_args()
    options.on_gpu = options.device != "cpu"
    options.size = options.size or ("full" if options.on_gpu else "small")
    options.precision = (options.precision or ("fp32,fp16" if options.on_gpu else "fp32")).lower().split(",")
    options.workloads = options.workloads or sorted(path.stem for path in BUILT_IN.glob("*.toml"))
    if options.rounds < 10 or not set(options.precision) <= set(_PRECISIONS):
        parser.error(f"--rounds must be 10 or more, and --precision among {', '.join(_PRECISIONS)}")
    if options.on_gpu and not (options.device.startswith("cuda") and torch.cuda.is_available()):
        parser.error(f"this PyTorch cannot use '{options.device}'; pass --device cpu")
    return options


def time_pair(programs: Path, name: str, precision: str, graph: bool, options: argparse.Namespace) -> Times:
    """Our rounds and PyTorch's. Only one pair is on the device at a time, or a 16 GB card would not hold them."""
    flags = [
        "--workload",
        name,
        "--device",
        options.device,
        "--size",
        options.size,
        "--layout",
        options.layout,
    ]
    flags += [
        "--precision",
        precision,
        *(["--graph", "on"] if graph else ["--optimizer-impl", options.optimizer_impl]),
    ]
    kind, form = "cuda" if options.on_gpu else "cpu", "fused" if graph else options.optimizer_impl
    with closing(OurSteps(programs, flags)) as ours:
        # Only now, so that a mistake in the file gets ampbench's message.
        workload = load_workload(name, options.size)
        theirs = eager_steps(workload, kind, precision, form, options.layout == "channels_last")
        return alternate([ours, theirs], options.rounds, 0 if options.on_gpu else 0.05)


def compare_steps(programs: Path, name: str, options: argparse.Namespace, errors: list[str]) -> Iterator[Row]:
    kind = "cuda" if options.on_gpu else "cpu"
    precisions = [
        one for one in options.precision if supports(kind, one) and (options.on_gpu or one != "tf32")
    ]
    fp32_ratios: list[float] = []
    for precision in sorted(precisions, key=lambda one: one != "fp32"):
        for graph in (False, True) if options.on_gpu and not options.steps_only else (False,):
            try:
                ours, theirs = time_pair(programs, name, precision, graph, options)
            except (OurError, RuntimeError) as error:
                errors.append(f"{name} {precision}: {error}")
                continue
            finally:
                if options.on_gpu:
                    torch.cuda.empty_cache()
            workload = load_workload(name, options.size)
            case = f"{workload.name} {precision}"
            apart = other_algorithm(workload, kind, precision, options.layout == "channels_last")
            medians = statistics.median(ours), statistics.median(theirs)
            yield Row(f"step, {_GRAPH}" if graph else "step", case, ratio(ours, theirs), *medians, apart)
            ratios = [a / b for a, b in zip(ours, theirs, strict=True)]
            if precision == "fp32" and not graph:
                fp32_ratios = ratios
            elif fp32_ratios and not graph:
                yield Row("speed-up over fp32", case, ratio(fp32_ratios, ratios), apart=apart)


def compare_operations(programs: Path, options: argparse.Namespace) -> Iterator[Row]:
    device = f"--device={options.device}"
    for precision in ("bf16", "fp8"):
        if not supports("cuda", precision):
            continue
        shape = "--shape=" + ",".join([str(_GEMM_SIDE)] * 3)
        flags = (
            device,
            shape,
            f"--precision={precision}",
            f"--benchmark_filter=forward/{precision}/",
            "--benchmark_repetitions=5",
        )
        product = square_products(_GEMM_SIDE, precision, "cuda")
        ours: list[float] = []
        theirs: list[float] = []
        # Five rounds at a time, since each of our runs starts a process.
        for _ in range(2):
            runs = benchmark_rows(programs, "bench_gemm", *flags, "--hold-queue")
            ours += [run["real_time"] / 1000 for run in runs if run["run_type"] == "iteration"]
            theirs += [product(60) for _ in range(5)]
        medians = statistics.median(ours), statistics.median(theirs)
        yield Row("GEMM rate", f"{_GEMM_SIDE} cubed, {precision}", ratio(theirs, ours), *medians)
    for program, pattern in {
        "bench_cast": "/134217728/",
        "bench_scaler": "(unscale|check)/gpt2",
        "bench_optimizer": "adamw/gpt2/f",
    }.items():
        flags = (
            device,
            "--precision=fp16,fp8" if program == "bench_cast" else "--precision=fp16",
            f"--benchmark_filter={pattern}",
            "--benchmark_repetitions=10",
            "--hold-queue",
        )
        shares: dict[str, list[float]] = {}
        for run in benchmark_rows(programs, program, *flags, "--benchmark_min_time=0.02"):
            if run["run_type"] == "iteration":
                shares.setdefault(run["run_name"].removesuffix("/manual_time"), []).append(
                    run["share_of_ceiling"]
                )
        for case, values in shares.items():
            yield Row("share of copy rate", case, median_interval(values))


def line(row: Row) -> str:
    times = [f"{ms:.3f}" if ms is not None else "" for ms in (row.ours_ms, row.pytorch_ms)]
    case = "".join(letter if letter.isprintable() else "?" for letter in row.case)
    return f"{row.measure:<20}{case:<30}{times[0]:>10}{times[1]:>12}  {row.ratio}"


def print_table(rows: list[Row]) -> None:
    print(f"{'measure':<20}{'case':<30}{'ours ms':>10}{'PyTorch ms':>12}  ours / PyTorch's [95%]")
    for reason in sorted({row.apart for row in rows}):
        if reason:
            print(f"\nListed apart, because {reason}:")
        print("\n".join(line(row) for row in rows if row.apart == reason))
    if steps := [row.ratio.median for row in rows if row.measure == "step" and not row.apart]:
        print(f"\nGeometric mean of the step ratios: {statistics.geometric_mean(steps):.2f}")


def main() -> int:
    options = parse_arguments()
    os.environ["OMP_NUM_THREADS"] = str(torch.get_num_threads())
    if options.on_gpu:
        torch.cuda.set_device(options.device if ":" in options.device else 0)
    device = (
        torch.cuda.get_device_name() if options.on_gpu else f"a CPU, {torch.get_num_threads()} threads each"
    )
    print(f"Measured on {device}, at {options.size} size, against PyTorch {torch.__version__}\n", flush=True)
    rows: list[Row] = []
    failed = False

    def keep(row: Row) -> None:
        """At once, so that a run that is cut short loses nothing."""
        rows.append(row)
        print(line(row), file=sys.stderr, flush=True)
        save()

    def save() -> None:
        if options.json:
            saved = {"device": device, "pytorch": torch.__version__, "rows": [asdict(row) for row in rows]}
            options.json.write_text(json.dumps(saved, indent=1) + "\n", encoding="utf-8")

    # Operations first: they take seconds, and a slow GEMM or kernel explains every step after it.
    for name in [*([None] if options.on_gpu and not options.steps_only else []), *options.workloads]:
        print(f"timing {name or 'operations'}", file=sys.stderr)
        errors: list[str] = []
        try:
            programs = find_programs()
            for row in (
                compare_steps(programs, name, options, errors)
                if name
                else compare_operations(programs, options)
            ):
                keep(row)
        except (OurError, RuntimeError) as error:
            errors.append(f"{name or 'operations'}: {error}")
        for message in errors:
            print(f"versus-pytorch: {message}", file=sys.stderr)
            failed = True
    save()
    print_table(rows)
    return 1 if failed or not rows else 0
