"""Real sentences and paragraphs of mixed length: quotations from Debian's packages fortunes, fortunes-de and fortunes-es.

real_text.py COUNT prints that many English ones as JSON Lines.
"""

import json
import random
import sys
from pathlib import Path

FORTUNES = Path("/usr/share/games/fortunes")
ENGLISH = ["computers", "education", "food", "law", "literature", "medicine", "news", "people", "politics", "science", "sports", "work"]
OTHER = ["de/zitate", "de/infodrom", "es/ciencia.fortunes", "es/vida.fortunes"]


def quotations(count, files=ENGLISH):
    texts = [" ".join(entry.split()) for name in files for entry in (FORTUNES / name).read_text(encoding="utf-8").split("\n%\n")]
    return random.Random(0).sample([text for text in texts if text.isprintable() and text], count)


if __name__ == "__main__":
    for text in quotations(int(sys.argv[1])):
        print(json.dumps({"text": text}))
