"""`plan` on a model and on a script, and the operations that are recorded for them."""

import json
import os
import sys
from collections import Counter

import ampbench
import pytest
import torch
from ampbench.agent.live_memory import LiveMemory
from ampbench.agent.model_operations import ModelStep
from ampbench.model_loop import call, default_loss
from ampbench.planning import plan
from torch import nn


@pytest.fixture(autouse=True)
def _on_the_path(build, monkeypatch):
    monkeypatch.setenv("PATH", f"{build / 'bin'}{os.pathsep}{os.environ['PATH']}")


def recorded(model, inputs, precision="fp32", layout="contiguous", real=False):
    optimizer = torch.optim.AdamW(model.parameters())
    return ModelStep(model, inputs, call, default_loss, optimizer, real).step(precision, "train", layout)


def counts(step):
    total = Counter()
    for one in step["calls"]:
        total[one["name"]] += one["count"]
    return total


class Mixed(nn.Module):
    def __init__(self):
        super().__init__()
        self.embedding, self.rnn = nn.Embedding(50, 16), nn.LSTM(16, 32, 2, batch_first=True)
        self.block = nn.TransformerEncoderLayer(32, 4, 64, batch_first=True, activation=nn.SiLU())

    def forward(self, tokens):
        return self.block(self.rnn(self.embedding(tokens))[0])


@pytest.mark.parametrize("real", [False, True])
def test_the_operations_are_cudas_and_not_the_cpus(real):
    step = recorded(Mixed(), torch.zeros(4, 8, dtype=torch.long), "fp16", real=real)
    names = counts(step)
    whole = "scaled_dot_product_attention", "_cudnn_rnn", "silu"
    assert [names[name + end] for name in whole for end in ("", "_backward")] == [1] * 6
    assert (names["native_dropout"], names["_foreach_addcdiv_"], names["bmm"], names["addcdiv_"]) == (
        3,
        1,
        0,
        0,
    )
    types = {
        one["name"]: one["inputs"][0]["type"]
        for one in step["calls"]
        if one["name"] in (*whole, "native_layer_norm")
    }
    assert types == dict.fromkeys(whole, "float16") | {"native_layer_norm": "float32"}


def test_a_convolution_hands_on_its_weights_layout():
    model = nn.Sequential(nn.Conv2d(3, 8, 3, padding=1), nn.ReLU())
    step = recorded(model, torch.zeros(2, 3, 4, 4), layout="channels_last")
    (relu,) = (one for one in step["calls"] if one["name"] == "relu")
    assert relu["inputs"][0]["strides"] == (128, 1, 32, 8)


def test_seven_billion_parameters_are_planned_without_memory():
    with torch.device("meta"):
        model = nn.Sequential(*(nn.Linear(16384, 16384, bias=False) for _ in range(26)))
        inputs = torch.empty(4096, 16384)
    small, large = plan(model, inputs, None, "adam", {"gpu": ["H100", "B200"], "precision": "bf16"}).json[
        "cases"
    ]
    weights = 26 * 16384**2
    assert (small["status"], small["modelled"]["largest_batch"], large["status"]) == (
        "out_of_memory",
        0,
        "ok",
    )
    # Weights, gradients, Adam's two moments, and the root that its foreach form takes of one.
    assert large["peak_bytes"] == pytest.approx(20 * weights, rel=0.01)
    assert large["modelled"]["largest_batch"] > 4096
    # Three matmuls for each layer but the first, at the B200's 2,250 TFLOP/s.
    assert large["forecast"]["step_ms"]["low"] > 77 / 26 * 2 * 4096 * weights / 2250e9
    assert large["subject"] == "pytorch" and large["forecast"]["speedup"]["low"] > 3


class Spectral(nn.Linear):
    def forward(self, x):
        y = super().forward(x)
        return torch.fft.rfft(y[y[:, 0] == y[:, 0]]).abs()


def test_a_model_that_needs_values_is_left_as_it_was_and_its_unknown_share_is_told():
    model = Spectral(64, 64).eval()
    weight = model.weight.detach().clone()
    result = plan(model, torch.ones(8, 64), None, None, {"gpu": "T4", "precision": "fp32"})
    forecast = result.json["cases"][0]["forecast"]
    assert "_fft_r2c" in forecast["unknown_operations"] and 0 < forecast["unknown_share"] < 1
    assert "does not know" in str(result)
    assert torch.equal(model.weight, weight) and model.weight.grad is None and not model.training


SCRIPT = """
import time, torch
class Slow(torch.utils.data.Dataset):
    def __len__(self): return 1000
    def __getitem__(self, index):
        time.sleep(0.05)
        return torch.ones(64)
model = torch.nn.Linear(64, 64)
optimizer = torch.optim.SGD(model.parameters(), lr=0.01)
for x in torch.utils.data.DataLoader(Slow(), batch_size=4):
    optimizer.zero_grad()
    model(x).square().mean().backward()
    time.sleep(0.03)
    optimizer.step()
"""


def test_a_scripts_own_time_and_its_loaders_are_kept(ampbench, tmp_path):
    (tmp_path / "train.py").write_text(SCRIPT)
    done = ampbench("plan", "--gpu=T4", "--precision=fp16,bf16", "--json", "--", sys.executable, "train.py")
    half, brain = json.loads(done.stdout)["cases"]
    forecast = half["forecast"]
    assert (half["subject"], half["batch"], forecast["limit"]) == ("pytorch", 4, "input")
    # Sleeps take at least their length, however busy the machine is.
    assert forecast["cpu_ms"] > 30 and forecast["step_ms"]["median"] > 230
    assert forecast["speedup"]["median"] < 1
    assert any("slowly" in note for note in brain["modelled"]["notes"])


def test_a_slice_of_a_dataset_counts_for_its_own_size():
    memory, dataset = LiveMemory(), torch.zeros(1000, 128)
    memory.note([dataset[:8]], [])
    assert memory.profile() == [8 * 128 * 4]


def test_a_product_with_a_vector_gains_nothing_from_tf32():
    model, flags = (
        nn.Linear(8192, 8192, device="meta"),
        {"gpu": "A100", "mode": "infer", "precision": "fp32,tf32"},
    )
    fp32, tf32 = plan(model, torch.ones(1, 8192), None, None, flags).json["cases"]
    assert fp32["forecast"]["gpu_ms"] < 1.1 * tf32["forecast"]["gpu_ms"]


def test_the_batch_of_a_model_that_may_be_sequence_first_is_not_guessed():
    with pytest.raises(ampbench.Error, match="batch_first=False"):
        plan(nn.LSTM(8, 8), torch.ones(50, 4, 8), None, None, {"gpu": "A100", "batch": 16})


def test_a_sparse_embedding_is_said_to_be_counted_as_dense():
    result = plan(nn.Embedding(100, 8, sparse=True), torch.arange(4), None, None, {"gpu": "A100"})
    assert "counted as dense" in " ".join(str(result).split())
