"""No figure and no algorithm depends on which cases came before."""

from pathlib import Path

import pytest
from simulated_program import PROGRAM, Case, needs_cuda, run

pytestmark = [
    needs_cuda,
    pytest.mark.skipif(
        not (PROGRAM.with_name("simulated_gpu") / "libcuda.so.1").exists(),
        reason="built without cuDNN 9.8 or later, or without cudnn-frontend",
    ),
]


def one_convolution(folder: Path, groups: int) -> Path:
    path = folder / "one.toml"
    path.write_text(f"""
name = "one"
batch = 1
input = [32, 8, 8]
loss = "mse"
optimizer = {{ kind = "sgd", lr = 1e-3 }}
layer = [{{ kind = "conv2d", out = 32, kernel = 3, padding = 1, groups = {groups}, bias = false }}]
[sizes.tiny]
""")
    return path


def choices(case: Case) -> list[Case]:
    return [record["heuristic"] for record in case["convolutions"]]


def test_a_neighbour_never_changes_an_algorithm(tmp_path: Path) -> None:
    cases = f"{one_convolution(tmp_path, 1)} --precision fp32 --layout channels_last,contiguous --no-cupti"
    first, last = run(tmp_path / "roomy", cases, card="T4").cases
    assert max(choice["workspace_bytes"] for choice in choices(last)) > last["peak_bytes"] / 3
    # Either case fits alone. Together their tensors and batches fit, but not the last one's workspace.
    memory = 2 * last["peak_bytes"]
    tight = run(tmp_path / "tight", cases, card="T4", fault=f"memory={memory}")
    assert [case["status"] for case in tight.cases] == ["ok", "ok"]
    assert [choices(case) for case in tight.cases] == [choices(first), choices(last)]


@pytest.mark.parametrize("cache", ["empty", "off"])
def test_twins_report_the_same_compilation(
    tmp_path: Path, monkeypatch: pytest.MonkeyPatch, cache: str
) -> None:
    monkeypatch.setenv("CUDA_CACHE_PATH", str(tmp_path / "cache"))
    monkeypatch.setenv("CUDA_CACHE_DISABLE", "1" if cache == "off" else "0")
    cases = "--precision bf16 --layout channels_last --autotune off,on --optimizer sgd,adam"
    done = run(tmp_path / "out", f"{one_convolution(tmp_path, 32)} {cases}", card="H100")
    twins = [case for case in done.cases if case["precision"] == "bf16"]
    assert [case["compile_cache"] for case in twins] == [cache] * 4
    assert any(choice["compiled"] for choice in choices(twins[0]))
    # Those engines' kernels name no type.
    assert "amp-inactive" not in {finding["cause"] for finding in done.results["findings"]}
    assert len({case["compile_ms"] for case in twins}) == 1
    assert twins[0]["setup_ms"] < twins[0]["compile_ms"]
    one, other = (case["search"] for case in twins if case["search"])
    assert one["compile_ms"] == other["compile_ms"] > 0
    # Without a cache each start compiles, so the payback has to count it.
    assert [search["build_ms"] > search["compile_ms"] for search in (one, other)] == [cache == "off"] * 2


def test_a_cache_with_entries_is_recorded(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    (tmp_path / "cache/0").mkdir(parents=True)
    monkeypatch.setenv("CUDA_CACHE_PATH", str(tmp_path / "cache"))
    (case,) = run(tmp_path, "linear --precision fp32").cases
    assert (case["compile_cache"], case["compile_ms"]) == ("filled", 0)


@pytest.mark.parametrize(
    ("card", "flag", "measured"),
    [("A100", "", True), ("T4", "", False), ("T4", "--precision torch-default", True)],
)
def test_torch_default_is_left_out_where_it_repeats_fp32(
    tmp_path: Path, card: str, flag: str, measured: bool
) -> None:
    done = run(tmp_path, f"{one_convolution(tmp_path, 1)} {flag} --no-cupti", card=card)
    assert done.status == 0 and done.results["complete"]
    assert ("torch-default" in done.statuses()) == measured


def test_the_default_suite_compiles_nothing_and_says_so(tmp_path: Path) -> None:
    last_workload = (
        "--shard 9/9 --precision bf16 --layout channels_last --autotune off --mode infer --no-cupti"
    )
    done = run(tmp_path, last_workload, card="H100")
    assert done.statuses("workload") == {"mobilenet-v2": "ok"}
    assert done.cases[-1]["compile_ms"] == 0
    assert any(choice["stands_in"] for choice in choices(done.cases[-1]))
    assert "and so does `ampbench run mobilenet-v2`" in " ".join(done.stdout.split())
