"""A plain loop, with switches for the things that real ones do. It logs each step to steps.jsonl."""

import argparse
import contextlib
import json
import os
import time

import torch
from torch import nn
from torch.utils.data import DataLoader, Dataset

parser = argparse.ArgumentParser()
for name in ("loader", "forward", "backward", "optimizer", "evaluation"):
    parser.add_argument(f"--{name}-ms", type=float, default=0)
parser.add_argument("--workers", type=int, default=0)
parser.add_argument("--steps", type=int, default=10**9)
parser.add_argument("--epoch", type=int, default=200)
parser.add_argument("--accumulate", type=int, default=1)
parser.add_argument("--amp", choices=["fp16", "bf16", "switched-off", "island"])
parser.add_argument("--weights", default="float32")
parser.add_argument("--gain", type=float, default=1)
parser.add_argument("--crash-at", type=int)
parser.add_argument("--crash-in")
parser.add_argument("--exhaust-in")
parser.add_argument("--mistake", default="")
parser.add_argument("--skip-nan", action="store_true")
parser.add_argument("--compile", action="store_true")
args = parser.parse_args()


def pause(ms):
    if ms:
        time.sleep(ms / 1000)


class Batches(Dataset):
    """The same batch each time, so that losses can be compared."""

    x, y = torch.randn(8, 3, 8, 8, generator=torch.manual_seed(0)), torch.arange(8) % 4

    def __len__(self):
        return args.epoch

    def __getitem__(self, index):
        pause(args.loader_ms)
        return self.x.to(getattr(torch, args.weights)), self.y


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.conv = nn.Conv2d(3, 8, 3)
        self.island = nn.Linear(8, 8)
        self.head = nn.Linear(8, 4)

    def forward(self, x):
        pause(args.forward_ms)
        x = self.conv(x * args.gain).mean((2, 3)) / args.gain
        if args.backward_ms and x.requires_grad:
            x.register_hook(lambda _: pause(args.backward_ms))
        with torch.autocast("cpu", enabled=False):
            x = self.island(x.to(self.island.weight.dtype))
        return self.head(x)


class SlowSGD(torch.optim.SGD):
    def step(self, closure=None):
        pause(args.optimizer_ms)
        return super().step(closure)


def region():
    if args.amp == "island":
        return torch.autocast("cpu", enabled=False)
    dtype = torch.float16 if args.amp == "fp16" else torch.bfloat16
    return (
        torch.autocast("cpu", dtype, enabled=args.amp != "switched-off")
        if args.amp
        else contextlib.nullcontext()
    )


torch.set_num_threads(1)
torch.manual_seed(0)
net = Net().to(getattr(torch, args.weights))
model = torch.compile(net, backend="aot_eager") if args.compile else net
optimizer = (
    SlowSGD(net.parameters(), lr=0.1) if args.optimizer_ms else torch.optim.AdamW(net.parameters(), lr=0.01)
)
scheduler = torch.optim.lr_scheduler.LambdaLR(optimizer, lambda _: 1)
scaler = torch.amp.GradScaler("cpu") if args.amp == "fp16" else None
loader = DataLoader(Batches(), batch_size=None, num_workers=args.workers)
max_norm = torch.inf if args.mistake == "unscales-too-early" else 1.0
passes = 0
print("training begins")
with open("steps.jsonl", "a", buffering=1) as log:
    while passes < args.steps:
        given = 0
        for x, y in loader:
            given += 1
            if args.mistake == "scaler-each-step":
                scaler = torch.amp.GradScaler("cpu", init_scale=1024)
            with region():
                logits = model(x)
                loss = nn.functional.cross_entropy(logits, y)
            if passes == args.crash_at or str(logits.dtype) == f"torch.{args.crash_in}":
                raise ValueError("a label is out of range")
            if str(logits.dtype) == f"torch.{args.exhaust_in}":
                torch.empty(2**60, dtype=torch.uint8)
            if args.skip_nan and not loss.isfinite():
                passes += 1
                continue
            (scaler.scale(loss) if scaler else loss).backward()
            passes += 1
            if args.mistake == "unscales-too-early" and passes % 2:
                scaler.unscale_(optimizer)
                continue
            if passes % args.accumulate:
                continue
            if args.mistake == "clears-before-step":
                optimizer.zero_grad()
            if scaler and args.mistake not in (
                "clips-before-unscale",
                "steps-on-scaled",
                "unscales-too-early",
            ):
                scaler.unscale_(optimizer)
            by_hand = net.head.weight.grad.norm().item() if net.head.weight.grad is not None else None
            norm = nn.utils.clip_grad_norm_(net.parameters(), max_norm).item()
            seen = {
                "type": str(logits.dtype),
                "norm": norm,
                "by_hand": by_hand,
                "loss": loss.item(),
                "pid": os.getpid(),
            }
            seen |= {"nhwc": not net.conv.weight.is_contiguous(), "benchmark": torch.backends.cudnn.benchmark}
            seen |= {"fused": bool(optimizer.param_groups[0].get("fused")), "training": net.training}
            log.write(json.dumps(seen) + "\n")
            if scaler and args.mistake != "steps-on-scaled":
                scaler.step(optimizer)
                scaler.update()
            else:
                optimizer.step()
            scheduler.step()
            optimizer.zero_grad()
            if passes == args.steps:
                break
        else:
            assert given == args.epoch, "every epoch has all its batches"
        if args.evaluation_ms:
            with torch.no_grad():
                model(x).numpy()
            pause(args.evaluation_ms)
