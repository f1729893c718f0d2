"""The simulated GPU's kernel names are NVIDIA's own."""

import mmap
import re
from pathlib import Path

import pytest
from simulated_program import PROGRAM, ROOT, needs_cuda, run

pytestmark = needs_cuda
# The libraries put these together at run time, from the parts on the right.
ASSEMBLED = {
    "nvjet_sm90_": ["nvjet_sm90_%s_%dx%d_%dx%d_%dx%d_%c_"],
    "cudnn_generated_": ["cudnn_generated", "_fort_native_sdpa", "_flash_fprop"],
}


def test_each_name_is_in_an_installed_library() -> None:
    cache = (PROGRAM.parents[1] / "CMakeCache.txt").read_text()
    found = dict(re.findall(r"^(CUDNN_LIBRARY|CUDA_cublasLt_LIBRARY):\w+=(/.*)$", cache, re.MULTILINE))
    cudnn = Path(found.get("CUDNN_LIBRARY", "/none")).resolve().parent
    blas = Path(found["CUDA_cublasLt_LIBRARY"]).resolve()
    if ".so.13" not in blas.name or not (cudnn / "libcudnn_ops.so.9").exists():
        pytest.skip("the names are those of cuBLAS 13 and cuDNN 9")
    source = (ROOT / "tests/simulated_gpu/doubles/kernel_names.cpp").read_text()
    missing = set()
    for name in re.findall(r'"(\w+)"', source):
        missing.update(next((parts for start, parts in ASSEMBLED.items() if name.startswith(start)), [name]))
    assert len(missing) > 30
    parts = ("ops", "engines_runtime_compiled", "adv", "engines_precompiled")
    for library in [*(cudnn / f"libcudnn_{part}.so.9" for part in parts), blas]:
        with library.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
            missing = {name for name in missing if content.find(name.encode()) < 0}
    assert missing == set()


@pytest.mark.parametrize("card", ["H100", "A100"])
def test_amp_is_seen_to_be_active_by_those_names(tmp_path: Path, card: str) -> None:
    done = run(tmp_path, "mlp --precision=fp32,tf32,fp16,bf16", card=card)
    assert [case["activity"]["step"]["tensor_core_share"] for case in done.cases] == [0, 1, 1, 1]
    assert "amp-inactive" not in {finding["cause"] for finding in done.results["findings"]}
