"""Text that is hard on a tokenizer, and what Python's tokenizers make of it."""

import gettext
import json
import random
from pathlib import Path

PHRASES = [
    "The quick brown fox jumps over the lazy dog.", "I'll say it's 3.14, isn't it? They've WON'T 'em 'd",
    "Größe ẞ ß İstanbul ΟΔΥΣΣΕΥΣ ǅ ﬁn ½ ㎒ ①", "naïve café nai\u0308ve cafe\u0301 Tiếng Việt a\u0301\u0323 q\u0307\u0323",
    "东京は日本の首都です。ｶﾞｷﾞ ＡＢＣ１２３", "한국어 문장 \u1112\u1161\u11ab", "مَرْحَبًا بالعالم ﷺ ﻻ", "שָׁלוֹם עולם",
    "नमस्ते दुनिया क़्क़\u0301 ক্ষ", "สวัสดีชาวโลก กำ", "Привет, мир! Ёж й", "👩‍👩‍👧 🇩🇪🇫🇷 👍🏽 ❤️ 1️⃣ ™️ 🫨",
    "https://example.org/a?b=c&d=%20#e user@example.org", "for (i=0; i<n; ++i) {\n\tx[i] += 1e-9;\r\n}",
    "``quoted'' “curly” ‘single’ — … ....... !!!!! ------ 000000 aaaaaaa", "##ing ## ▁ ▁▁word Ġ Ċ",
]
ODDITIES = [
    *" \t\n\r\x00\x0b\x0c\x1c\x1f\x7f\x85\xa0\xad\u0301\u0345\u1680\u180e\u2003\u200b\u200c\u200d\u2028\u202f\u3000\u3164\ufe0f\ufeff\ufffd\ue000",
    "  ", "   ", "\r\n", " \n ", "[CLS]", "[SEP]", "[MASK]", "[UNK]", "[mask]", "<s>", "</s>", "<unk>", "<UNK>", "<pad>", "<mask>",
    " <mask> ", "＜mask＞", "<mas", "'s", "'", "x" * 100, "y" * 101, "e" + "\u0301\u0323" * 20, "New York", "gopher",
]
BLOCKS = [(0x20, 0x7F), (0x80, 0x250), (0x300, 0x370), (0x370, 0x2000), (0x2000, 0x3400), (0x4E00, 0xD800), (0xF900, 0x20000)]


def mixtures(count, phrases=PHRASES, seed=1):
    """Parts of phrases, oddities and random characters, with and without spaces between."""
    rng = random.Random(seed)

    def part():
        kind = rng.random()
        if kind < 0.45:
            phrase = rng.choice(phrases)
            return phrase[rng.randrange(len(phrase)):][:rng.randint(1, 40)]
        if kind < 0.8:
            return rng.choice(ODDITIES)
        block = rng.choice(BLOCKS)
        return "".join(chr(rng.randrange(*block)) for _ in range(rng.randint(1, 4)))

    return [rng.choice(["", " "]).join(part() for _ in range(rng.randint(1, 8))) for _ in range(count)]


def every_character():
    points = [*range(0xD800), *range(0xE000, 0x33500), *range(0xE0000, 0xE0200), 0xF0000, 0x10FFFF]
    return [" ".join(f"a{chr(p)}1" for p in points[i:i + 64]) for i in range(0, len(points), 64)]


def translations(per_language):
    """Real sentences in every language for which this system has messages."""
    rng, lines = random.Random(2), []
    for language in sorted(Path("/usr/share/locale").glob("*/LC_MESSAGES")):
        messages = set()
        for path in sorted(language.glob("*.mo")):
            try:
                with path.open("rb") as file:
                    messages.update(gettext.GNUTranslations(file)._catalog.values())
            except (OSError, ValueError, IndexError):
                pass
        messages.discard("")
        lines += rng.sample(sorted(messages), min(per_language, len(messages)))
    return lines


def write_cases(tokenizer, texts, path):
    """Writes each text's ids and offsets in bytes. Every fifth is also cut, alone and in a pair."""
    tokenizer.no_padding()
    rng = random.Random(3)
    with open(path, "w", encoding="utf-8") as file:
        for i, text in enumerate(texts):
            cases = [([text], 0)]
            if i % 5 == 0:
                cases += [([text], rng.randint(5, 30)), ([text, rng.choice(texts)], rng.choice([0, rng.randint(6, 60)]))]
            for parts, length in cases:
                tokenizer.no_truncation()
                whole = len(tokenizer.encode(*parts)) if length else 0
                if length:
                    tokenizer.enable_truncation(length)
                e = tokenizer.encode(*parts)
                spans = [0 if s is None else len(parts[s][:at].encode()) for s, span in zip(e.sequence_ids, e.offsets) for at in span]
                case = {"texts": parts, "length": length, "ids": e.ids, "types": e.type_ids, "spans": spans, "cut": whole > length}
                print(json.dumps(case, ensure_ascii=False, separators=(",", ":")), file=file)
