"""The Google Benchmark programs, on the CPU and on the simulated GPU."""

import csv
import io
import json
import subprocess

import pytest

PROGRAMS = ["gemm", "conv", "rnn", "attention", "norm", "cast", "scaler", "optimizer", "launch", "step"]
QUICK = "--size=tiny", "--benchmark_min_time=0.0001", "--steps=1"


def refuse_constant(name):
    raise AssertionError(f"JSON must not hold {name}")


@pytest.fixture
def bench(build, program_at):
    def run(name, *arguments, card=None):
        path = build / (f"tests/bench_{name}_simulated" if card else f"bin/bench_{name}")
        if card and not path.exists():
            pytest.skip("this build has no CUDA toolkit")
        flags = *QUICK, "--device=cuda" if card else "--device=cpu", "--benchmark_format=json"
        done = program_at(path)(*flags, *arguments, env={"AMPBENCH_SIMULATED_GPU": card or ""})
        return json.loads(done.stdout, parse_constant=refuse_constant)

    return run


def short_names(output):
    return [row["name"].split("/iterations")[0].removesuffix("/manual_time") for row in output["benchmarks"]]


@pytest.mark.parametrize("card", [None, "H100"])
@pytest.mark.parametrize("name", PROGRAMS)
def test_every_program_runs_in_every_precision(bench, name, card):
    models = {"step": ["--workload=mlp"], "optimizer": ["--shape=3,70"], "attention": ["--attention=unfused"]}
    if card:
        # cuDNN takes seconds to plan each shape, and the simulated GPU's own tests plan every kind.
        models["conv"] = ["--shape=2,3,7,6,8,3,2,1,1", "--layout=channels_last"]
    output = bench(name, *models.get(name, []), card=card)
    assert output["context"]["source"] == ("simulated" if card else "measured")
    assert (card or "") in output["context"]["device"]
    for row in output["benchmarks"]:
        assert not row.get("error_occurred"), row
        assert row["real_time"] >= 0 and row["share_of_ceiling"] >= 0
    words = {word for name in short_names(output) for word in name.split("/")}
    assert words & {"fp32", "tf32", "fp16", "bf16"} == {"fp32", "fp16", "bf16"} | (
        {"tf32"} if card else set()
    )


def test_counters_are_the_work_over_the_time(bench):
    output = bench("gemm", "--shape", "30x20x10", "--precision=fp32")
    assert short_names(output) == [
        f"gemm/30x20x10/{way}/fp32" for way in ("forward", "backward_data", "backward_weights")
    ]
    for row in output["benchmarks"]:
        seconds = row["real_time"] * 1e-6
        assert row["flops_per_s"] * seconds == pytest.approx(2 * 30 * 20 * 10)
        assert row["bytes_per_s"] * seconds == pytest.approx(4 * (30 * 20 + 20 * 10 + 30 * 10))


@pytest.mark.parametrize(
    ("name", "arguments", "multiplications"),
    [
        ("gemm", "--shape=17,33,5 --precision=fp8", 17 * 33 * 5),
        ("conv", "--shape=2,3,9,4,3,2,0,1", 2 * 4 * 4 * 3 * 3),
        ("conv", "--shape=2,3,4,5,6,4,3,1,1,1", 2 * 4 * (4 * 5 * 6) * 3 * 27),
        # Each input pixel meets the whole filter.
        ("conv", "--shape=2,3,4,5,6,2,2,0,1 --transposed", 2 * 3 * (4 * 5) * 6 * 4),
        ("attention", "--shape=2,5,4,8,2 --non-causal", 2 * (2 * 4 * 5 * 5 * 8)),
        ("attention", "--shape=2,5,4,8,2,7", 2 * (2 * 4 * 5 * 7 * 8)),
    ],
)
def test_each_form_of_convolution_and_attention_takes_a_shape(bench, name, arguments, multiplications):
    rows = bench(name, *arguments.split(), "--precision=fp32", "--benchmark_filter=forward")["benchmarks"]
    assert rows
    for row in rows:
        assert row["flops_per_s"] * row["real_time"] * 1e-6 == pytest.approx(2 * multiplications)


