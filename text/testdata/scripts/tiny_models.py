"""Writes the small models in testdata/models, with random weights, and what Python gives for each."""

import json
import shutil
from pathlib import Path

import references
import torch
import transformers as T
from hard_text import PHRASES
from sentence_transformers import SentenceTransformer
from sentence_transformers.sentence_transformer import modules as M

DATA = Path(__file__).parent.parent
OUT = DATA / "models"
TEXTS = ["", "fox", "a <pad> b [SEP] c", *PHRASES[:7], " ".join(PHRASES)]
PAIRS = [(TEXTS[i], TEXTS[j]) for i, j in [(1, 3), (3, 1), (1, 10), (10, 4), (10, 10), (2, 5)]]
SIZES = dict(vocab_size=520, hidden_size=16, intermediate_size=24, num_hidden_layers=2, num_attention_heads=2, max_position_embeddings=50)
ROBERTA = SIZES | dict(type_vocab_size=1, layer_norm_eps=1e-5)
ENTITIES = dict(enumerate(["O", "B-PER", "I-PER", "B-LOC", "I-LOC"]))


def save(name, model, tokenizer, tokenizer_class, **settings):
    with torch.no_grad():  # The usual initial weights are so small that most mistakes would not show.
        for key, p in model.named_parameters():
            p.normal_(1 if "norm.weight" in key.lower() else 0, p.shape[-1] ** -0.5 * 1.5 if p.dim() == 2 else 0.2)
            p.copy_(p.half())
    folder = OUT / name
    model.eval().save_pretrained(folder)
    shutil.copy(DATA / "tokenizers" / tokenizer / "tokenizer.json", folder)
    (folder / "tokenizer_config.json").write_text(json.dumps({"tokenizer_class": tokenizer_class, "model_max_length": 48} | settings))
    return folder


def add_modules(folder, *modules, **settings):
    """Saves the folder again as this version of sentence-transformers does."""
    SentenceTransformer(modules=[M.Transformer(str(folder)), *modules], **settings).save(str(folder), create_model_card=False)
    shutil.copy(DATA / "tokenizers" / ("xlmr" if "xlmr" in folder.name else "roberta") / "tokenizer.json", folder)


def add_old_modules(folder, mode, **settings):
    """Adds the files that its version 2 wrote, as most published models have them."""
    paths = {"Transformer": "", "Pooling": "1_Pooling", "Normalize": "2_Normalize"}
    modules = [{"idx": i, "name": str(i), "path": path, "type": f"sentence_transformers.models.{kind}"} for i, (kind, path) in enumerate(paths.items())]
    modes = {f"pooling_mode_{name}": name == mode for name in ["cls_token", "mean_tokens", "max_tokens"]}
    (folder / "1_Pooling").mkdir()
    (folder / "modules.json").write_text(json.dumps(modules))
    (folder / "1_Pooling/config.json").write_text(json.dumps({"word_embedding_dimension": T.AutoConfig.from_pretrained(folder).hidden_size} | modes))
    (folder / "sentence_bert_config.json").write_text(json.dumps({"max_seq_length": 32} | settings))


def expect(folder, rows):
    references.write(rows, OUT / f"{folder.name}.expected.jsonl")


shutil.rmtree(OUT, ignore_errors=True)
torch.manual_seed(0)

# This one is wide enough to be quantised, and is stored in float16.
model = T.BertModel(T.BertConfig(**SIZES | dict(hidden_size=64, intermediate_size=96)))
folder = save("embed_bert", model, "bert", "BertTokenizer")
add_old_modules(folder, "mean_tokens")
expect(folder, references.embed(folder, TEXTS))
model.half().save_pretrained(folder)

folder = save("embed_first", T.BertModel(T.BertConfig(**SIZES, hidden_act="gelu_new")), "cased", "BertTokenizer", do_lower_case=False)
add_old_modules(folder, "cls_token", do_lower_case=True)
expect(folder, references.embed(folder, TEXTS))

folder = save("embed_xlmr", T.XLMRobertaModel(T.XLMRobertaConfig(**ROBERTA)), "xlmr", "XLMRobertaTokenizerFast")
norm = M.LayerNorm(12)
norm.norm.weight.data.normal_(1, 0.2), norm.norm.bias.data.normal_(0, 0.2)
add_modules(folder, M.Pooling(16, ["mean", "max"], include_prompt=False), M.Dense(32, 12), norm, M.Normalize(),
            prompts={"query": "the quick: ", "document": "dog: "}, default_prompt_name="query")
expect(folder, references.embed(folder, TEXTS))

folder = save("embed_roberta", T.RobertaModel(T.RobertaConfig(**ROBERTA, hidden_act="relu")), "roberta", "RobertaTokenizer")
add_modules(folder, M.Pooling(16, ["lasttoken", "weightedmean", "mean_sqrt_len_tokens", "cls"]), M.Dense(64, 8, bias=False, activation_function=None))
expect(folder, references.embed(folder, TEXTS))

model = T.MPNetModel(T.MPNetConfig(**SIZES))
folder = save("embed_mpnet", model, "roberta", "PreTrainedTokenizerFast", pad_token="<pad>", model_input_names=["input_ids", "attention_mask"])
add_old_modules(folder, "mean_tokens")
expect(folder, references.embed(folder, TEXTS))
references.export_onnx(model, folder / "onnx/model.onnx")
(folder / "model.safetensors").unlink()

folder = save("rank_bert", T.BertForSequenceClassification(T.BertConfig(**SIZES, num_labels=1)), "bert", "BertTokenizer")
expect(folder, references.rank(folder, PAIRS))

config = T.DistilBertConfig(vocab_size=520, dim=16, hidden_dim=24, n_layers=2, n_heads=2, max_position_embeddings=50, id2label=dict(enumerate(["bad", "fair", "good"])))
folder = save("classify_distilbert", T.DistilBertForSequenceClassification(config), "bert", "DistilBertTokenizer")
vocabulary = json.loads((folder / "tokenizer.json").read_text())["model"]["vocab"]
(folder / "vocab.txt").write_text("".join(token + "\n" for token in sorted(vocabulary, key=vocabulary.get)))
(folder / "tokenizer.json").unlink()
expect(folder, references.classify(folder, TEXTS + PAIRS))

config = T.RobertaConfig(**ROBERTA, num_labels=3, problem_type="multi_label_classification")
folder = save("classify_roberta", T.RobertaForSequenceClassification(config), "roberta", "RobertaTokenizer")
expect(folder, references.classify(folder, TEXTS + PAIRS))

folder = save("tag_bert", T.BertForTokenClassification(T.BertConfig(**SIZES, id2label=ENTITIES)), "cased", "BertTokenizer", do_lower_case=False)
expect(folder, references.tag(folder, [*TEXTS[:2], PHRASES[0], PHRASES[1], PHRASES[10]], "first"))

folder = save("tag_xlmr", T.XLMRobertaForTokenClassification(T.XLMRobertaConfig(**ROBERTA, id2label=ENTITIES)), "xlmr", "XLMRobertaTokenizerFast")
expect(folder, references.tag(folder, [*TEXTS[:2], PHRASES[0], PHRASES[5], PHRASES[10]], "simple"))

for unused in ["vocab.json", "merges.txt"]:
    (OUT / "embed_roberta" / unused).unlink(missing_ok=True)
