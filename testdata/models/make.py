"""Train small networks and write each as a conformance case.

Usage: python make.py OUTPUT_FOLDER [CASE ...]
"""

import os

os.environ["OMP_NUM_THREADS"] = "1"
os.environ["KERAS_BACKEND"] = "torch"

import copy
import json
import shutil
import sys
import tempfile
import warnings
import zlib
from collections import OrderedDict
from importlib import import_module
from pathlib import Path

import keras
import numpy as np
import onnx
import onnxruntime as ort
import torch
import torch.nn.functional as F
from onnx.reference import ReferenceEvaluator
from onnxruntime import quantization
from safetensors.torch import load_file, save_file
from skl2onnx import to_onnx
from sklearn import datasets, ensemble
from sklearn.base import is_classifier
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler
from torch import nn

ROWS = 32
CASES = {}


def case(build):
    """Register build(folder) as the case of the same name."""
    CASES[build.__name__] = build
    return build


# Data


def table(name, standardise=True):
    """Return one of scikit-learn's bundled data sets, shuffled."""
    x, y = getattr(datasets, "load_" + name)(return_X_y=True)
    order = np.random.permutation(len(x))
    x, y = x[order], y[order]
    return (StandardScaler().fit_transform(x) if standardise else x), y


def synthetic(features, outputs):
    """Return a smooth regression problem of any shape."""
    x = np.random.randn(256, features) * 2
    return x, np.sin(x @ np.random.randn(features, outputs) / features**0.5)


def tensors(x, y):
    y = torch.tensor(y)
    return torch.tensor(x).float(), y.float() if y.is_floating_point() else y


# Writing a case


def describe(folder, packages, about, tier, **extra):
    path = folder / "model.onnx"
    nodes = onnx.load(path).graph.node if path.exists() else []
    info = {
        "producer": ", ".join(f"{p} {import_module(p).__version__}" for p in packages.split()),
        "about": about,
        "tier": tier,
        "ops": [node.op_type for node in nodes],
        **{key: value for key, value in extra.items() if value is not None},
    }
    assert tier != "refuse" or info["refuse"] in info["ops"]
    (folder / "case.json").write_text(json.dumps(info, indent=1) + "\n")


def save_rows(folder, name, rows):
    assert rows.ndim == 2 and len(rows) <= 64 and np.isfinite(rows).all()
    np.save(folder / name, np.ascontiguousarray(rows))


def side_by_side(arrays, rows):
    return np.hstack([np.asarray(a).reshape(rows, -1) for a in arrays])


def max_error(got, exact):
    return float(f"{np.abs(got.astype(np.float64) - exact).max():.3g}")


def check(got, want):
    tolerance = {2: 1e-2, 4: 2e-5, 8: 1e-7}[got.dtype.itemsize]
    assert got.shape == want.shape, (got.shape, want.shape)
    assert np.ptp(want, axis=0).max() > 0.05, "the output barely depends on the input"
    np.testing.assert_allclose(got, want, rtol=tolerance, atol=tolerance * np.abs(want).max())


def drop_stack_traces(path):
    """Remove the metadata entries that name source files. External data stays external."""
    model = onnx.load(path, load_external_data=False)
    for graph in [model.graph, *model.functions]:
        for node in graph.node:
            for entry in list(node.metadata_props):
                if entry.key == "pkg.torch.onnx.stack_trace":
                    node.metadata_props.remove(entry)
    path.write_bytes(model.SerializeToString())


def runner(path):
    """Return a function that runs the model in onnxruntime, its graph as written."""
    options = ort.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 3
    options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_DISABLE_ALL
    runtime = ort.InferenceSession(path, options, providers=["CPUExecutionProvider"])
    names = [i.name for i in runtime.get_inputs()]
    return lambda *arrays: runtime.run(None, dict(zip(names, map(np.asarray, arrays))))


# scikit-learn


