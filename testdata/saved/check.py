"""Checks saved files with onnx's checker, and runs them in ONNX Runtime.

    go test ./onnx/internal/export -args -write FOLDER
    python testdata/saved/check.py FOLDER

Now and then a random graph fails because it rounds a value that lies next to a tie.
"""
import pathlib
import sys

import numpy as np
import onnx
import onnxruntime


def check(path):
    model = onnx.load(path)
    onnx.checker.check_model(model, full_check=True)
    session = onnxruntime.InferenceSession(path)
    tensors = onnx.load_from_string(path.with_suffix(".rows").read_bytes()).graph.initializer
    rows = [onnx.numpy_helper.to_array(t) for t in tensors]
    inputs = model.graph.input
    feeds = {
        v.name: a.astype(onnx.helper.tensor_dtype_to_np_dtype(v.type.tensor_type.elem_type)) for v, a in zip(inputs, rows)
    }
    wanted = rows[len(inputs) :]
    for got, want in zip(session.run(None, feeds)[-len(wanted) :], wanted):  # after the label, if any
        if got.dtype.kind == "f":
            # Gelu's tanh form has float32 constants in ONNX Runtime.
            exact = got.dtype == np.float64 and not any(n.op_type == "Gelu" for n in model.graph.node)
            tolerance = 1e-11 if exact else 1e-4
            np.testing.assert_allclose(got, want, rtol=tolerance, atol=tolerance)
        else:
            np.testing.assert_array_equal(got, want)


onnxruntime.set_default_logger_severity(4)
paths, failures = sorted(pathlib.Path(sys.argv[1]).glob("*.onnx")), 0
for path in paths:
    try:
        check(path)
    except Exception as error:
        failures += 1
        print(path.name, " ".join(str(error).split())[:500])
print(len(paths) - failures, "of", len(paths), "files pass")
sys.exit(failures > 0 or not paths)
