"""A plain PyTorch loop, as one would write it without fsdash: tensors on the device, default Adam, float32."""

import numpy as np
import torch
from torch import nn
from torch.utils.data import DataLoader, TensorDataset

from fsdash.network.settings import NetworkSettings


def train(
    X: np.ndarray,
    y: np.ndarray,
    settings: NetworkSettings,
    device: str = "cpu",
    seed: int = 0,
    loader: bool = False,
) -> nn.Sequential:
    """The same layers, start, schedule and penalty as `fit_network` gives these settings.

    With `loader`, a DataLoader gathers each batch row by row on the host, as in PyTorch's tutorials.
    """
    torch.manual_seed(seed)
    width, batch, epochs = settings.sized(*X.shape)
    activation = {"relu": nn.ReLU, "sigmoid": nn.Sigmoid, "tanh": nn.Tanh}[settings.activation]
    layers: list[nn.Module] = []
    for inputs in [X.shape[1], *[width] * (settings.layers - 1)]:
        layers += [
            nn.Linear(inputs, width),
            activation(),
            *[nn.Dropout(settings.dropout)] * bool(settings.dropout),
        ]
    model = nn.Sequential(*layers, nn.Linear(width, int(y.max()) + 1)).to(device)
    for name, parameter in model.named_parameters():
        if name.endswith("bias"):
            nn.init.zeros_(parameter)
    data = TensorDataset(*(torch.tensor(each, device="cpu" if loader else device) for each in (X, y)))
    optimiser, steps = (
        torch.optim.Adam(model.parameters(), settings.learning_rate),
        epochs * -(-len(X) // batch),
    )
    decay = settings.schedule == "decay"
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda step: min(1, 2 - 2 * step / steps) if decay else 1
    )
    for _ in range(epochs):
        resident = (data[rows] for rows in torch.randperm(len(X), device=device).split(batch))
        for inputs, labels in DataLoader(data, batch, shuffle=True) if loader else resident:
            loss = nn.functional.cross_entropy(model(inputs.to(device)), labels.to(device))
            if penalty := settings.penalty_for(len(y)):
                loss = loss + penalty * model[0].weight.norm(dim=0).sum()
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
            schedule.step()
    return model.eval()


def accuracy(model: nn.Sequential, X: np.ndarray, y: np.ndarray) -> float:
    device = model[0].weight.device
    with torch.no_grad():
        return float(np.mean(model(torch.tensor(X, device=device)).argmax(dim=1).cpu().numpy() == y))