def sklearn_case(folder, about, model, x, y, dtype=np.float32, refuse=None, **options):
    model.fit(x, y)
    x = x[:ROWS].astype(dtype)
    path = folder / "model.onnx"
    path.write_bytes(to_onnx(model, x[:1], name=folder.name, **options).SerializeToString())
    save_rows(folder, "input.npy", x)
    if refuse:
        return describe(folder, "sklearn skl2onnx", about, "refuse", refuse=refuse)

    results = runner(path)(x)
    x = x.astype(np.float64)
    if is_classifier(model):
        labels, got = results
        if isinstance(got, list):  # ZipMap gives one dictionary per row.
            got = np.array([[row[c] for c in model.classes_] for row in got], dtype)
        assert np.array_equal(labels, model.predict(x))
        lines = [" ".join(map(str, np.atleast_1d(label))) for label in labels]
        (folder / "labels.txt").write_text("\n".join(lines) + "\n")
        exact = model.predict_proba(x)
    else:
        got, exact = side_by_side(results, len(x)), model.predict(x).reshape(len(x), -1)
    check(got, exact)
    save_rows(folder, "output.npy", got)
    describe(folder, "sklearn skl2onnx onnxruntime", about, "chain",
             max_abs_err_vs_float64=max_error(got, exact))


# PyTorch


class Net(nn.Module):
    """Named layers and the function forward(net, *inputs) that connects them."""

    def __init__(self, forward, **layers):
        super().__init__()
        self.connect = forward
        for name, layer in layers.items():
            self.add_module(name, layer)

    def forward(self, x, other=None):
        return self.connect(self, x) if other is None else self.connect(self, x, other)


class Normalise(nn.Module):
    def __init__(self, x):
        super().__init__()
        self.register_buffer("mean", x.mean(0))
        self.register_buffer("std", x.std(0) + 1e-3)

    def forward(self, x):
        return (x - self.mean) / self.std


class Residual(nn.Sequential):
    def forward(self, x):
        return x + super().forward(x)


def as_tuple(value):
    return value if isinstance(value, tuple) else (value,)


def train(model, inputs, y, loss=None, steps=80):
    """Fit with full-batch Adam: cross-entropy for integer targets, else squared error."""
    loss = loss or (F.mse_loss if y.is_floating_point() else F.cross_entropy)
    optimiser = torch.optim.Adam(model.parameters(), 1e-2)
    for _ in range(steps):
        optimiser.zero_grad()
        loss(model(*as_tuple(inputs)), y).backward()
        optimiser.step()
    return model.eval()


def probability_loss(p, y):
    return F.nll_loss(p.clamp_min(1e-9).log(), y)


def export(path, model, example, dynamic=True, dynamo=True, **options):
    names = ["input", "other"][: len(example)]
    if dynamic and dynamo:
        batch = torch.export.Dim("batch")
        options.update(input_names=names, dynamic_shapes=[{0: batch} for _ in names])
    elif dynamic:
        options.update(input_names=names, dynamic_axes={n: {0: "batch"} for n in names})
    torch.onnx.export(model, example, path, dynamo=dynamo, verbose=False, **options)
    drop_stack_traces(path)
    onnx.checker.check_model(path)


