"""What tools/test's last line says of skipped tests."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

PASSES = "def test_it(): pass"
SKIPS = "import pytest\ndef test_it(): pytest.skip('built without CUDA')"


@pytest.mark.parametrize(
    ("folder", "source", "required", "code", "ending"),
    [
        ("simulated_gpu", PASSES, "1", 0, "all passed"),
        (
            "simulated_gpu",
            SKIPS,
            "",
            0,
            "none failed. Tests skipped: 1 (the simulated GPU: built without CUDA)",
        ),
        (
            "simulated_gpu",
            SKIPS,
            "1",
            1,
            "FAILED: simulation. Tests skipped: 1 (the simulated GPU: built without CUDA)",
        ),
        (
            "traces",
            "import pytest\npytest.skip('no corpus', allow_module_level=True)",
            "1",
            0,
            "skipped: 1 (no corpus)",
        ),
    ],
)
def test_the_last_line(repo, tmp_path, folder, source, required, code, ending):
    (tmp_path / folder).mkdir()
    (tmp_path / folder / "test_it.py").write_text(source)
    subprocess.run([sys.executable, "-m", "pytest", "--junitxml=report.xml"], cwd=tmp_path, check=False)
    script = 'source "$ROOT/tools/lib/checks.sh"; venv=$VENV; note_skips "$REPORT"; finish_checks'
    variables = {
        "ROOT": str(repo),
        "VENV": str(Path(sys.executable).parents[1]),
        "REPORT": str(tmp_path / "report.xml"),
        "AMPBENCH_REQUIRE_SIMULATION": required,
    }
    done = subprocess.run(["bash", "-c", script], env=os.environ | variables, capture_output=True, text=True)
    assert done.returncode == code
    assert done.stderr.splitlines()[-1].endswith(ending)


def test_ci_requires_the_simulation(repo):
    assert "export AMPBENCH_REQUIRE_SIMULATION=1" in (repo / ".ci/run").read_text()
