"""The real models, held to what torch computes in float32 (see make_reference.py)."""

import json
from pathlib import Path

import numpy as np
import pytest
from huggingface_hub import hf_hub_download

from sourcebook.backends.models.files import ModelFiles
from sourcebook.backends.models.registry import Models
from sourcebook.backends.models.vocabulary import open_tokenizer
from sourcebook.errors import ModelError
from sourcebook.settings import Settings

REFERENCE = json.loads(Path(__file__).with_name("reference.json").read_text())
PASSAGES, QUESTIONS = REFERENCE["passages"], REFERENCE["questions"]
FILLER = "The garden was quiet and the leaves fell slowly on the path. " * 45


@pytest.mark.parametrize(
    "name",
    [
        "sentence-transformers/all-MiniLM-L6-v2",
        "sentence-transformers/all-mpnet-base-v2",
        "intfloat/e5-small-v2",
    ],
)
def test_embeddings_match_sentence_transformers(name):
    embedder = Models(Settings(embedding_model=name.split("/")[1])).embedder()
    vectors = np.vstack([embedder.embed_query(QUESTIONS[0]), embedder.embed_passages(PASSAGES[1:3])])
    assert embedder.name == name
    assert vectors.dtype == np.float32
    assert np.linalg.norm(vectors, axis=1) == pytest.approx(1, abs=1e-5)
    assert (vectors * REFERENCE[name]).sum(axis=1).min() > 0.985


def test_relevance_matches_torch(models):
    scores = [models.reranker().score(q, [p])[0] for q, p in zip(QUESTIONS, PASSAGES, strict=True)]
    assert scores == pytest.approx(REFERENCE["relevance"], abs=0.4)


def test_entailment_matches_torch(models):
    judged = models.entailment().judge(list(zip(PASSAGES, REFERENCE["hypotheses"], strict=True)))
    assert judged == pytest.approx(np.array(REFERENCE["entailment"]), abs=0.05)
    assert judged.sum(axis=1) == pytest.approx(1, abs=1e-5)


def test_a_vector_does_not_depend_on_its_batch(models):
    together = models.embedder().embed_passages(PASSAGES)
    assert np.array_equal(together[2], models.embedder().embed_passages([PASSAGES[2]])[0])


def test_text_past_the_window_still_counts(models):
    long = FILLER + PASSAGES[0]
    query = models.embedder().embed_query(QUESTIONS[0])
    with_answer, without = models.embedder().embed_passages([long, FILLER]) @ query
    assert with_answer > without + 0.03
    with_answer, without = models.reranker().score(QUESTIONS[0], [long, FILLER])
    assert with_answer > without + 3
    assert models.entailment().judge([(long, "The hold timer defaults to 90 seconds.")])[0, 0] > 0.5


def test_empty_and_odd_input(models):
    assert models.embedder().embed_passages([]).shape == (0, 384)
    assert np.isfinite(models.embedder().embed_passages(["", "\0", "half \ud83d"])).all()
    assert models.reranker().score("q", []).shape == (0,)
    assert models.entailment().judge([]).shape == (0, 3)


def test_special_tokens_in_a_text_are_plain_text(models):
    written, spaced = models.embedder().embed_passages(["a [SEP] b", "a [ SEP ] b"])
    assert np.array_equal(written, spaced)


@pytest.mark.parametrize(
    ("setting", "load"),
    [
        ("rerank_model", Models.reranker),
        ("entailment_model", Models.entailment),
    ],
)
def test_a_model_in_the_wrong_role_is_refused(make_model, open_models, setting, load):
    folder = str(make_model())
    with pytest.raises(ModelError, match=f"SOURCEBOOK_{setting.upper()}"):
        load(open_models(folder, **{setting: folder}))


def test_a_tokenizer_put_together_from_its_vocabulary_equals_the_publisher_s(tmp_path):
    files = ModelFiles(
        "published", Path(hf_hub_download("FacebookAI/roberta-base", "tokenizer.json")).parent, True
    )
    model = files.json("tokenizer.json")["model"]
    merges = [rule if isinstance(rule, str) else " ".join(rule) for rule in model["merges"]]
    (tmp_path / "vocab.json").write_text(json.dumps(model["vocab"]))
    (tmp_path / "merges.txt").write_text("\n".join(["#version: 0.2", *merges]), encoding="utf-8")
    rebuilt, published = open_tokenizer(ModelFiles("rebuilt", tmp_path, False)), open_tokenizer(files)
    assert rebuilt.encode(PASSAGES[1:3]).ids == published.encode(PASSAGES[1:3]).ids
