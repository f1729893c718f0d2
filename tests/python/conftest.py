import os

import pytest


@pytest.fixture(autouse=True)
def _on_the_path(build, monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", f"{build / 'bin'}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.chdir(tmp_path)
