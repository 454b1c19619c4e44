"""What production/make.py and sequences/make.py share."""

import contextlib
import io
import shutil

import onnx
import onnxruntime as ort

ort.set_default_logger_severity(4)


def start_case(folder, export):
    """Empties the folder, has export(path) write its model.onnx, and returns a session that runs the graph as written."""
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    path = str(folder / "model.onnx")
    with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
        export(path)
    model = onnx.load(path)
    for node in model.graph.node:  # these hold stack traces
        del node.metadata_props[:]
        node.doc_string = ""
    onnx.save(model, path)

    options = ort.SessionOptions()
    options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_DISABLE_ALL
    return ort.InferenceSession(path, options)
