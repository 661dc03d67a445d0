"""Writes reference.json: what torch computes in float32 for the sentences that the tests use.

Run it with a Python that has torch and sentence-transformers; Sourcebook itself needs neither.
"""

import json
from pathlib import Path

import torch
from sentence_transformers import SentenceTransformer
from transformers import AutoModelForSequenceClassification, AutoTokenizer

PASSAGES = [
    "The hold timer defaults to 90 seconds. A peer that stays silent for longer is dropped.",
    "Zoë approves travel above €2,500; the café in Malmö is billed to the Nordic office.",
    "Run `systemctl restart billing-api` on Gi0/0/1, then watch the queue_depth metric for ten minutes.",
    "Meals are repaid up to 60 dollars a day. Alcohol is never repaid, even at a dinner with a customer.",
]
QUESTIONS = [
    "How long is the hold timer?",
    "Who approves expensive travel?",
    "Which metric should I watch after the restart?",
    "How long is parental leave?",
]
HYPOTHESES = [
    "A silent peer is eventually dropped.",
    "Nobody has to approve expensive travel.",
    "The billing service is written in Rust.",
    "Wine with a customer is repaid.",
]
EMBEDDERS = {
    "sentence-transformers/all-MiniLM-L6-v2": ("", ""),
    "sentence-transformers/all-mpnet-base-v2": ("", ""),
    "intfloat/e5-small-v2": ("query: ", "passage: "),
}


def rounded(values, digits=3):
    return torch.as_tensor(values).double().round(decimals=digits).tolist()


def embeddings(name, query_prefix, passage_prefix):
    texts = [query_prefix + QUESTIONS[0], *(passage_prefix + text for text in PASSAGES[1:3])]
    return rounded(SentenceTransformer(name, device="cpu").encode(texts, normalize_embeddings=True))


def classify(name, first, second):
    model = AutoModelForSequenceClassification.from_pretrained(name, dtype=torch.float32)
    batch = AutoTokenizer.from_pretrained(name)(first, second, padding=True, return_tensors="pt")
    return model(**batch).logits, model.config.label2id


def main():
    torch.set_grad_enabled(False)
    relevance, _ = classify("mixedbread-ai/mxbai-rerank-xsmall-v1", QUESTIONS, PASSAGES)
    logits, columns = classify(
        "MoritzLaurer/DeBERTa-v3-large-mnli-fever-anli-ling-wanli", PASSAGES, HYPOTHESES
    )
    order = [columns[label] for label in ("entailment", "neutral", "contradiction")]
    reference = {
        "passages": PASSAGES,
        "questions": QUESTIONS,
        "hypotheses": HYPOTHESES,
        "relevance": rounded(relevance[:, 0]),
        "entailment": rounded(logits.softmax(dim=1)[:, order]),
        **{name: embeddings(name, *prefixes) for name, prefixes in EMBEDDERS.items()},
    }
    lines = ",\n".join(f"{json.dumps(key)}: {json.dumps(value)}" for key, value in reference.items())
    Path(__file__).with_name("reference.json").write_text(f"{{\n{lines}\n}}\n")


if __name__ == "__main__":
    main()
