"""The wheel in fresh environments, and the examples as a user of it would run them.

The real pyproject.toml makes it, but from files that are already built: compiling again takes minutes.
"""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
import venv
import zipfile
from pathlib import Path

import pytest

INSTALL_THE_BUILD = """cmake_minimum_required(VERSION 3.22)
project(built NONE)
add_custom_target(ampbench_shipped)
install(SCRIPT {}/cmake_install.cmake ALL_COMPONENTS)
"""
RUN_THE_NOTEBOOK = """import json, sys
from IPython.core.interactiveshell import InteractiveShell
shell = InteractiveShell.instance()
for cell in json.load(open(sys.argv[1]))["cells"]:
    if cell["cell_type"] == "code":
        __import__("importlib").invalidate_caches()
        shell.run_cell("".join(cell["source"])).raise_error()
"""


def call(*command, cwd=None, **variables):
    done = subprocess.run(
        command, cwd=cwd, env=os.environ | variables, capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def wheel(repo, build, tmp_path_factory):
    source = tmp_path_factory.mktemp("source")
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(repo / name, source)
    shutil.copytree(repo / "python", source / "python")
    (source / "CMakeLists.txt").write_text(INSTALL_THE_BUILD.format(build))
    dist = tmp_path_factory.mktemp("dist")
    call(sys.executable, "-m", "pip", "wheel", source, "--no-deps", "--no-build-isolation", "-w", dist)
    (made,) = dist.iterdir()
    return made


@pytest.fixture(scope="module")
def bare(wheel, tmp_path_factory):
    folder = tmp_path_factory.mktemp("bare") / "my env"
    venv.create(folder, symlinks=True)
    call(
        sys.executable,
        "-m",
        "pip",
        "--python",
        folder / "bin/python",
        "install",
        "--no-index",
        "--no-compile",
        wheel,
    )
    return folder


def site_of(environment):
    (site,) = environment.glob("lib/python*/site-packages")
    return site


def test_it_is_small_and_holds_each_library_once(wheel, build):
    assert wheel.stat().st_size < 100_000_000
    names = zipfile.ZipFile(wheel).namelist()
    assert len([name for name in names if "libdnnl" in name]) == 1
    assert not [name for name in names if name.startswith("ampbench/python/")]
    assert wheel.name.split("-")[1] == call(build / "bin/ampbench", "--version").split()[1]


def test_it_needs_neither_a_compiler_nor_pytorch(bare, program_at):
    only_its_own = {"PATH": "/nowhere"}
    ampbench = program_at(bare / "bin/ampbench")
    assert {case["status"] for case in ampbench.cases("mlp", env=only_its_own)} == {"ok"}
    flags = "--device=cpu", "--size=tiny", "--benchmark_min_time=0.0001"
    assert "bytes_per_s" in program_at(bare / "bin/bench_cast")(*flags).stdout
    qualify = program_at(bare / "bin/ampbench-qualify")
    said = qualify("--quick", "--device=cpu", "--only=operations,script", "--out=out").stdout.split()
    assert (said[said.index("operations") + 1], said[said.index("script") + 1]) == ("passed", "skipped")


def test_it_prefers_the_libraries_beside_it_though_not_activated(bare, program_at):
    site = site_of(bare)
    needs = [name for path in site.glob("ampbench/lib/ampbench/*.needs") for name in path.read_text().split()]
    theirs = Path(sysconfig.get_path("purelib"), "nvidia")
    if not needs or not all(list(theirs.glob(f"*/lib/{name}")) for name in needs):
        pytest.skip("the tests' PyTorch has no libraries for this build's CUDA")
    (site / "nvidia").symlink_to(theirs)
    for program in (bare / "bin/ampbench", site / "ampbench/bin/ampbench"):
        done = program_at(program)("devices")
        lines = [line for line in (done.stdout + done.stderr).splitlines() if "libcu" in line]
        assert len(lines) >= len(needs) and all(str(site / "nvidia") in line for line in lines)


def test_the_examples_build_by_themselves(bare, program_at, tmp_path):
    prefix = call(bare / "bin/python", "-c", "import ampbench; print(ampbench.cmake_prefix_path)").strip()
    source = shutil.copytree(Path(prefix, "examples"), tmp_path / "source")
    call("cmake", "-S", source, "-B", tmp_path, "-G", "Ninja", f"-DCMAKE_PREFIX_PATH={prefix}")
    call("cmake", "--build", tmp_path)
    own_phases = program_at(tmp_path / "own_phases")
    own_phases("--device=cpu", "--budget=0", "--side=64", "--out=out")
    assert [list(case["phases"]) for case in own_phases.results()["cases"]] == [["fill", "sum"]] * 2
    if shutil.which("nvcc"):
        assert "it needs a GPU" in program_at(tmp_path / "own_kernel")("--device=cpu", code=1).stdout


def test_the_notebook_installs_it_and_then_the_script_gets_a_verdict(wheel, repo, tmp_path, program_at):
    environment = tmp_path / "env"
    venv.create(environment, symlinks=True)
    (site_of(environment) / "with_pytorch.pth").write_text(sysconfig.get_path("purelib"))
    shutil.copy(wheel, tmp_path)
    notebook = repo / "examples/quickstart.ipynb"
    call(environment / "bin/python", "-c", RUN_THE_NOTEBOOK, notebook, cwd=tmp_path, IPYTHONDIR=str(tmp_path))
    results = json.loads((tmp_path / "ampbench-report/results.json").read_text())
    assert [case["status"] for case in results["cases"]][-2:] == ["ok", "ok"]

    ampbench = program_at(environment / "bin/ampbench")
    script = "python", "-m", "ampbench.examples.train"
    done = ampbench("run", "--precision=as-is,fp32", "--budget=0", "--", *script, env={"PATH": "/nowhere"})
    assert "as written" in done.stdout.lower()