@pytest.mark.parametrize(
    ("fp8_us", "said"),
    [
        ((2, 0.5, 0.5), "FP8 pays from 32x32x32"),
        ((0.5, 2, 0.5), "FP8 pays from 64x64x64"),
        ((0.5, 0.5, 2), "FP8 does not pay up to 64x64x64"),
    ],
)
def test_the_report_marks_the_size_from_which_fp8_pays(bench, ampbench, fp8_us, said):
    sides = 16, 32, 64
    output = bench("gemm", *(f"--shape={side},{side},{side}" for side in sides), "--precision=bf16,fp8")
    for name, row in zip(short_names(output), output["benchmarks"], strict=True):
        size = sides.index(int(name.split("/")[1].split("x")[0]))
        row["real_time"] = {"bf16": 1, "fp8": 0.1, "fp8_with_scaling": fp8_us[size]}[name.split("/")[-1]]
    (ampbench.folder / "gemm.json").write_text(json.dumps(output))
    assert said in " ".join(ampbench("report", "gemm.json", "--out=out").stdout.split())
    assert said in (ampbench.folder / "out/report.html").read_text()


def test_a_step_has_a_row_for_each_phase_that_it_has(bench):
    phases = ["input", "forward", "backward", "scaler", "optimizer", "step"]
    assert short_names(bench("step", "--workload=linear", "--precision=fp32,fp16")) == [
        f"linear/{precision}/{phase}"
        for precision in ("fp32", "fp16")
        for phase in phases
        if (precision, phase) != ("fp32", "scaler")
    ]


@pytest.mark.parametrize("card", [None, "T4"])
def test_a_cold_cache_and_a_held_queue(bench, card):
    output = bench(
        "cast", "--cold-l2", "--hold-queue", "--precision=fp16", "--benchmark_filter=cast_up", card=card
    )
    assert (output["context"]["cold_l2"], output["context"]["hold_queue"]) == ("on", "on")
    assert [row.get("error_occurred") for row in output["benchmarks"]] == [None]


def test_every_row_has_the_same_columns_for_the_csv_reporter(build, program_at):
    done = program_at(build / "bin/bench_launch")(*QUICK, "--device=cpu", "--benchmark_format=csv")
    rows = list(csv.DictReader(io.StringIO(done.stdout)))
    assert {row["name"].split("/")[0] for row in rows} == {"launch", "sync", "read_back", "empty_phase"}


@pytest.mark.parametrize(
    ("name", "argument", "cause"),
    [
        ("gemm", "--shape=4,4", "takes ROWS,IN,OUT"),
        ("gemm", "--shape=4,0,4", "IN must be 1 or more"),
        ("gemm", "--shape=100000,100000,4", "over the limit"),
        ("conv", "--shape=1,3,4,4,4,3,1,0,2", "GROUPS must divide"),
        ("cast", "--presicion=fp16", "did you mean '--precision'?"),
        ("step", "--workload=resnet", "did you mean 'resnet50'?"),
    ],
)
def test_bad_usage(build, program_at, name, argument, cause):
    assert cause in program_at(build / f"bin/bench_{name}")("--device=cpu", argument, code=2).stderr


def test_the_step_server_answers_each_line(build):
    flags = "--serve", "--workload=linear", "--size=tiny", "--precision=fp16", "--device=cpu"
    done = subprocess.run(
        [build / "bin/bench_step", *flags], input="1\n5\n", capture_output=True, text=True, check=True
    )
    ready, *times = done.stdout.split()
    assert (ready, [float(ms) > 0 for ms in times]) == ("ready", [True, True])


def test_repetitions_give_valid_json_and_older_files_are_read(bench, ampbench):
    path = ampbench.folder / "cast.json"
    printed = bench("cast", "--precision=fp16", "--benchmark_repetitions=2", f"--benchmark_out={path}")
    saved = json.loads(path.read_text(), parse_constant=refuse_constant)
    assert short_names(saved) == short_names(printed)
    variations = [row for row in saved["benchmarks"] if row.get("aggregate_name") == "cv"]
    assert variations and all(row["flops_per_s"] == 0 for row in variations)
    table = ampbench("report", path, "--format=markdown").stdout
    for row in variations:
        row["flops_per_s"] = float("nan")
    path.write_text(json.dumps(saved))
    assert ampbench("report", path, "--format=markdown").stdout == table


@pytest.mark.parametrize(
    "line",
    [
        "ulimit -f 0; exec {} --benchmark_out=old.json",
        "exec {} --benchmark_out=/dev/full",
        "exec {} --benchmark_format=json >/dev/full",
    ],
)
def test_a_full_disk_fails_and_keeps_the_earlier_file(build, tmp_path, line):
    (tmp_path / "old.json").write_text("earlier")
    command = line.format(" ".join([str(build / "bin/bench_cast"), *QUICK, "--device=cpu"]))
    done = subprocess.run(["bash", "-c", command], cwd=tmp_path, capture_output=True, text=True, check=False)
    assert done.returncode == 1 and "cannot write" in done.stderr
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("old.json", "earlier")]
