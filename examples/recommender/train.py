"""Trains a small recommender and writes model.onnx, films.csv and expected.csv beside this file.

The users, films and likes are synthetic. Needs torch, onnx and pandas.
"""

from pathlib import Path

import pandas as pd
import torch
from torch import nn

USERS, FILMS, WIDTH = 100, 500, 8
GENRES = ["comedy", "drama", "fantasy", "thriller", "western"]

folder = Path(__file__).parent
torch.manual_seed(0)


class Recommender(nn.Module):
    def __init__(self):
        super().__init__()
        self.users, self.films = nn.Embedding(USERS, WIDTH), nn.Embedding(FILMS, WIDTH)
        self.taste = nn.Sequential(nn.Linear(WIDTH, 32), nn.ReLU(), nn.Linear(32, WIDTH))
        self.head = nn.Sequential(nn.Linear(WIDTH + 1, 16), nn.ReLU(), nn.Linear(16, 1))
        nn.init.normal_(self.films.weight, std=0.1)

    def forward(self, user, film, rating):
        match = self.taste(self.users(user)) * self.films(film)
        return torch.sigmoid(self.head(torch.cat([match, rating[:, None] - 3], 1)))


# User n favours genre n mod 5, and everyone favours films that are rated well.
genres = torch.randint(len(GENRES), (FILMS,))
ratings = torch.randint(10, 51, (FILMS,)) / 10
model = Recommender()
optimizer = torch.optim.Adam(model.parameters(), 0.01)
for step in range(1500):
    user, film = torch.randint(USERS, (512,)), torch.randint(FILMS, (512,))
    chance = torch.sigmoid(5 * (genres[film] == user % len(GENRES)) + ratings[film] - 7)
    loss = nn.functional.binary_cross_entropy(model(user, film, ratings[film])[:, 0], torch.bernoulli(chance))
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()

names = ["user", "film", "rating"]
rows = (torch.full((FILMS,), 7), torch.arange(FILMS), ratings)
torch.onnx.export(
    model.eval(), rows, folder / "model.onnx", input_names=names, output_names=["score"],
    dynamic_axes={name: {0: "rows"} for name in [*names, "score"]}, dynamo=False,
)

films = pd.DataFrame({"film": range(FILMS), "genre": [GENRES[g] for g in genres], "rating": ratings})
films.to_csv(folder / "films.csv", index=False)
pd.DataFrame({"score": model(*rows)[:, 0].detach()}).to_csv(folder / "expected.csv", index=False)
