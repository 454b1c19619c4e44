"""tokens.py FOLDER... times Python's tokenizers on one core, on the texts of BenchmarkPublishedTokenizers in package text."""

import json
import os
import sys
import time
from itertools import islice
from pathlib import Path

os.environ["TOKENIZERS_PARALLELISM"] = "false"
from tokenizers import Tokenizer  # noqa: E402

for folder in map(Path, sys.argv[1:]):
    tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
    tokenizer.no_padding()
    tokenizer.no_truncation()
    with open(f"{folder}.tokens.jsonl", encoding="utf-8") as cases:
        texts = [json.loads(line)["texts"][0] for line in islice(cases, 10000)]
    rates = []
    for _ in range(3):
        start = time.process_time()
        rows = tokenizer.encode_batch(texts)
        rates.append(sum(map(len, rows)) / (time.process_time() - start))
    print(f"{folder.name:40}{max(rates):10.0f} tokens/s")
