"""The script of docs/tutorial.md: a small classifier that waits for its data. It knows nothing of ampbench.

ampbench run -- python examples/slow_train.py
ampbench run -- python examples/slow_train.py --num-workers 4   # With the fix.
"""

import argparse
import time

import torch
from torch import nn
from torch.utils.data import DataLoader, Dataset


class RemoteSamples(Dataset):
    """Made-up samples, each of which takes as long as a read from network storage might."""

    def __init__(self, count: int) -> None:
        self.labels = torch.randint(10, (count,))
        self.features = torch.randn(10, 512)[self.labels] + torch.randn(count, 512)

    def __len__(self) -> int:
        return len(self.labels)

    def __getitem__(self, index: int) -> tuple[torch.Tensor, torch.Tensor]:
        time.sleep(0.002)
        return self.features[index], self.labels[index]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--num-workers", type=int, default=0, help="the DataLoader's")
    workers = parser.parse_args().num_workers
    device = "cuda" if torch.cuda.is_available() else "cpu"

    torch.manual_seed(0)
    data = RemoteSamples(16384)
    loader = DataLoader(
        data, batch_size=32, shuffle=True, num_workers=workers, persistent_workers=workers > 0
    )
    model = nn.Sequential(nn.Linear(512, 512), nn.ReLU(), nn.Linear(512, 512), nn.ReLU(), nn.Linear(512, 10))
    model.to(device)
    optimizer = torch.optim.AdamW(model.parameters(), lr=1e-3)

    for epoch in range(3):
        for x, y in loader:
            loss = nn.functional.cross_entropy(model(x.to(device)), y.to(device))
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
        print(f"epoch {epoch}: loss {loss.item():.3f}")


if __name__ == "__main__":
    main()
