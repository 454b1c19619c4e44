"""published_results.py FOLDER... writes FOLDER.expected.jsonl for each published model, for TestPublishedModels."""

import json
import sys
from pathlib import Path

import references
from hard_text import PHRASES
from real_text import OTHER, quotations

english = quotations(24)
texts = [*english, *quotations(6, OTHER), *PHRASES[:12:2], "", " ".join(english)]

for folder in map(Path, sys.argv[1:]):
    config = json.loads((folder / "config.json").read_text())
    if (folder / "modules.json").exists():
        rows = references.embed(folder, texts)
    elif config["architectures"][0].endswith("ForTokenClassification"):
        rows = references.tag(folder, texts, "first")
    elif not config["architectures"][0].endswith("ForSequenceClassification"):
        continue
    elif len(config["id2label"]) == 1:
        rows = references.rank(folder, [(texts[i // 4][:60], text) for i, text in enumerate(texts)])
    else:
        rows = references.classify(folder, texts)
    references.write(rows, folder.parent / f"{folder.name}.expected.jsonl")
