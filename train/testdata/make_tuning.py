"""Writes tuning/: small exported models, and PyTorch's losses as SGD fine-tunes each."""

import json
import pathlib

import torch
from torch import nn
from torch.nn import functional

STEPS, RATE, ROWS = 8, 0.1, 6


class Model(nn.Module):
    def __init__(self, compute, **modules):
        super().__init__()
        self.compute, self.a, self.b, self.extra = compute, nn.Linear(4, 4), nn.Linear(4, 3), nn.ModuleDict(modules)

    def forward(self, x):
        return self.compute(self, x)


def attention(m, x):
    steps = m.a(x).reshape(-1, 1, 2, 2)
    allowed = (x > 0).reshape(-1, 1, 2, 2)
    return m.b(functional.scaled_dot_product_attention(steps, steps, steps, allowed).reshape(-1, 4))


class Block(nn.Module):
    def __init__(self):
        super().__init__()
        self.qkv, self.norm = nn.Linear(4, 12), nn.LayerNorm(4)

    def forward(self, x):
        q, k, v = (part.reshape(x.shape[0], -1, 2, 2).transpose(1, 2) for part in self.qkv(x).split(4, -1))
        return self.norm(x + functional.scaled_dot_product_attention(q, k, v).transpose(1, 2).reshape(x.shape[0], -1, 4))


def encode(m, ids):
    return m.b(m.extra.block(m.extra.table(ids))[:, 0])


def bag(m, ids):
    vectors = m.extra.table(ids)
    return (vectors * ids.unsqueeze(-1) / 8).sum(1) + vectors.mean(1) + vectors.amax(1)


def classes_out(x):
    """Says which classes are masked: those whose input is far below the largest."""
    return x[:, :3] < x[:, :3].amax(1, keepdim=True) - 1


def with_negative_bias(m):
    """Makes the ReLU after the first layer give zeros for a row of zeros."""
    m.a.bias.data = -m.a.bias.data.abs()
    return m


def with_identity(m):
    """Makes the first layer the identity, so that rows of 0 and 1 land exactly on a kink."""
    m.a.weight.data, m.a.bias.data = torch.eye(4), torch.zeros(4)
    return m


torch.manual_seed(1)
x = torch.randn(ROWS, 4).round(decimals=1)
x[0], x[1], x[2, :2] = 0, 1, -1
classes = functional.one_hot(x[:, :3].argmax(1), 3).float()
amounts = torch.randn(ROWS, 3).round(decimals=1)
ids = torch.randint(0, 3, (ROWS, 4))
texts = [torch.randint(0, 9, (1, steps)) for steps in (3, 1, 5, 2, 4, 7)]
weights = torch.tensor([0.5, 1.0, 4.0])
SQUARED, CROSS, BINARY = "squared error", "cross-entropy", "binary cross-entropy"
normalisations = lambda: nn.Sequential(
    nn.LayerNorm(4, elementwise_affine=False), nn.GroupNorm(1, 4, affine=False), nn.BatchNorm1d(4, affine=False), nn.LayerNorm(4, bias=False)
)
CASES = {
    "masked_classes": (Model(lambda m, x: m.b(m.a(x)).masked_fill(classes_out(x), -torch.inf)), x, classes, CROSS, None),
    "masked_attention": (Model(attention), x, amounts, SQUARED, None),
    "zero_vector": (with_negative_bias(Model(lambda m, x: m.b(functional.normalize(m.a(x).relu())))), x, amounts, SQUARED, None),
    "zero_norm": (with_identity(Model(lambda m, x: m.b(x) * m.a(x).norm(dim=1, keepdim=True))), x, amounts, SQUARED, None),
    "clip": (with_identity(Model(lambda m, x: m.b(functional.hardtanh(m.a(x))))), x, amounts, SQUARED, None),
    "padding": (Model(lambda m, x: m.b(m.extra.table(x).sum(1)), table=nn.Embedding(3, 4, padding_idx=1)), ids, amounts, SQUARED, None),
    "plain_norms": (Model(lambda m, x: m.b(m.extra.norms(m.a(x))), norms=normalisations()), x, amounts, SQUARED, None),
    "bag": (Model(lambda m, x: m.b(bag(m, x)), table=nn.Embedding(9, 4, padding_idx=0)), texts, amounts, SQUARED, None),
    "frozen_encoder": (Model(encode, table=nn.Embedding(9, 4).requires_grad_(False), block=Block().requires_grad_(False)), texts, classes, CROSS, None),
    "encoder": (Model(encode, table=nn.Embedding(9, 4), block=Block()), texts, classes, CROSS, None),
    "weighted_classes": (Model(lambda m, x: m.b(x)), x, classes, CROSS, weights),
    "weighted_answers": (Model(lambda m, x: m.b(x)), x, classes, BINARY, weights),
}


folder, results = pathlib.Path(__file__).with_name("tuning"), {}
folder.mkdir(exist_ok=True)
for name, (model, rows, want, loss_name, weight) in CASES.items():
    model.eval()
    if name == "plain_norms":  # or the exporter would store it as one with the variances
        model.extra.norms[3].weight.data += 0.5
    is_open = rows is texts
    batches, axes = (rows, {0: "batch", 1: "steps"}) if is_open else ([rows], {0: "batch"})
    torch.onnx.export(model, (batches[0],), folder / f"{name}.onnx", dynamo=False, input_names=["x"], dynamic_axes={"x": axes})
    optimizer, losses = torch.optim.SGD(model.parameters(), lr=RATE), []
    for step in range(STEPS):
        optimizer.zero_grad()
        outputs = torch.cat([model(batch) for batch in batches])
        if loss_name == CROSS:
            loss = functional.cross_entropy(outputs, want.argmax(1), weight, reduction="sum") / ROWS
        elif loss_name == BINARY:
            loss = functional.binary_cross_entropy_with_logits(outputs, want, pos_weight=weight)
        else:
            loss = functional.mse_loss(outputs, want)
        loss.backward()
        optimizer.step()
        losses.append(round(loss.item(), 7))
    flat = lambda t: None if t is None else [round(v, 7) for v in t.flatten().tolist()]
    results[name] = {"Loss": loss_name, "ClassWeights": flat(weight), "In": flat(torch.cat(batches, 1)), "Want": flat(want), "Losses": losses}
    if is_open:
        results[name]["Lengths"] = [row.shape[1] for row in rows]
(folder / "pytorch.json").write_text(json.dumps(results, allow_nan=False) + "\n")
