"""published_tokens.py OUT FOLDER... writes OUT/NAME.tokens.jsonl, for TestPublishedTokenizers."""

import random
import sys
from pathlib import Path

from hard_text import PHRASES, every_character, mixtures, translations, write_cases
from tokenizers import Tokenizer

real = translations(60)
texts = real + mixtures(10000) + mixtures(3000, real or PHRASES) + every_character()
texts += [" ".join(random.Random(i).sample(texts[:-4000], 60)) for i in range(40)]  # several chunks each

for folder in map(Path, sys.argv[2:]):
    if (folder / "tokenizer.json").exists():
        tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
    else:
        from transformers import AutoTokenizer

        tokenizer = AutoTokenizer.from_pretrained(folder).backend_tokenizer
    write_cases(tokenizer, texts, Path(sys.argv[1]) / f"{folder.name}.tokens.jsonl")
print(len(texts), "texts")
