"""What PyTorch 2.1 lacks is taken from the installed one."""

import ampbench
import pytest
import torch
from torch import nn


@pytest.mark.parametrize(
    ("command", "flags"),
    [
        (ampbench.run, {"mode": "infer", "budget": 0}),
        (ampbench.accuracy, {}),
        (ampbench.plan, {"gpu": "A100"}),
    ],
)
def test_fp16_on_the_cpu_is_refused_and_the_rest_is_answered(monkeypatch, command, flags):
    monkeypatch.delattr(torch.amp, "GradScaler", raising=False)
    result = command(nn.Linear(8, 8), torch.ones(8, 8), precision=["fp32", "fp16", "bf16"], **flags)
    text = " ".join(str(result).split())
    assert "FP16 on a CPU needs PyTorch 2.3 or later" in text
    assert " fp16 unsupported" in text.replace(" - unsupported", " unsupported")
    assert "failed" not in text


def test_cudas_rules_come_and_go_without_newer_helpers(monkeypatch):
    from ampbench.agent.cuda_autocast import cuda_rules

    monkeypatch.delattr(torch._C, "_IncludeDispatchKeyGuard", raising=False)
    x = torch.ones(2, 2, dtype=torch.bfloat16)
    for _ in range(2):
        with cuda_rules(), torch.autocast("cpu", torch.bfloat16):
            assert (x.exp().dtype, x.to("meta").exp().dtype) == (torch.float32, torch.float32)
        with torch.autocast("cpu", torch.bfloat16):
            assert x.exp().dtype == torch.bfloat16
