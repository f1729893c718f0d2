import json

import pytest
from made_traces import Trace


@pytest.fixture
def explain(ampbench):
    """The JSON for traces that are files, or made ones."""

    def run(*traces):
        paths = [f"{i}.json" if isinstance(trace, Trace) else trace for i, trace in enumerate(traces)]
        for trace, path in zip(traces, paths, strict=True):
            if isinstance(trace, Trace):
                (ampbench.folder / path).write_text(json.dumps(trace.kineto()))
        found = json.loads(ampbench("explain", *paths, "--json").stdout)
        return found | {"causes": {finding["cause"]: finding["ms"] for finding in found["findings"]}}

    return run


@pytest.fixture
def recorded(repo):
    """PyTorch's own traces, from tools/make-traces."""
    return lambda name: repo / f"tests/harness/timeline/recorded/{name}.json.gz"
