"""One small model under each kind of loop. Usage: frameworks.py KIND"""

import sys
import time

import torch
from torch import nn
from torch.utils.data import DataLoader, TensorDataset

FORWARD_MS = 10
torch.set_num_threads(1)
torch.manual_seed(0)
DATA = TensorDataset(torch.randn(4000, 16), torch.randint(4, (4000,)))


class Net(nn.Module):
    def __init__(self, inputs=16, outputs=4):
        super().__init__()
        self.hidden = nn.Linear(inputs, 32)
        self.head = nn.Linear(32, outputs)

    def forward(self, x, labels=None):
        time.sleep(FORWARD_MS / 1000)
        logits = self.head(self.hidden(x).relu())
        return logits if labels is None else {"loss": nn.functional.cross_entropy(logits, labels)}


def trainer():
    from transformers import Trainer, TrainingArguments

    options = TrainingArguments("trainer", use_cpu=True, report_to=[], save_steps=25, save_total_limit=1)
    Trainer(Net(), options, train_dataset=[{"x": x, "labels": y} for x, y in DATA]).train()


def lightning():
    import lightning

    class Classifier(lightning.LightningModule):
        def __init__(self):
            super().__init__()
            self.net = Net()

        def training_step(self, batch, index):
            return nn.functional.cross_entropy(self.net(batch[0]), batch[1])

        def configure_optimizers(self):
            return torch.optim.Adam(self.parameters())

    trainer = lightning.Trainer(max_epochs=50, gradient_clip_val=1.0, accelerator="cpu", logger=False)
    trainer.fit(Classifier(), DataLoader(DATA, 8))


def accelerate():
    from accelerate import Accelerator

    accelerator = Accelerator(cpu=True, mixed_precision="bf16")
    model = Net()
    model, optimizer, loader = accelerator.prepare(
        model, torch.optim.AdamW(model.parameters()), DataLoader(DATA, 8)
    )
    for x, y in loader:
        accelerator.backward(model(x, y)["loss"])
        accelerator.clip_grad_norm_(model.parameters(), 1.0)
        optimizer.step()
        optimizer.zero_grad()


def gan():
    class Generator(Net):
        pass

    generator, critic = Generator(8, 16), nn.Sequential(nn.Linear(16, 1))
    optimizers = [torch.optim.Adam(model.parameters()) for model in (critic, generator)]
    for real, _ in DataLoader(DATA, 8):
        fake = generator(torch.randn(8, 8))
        optimizers[0].zero_grad()
        nn.functional.softplus(-critic(real)).mean().backward()
        nn.functional.softplus(critic(fake.detach())).mean().backward()
        optimizers[0].step()
        optimizers[1].zero_grad()
        nn.functional.softplus(-critic(fake)).mean().backward()
        assert generator.head.weight.grad.abs().max() < 100, "the gradients are unscaled"
        optimizers[1].step()


def distributed(wrap):
    torch.distributed.init_process_group("gloo")
    model = wrap(Net())
    optimizer = torch.optim.SGD(model.parameters(), lr=0.01)
    for step, (x, y) in enumerate(DataLoader(DATA, 8)):
        optimizer.zero_grad()
        model(x, y)["loss"].backward()
        optimizer.step()
        if step % 7 == 0 and torch.distributed.get_rank() == 0:
            torch.save({"step": step}, "progress.pt")


def ddp():
    distributed(nn.parallel.DistributedDataParallel)


def fsdp():
    from torch.distributed.device_mesh import init_device_mesh
    from torch.distributed.fsdp import fully_shard

    distributed(
        lambda model: fully_shard(model, mesh=init_device_mesh("cpu", (torch.distributed.get_world_size(),)))
    )


def no_modules():
    weight = torch.randn(16, 4, requires_grad=True)
    optimizer = torch.optim.SGD([weight], lr=0.01)
    while True:
        time.sleep(FORWARD_MS / 1000)
        nn.functional.cross_entropy(DATA[:8][0] @ weight, DATA[:8][1]).backward()
        optimizer.step()
        optimizer.zero_grad()


def inference():
    model = Net().eval()
    with torch.inference_mode():
        for x, _ in DataLoader(DATA, 8):
            model(x)


globals()[sys.argv[1]]()
