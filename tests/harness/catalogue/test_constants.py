"""The shipped constants, against the published single operations, through the fit's own pipe."""

import os
import statistics
from pathlib import Path

import pytest


def test_published_16_bit_matmuls_are_forecast_far_better_than_by_their_bounds(repo, build, monkeypatch):
    folder = Path(os.environ.get("AMPBENCH_CORPUS", repo.parent / "shared/data")) / "timings"
    if not folder.exists():
        pytest.skip("AMPBENCH_CORPUS does not hold the published timings")
    monkeypatch.syspath_prepend(repo / "tools")
    from forecast_fit.operations import matmul_call
    from forecast_fit.runs import read_rows
    from forecast_fit.shipped import FIGURES, Model

    rows = [row for row in read_rows(folder / "gemm.csv") if row["dtype"].endswith("16")][::10]
    model = Model()
    for row in rows:
        model.add({"calls": [matmul_call(row)]}, row["gpu"], "fp32")
    figures = model.figures()
    forecast, bound = (
        statistics.median(
            abs(1000 * ms / float(row["time_us"]) - 1)
            for row, ms in zip(rows, figures[place::FIGURES], strict=True)
        )
        for place in (1, 3)
    )
    assert forecast < 0.15 < 0.3 < bound
