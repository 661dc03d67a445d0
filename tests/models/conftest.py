import json

import numpy as np
import pytest
from safetensors.numpy import save_file

from sourcebook.backends.models.registry import Models
from sourcebook.backends.models.runtime import Session
from sourcebook.settings import Settings

WORDS = ["a", "b", "cat", "dog", "query", "passage", ":", "[UNK]", "[CLS]", "[SEP]"]
WIDTH = 16


@pytest.fixture(autouse=True)
def _every_input_runs(monkeypatch):
    monkeypatch.setattr(Session, "run", Session.run.__wrapped__)


@pytest.fixture(scope="session")
def models():
    return Models(Settings())


@pytest.fixture
def make_model(tmp_path):
    """Writes a one-layer BERT with random weights and a 16-token window, and returns its folder."""

    def make(name="tiny", seed=0):
        folder = tmp_path / name
        folder.mkdir(parents=True, exist_ok=True)
        config = {
            "model_type": "bert",
            "num_hidden_layers": 1,
            "num_attention_heads": 2,
            "max_position_embeddings": 16,
        }
        (folder / "config.json").write_text(json.dumps(config))
        (folder / "vocab.txt").write_text("\n".join(WORDS))
        save_file(_weights(np.random.default_rng(seed)), folder / "model.safetensors")
        return folder

    return make


@pytest.fixture
def open_models(tmp_path):
    """Models with an empty graph cache, as a new process would see them: nothing is shared between calls."""
    from sourcebook.backends.models import hub, registry

    def open_(model, progress=None, **settings):
        registry._loaded.clear()
        settings = {"embedding_model": str(model), "model_cache": tmp_path / "cache"} | settings
        return Models(Settings(**settings), progress=progress)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(registry, "_loaded", {})
        patch.setattr(hub, "_failures", {})
        yield open_


def _weights(random):
    shapes = {
        "embeddings.word_embeddings.weight": (len(WORDS), WIDTH),
        "embeddings.position_embeddings.weight": (16, WIDTH),
        "embeddings.token_type_embeddings.weight": (2, WIDTH),
    }
    layer = "encoder.layer.0"
    attention = [
        "attention.self.query",
        "attention.self.key",
        "attention.self.value",
        "attention.output.dense",
    ]
    for name in [*attention, "intermediate.dense", "output.dense"]:
        shapes |= {f"{layer}.{name}.weight": (WIDTH, WIDTH), f"{layer}.{name}.bias": (WIDTH,)}
    for name in ["embeddings", f"{layer}.attention.output", f"{layer}.output"]:
        shapes |= {f"{name}.LayerNorm.weight": (WIDTH,), f"{name}.LayerNorm.bias": (WIDTH,)}
    return {name: random.normal(size=shape).astype(np.float32) for name, shape in shapes.items()}
