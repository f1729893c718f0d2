"""The bundle, unpacked far from the build."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

GLIBC = re.compile(r"lib(c|dl|m|mvec|pthread|rt)\.so")


@pytest.fixture(scope="module")
def archive(program_at, repo, build):
    packer = program_at(repo / "tools/bundle")
    return Path(packer("--no-build", "bundle.tar.gz", env={"AMPBENCH_BUILD": str(build)}).stdout.strip())


@pytest.fixture(scope="module")
def bundle(archive, tmp_path_factory):
    folder = tmp_path_factory.mktemp("unpacked")
    subprocess.run(["tar", "xf", archive], cwd=folder, check=True)
    return (folder / "ampbench").rename(folder / "moved again")


def loaded_libraries(program, **variables):
    """As `devices` reports them, on a machine with a GPU or without."""
    done = program("devices", env=variables)
    found = re.findall(r"^  (?:loaded \w+|\w+_path): (.+)$", done.stdout + done.stderr, re.MULTILINE)
    # CUPTI is optional, and is taken from wherever there is one.
    return {Path(path).name: Path(path) for path in found if "libcupti" not in path}


@pytest.fixture
def nvidia(bundle, program_at):
    """The libraries that the CUDA module needs, where this machine has them."""
    needs = {name for path in bundle.glob("lib/ampbench/*.needs") for name in path.read_text().split()}
    if not needs:
        pytest.skip("built without CUDA")
    libraries = loaded_libraries(program_at(bundle / "bin/ampbench"))
    assert set(libraries) == needs
    return libraries


@pytest.fixture
def no_toolkit(tmp_path):
    (tmp_path / "empty").mkdir()
    hidden = dict.fromkeys(("AMPBENCH_CUDA_LIBRARY_PATH", "CONDA_PREFIX", "LD_LIBRARY_PATH"), "")
    return hidden | {"CUDA_HOME": str(tmp_path / "empty")}


def link_into(folder, library):
    """With the parts that cuDNN keeps beside it."""
    folder.mkdir(parents=True, exist_ok=True)
    for path in (library, *library.parent.glob(library.name.replace(".so", "_*.so"))):
        (folder / path.name).symlink_to(path)
    return folder / library.name


def test_it_is_small_and_holds_no_library_of_nvidia_or_glibc(archive, bundle, repo):
    assert archive.stat().st_size < 50_000_000
    names = os.listdir(bundle / "lib/ampbench")
    assert [name for name in names if GLIBC.match(name) or name.startswith(("libcu", "libnv"))] == []
    for part in ("benchmarks/workloads", "tests/fixtures", "tools/pytorch_peer", "tools/make-fixtures"):
        assert (bundle / part).exists() == (repo / part).exists()


def test_it_takes_only_glibc_from_the_machine(bundle, program_at):
    ampbench = program_at(bundle / "bin/ampbench")
    cases = ampbench.cases("mlp", env={"LD_DEBUG": "libs", "LD_DEBUG_OUTPUT": "linker"})
    assert {case["status"] for case in cases} == {"ok"}
    log = "".join(path.read_text() for path in ampbench.folder.glob("linker.*"))
    loaded = {Path(path).resolve() for path in re.findall(r"calling init: (.+)", log)}
    assert any(path.name.startswith("libdnnl") for path in loaded)
    foreign = {path.name for path in loaded if bundle not in path.parents}
    assert {name for name in foreign if not GLIBC.match(name) and not name.startswith("ld-")} == set()


@pytest.mark.parametrize(
    "shared_folder", ["cu13", None], ids=["CUDA 13's wheels", "a wheel for each library"]
)
def test_it_loads_nvidia_from_wheels_alone(bundle, program_at, nvidia, no_toolkit, tmp_path, shared_folder):
    packages = {"libcudart": "cuda_runtime", "libcublasLt": "cublas"}
    wheels = {}
    for name, library in nvidia.items():
        stem = name.split(".")[0]
        package = "cudnn" if stem == "libcudnn" else shared_folder or packages.get(stem, stem[3:])
        wheels[name] = link_into(tmp_path / "site-packages/nvidia" / package / "lib", library)
    ampbench = program_at(bundle / "bin/ampbench")
    variables = no_toolkit | {"PYTHONPATH": str(tmp_path / "site-packages")}
    assert loaded_libraries(ampbench, LD_DEBUG="libs", LD_DEBUG_OUTPUT="linker", **variables) == wheels
    # The linker's own account, in case it found a second copy through its cache.
    log = "".join(path.read_text() for path in ampbench.folder.glob("linker.*"))
    started = {Path(path) for path in re.findall(r"calling init: (.+)", log)}
    assert {path for path in started if path.name in wheels} == set(wheels.values())
    assert any(path.name.startswith("libampbench_cuda") for path in started)


@pytest.mark.parametrize(
    ("variable", "inside"), [("AMPBENCH_CUDA_LIBRARY_PATH", ""), ("CONDA_PREFIX", "lib")]
)
def test_it_loads_nvidia_from_a_named_place(
    bundle, program_at, nvidia, no_toolkit, tmp_path, variable, inside
):
    links = {name: link_into(tmp_path / "place" / inside, library) for name, library in nvidia.items()}
    variables = no_toolkit | {variable: str(tmp_path / "place")}
    assert loaded_libraries(program_at(bundle / "bin/ampbench"), **variables) == links


def test_a_missing_library_is_named_with_the_fix(bundle, program_at, nvidia, tmp_path):
    copy = shutil.copytree(bundle, tmp_path / "copy", symlinks=True)
    for needs in copy.glob("lib/ampbench/*.needs"):
        needs.write_text(needs.read_text() + "libabsent.so.1\n")
    done = program_at(copy / "bin/ampbench").quick_run("linear", "--device", "cuda", code=2)
    assert "needs libabsent.so.1" in done.stderr
    assert "AMPBENCH_CUDA_LIBRARY_PATH" in done.stderr


def test_its_qualify_passes_on_the_cpu(bundle, program_at):
    qualify = program_at(bundle / "tools/qualify")
    done = qualify(
        "--quick", "--device", "cpu", "--limit", 550, "--out", "out", env={"AMPBENCH_BUILD": "absent"}
    )
    assert re.findall(r"^(selftest|suite) +(\w+)", done.stdout, re.MULTILINE) == [
        ("selftest", "passed"),
        ("suite", "passed"),
    ]
    published, *others = sorted(os.listdir(qualify.folder / "out"))
    assert others == ["qualify.tar.gz", "summary.txt"]
    files = [path for path in (qualify.folder / "out" / published).rglob("*") if path.is_file()]
    assert {"suite.json", "gemm.json", "conv.json"} <= {path.name for path in files}
    for path in files:
        assert str(bundle) not in path.read_text() and f'"{os.uname().nodename}"' not in path.read_text()
    program_at(bundle / "bin/ampbench")(
        "report", qualify.folder / "out" / published / "suite.json", "--format=markdown"
    )
    listing = subprocess.check_output(["tar", "tf", qualify.folder / "out/qualify.tar.gz"], text=True)
    assert {"qualify/suite/run/results.json", "qualify/selftest/log.txt"} <= set(listing.split())


def test_it_holds_no_test_double_and_names_its_commit(bundle, program_at, repo):
    assert not [path for path in bundle.rglob("*") if "simulated" in path.name and path.suffix != ".md"]
    assert (bundle / "LICENSE").exists()
    version = program_at(bundle / "bin/ampbench")("--version").stdout
    assert re.search(r"\b([0-9a-f]{12}|unknown)\b", version) and "oneDNN" in version


@pytest.mark.parametrize(
    ("line", "offered"),
    [
        ("ex", "explain"),
        ("run --prec", "--precision"),
        ("run --precision fp32,b", "fp32,bf16"),
        ("accuracy res", "resnet50"),
    ],
)
def test_its_completion_works_in_bash(bundle, line, offered):
    typed = f"COMP_WORDS=(ampbench {line}); COMP_CWORD={len(line.split())}"
    script = f'. "$0"; {typed}; _ampbench; echo "${{COMPREPLY[@]}}"'
    file = bundle / "share/bash-completion/completions/ampbench"
    assert subprocess.check_output(["bash", "-c", script, file], text=True) == offered + "\n"
