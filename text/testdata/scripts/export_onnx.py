"""export_onnx.py FOLDER writes FOLDER/onnx/model.onnx, for an architecture such as MPNet's."""

import sys
from pathlib import Path

import references
from transformers import AutoModel

references.export_onnx(AutoModel.from_pretrained(sys.argv[1]), Path(sys.argv[1]) / "onnx/model.onnx")
