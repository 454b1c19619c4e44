"""What sentence-transformers and transformers' pipelines give for a model's folder."""

import json

from sentence_transformers import CrossEncoder, SentenceTransformer
from transformers import pipeline


def floats(values):
    return [float(f"{x:.7g}") for x in values]


def embed(folder, texts):
    vectors = SentenceTransformer(str(folder)).float().encode(texts)
    return [{"text": text, "embedding": floats(vector)} for text, vector in zip(texts, vectors)]


def rank(folder, pairs):
    scores = floats(CrossEncoder(str(folder)).predict(pairs))
    return [{"text": query, "pair": passage, "relevance": score} for (query, passage), score in zip(pairs, scores)]


def classify(folder, inputs):
    """Each input is a text or a pair."""
    run, rows = pipeline("text-classification", str(folder), top_k=None, truncation=True), []
    for given in inputs:
        single = isinstance(given, str)
        found = run([given if single else {"text": given[0], "text_pair": given[1]}])[0]
        scores = {entry["label"]: entry["score"] for entry in found}
        row = {"text": given} if single else {"text": given[0], "pair": given[1]}
        rows.append(row | {"label": found[0]["label"], "scores": floats(scores[name] for name in run.model.config.id2label.values())})
    return rows


def tag(folder, texts, strategy):
    """Offsets are in bytes. Texts that the pipeline would cut are left out."""
    run, rows = pipeline("ner", str(folder), aggregation_strategy=strategy), []
    for text in texts:
        if len(run.tokenizer(text).input_ids) <= run.tokenizer.model_max_length:
            at = lambda index: len(text[:index].encode())
            found = [{"label": e["entity_group"], "score": floats([e["score"]])[0], "start": at(e["start"]), "end": at(e["end"])} for e in run(text)]
            rows.append({"text": text, "entities": found})
    return rows


def export_onnx(model, path):
    import torch

    ids, axes = torch.tensor([[0, 5, 6, 2]] * 2), {0: "batch", 1: "tokens"}
    names = ["input_ids", "attention_mask", "last_hidden_state"]

    class Encoder(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.model = model

        def forward(self, input_ids, attention_mask):
            return self.model(input_ids=input_ids, attention_mask=attention_mask)[0]

    path.parent.mkdir(exist_ok=True)
    torch.onnx.export(Encoder().eval(), (ids, torch.ones_like(ids)), path, dynamo=False, opset_version=17,
                      input_names=names[:2], output_names=names[2:], dynamic_axes=dict.fromkeys(names, axes))


def write(rows, path):
    path.write_text("".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows), encoding="utf-8")
