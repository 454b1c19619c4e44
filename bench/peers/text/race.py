"""Races package text against sentence-transformers, ONNX Runtime and GoMLX, from texts to vectors.

    ffwd pull sentence-transformers/all-MiniLM-L6-v2 -o MiniLM && ffwd pull Xenova/all-MiniLM-L6-v2 -o exported
    python bench/peers/text/race.py MiniLM exported/onnx/model.onnx --threads 1

It needs sentence-transformers[onnx], Debian's package fortunes, and a Go that can fetch Go 1.27 for GoMLX.
Each side is a process of its own, and they take turns. A side's figure is its best turn at its best batch size.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from tokenizers import Tokenizer

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parents[2] / "text/testdata/scripts"))
from real_text import quotations  # noqa: E402

parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
parser.add_argument("folder", type=Path)
parser.add_argument("onnx", type=Path)
parser.add_argument("--threads", type=int, default=1)
parser.add_argument("--texts", type=int, default=96)
parser.add_argument("--turns", type=int, default=3)
parser.add_argument("--avx2", action="store_true", help="hold every side to AVX2 without VNNI; needs a C compiler and Linux's cpuid_fault")
parser.add_argument("--serve", help=argparse.SUPPRESS)
args = parser.parse_args()

# In order of length, so that no side pads more than it must.
texts = sorted(quotations(args.texts), key=len)
tokenizer = Tokenizer.from_file(str(args.folder / "tokenizer.json"))
tokenizer.no_padding()
tokenizer.enable_truncation(json.loads((args.folder / "sentence_bert_config.json").read_text())["max_seq_length"])


def serve(backend):
    """Answers as the Go programs do: first for loading, then for each batch size that it reads."""
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = args.threads
    if backend == "runtime":
        start = time.perf_counter()
        session = onnxruntime.InferenceSession(args.onnx, options)
        tokenizer.enable_padding()

        def encode(texts, batch_size):
            sums = []
            for i in range(0, len(texts), batch_size):
                rows = tokenizer.encode_batch_fast(texts[i:i + batch_size])
                ids, mask = np.array([r.ids for r in rows]), np.array([r.attention_mask for r in rows])
                states = session.run(None, {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)})[0]
                sums.append((mask[:, None].astype(np.float32) @ states)[:, 0])
            return np.concatenate(sums)
    else:
        import torch
        from sentence_transformers import SentenceTransformer

        torch.set_num_threads(args.threads)
        start = time.perf_counter()
        settings = {"session_options": options, "provider": "CPUExecutionProvider"} if backend == "onnx" else {}
        encode = SentenceTransformer(str(args.folder), backend=backend, device="cpu", model_kwargs=settings).encode
    print(json.dumps({"seconds": time.perf_counter() - start}), flush=True)
    for batch in sys.stdin:
        start = time.perf_counter()
        vectors = encode(texts, batch_size=int(batch))
        print(json.dumps({"seconds": time.perf_counter() - start, "vectors": vectors.tolist()}), flush=True)


class Side:
    def __init__(self, name, command, loads):
        environment = os.environ | dict.fromkeys(["GOMAXPROCS", "OMP_NUM_THREADS", "RAYON_NUM_THREADS"], str(args.threads))
        self.name, self.load, self.times, self.process = name, float("inf"), {}, None
        for _ in range(loads):
            if self.process:
                self.process.communicate()
            self.process = subprocess.Popen(map(str, command), stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, env=environment)
            self.load = min(self.load, json.loads(self.process.stdout.readline())["seconds"])

    def turn(self, batch):
        time.sleep(0.1)  # until the last side's threads have stopped spinning
        print(batch, file=self.process.stdin, flush=True)
        answer = json.loads(self.process.stdout.readline())
        self.times[batch] = min(self.times.get(batch, float("inf")), answer["seconds"])
        self.vectors = answer["vectors"] / np.linalg.norm(answer["vectors"], axis=1, keepdims=True)

    def best(self):
        return min(self.times, key=self.times.get)


def race(scratch):
    ids = [row.ids for row in tokenizer.encode_batch(texts)]
    (scratch / "texts.json").write_text(json.dumps({"texts": texts, "ids": ids}))
    shutil.copytree(args.folder, scratch / "both")
    (scratch / "both/onnx").mkdir(exist_ok=True)
    shutil.copy(args.onnx, scratch / "both/onnx/model.onnx")
    subprocess.run(["go", "build", "-o", scratch, "./ours"], cwd=HERE, check=True)
    subprocess.run(["go", "build", "-o", scratch, "."], cwd=HERE / "gomlx", check=True, env=os.environ | {"GOTOOLCHAIN": "go1.27.3", "GOEXPERIMENT": "simd"})

    python = [sys.executable, __file__, scratch / "both", args.onnx, "--threads", args.threads, "--texts", args.texts, "--serve"]
    if args.avx2:
        subprocess.run(["cc", "-shared", "-fPIC", "-o", scratch / "narrowcpu.so", HERE / "narrowcpu.c"], check=True)
        python = ["env", f"LD_PRELOAD={scratch}/narrowcpu.so", *python]
        # Go's runtime warns that it does not know the last two. They are for x/sys/cpu.
        os.environ["GODEBUG"] = ",".join(f"cpu.{f}=off" for f in "avx512f avx512bw avx512vl avx512dq avx512vnni avxvnni".split())
    peers = [
        Side("sentence-transformers, PyTorch", [*python, "torch"], 1),
        Side("sentence-transformers, ONNX", [*python, "onnx"], 1),
        Side("ONNX Runtime and tokenizers", [*python, "runtime"], 3),
        Side("GoMLX", [scratch / "gomlx", args.onnx, scratch / "texts.json"], 1),
    ]
    ours = [Side(f"fastforward, {q}", [scratch / "ours", args.folder, scratch / "texts.json", args.threads, q], 3) for q in ["float32", "int16", "int8"]]
    for turn in range(args.turns):
        for side in peers + ours:
            for batch in [side.best()] if turn else [1, 8, 32]:
                side.turn(batch)

    lengths = sorted(map(len, ids))
    print(f"{len(texts)} texts of {lengths[0]} to {lengths[-1]} tokens, {sum(lengths)} in all; threads: {args.threads}" + "; held to AVX2" * args.avx2)
    print(f"{'':32}{'load':>8}{'batch':>7}{'texts/s':>9}{'cosine':>11}   its time over ours in float32, int16, int8")
    for side in peers + ours:
        seconds, cosine = side.times[side.best()], (side.vectors * peers[0].vectors).sum(axis=1).min()
        ratios = "".join(f"{seconds / own.times[own.best()]:7.2f}" for own in ours)
        print(f"{side.name:32}{side.load * 1000:5.0f} ms{side.best():7}{len(texts) / seconds:9.0f}{cosine:11.6f}{ratios}")
        side.process.communicate()
    print("The Go programs' loads include a first query, and ONNX Runtime's leaves out the tokenizer.")


if args.serve:
    serve(args.serve)
else:
    with tempfile.TemporaryDirectory() as folder:
        race(Path(folder))
