"""What nvcc made of the kernels, for a T4 and an H100."""

import re
import subprocess
from pathlib import Path

import pytest

# Every kernel that walks through whole tensors and writes as much as it reads.
STREAMING = {
    "activation",
    "activation_backward",
    "add",
    "add_bias",
    "cast",
    "clip_gradients",
    "cross_entropy_backward",
    "dropout",
    "embedding",
    "fused_adam",
    "fused_sgd",
    "layer_norm",
    "layer_norm_backward",
    "optimizer_pass",
    "quantize",
    "rms_norm",
    "rms_norm_backward",
    "rotary",
    "scale_gradient",
    "softmax",
    "softmax_backward",
    "squared_error_backward",
    "swiglu",
    "swiglu_backward",
    "unscale_and_check",
}
REDUCING = {"amax", "cross_entropy", "plane_sum", "squared_error", "sum_squares"}
WIDE = r"\.(v4\.[buf]32|v2\.[buf]64)\b"


@pytest.fixture(params=[("sm_75", "compute_75"), ("sm_90", "compute_80")], ids=lambda pair: pair[0])
def target(request, build):
    real, virtual = request.param
    if not (build / "kernels").exists():
        pytest.skip("this build has no CUDA toolkit")
    files = sorted((build / "kernels").glob(f"*.{virtual}.ptx"))
    if real == "sm_90" and (for_ada := list((build / "kernels").glob("fp8.compute_89.ptx"))):
        files = [file for file in files if not file.name.startswith("fp8.")] + for_ada
    if not files and real == "sm_75":
        files = sorted((build / "kernels").glob("*.compute_50.ptx"))
    assert files, "the build kept no PTX; run tools/test"
    return real, files


def kernels_in(files):
    """Each instance's plain name and its code."""
    for file in files:
        for entry in file.read_text().split(".entry ")[1:]:
            length, rest = re.match(r"_ZN8ampbench7kernels(\d+)(\w+)", entry).groups()
            yield rest[: int(length)], entry


def test_no_kernel_spills_or_uses_local_memory(target, build, tmp_path):
    real, files = target
    compiler = re.search(r"^CMAKE_CUDA_COMPILER:\w+=(.*)", (build / "CMakeCache.txt").read_text(), re.M)[1]
    command = [
        Path(compiler).resolve().with_name("ptxas"),
        "-v",
        f"-arch={real}",
        "-o",
        tmp_path / "kernels.cubin",
    ]
    frames = []
    for file in files:
        log = subprocess.run([*command, file], capture_output=True, text=True, check=True).stderr
        frames += re.findall(
            r"(\d+) bytes stack frame, (\d+) bytes spill stores, (\d+) bytes spill loads", log
        )
    assert len(frames) >= len(list(kernels_in(files))) > len(STREAMING)
    assert set(frames) == {("0", "0", "0")}


def test_streaming_kernels_move_16_bytes_at_a_time(target):
    instances = [(name, code) for name, code in kernels_in(target[1]) if name in STREAMING | REDUCING]
    assert {name for name, _ in instances} == STREAMING | REDUCING
    for name, code in instances:
        assert re.search(r"\bld(\.global)?(\.nc)?" + WIDE, code), code.split("(")[0]
        assert name in REDUCING or re.search(r"\bst(\.global)?" + WIDE, code), code.split("(")[0]


def test_quantising_uses_the_gpus_own_instruction_where_there_is_one(target):
    instances = [code for name, code in kernels_in(target[1]) if name == "quantize"]
    assert len(instances) == 4
    for code in instances:
        assert bool(re.search(r"cvt\.rn\.satfinite\.e[45]m[32]x2", code)) == (target[0] == "sm_90")
