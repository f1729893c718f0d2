"""A small image classifier in a plain FP32 loop, on made-up data. It knows nothing of ampbench.

ampbench run -- python examples/train.py
ampbench run -- python -m ampbench.examples.train   # The copy in the wheel.
"""

import argparse

import torch
from torch import nn
from torch.utils.data import DataLoader, TensorDataset


def block(inputs: int, outputs: int, stride: int) -> nn.Module:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, 3, stride, padding=1, bias=False), nn.BatchNorm2d(outputs), nn.ReLU()
    )


class Classifier(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.body = nn.Sequential(
            block(3, width, 2), block(width, 2 * width, 2), block(2 * width, 2 * width, 1)
        )
        self.head = nn.Linear(2 * width, 10)

    def forward(self, images: torch.Tensor) -> torch.Tensor:
        logits: torch.Tensor = self.head(self.body(images).mean((2, 3)))
        return logits


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cuda" if torch.cuda.is_available() else "cpu")
    parser.add_argument("--epochs", type=int, default=50)
    arguments = parser.parse_args()
    device = torch.device(arguments.device)
    batch, side = (128, 96) if device.type == "cuda" else (32, 32)

    torch.manual_seed(0)
    labels = torch.randint(10, (40 * batch,))
    images = torch.randn(10, 3, side, side)[labels] + torch.randn(len(labels), 3, 1, 1)
    loader = DataLoader(TensorDataset(images, labels), batch_size=batch, shuffle=True)
    model = Classifier(width=64).to(device)
    optimizer = torch.optim.AdamW(model.parameters(), lr=1e-3)

    for epoch in range(arguments.epochs):
        for x, y in loader:
            loss = nn.functional.cross_entropy(model(x.to(device)), y.to(device))
            optimizer.zero_grad()
            loss.backward()
            nn.utils.clip_grad_norm_(model.parameters(), 1.0)
            optimizer.step()
        print(f"epoch {epoch}: loss {loss.item():.3f}")


if __name__ == "__main__":
    main()
