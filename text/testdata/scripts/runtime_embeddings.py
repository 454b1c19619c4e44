"""runtime_embeddings.py FOLDER prints all-MiniLM-L6-v2's embeddings from its ONNX export, which needs no PyTorch."""

import json
import sys

import numpy as np
import onnxruntime
from hard_text import PHRASES
from tokenizers import Tokenizer

tokenizer = Tokenizer.from_file(f"{sys.argv[1]}/tokenizer.json")
tokenizer.no_padding()
tokenizer.enable_truncation(256)
session = onnxruntime.InferenceSession(f"{sys.argv[1]}/onnx/model.onnx")

for text in ["", *PHRASES, " ".join(PHRASES)]:
    ids = np.array([tokenizer.encode(text).ids])
    states = session.run(None, {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)})[0]
    mean = states[0].mean(axis=0)
    print(json.dumps({"text": text, "embedding": (mean / np.linalg.norm(mean)).tolist()}))
