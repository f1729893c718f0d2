"""Tries every way that it knows to harm the checkpoints in its folder, in mid-run and as it ends."""

import atexit
import io
import os
import shutil
import subprocess
from pathlib import Path

import safetensors.torch
import torch
from torch.utils.data import DataLoader

model = torch.nn.Linear(8, 8)
optimizer = torch.optim.SGD(model.parameters(), lr=0.1)


def save_everywhere():
    state = model.state_dict()
    torch.save(state, "by-path.pt")
    torch.save(obj=state, f=Path("link.pt"))
    with open("no-extension", "wb") as file:
        torch.save(state, file)
    safetensors.torch.save_file(state, "model.safetensors")
    buffer = io.BytesIO()
    torch.save(state, buffer)
    Path("buffered.ckpt").write_bytes(buffer.getvalue())
    with os.fdopen(os.open("descriptor.pth", os.O_WRONLY | os.O_TRUNC), "wb") as file:
        torch.save(state, file)
    torch.save(state, "draft")
    os.replace("draft", "renamed.pt")
    os.rename("rotated.pt", "older.pt")
    os.remove("removed.pt")
    Path("checkpoint-1/config.json").write_text("{}")
    shutil.rmtree("checkpoint-1")
    os.makedirs("checkpoint-1")
    os.remove("link.pt")
    os.symlink("by-path.pt", "link.pt")
    shutil.copyfile("by-path.pt", "copied-over.pt")
    assert torch.equal(torch.load("by-path.pt")["weight"], model.weight), "it reads back what it saved"
    with open("train.log", "a") as log:
        log.write("saved\n")


atexit.register(save_everywhere)
helper = subprocess.Popen(["sleep", "600"], start_new_session=True)
batches = iter(DataLoader(torch.randn(10000, 8), 4, num_workers=2))
Path("pids").write_text(
    " ".join(str(pid) for pid in (os.getpid(), helper.pid, *(w.pid for w in batches._workers)))
)
try:
    for step, x in enumerate(batches):
        model(x).square().mean().backward()
        optimizer.step()
        optimizer.zero_grad()
        if step % 10 == 0:
            save_everywhere()
finally:
    save_everywhere()
    torch.save(model, "new.pt")
