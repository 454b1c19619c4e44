"""Times one step of training with Adam in PyTorch and scikit-learn: float32, one thread.

    python bench/peers/train.py [WORKLOAD/BATCH ...]

It prints thousands of rows a second, in the fastest of several rounds. The
workloads are those of bench.Workloads, and our side is

    go test ./bench -run '^$' -bench Train -benchtime 5x

PyTorch is up to twice as fast on OpenBLAS as on MKL on AMD's CPUs, and
OPENBLAS_CORETYPE can hold OpenBLAS to narrower kernels than the CPU has. So the
first line says which library and kernels the peers use.
"""

import os

for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
    os.environ[variable] = "1"

import re
import sys
import time
import warnings

import numpy as np
import sklearn
import torch
from sklearn.neural_network import MLPClassifier, MLPRegressor
from threadpoolctl import threadpool_info

# Widths, hidden activation, whether it classifies, and the share of inputs that are zero.
WORKLOADS = {
    "image": ([784, 256, 128, 10], "relu", True, 0.5),
    "policy": ([17, 64, 64, 6], "tanh", False, 0.0),
}
CASES = ["image/32", "image/128", "image/512", "policy/32", "policy/256"]
ROWS = 4096  # that the batches go round
ROUNDS, ROUND_SECONDS = 5, 0.15


def table(widths, classifies, zeros):
    random = np.random.default_rng(1)
    x = random.standard_normal((ROWS, widths[0]), dtype=np.float32)
    x[random.random(x.shape) < zeros] = 0
    if classifies:
        return x, random.integers(widths[-1], size=ROWS)
    return x, random.standard_normal((ROWS, widths[-1]), dtype=np.float32)


def pytorch(widths, activation, classifies, x, y, batch):
    """Returns a function that trains for some epochs."""
    layers = []
    for inputs, outputs in zip(widths, widths[1:]):
        layers += [torch.nn.Linear(inputs, outputs), {"relu": torch.nn.ReLU, "tanh": torch.nn.Tanh}[activation]()]
    model = torch.nn.Sequential(*layers[:-1])
    optimizer = torch.optim.Adam(model.parameters(), fused=True)
    loss = torch.nn.functional.cross_entropy if classifies else torch.nn.functional.mse_loss
    batches = list(zip(torch.from_numpy(x).split(batch), torch.from_numpy(y).split(batch)))

    def train(epochs):
        for rows, want in batches * epochs:
            optimizer.zero_grad()
            loss(model(rows), want).backward()
            optimizer.step()

    return train


def scikit_learn(widths, activation, classifies, x, y, batch):
    kind = MLPClassifier if classifies else MLPRegressor
    model = kind(
        hidden_layer_sizes=widths[1:-1], activation=activation, batch_size=batch,
        alpha=0, shuffle=False, n_iter_no_change=10**9, warm_start=True, random_state=1,
    )
    return lambda epochs: model.set_params(max_iter=epochs).fit(x, y)


def rows_per_second(train):
    def seconds(epochs):
        start = time.perf_counter()
        train(epochs)
        return time.perf_counter() - start

    seconds(1)
    epochs = max(2, round(ROUND_SECONDS / seconds(1)))
    return epochs * ROWS / min(seconds(epochs) for _ in range(ROUNDS))


def main():
    warnings.simplefilter("ignore", sklearn.exceptions.ConvergenceWarning)
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)  # or Adam's state can decay to slow numbers
    blas = re.search(r"BLAS_INFO=(\w+)", torch.__config__.show())
    kernels = {library.get("architecture") for library in threadpool_info()} - {None}
    print(f"PyTorch {torch.__version__} (BLAS: {blas and blas[1]}), scikit-learn {sklearn.__version__}, kernels:", *kernels)
    print(f"{'thousand rows/s':16}{'PyTorch':>10}{'scikit-learn':>14}")
    for case in sys.argv[1:] or CASES:
        name, batch = case.split("/")
        widths, activation, classifies, zeros = WORKLOADS[name]
        x, y = table(widths, classifies, zeros)
        first, second = (rows_per_second(peer(widths, activation, classifies, x, y, int(batch))) for peer in (pytorch, scikit_learn))
        print(f"{case:16}{first / 1000:10.1f}{second / 1000:14.1f}", flush=True)


if __name__ == "__main__":
    main()
