"""Races "ffwd run" against pandas and ONNX Runtime, from a CSV file to a CSV file.

    go build -o /tmp/ffwd ./cmd/ffwd && python bench/peers/command.py /tmp/ffwd

Run it from the repository's root. It needs numpy, pandas, onnx and onnxruntime, and 650 MB in the
temporary folder. Each figure is the best of three runs. The peer's leaves out starting Python and
importing the libraries, while ours is the whole process. Both use every core.
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pandas as pd


def save_classifier(path, widths, random):
    """Writes ReLU layers of the given widths, and a softmax."""
    nodes, weights, x = [], [], "x"
    for i, (inputs, outputs) in enumerate(zip(widths, widths[1:])):
        for name, shape in (f"w{i}", (inputs, outputs)), (f"b{i}", outputs):
            values = random.normal(0, inputs**-0.5, shape).astype(np.float32)
            weights.append(onnx.numpy_helper.from_array(values, name))
        nodes.append(onnx.helper.make_node("Gemm", [x, f"w{i}", f"b{i}"], [f"sum{i}"]))
        x = f"y{i}"
        nodes.append(onnx.helper.make_node("Relu" if i < len(widths) - 2 else "Softmax", [f"sum{i}"], [x]))
    rows = lambda name, width: [onnx.helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, [None, width])]
    graph = onnx.helper.make_graph(nodes, "classifier", rows("x", widths[0]), rows(x, widths[-1]), weights)
    onnx.save(onnx.helper.make_model(graph, ir_version=9, opset_imports=[onnx.helper.make_opsetid("", 20)]), path)


def peer(model, source, target):
    session = onnxruntime.InferenceSession(model)
    rows = pd.read_csv(source, dtype=np.float32).to_numpy()
    pd.DataFrame(session.run(None, {"x": rows})[0]).to_csv(target, index=False)


def seconds(job):
    start = time.perf_counter()
    job()
    return time.perf_counter() - start


def race(name, widths, block, repeats, folder, random):
    model, source, ours, theirs = (str(folder / file) for file in ("model.onnx", "in.csv", "ours.csv", "theirs.csv"))
    save_classifier(model, widths, random)
    header, text = pd.DataFrame(block).add_prefix("c").to_csv(index=False).split("\n", 1)
    Path(source).write_text(header + "\n" + text * repeats)
    jobs = (
        lambda: subprocess.run([sys.argv[1], "run", model, source, "-o", ours], check=True),
        lambda: peer(model, source, theirs),
    )
    our_time, their_time = np.min([[seconds(job) for job in jobs] for _ in range(3)], axis=0)
    np.testing.assert_allclose(pd.read_csv(ours), pd.read_csv(theirs), atol=1e-3)
    megabytes = Path(source).stat().st_size / 1e6
    print(f"{name:24} {megabytes:4.0f} MB  ffwd {our_time:5.2f} s  peer {their_time:5.2f} s  {their_time / our_time:4.1f}x")


random = np.random.default_rng(0)
image = [784, 256, 128, 10]
# Half the pixels of a typical small image are background.
pixels = random.integers(1, 256, (1000, 784)) * random.integers(0, 2, (1000, 784))
cases = {
    "narrow": ("1,000,000 x 4 floats", [4, 16, 8, 3], random.normal(size=(100_000, 4)).astype(np.float32), 10),
    "pixels": ("60,000 x 784 pixels", image, pixels, 60),
    "floats": ("60,000 x 784 floats", image, random.normal(size=(1000, 784)).astype(np.float32), 60),
}
with tempfile.TemporaryDirectory() as folder:
    for case in sys.argv[2:] or cases:
        race(*cases[case], Path(folder), random)
