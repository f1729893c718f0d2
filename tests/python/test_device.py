"""The agent's CUDA calls and its clocks, on a fake of torch.cuda in which no real time passes."""

from types import SimpleNamespace
from unittest.mock import create_autospec

import pytest
import torch
from ampbench.agent import clocks
from ampbench.agent.device import Cuda
from ampbench.agent.nvtx import Ranges
from ampbench.agent.patches import Patches
from ampbench.agent.settings import impose_tf32, tf32_switches


class Card:
    """Work runs in order once it is launched. The calls have the real ones' signatures."""

    def __init__(self, capability=(9, 0)):
        self.now = self.busy_until = 0.0
        self.cuda = create_autospec(torch.cuda)
        self.cuda.synchronize.side_effect = lambda index: setattr(self, "now", max(self.now, self.busy_until))
        self.cuda.Event = self.event
        self.cuda.get_device_capability.return_value = capability
        self.cuda.get_device_properties.return_value = SimpleNamespace(
            name="NVIDIA H100",
            major=capability[0],
            minor=capability[1],
            multi_processor_count=132,
            total_memory=80 << 30,
        )

    def launch(self, issue_ms, run_ms):
        self.now += issue_ms
        self.busy_until = max(self.now, self.busy_until) + run_ms

    def event(self, enable_timing=False):
        def record(stream):
            assert stream is self.cuda.current_stream.return_value
            event.at = max(self.now, self.busy_until)

        def elapsed_time(end):
            assert enable_timing and end.at <= self.now, (
                "CUDA refuses an event that the device has not reached"
            )
            return end.at - event.at

        event = SimpleNamespace(record=record, elapsed_time=elapsed_time)
        return event


def sample_under(kind, monkeypatch):
    card = Card()
    monkeypatch.setattr(clocks, "now_ms", lambda: card.now)
    device = Cuda(1, card.cuda)
    clock = kind(device, Ranges({}))
    clock.begin()
    for phase, run_ms in (("forward", 8), ("backward", 16)):
        clock.mark(phase)
        card.launch(1, run_ms)
    clock.end()
    syncs = card.cuda.synchronize.call_count
    device.synchronize()
    assert {
        call.args for call in card.cuda.synchronize.call_args_list + card.cuda.current_stream.call_args_list
    } == {(1,)}
    return clock.sample(), syncs


def test_a_whole_step_is_the_devices_time_and_adds_no_sync(monkeypatch):
    assert sample_under(clocks.Clock, monkeypatch) == ({"ms": 25}, 0)


def test_a_synced_phase_includes_its_own_work_and_no_others(monkeypatch):
    assert sample_under(clocks.SyncedClock, monkeypatch)[0]["spans"] == [
        {"phase": "forward", "host_ms": 1, "device_ms": 9},
        {"phase": "backward", "host_ms": 1, "device_ms": 17},
    ]


def test_phases_in_flight_show_how_far_the_device_is_behind(monkeypatch):
    sample, syncs = sample_under(clocks.InFlightClock, monkeypatch)
    assert syncs == 1
    assert sample["spans"] == [
        {"phase": "forward", "host_ms": 1, "wait_ms": 0, "device_ms": 9, "backlog_ms": 8},
        {"phase": "backward", "host_ms": 1, "wait_ms": 0, "device_ms": 16, "backlog_ms": 23},
    ]
    assert "item" not in vars(torch.Tensor)


@pytest.mark.parametrize(
    ("capability", "types"),
    [((3, 7), "fp32"), ((6, 1), "fp32"), ((7, 5), "fp32 fp16"), ((8, 0), "fp32 fp16 tf32 bf16")],
)
def test_a_cards_precisions_follow_its_capability(capability, types):
    assert Cuda(0, Card(capability).cuda).native_precisions() == types.split()


def test_memory_profiling_and_the_description_are_of_the_models_own_card():
    cuda = Card().cuda
    cuda.max_memory_allocated.return_value = 1234
    device = Cuda(1, cuda)
    device.reset_peak()
    device.set_profiling(True)
    assert device.peak_bytes() == 1234
    for call in (cuda.reset_peak_memory_stats, cuda.max_memory_allocated):
        call.assert_called_once_with(1)
    assert (cuda.profiler.start.call_count, cuda.profiler.stop.call_count) == (1, 0)
    assert device.describe() == {
        "kind": "cuda",
        "id": "cuda:1",
        "name": "NVIDIA H100",
        "compute_capability": "9.0",
        "processors": 132,
        "memory_bytes": 80 << 30,
        "l2_bytes": 0,
        "uuid": "",
    }


def test_strict_fp32_overrules_the_switch_that_all_others_inherit(monkeypatch):
    monkeypatch.setattr(torch.backends, "fp32_precision", "tf32")
    with Patches() as patches:
        impose_tf32(patches, matmul=False, cudnn=False)
        assert tf32_switches() == (False, False)
    assert tf32_switches() == (True, True)
    monkeypatch.undo()
    assert (tf32_switches(), torch.get_float32_matmul_precision()) == ((False, True), "highest")
