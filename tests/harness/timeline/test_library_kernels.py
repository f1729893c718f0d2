"""The names of matmul, convolution and attention kernels in the installed libraries."""

import importlib.util
import os
import re
import shutil
import subprocess
from collections import Counter
from pathlib import Path

import pytest

LIBRARIES = {
    "cuBLAS": ["libcublasLt.so.*"],
    "cuDNN": ["libcudnn_engines_precompiled.so.*"],
    "PyTorch": ["libtorch_cuda.so"],
}
# A library holds a kernel's name bare, or as the mangled symbol of a function template.
BARE = re.compile(r"(sm\d+_xmma|cutlass3x_sm|cutlass_|ampere_|turing_|volta_|fmha_[a-z]+_fp8)\w+")
TEMPLATE = re.compile(
    r"void [\w:]*(kernel|Kernel|engine|convolve|gemm_largek|fmha_cutlass)\w*<.*|fmha_cutlass.*"
)
HEAVY = re.compile(r"gemm|gemv|conv(?!ert)|[dw]grad|fprop|[sh0-9]cudnn|flash_[fb]wd|fmha")
# Host functions, and what only sounds like a matmul.
OTHER = re.compile(
    r"void (at::native::(?!conv_depthwise|tinygemm)|std::|at_cuda_detail|\S*(launch|run_|set_|_impl))"
    r"|batchnorm"
)
# What a name may be read as, if it spells out the type. A wider one may be the result's.
SPELT = {
    "fp8": r"e4m3|e5m2|fp8|_f8_",
    "bf16": r"bf16|bfloat16",
    "fp16": r"(?<!b)f16|fp16|half|h884|s884|h1688|h16816|h161616|hgemm|hcudnn",
    "tf32": r"tf32|tfloat32|tensorop_[sc]1688",
    "fp32": r"f32|fp32|float|sgemm|cgemm|scudnn",
    "other": r"int8|i8|s8|u8|i16832|icudnn|e2m|e3m|f64|double|dgemm|zgemm|[dz]884",
}


def installed(patterns):
    torch = importlib.util.find_spec("torch")
    site = [Path(torch.origin).parents[1]] if torch else []
    cuda = Path(os.environ.get("CUDA_HOME", "/usr/local/cuda"))
    folders = [
        *cuda.glob("lib*"),
        *(lib for top in site for end in ("torch", "nvidia/*") for lib in top.glob(f"{end}/lib")),
    ]
    return next(
        (path for folder in folders for pattern in patterns for path in sorted(folder.glob(pattern))), None
    )


def kernel_names(library):
    script = """strings -n 20 "$1" | grep -E 'emm|emv|onv|grad|prop|cudnn|flash|fmha' |
        grep -E '^[A-Za-z_][A-Za-z0-9_]+$' | c++filt"""
    lines = subprocess.run(
        ["sh", "-c", script, "-", library],
        env=os.environ | {"LC_ALL": "C"},
        capture_output=True,
        text=True,
        check=True,
    ).stdout.replace("(anonymous namespace)::", "")
    return sorted(
        name
        for name in set(lines.splitlines())
        if (BARE.fullmatch(name) or TEMPLATE.fullmatch(name))
        and HEAVY.search(name.split("(")[0])
        and not OTHER.search(name)
    )


@pytest.mark.parametrize("library", LIBRARIES)
def test_real_names_are_known_and_never_given_a_type_that_they_contradict(ampbench, library):
    path = installed(LIBRARIES[library])
    if not path or not shutil.which("c++filt"):
        pytest.skip(f"{library}'s GPU library, or binutils, is not installed")
    names = kernel_names(path)
    assert len(names) > 1000
    program = ampbench.path.parents[1] / "tests/classify_kernels"
    done = subprocess.run([program], input="\n".join(names), capture_output=True, text=True, check=True)
    facts = dict(zip(names, map(str.split, done.stdout.splitlines()), strict=True))
    unknown = [name for name, (kind, _) in facts.items() if kind == "unknown"]
    print(library, len(names), "names,", len(unknown), "unknown;", Counter(map(tuple, facts.values())))
    assert len(unknown) < 0.02 * len(names), Counter(name[:50] for name in unknown).most_common(12)

    def contradicts(name, type_):
        spelt = [one for one, pattern in SPELT.items() if re.search(pattern, name, re.IGNORECASE)]
        narrow = set(spelt) - {"fp32", "other"}
        return type_ not in spelt or (
            type_ == "fp32" and bool(narrow) and not re.search("9xbf16|bf16x9", name)
        )

    assert [
        (name, type_) for name, (_, type_) in facts.items() if type_ != "unknown" and contradicts(name, type_)
    ][:5] == []
