"""Writes pytorch.json: 20 steps of each optimiser and loss on a 3-5-3 network, in float64."""

import json
import pathlib

import torch
from torch.nn import functional

STEPS, BATCH = 20, 4
OPTIMIZERS = {
    "sgd": lambda p: torch.optim.SGD(p, lr=0.1),
    "momentum": lambda p: torch.optim.SGD(p, lr=0.05, momentum=0.9, weight_decay=0.01),
    "adam": lambda p: torch.optim.AdamW(p, weight_decay=0),
    "adamw": lambda p: torch.optim.AdamW(p, lr=0.02, betas=(0.8, 0.95), eps=1e-3, weight_decay=0.1),
}
LOSSES = {
    "squared error": functional.mse_loss,
    "cross-entropy": functional.cross_entropy,
    "binary cross-entropy": functional.binary_cross_entropy_with_logits,
}
CASES = [("sgd", "squared error"), ("momentum", "cross-entropy"), ("adam", "cross-entropy"), ("adamw", "binary cross-entropy")]

torch.set_default_dtype(torch.float64)
torch.manual_seed(1)
start = torch.randn(38).round(decimals=2)
x, want = torch.randn(2, BATCH, 3).round(decimals=2), torch.rand(2, BATCH, 3).round(decimals=2)

cases = []
for optimizer_name, loss_name in CASES:
    model = torch.nn.Sequential(torch.nn.Linear(3, 5), torch.nn.Tanh(), torch.nn.Linear(5, 3))
    torch.nn.utils.vector_to_parameters(start.clone(), model.parameters())
    optimizer, losses = OPTIMIZERS[optimizer_name](model.parameters()), []
    for step in range(STEPS):
        optimizer.zero_grad()
        loss = LOSSES[loss_name](model(x[step % 2]), want[step % 2])
        loss.backward()
        optimizer.step()
        losses.append(loss.item())
    weights = torch.nn.utils.parameters_to_vector(model.parameters()).tolist()
    cases.append({"Optimizer": optimizer_name, "Loss": loss_name, "Losses": losses, "Weights": weights})

result = {"Start": start.tolist(), "In": x.flatten(1).tolist(), "Want": want.flatten(1).tolist(), "Cases": cases}
pathlib.Path(__file__).with_name("pytorch.json").write_text(json.dumps(result) + "\n")
