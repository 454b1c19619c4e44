"""Quantises two small random networks in each way that ONNX Runtime offers.

    python make.py FOLDER

NAME.onnx is the model, and NAME.npy what ONNX Runtime gives for each row of input.npy alone.
"""
import logging
import pathlib
import sys
import tempfile

import numpy as np
import onnx
import onnxruntime as ort
from onnx import helper
from onnxruntime import quantization as q

logging.disable(logging.WARNING)
folder, random = pathlib.Path(sys.argv[1]), np.random.default_rng(1)
rows = random.normal(size=(12, 20)).astype(np.float32)
np.save(folder / "input.npy", rows)


def network(lines, outputs, **tensors):
    nodes = []
    for line, *attributes in (line if isinstance(line, tuple) else (line,) for line in lines):
        result, _, op, *inputs = line.split()
        nodes.append(helper.make_node(op, inputs, [result], name=result, **(attributes[0] if attributes else {})))
    for name, t in tensors.items():
        if isinstance(t, tuple):
            tensors[name] = (random.normal(size=t) * 0.3).astype(np.float32)
    graph = helper.make_graph(
        nodes,
        "network",
        [helper.make_tensor_value_info("x", onnx.TensorProto.FLOAT, ["batch", 20])],
        [helper.make_tensor_value_info("y", onnx.TensorProto.FLOAT, ["batch", outputs])],
        [onnx.numpy_helper.from_array(np.asarray(t), name) for name, t in tensors.items()],
    )
    return onnx.shape_inference.infer_shapes(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 21)], ir_version=10))


# Three layers, as PyTorch and as Keras write them.
stack = network(
    [("a = Gemm x w1 b1", {"transB": 1}), "b = Relu a", "c = MatMul b w2", "d = Add c b2", "e = Relu d", ("y = Gemm e w3 b3", {"transB": 1})],
    4, w1=(16, 20), b1=(16,), w2=(16, 8), b2=(8,), w3=(4, 8), b3=(4,),
)  # fmt: skip
# Three layers, one of them over steps, with a table and the other operators that have a quantised form.
mixed = network(
    [
        ("id = ArgMax x", {"axis": 1, "keepdims": 0}), "row = Gather table id", "steps = Reshape x by_steps", "a = MatMul steps w1",
        "b = Reshape a flat", ("c = LeakyRelu b", {"alpha": 0.1}), "d = Add c row", "e = Gemm d w2 b2", "gate = Sigmoid e",
        "f = Mul gate d", "positive = Greater b zero", "chosen = Where positive f row", ("g = Concat chosen c", {"axis": 1}),
        "h = Gemm g w3 b3", "y = Softmax h",
    ],
    4, table=(20, 8), by_steps=[-1, 4, 5], flat=[-1, 8], zero=np.float32(0), w1=(5, 2), w2=(8, 8), b2=(8,), w3=(16, 4), b3=(4,),
)  # fmt: skip


class Rows(q.CalibrationDataReader):
    def __init__(self):
        self.left = [{"x": rows[:8]}]  # The other rows may saturate.

    def get_next(self):
        return self.left.pop() if self.left else None


def session(path, optimized=None):
    options = ort.SessionOptions()
    options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_DISABLE_ALL
    if optimized:
        options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_ENABLE_EXTENDED
        options.optimized_model_filepath = str(optimized)
    return ort.InferenceSession(path, options)


def case(name, model, quantize, optimized=False, **options):
    path = folder / f"{name}.onnx"
    with tempfile.TemporaryDirectory() as temporary:
        source, result = pathlib.Path(temporary, "source.onnx"), pathlib.Path(temporary, "result.onnx")
        onnx.save(model, source)
        quantize(source, result if optimized else path, **options)
        if optimized:
            session(result, path)
        # From before the optimiser: its QLinearSoftmax truncates 1 / scale, here from 255 to 254.
        runner = session(result if optimized else path)
    np.save(folder / f"{name}.npy", np.concatenate([runner.run(None, {"x": row[None]})[0] for row in rows]))


def static(name, model, form, activations, weights, **options):
    case(name, model, q.quantize_static, calibration_data_reader=Rows(), quant_format=form, activation_type=activations, weight_type=weights, **options)


T, QDQ, OPERATORS = q.QuantType, q.QuantFormat.QDQ, q.QuantFormat.QOperator
for name, model in {"stack": stack, "mixed": mixed}.items():
    static(f"{name}_qdq", model, QDQ, T.QInt8, T.QInt8, per_channel=True)
    static(f"{name}_operators", model, OPERATORS, T.QUInt8, T.QUInt8, extra_options={"ForceQuantizeNoInputCheck": True})
    case(f"{name}_dynamic", model, q.quantize_dynamic, weight_type=T.QUInt8, per_channel=True)
    case(f"{name}_dynamic_optimized", model, q.quantize_dynamic, optimized=True)
static("stack_qdq_unsigned", stack, QDQ, T.QUInt8, T.QUInt8)
static("stack_qdq_symmetric", stack, QDQ, T.QInt8, T.QInt8, extra_options={"ActivationSymmetric": True})
static("stack_qdq_float_weights", stack, QDQ, T.QUInt8, T.QInt8, per_channel=True, extra_options={"AddQDQPairToWeight": True, "QuantizeBias": False})
static("stack_qdq_int4", stack, QDQ, T.QUInt8, T.QInt4, per_channel=True)
static("stack_qdq_int16", stack, QDQ, T.QUInt16, T.QInt16)
static("stack_qdq_contrib", stack, QDQ, T.QUInt8, T.QInt8, extra_options={"UseQDQContribOps": True})
static("stack_operators_signed", stack, OPERATORS, T.QInt8, T.QInt8, per_channel=True)
static("mixed_qdq_optimized", mixed, QDQ, T.QUInt8, T.QInt8, optimized=True)