def torch_case(folder, about, model, inputs, tier="chain", batch="dynamic", rows=ROWS,
               refuse=None, **options):
    """Export and record a model.

    batch is "dynamic", "one" (fixed at 1), "none" (1-D input) or "steps" (3-D
    input with a dynamic batch, where each step is one row of the case).
    """
    inputs = tuple(x[: rows // x.shape[1] if batch == "steps" else rows] for x in as_tuple(inputs))
    calls = [inputs]
    if batch in ("one", "none"):
        calls = [tuple(x[i : i + 1] if batch == "one" else x[i] for x in inputs) for i in range(rows)]
    if batch == "steps":
        rows = inputs[0].shape[0] * inputs[0].shape[1]
    dynamic = batch in ("dynamic", "steps")
    path = folder / "model.onnx"
    export(path, model, tuple(x[:2] for x in inputs) if dynamic else calls[0], dynamic, **options)

    dtype = inputs[-1].numpy().dtype
    save_rows(folder, "input.npy", side_by_side(inputs, rows).astype(dtype))
    packages = "torch onnxscript" if options.get("dynamo", True) else "torch"
    if refuse:
        return describe(folder, packages, about, "refuse", refuse=refuse)

    @torch.no_grad()
    def collect(run):
        return np.vstack([side_by_side(run(*call), rows // len(calls)) for call in calls])

    wide = copy.deepcopy(model).double()
    got = collect(runner(path))
    check(got, collect(lambda *xs: as_tuple(model(*xs))))
    exact = collect(lambda *xs: as_tuple(wide(*(x.double() if x.is_floating_point() else x for x in xs))))
    save_rows(folder, "output.npy", got)
    describe(folder, packages + " onnxruntime", about, tier, max_abs_err_vs_float64=max_error(got, exact))


def safetensors_case(folder, about, model, x, activations, dtype=torch.float32, metadata=None):
    """Save a state dict. 16-bit weights are widened to float32 for the reference."""
    path = folder / "model.safetensors"
    save_file(model.to(dtype).state_dict(), path, metadata)
    path.chmod(0o644)
    compute = torch.promote_types(dtype, torch.float32)
    x, weights = x[:ROWS].to(compute), load_file(path)
    with torch.no_grad():
        got = model.to(compute)(x).numpy()

    # The file and the list of activations must be enough to rebuild the network.
    special = {"identity": lambda h: h, "softmax": lambda h: h.softmax(1)}
    linear = [name for name, m in model.named_modules() if isinstance(m, nn.Linear)]
    h = x.double()
    for name, activation in zip(linear, activations, strict=True):
        h = h @ weights[name + ".weight"].double().T + weights.get(name + ".bias", 0)
        h = (special.get(activation) or getattr(F, activation))(h)
    check(got, h.numpy())
    save_rows(folder, "input.npy", x.numpy())
    save_rows(folder, "output.npy", got)
    describe(folder, "torch safetensors", about, "safetensors", activations=activations,
             max_abs_err_vs_float64=max_error(got, h.numpy()))


class Calibration(quantization.CalibrationDataReader):
    def __init__(self, x):
        self.batches = iter([{"input": x.numpy()}])

    def get_next(self):
        return next(self.batches, None)


def quantised_case(folder, about, model, x, static, opset, **options):
    path = folder / "model.onnx"
    with tempfile.TemporaryDirectory() as scratch:
        source = Path(scratch) / "float.onnx"
        export(source, model, (x[:2],), dynamo=False, opset_version=opset)
        if static:
            quantization.quantize_static(source, path, Calibration(x), **options)
        else:
            quantization.quantize_dynamic(source, path, **options)
    x = x[:ROWS]
    got = np.vstack([runner(path)(row)[0] for row in x.split(1)])

    # onnxruntime's 8-bit kernels can saturate on some processors, so compare with plain integer
    # arithmetic. The reference evaluator has these operators from opset 19.
    plain = onnx.load(path)
    plain.opset_import[0].version = 19
    want = np.vstack([ReferenceEvaluator(plain).run(None, {"input": row.numpy()})[0] for row in x.split(1)])
    assert max_error(got, want) < 0.005 * np.abs(want).max()  # A value near a tie can round either way.
    exact = model.double()(x.double()).detach().numpy()
    assert max_error(got, exact) < 0.15 * np.abs(exact).max()
    save_rows(folder, "input.npy", x.numpy())
    save_rows(folder, "output.npy", got)
    describe(folder, "torch onnxruntime", about, "later", atol=0.01 * float(np.abs(got).max()),
             max_abs_err_vs_float64=max_error(got, exact))


# Keras


def evaluate_in_float64(path, x):
    """Evaluate a float32 graph with its weights and casts widened."""
    model = onnx.load(path)
    attributes = [(n.op_type, a) for n in model.graph.node for a in n.attribute]
    for t in [*model.graph.initializer, *(a.t for _, a in attributes)]:
        if t.data_type == onnx.TensorProto.FLOAT:
            t.CopyFrom(onnx.numpy_helper.from_array(onnx.numpy_helper.to_array(t).astype(np.float64), t.name))
    for op, a in attributes:
        if op == "Cast" and a.name == "to" and a.i == onnx.TensorProto.FLOAT:
            a.i = onnx.TensorProto.DOUBLE
    return ReferenceEvaluator(model).run(None, {model.graph.input[0].name: x.astype(np.float64)})[0]


def keras_case(folder, about, layers, x, y, loss, **options):
    x = x.astype(np.float32)
    model = keras.Sequential([keras.Input(x.shape[1:]), *layers])
    for layer in layers:
        if isinstance(layer, keras.layers.Normalization):
            layer.adapt(x.reshape(len(x), -1))
    model.compile(keras.optimizers.Adam(1e-2), loss)
    model.fit(x, y, batch_size=64, epochs=8, verbose=0)
    path = folder / "model.onnx"
    model.export(str(path), format="onnx", verbose=False, **options)
    drop_stack_traces(path)
    x = x[:ROWS]
    (got,) = runner(path)(x)
    check(got, model.predict(x, verbose=0))
    save_rows(folder, "input.npy", x.reshape(len(x), -1))
    save_rows(folder, "output.npy", got)
    describe(folder, "keras torch onnxruntime", about, "chain",
             max_abs_err_vs_float64=max_error(got, evaluate_in_float64(path, x)))


# Tier "chain"


@case
def sklearn_digits(folder):
    x, y = table("digits", standardise=False)
    sklearn_case(folder, "Default MLPClassifier, 64-100-10 relu, on raw 0-16 pixels; ZipMap", MLPClassifier(), x, y)
    header = ",".join(datasets.load_digits().feature_names)
    np.savetxt(folder / "input.csv", x[:ROWS], "%d", ",", header=header, comments="")


@case
def sklearn_subnormal(folder):
    model = MLPClassifier((32,), max_iter=300, n_iter_no_change=300)
    sklearn_case(folder, "Digits for 300 epochs: weight decay leaves weights that are subnormal in float32; no ZipMap",
                 model, *table("digits", standardise=False), options={"zipmap": False})
    first = np.abs(model.coefs_[0].astype(np.float32))
    assert ((first > 0) & (first < np.finfo(np.float32).tiny)).any()


@case
def sklearn_binary(folder):
    model = make_pipeline(StandardScaler(), MLPClassifier((16, 8), "logistic"))
    sklearn_case(folder, "StandardScaler and a binary logistic classifier; ZipMap",
                 model, *table("breast_cancer", standardise=False))


@case
def sklearn_string_labels(folder):
    x, y = table("iris", standardise=False)
    model = make_pipeline(MinMaxScaler(), MLPClassifier((12,), "tanh", learning_rate_init=0.01))
    sklearn_case(folder, "MinMaxScaler and a tanh classifier with string labels; ZipMap",
                 model, x, datasets.load_iris().target_names[y])


@case
def sklearn_multilabel(folder):
    x, y = synthetic(10, 4)
    sklearn_case(folder, "Four independent labels; no ZipMap", MLPClassifier((24,)),
                 x, (y > 0).astype(int), options={"zipmap": False})


@case
def sklearn_double(folder):
    model = make_pipeline(StandardScaler(), MLPClassifier((20, 10)))
    sklearn_case(folder, "StandardScaler and a three-class classifier as DoubleTensorType; no ZipMap",
                 model, *table("wine", standardise=False), dtype=np.float64, options={"zipmap": False})


@case
def sklearn_regressor(folder):
    sklearn_case(folder, "Single-output relu MLPRegressor with outputs in the hundreds",
                 MLPRegressor(hidden_layer_sizes=(32, 16), learning_rate_init=0.01),
                 *table("diabetes", standardise=False))


@case
def sklearn_multi_output(folder):
    model = make_pipeline(StandardScaler(), MLPRegressor(hidden_layer_sizes=(16,), activation="tanh", solver="lbfgs"))
    sklearn_case(folder, "Three-output tanh MLPRegressor; the graph reshapes its result to one column",
                 model, *table("linnerud", standardise=False))


@case
def torch_defaults(folder):
    x, y = tensors(*table("wine"))
    model = nn.Sequential(nn.Linear(13, 32), nn.LeakyReLU(0.1), nn.Dropout(0.2),
                          nn.Linear(32, 16, bias=False), nn.Tanh(), nn.Linear(16, 3))
    torch_case(folder, "Exporter defaults: batch fixed at 1; LeakyReLU, Dropout, bias=False",
               train(model, x, y), x, batch="one")


@case
def torch_view_opset11(folder):
    x, y = tensors(*table("digits"))
    x = x.reshape(-1, 1, 8, 8)
    model = Net(lambda m, x: F.log_softmax(m.fc2(F.relu(m.fc1(x.view(x.size(0), -1)))), 1),
                fc1=nn.Linear(64, 32), fc2=nn.Linear(32, 10))
    torch_case(folder, "x.view(x.size(0), -1) of an image, LogSoftmax; dynamo=False, opset 11",
               train(model, x, y, F.nll_loss), x, dynamo=False, opset_version=11)


@case
def torch_vector_input(folder):
    x, y = tensors(*table("iris"))
    model = nn.Sequential(nn.Linear(4, 16), nn.ELU(0.5), nn.Linear(16, 16), nn.SELU(), nn.Linear(16, 3), nn.Softmax(-1))
    torch_case(folder, "1-D input; ELU, SELU, Softmax; dynamo=False, opset 13",
               train(model, x, y, probability_loss), x, batch="none", dynamo=False, opset_version=13)


def gelu_stack():
    return nn.Sequential(nn.Linear(12, 32), nn.GELU(), nn.Linear(32, 24), nn.GELU("tanh"), nn.Linear(24, 4))


@case
def torch_gelu_op_3d(folder):
    x, y = tensors(*synthetic(12, 4))
    torch_case(folder, "3-D input [batch, 4, 12], one row per step; both forms of the Gelu op; opset 23",
               train(gelu_stack(), x, y), x.reshape(-1, 4, 12), batch="steps", opset_version=23)


@case
def torch_gelu_decomposed(folder):
    x, y = tensors(*synthetic(12, 4))
    torch_case(folder, "Both forms of GELU, decomposed; batch fixed at 1; dynamo=False, opset 17",
               train(gelu_stack(), x, y), x, batch="one", dynamo=False, opset_version=17)


def batchnorm_stack(x):
    return nn.Sequential(Normalise(x), nn.Linear(30, 24), nn.BatchNorm1d(24), nn.ReLU(),
                         nn.Linear(24, 12), nn.ReLU(), nn.BatchNorm1d(12), nn.Linear(12, 1))


@case
def torch_batchnorm(folder):
    x, y = tensors(*table("breast_cancer", standardise=False))
    model = Net(lambda m, x: torch.sigmoid(m.body(x)).squeeze(-1), body=batchnorm_stack(x))
    torch_case(folder, "Normalisation by buffers, BatchNorm before and after ReLU, sigmoid, squeeze",
               train(model, x, y.float()), x)


@case
def torch_batchnorm_opset15(folder):
    x, y = tensors(*table("breast_cancer", standardise=False))
    model = Net(lambda m, x: m.body(x).squeeze(1), body=batchnorm_stack(x))
    torch_case(folder, "Normalisation by buffers, BatchNorm before and after ReLU, squeeze; dynamo=False, opset 15",
               train(model, x, y.float()), x, dynamo=False, opset_version=15)


def activation_stack():
    layers = []
    for activation in (nn.PReLU(16), nn.SiLU(), nn.Softplus(), nn.Mish(), nn.ReLU6(), nn.Hardtanh(-2, 2)):
        layers += [nn.Linear(16, 16), activation]
    return nn.Sequential(*layers, nn.Linear(16, 2))


@case
def torch_activations(folder):
    x, y = tensors(*synthetic(16, 2))
    torch_case(folder, "PReLU, SiLU, Softplus, Mish, ReLU6, Hardtanh", train(activation_stack(), x, 3 * y), 3 * x)


@case
def torch_activations_opset14(folder):
    x, y = tensors(*synthetic(16, 2))
    torch_case(folder, "PReLU, SiLU, Softplus, Mish, ReLU6, Hardtanh; dynamo=False, opset 14",
               train(activation_stack(), x, 3 * y), 3 * x, dynamo=False, opset_version=14)


@case
def torch_half(folder):
    x, y = tensors(*table("wine"))
    model = nn.Sequential(nn.Linear(13, 32), nn.ReLU(), nn.Linear(32, 3))
    torch_case(folder, "model.half(): float16 weights, input and output", train(model, x, y).half(), x.half())


@case
def keras_dense(folder):
    k = keras.layers
    layers = [k.Dense(32, "relu"), k.Dropout(0.2), k.Dense(16, "tanh"), k.Dense(10, "softmax")]
    keras_case(folder, "Dense stack with Dropout and softmax", layers, *table("digits"), "sparse_categorical_crossentropy")


@case
def keras_normalization(folder):
    k = keras.layers
    layers = [k.Normalization(), k.Dense(24), k.BatchNormalization(momentum=0.9), k.ReLU(), k.Dense(1, "sigmoid")]
    keras_case(folder, "Normalization, BatchNormalization and one sigmoid output",
               layers, *table("breast_cancer", standardise=False), "binary_crossentropy")


# Tier "graph"


@case
def graph_residual_layernorm(folder):
    x, y = tensors(*table("wine"))
    blocks = [Residual(nn.LayerNorm(16), nn.Linear(16, 32), nn.GELU(), nn.Linear(32, 16)) for _ in range(2)]
    model = nn.Sequential(nn.Linear(13, 16), *blocks, nn.Linear(16, 3))
    torch_case(folder, "Two pre-norm residual blocks with the LayerNormalization op", train(model, x, y), x, "graph")


@case
def graph_layernorm_decomposed(folder):
    x, y = tensors(*synthetic(10, 2))
    model = nn.Sequential(nn.Linear(10, 24), nn.LayerNorm(24), nn.ReLU(), nn.Linear(24, 2))
    torch_case(folder, "LayerNorm, decomposed; dynamo=False, opset 13",
               train(model, x, y), x, "graph", dynamo=False, opset_version=13)


@case
def graph_swiglu(folder):
    x, y = tensors(*synthetic(16, 4))
    model = Net(lambda m, x: m.down(F.silu(m.gate(x)) * m.up(x)),
                gate=nn.Linear(16, 48, bias=False), up=nn.Linear(16, 48, bias=False), down=nn.Linear(48, 4, bias=False))
    torch_case(folder, "SwiGLU block without biases", train(model, x, y), x, "graph")


@case
def graph_policy(folder):
    def forward(m, x):
        h = m.trunk(x)
        return m.action(h).softmax(-1), m.value(h)

    x, y = tensors(*synthetic(8, 5))
    model = Net(forward, trunk=nn.Sequential(nn.Linear(8, 64), nn.Tanh(), nn.Linear(64, 64), nn.Tanh()),
                action=nn.Linear(64, 4), value=nn.Linear(64, 1))
    train(model, x, y, lambda out, y: probability_loss(out[0], y[:, :4].argmax(1)) + F.mse_loss(out[1], y[:, 4:]))
    torch_case(folder, "Shared trunk with two outputs: 4 action probabilities, then the value",
               model, x, "graph", output_names=["action", "value"])


@case
def graph_l2_embedding(folder):
    x, y = tensors(*synthetic(20, 8))
    model = Net(lambda m, x: F.normalize(m.body(x)), body=nn.Sequential(nn.Linear(20, 32), nn.ReLU(), nn.Linear(32, 8)))
    torch_case(folder, "L2-normalised embedding", train(model, x, y), x, "graph")


@case
def graph_two_inputs(folder):
    x, y = tensors(*synthetic(14, 1))
    inputs = x[:, :11].contiguous(), x[:, 11:].contiguous()
    model = Net(lambda m, state, action: m.q(torch.cat([state, action], 1)),
                q=nn.Sequential(nn.Linear(14, 32), nn.ReLU(), nn.Linear(32, 1)))
    torch_case(folder, "Critic on two inputs of 11 and 3 features, concatenated; dynamo=False, opset 18",
               train(model, inputs, y), inputs, "graph", dynamo=False, opset_version=18)


@case
def torch_lstm(folder):
    x, y = tensors(*table("digits"))
    x = x.reshape(-1, 8, 8)
    model = Net(lambda m, x: m.out(m.lstm(x)[0][:, -1]), lstm=nn.LSTM(8, 12, batch_first=True), out=nn.Linear(12, 10))
    torch_case(folder, "LSTM classifier; dynamo=False", train(model, x, y, steps=10), x, "graph", dynamo=False)


# Tier "safetensors"


@case
def safetensors_deep(folder):
    x, y = tensors(*synthetic(16, 16))
    model = nn.Sequential(*(m for _ in range(6) for m in (nn.Linear(16, 16), nn.ReLU())), nn.Linear(16, 16))
    safetensors_case(folder, "nn.Sequential of 13 modules, all square: only the numbers in the keys give the order",
                     train(model, x, y), x, ["relu"] * 6 + ["identity"])


@case
def safetensors_named(folder):
    x, y = tensors(*table("wine"))
    model = nn.Sequential(OrderedDict(fc1=nn.Linear(13, 32), a1=nn.ReLU(), fc2=nn.Linear(32, 16), a2=nn.Tanh(),
                                      out=nn.Linear(16, 3), a3=nn.Softmax(1)))
    safetensors_case(folder, "Layers named fc1, fc2 and out; __metadata__ in the header",
                     train(model, x, y, probability_loss), x, ["relu", "tanh", "softmax"], metadata={"format": "pt"})


@case
def safetensors_float16_no_bias(folder):
    x, y = tensors(*synthetic(10, 2))
    model = nn.Sequential(nn.Linear(10, 24, bias=False), nn.SiLU(), nn.Linear(24, 2, bias=False))
    safetensors_case(folder, "float16 weights, no biases", train(model, x, y), x, ["silu", "identity"], torch.float16)


@case
def safetensors_bfloat16(folder):
    x, y = tensors(*table("iris"))
    model = nn.Sequential(nn.Linear(4, 20), nn.GELU(), nn.Linear(20, 3))
    safetensors_case(folder, "bfloat16 weights", train(model, x, y), x, ["gelu", "identity"], torch.bfloat16)


@case
def safetensors_float64(folder):
    x, y = map(torch.tensor, synthetic(6, 1))
    model = nn.Sequential(nn.Linear(6, 20), nn.Tanh(), nn.Linear(20, 1), nn.Sigmoid()).double()
    safetensors_case(folder, "float64 weights", train(model, x, y), x, ["tanh", "sigmoid"], torch.float64)


# Tier "refuse"


@case
def refuse_conv(folder):
    x, y = tensors(*table("digits"))
    x = x.reshape(-1, 1, 8, 8)
    model = nn.Sequential(nn.Conv2d(1, 4, 3), nn.ReLU(), nn.MaxPool2d(2), nn.Flatten(), nn.Linear(36, 10))
    torch_case(folder, "Convolutional network", train(model, x, y, steps=10), x, refuse="Conv")


@case
def refuse_forest(folder):
    sklearn_case(folder, "Random forest", ensemble.RandomForestClassifier(5, max_depth=3), *table("iris"),
                 refuse="TreeEnsembleClassifier")


# Tier "later"


def digits_classifier():
    x, y = tensors(*table("digits", standardise=False))
    return train(nn.Sequential(nn.Linear(64, 32), nn.ReLU(), nn.Linear(32, 10)), x / 16, y), x / 16


@case
def later_int8_dynamic(folder):
    quantised_case(folder, "Dynamic int8 quantisation; each row is run alone",
                   *digits_classifier(), static=False, opset=17, reduce_range=True)


@case
def later_int8_qdq(folder):
    quantised_case(folder, "Static int8 quantisation in QDQ form", *digits_classifier(), static=True, opset=17)


@case
def later_embedding(folder):
    def forward(m, ids, x):
        return m.body(torch.cat([m.city(ids[:, 0]), m.day(ids[:, 1]), x], 1))

    x, y = tensors(*synthetic(5, 1))
    inputs = torch.stack([torch.randint(n, (len(x),)) for n in (12, 7)], 1), x
    model = Net(forward, city=nn.Embedding(12, 4), day=nn.Embedding(7, 3),
                body=nn.Sequential(nn.Linear(12, 16), nn.ReLU(), nn.Linear(16, 1)))
    torch_case(folder, "Tabular model: 2 int64 category columns (as floats in input.npy), then 5 numbers",
               train(model, inputs, y), inputs, "later")


def main():
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    warnings.simplefilter("ignore")
    torch.set_num_threads(1)
    for name in sys.argv[2:] or CASES:
        folder = Path(sys.argv[1]) / name
        build = CASES[name]
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        keras.backend.clear_session()
        keras.utils.set_random_seed(zlib.crc32(name.encode()))  # Seeds NumPy and PyTorch too.
        build(folder)
        print(name, flush=True)


if __name__ == "__main__":
    main()
