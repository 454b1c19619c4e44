"""Checks saved files with onnx's checker, and runs them in ONNX Runtime.

    go test ./onnx/internal/export -args -write FOLDER
    python testdata/saved/check.py FOLDER

Each file runs on rows of several lengths, and on an empty batch. Now and then a
random graph fails because it rounds a value that lies next to a tie.
"""
import json
import pathlib
import sys

import numpy as np
import onnx
import onnxruntime


def feed(declared, rows):
    """Gives flat rows the type and the axes of an input."""
    tensor = declared.type.tensor_type
    dims = [d.dim_value for d in tensor.shape.dim[1:]]
    steps = rows.shape[1] // int(np.prod([d or 1 for d in dims]))
    return rows.astype(onnx.helper.tensor_dtype_to_np_dtype(tensor.elem_type)).reshape([len(rows)] + [d or steps for d in dims])


def check(path):
    model = onnx.load(path)
    onnx.checker.check_model(model, full_check=True)
    session = onnxruntime.InferenceSession(path)
    bodies = [a.g for n in model.graph.node for a in n.attribute if a.name == "body"]
    operators = {n.op_type for g in [model.graph, *bodies, *model.functions] for n in g.node}
    tensors = onnx.load_from_string(path.with_suffix(".rows").read_bytes()).graph.initializer
    rows = [onnx.numpy_helper.to_array(t) for t in tensors]
    inputs = model.graph.input
    names = [v.name for v in model.graph.output]
    if len(names) > len(json.loads(model.metadata_props[0].value)["outputs"]):  # after the label
        names = names[1:]
    assert rows, "there are no rows"
    for start in range(0, len(rows), len(inputs) + len(names)):
        feeds = {v.name: feed(v, a) for v, a in zip(inputs, rows[start:])}
        if "ToScan" in operators and any(a.size == 0 for a in feeds.values()):
            continue  # A Scan without padding needs a step.
        for got, want in zip(session.run(None, feeds)[-len(names) :], rows[start + len(inputs) :]):
            got = got.reshape(want.shape)
            if got.dtype.kind == "f":
                # Gelu's tanh form has float32 constants in ONNX Runtime.
                tolerance = 1e-11 if got.dtype == np.float64 and "Gelu" not in operators else 1e-4
                np.testing.assert_allclose(got, want, rtol=tolerance, atol=tolerance)
            else:
                np.testing.assert_array_equal(got, want)
        if start == 0 and not operators & {"TopK", "ArrayFeatureExtractor"}:  # which take no empty batch
            assert all(len(got) == 0 for got in session.run(None, {name: a[:0] for name, a in feeds.items()}))


onnxruntime.set_default_logger_severity(4)
paths, failures = sorted(pathlib.Path(sys.argv[1]).glob("*.onnx")), 0
for path in paths:
    try:
        check(path)
    except Exception as error:
        failures += 1
        print(path.name, " ".join(str(error).split())[:500], flush=True)
print(len(paths) - failures, "of", len(paths), "files pass")
sys.exit(failures > 0 or not paths)
