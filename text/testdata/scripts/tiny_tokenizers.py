"""Trains the small tokenizers in testdata/tokenizers, which use every component between them, and writes their cases."""

import gzip
import io
import shutil
import tempfile
from pathlib import Path

import sentencepiece
from hard_text import PHRASES, mixtures, write_cases
from sentencepiece import sentencepiece_model_pb2
from tokenizers import AddedToken, Regex, Tokenizer, models, processors, trainers
from tokenizers import normalizers as N
from tokenizers import pre_tokenizers as P

OUT = Path(__file__).parent.parent / "tokenizers"
CORPUS = PHRASES * 5 + mixtures(60, seed=9)
TEXTS = ["", " ", *PHRASES, *mixtures(150), " ".join(mixtures(60, seed=4)), " ".join(PHRASES * 4)]
BERT = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]
ROBERTA = ["<s>", "<pad>", "</s>", "<unk>", AddedToken("<mask>", lstrip=True)]


def charsmap():
    """A small table of the kind that XLM-R has."""
    rules = {"\t": " ", "\n": " ", "\r": " ", "\xa0": " ", "\u3000": " ", "\x1c": "", "ﬁ": "fi", "½": "1⁄2", "™": "TM",
             "Ａ": "A", "＜": "<", "＞": ">", "ｶ": "カ", "ｶﾞ": "ガ", "e\u0301": "é", "i\u0308": "ï"}
    points = lambda text: " ".join(f"{ord(c):X}" for c in text)
    with tempfile.NamedTemporaryFile("w", suffix=".tsv") as table:
        table.write("".join(f"{points(a)}\t{points(b)}\n" for a, b in rules.items()))
        table.flush()
        model = io.BytesIO()
        sentencepiece.SentencePieceTrainer.train(sentence_iterator=iter(PHRASES), model_writer=model, model_type="char",
                                                 normalization_rule_tsv=table.name, hard_vocab_limit=False, minloglevel=2)
    return sentencepiece_model_pb2.ModelProto.FromString(model.getvalue()).normalizer_spec.precompiled_charsmap


def make(name, kind, normalizer, splitter, processor, added=()):
    model, trainer = {
        "wordpiece": (models.WordPiece(), trainers.WordPieceTrainer(vocab_size=500, limit_alphabet=130, special_tokens=BERT)),
        "unigram": (models.Unigram(), trainers.UnigramTrainer(vocab_size=500, special_tokens=ROBERTA, unk_token="<unk>")),
        "bpe": (models.BPE(), trainers.BpeTrainer(vocab_size=500, special_tokens=ROBERTA, initial_alphabet=P.ByteLevel.alphabet())),
    }[kind]
    trainer.show_progress = False
    t = Tokenizer(model)
    t.normalizer, t.pre_tokenizer, t.post_processor = normalizer, splitter, processor
    t.train_from_iterator(CORPUS, trainer)
    t.add_tokens(list(added))
    folder = OUT / name
    folder.mkdir(parents=True)
    t.save(str(folder / "tokenizer.json"), pretty=False)
    cases = folder / "cases.jsonl"
    write_cases(Tokenizer.from_file(str(folder / "tokenizer.json")), TEXTS, cases)
    cases.with_suffix(".jsonl.gz").write_bytes(gzip.compress(cases.read_bytes(), mtime=0))
    cases.unlink()


shutil.rmtree(OUT, ignore_errors=True)
bert = processors.TemplateProcessing("[CLS] $A [SEP]", "[CLS] $A [SEP] $B:1 [SEP]:1", [("[CLS]", 2), ("[SEP]", 3)])
xlmr = processors.TemplateProcessing("<s> $A </s>", "<s> $A </s> </s> $B </s>", [("<s>", 0), ("</s>", 2)])
make("bert", "wordpiece", N.BertNormalizer(), P.BertPreTokenizer(), bert)
make("cased", "wordpiece", N.BertNormalizer(lowercase=False), P.BertPreTokenizer(), processors.BertProcessing(("[SEP]", 3), ("[CLS]", 2)),
     [AddedToken("New York"), AddedToken("gopher", single_word=True, normalized=False)])
make("words", "wordpiece", N.Sequence([N.NFD(), N.Lowercase(), N.StripAccents()]), P.Whitespace(), None, [AddedToken("GOPHER", single_word=True)])
make("xlmr", "unigram", N.Precompiled(charsmap()), P.Sequence([P.WhitespaceSplit(), P.Metaspace()]), xlmr)
make("albert", "unigram", N.Sequence([N.Replace("``", '"'), N.NFKD(), N.Strip(), N.Replace(Regex(" {2,}"), " ")]), P.Metaspace(), xlmr)
make("deberta", "unigram", N.Sequence([N.Replace(Regex(r"\s{2,}|[\n\r\t]"), " "), N.NFC()]), P.Metaspace(prepend_scheme="first"), xlmr)
make("unsplit", "unigram", N.Sequence([N.NFKC(), N.Replace(Regex(r"\s+"), " "), N.Prepend("▁")]), P.Metaspace(prepend_scheme="never", split=False), xlmr)
make("roberta", "bpe", None, P.ByteLevel(add_prefix_space=False), processors.RobertaProcessing(("</s>", 2), ("<s>", 0), add_prefix_space=False))
make("prefixed", "bpe", N.NFC(), P.ByteLevel(add_prefix_space=True), processors.Sequence([processors.ByteLevel(), xlmr]),
     [AddedToken("   "), AddedToken("[MASK]", rstrip=True, normalized=False)])
