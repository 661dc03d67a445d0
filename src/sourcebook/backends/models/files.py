"""A model's folder: which files it needs, and what its configuration says."""

import json
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sourcebook.errors import ModelError

PULL = "`sourcebook models pull`"
CONFIG = "config.json"
TOKENIZER = "tokenizer.json"
TOKENIZER_CONFIG = "tokenizer_config.json"
WORD_PIECES = "vocab.txt"
BPE_FILES = ("vocab.json", "merges.txt")
SAFETENSORS = "model.safetensors"
ONNX_FILES = ("onnx/model.onnx", "model.onnx")
COMPILED_TYPES = ("bert", "roberta", "xlm-roberta", "mpnet", "deberta-v2")
WINDOW_CONFIG = "sentence_bert_config.json"
PROMPTS = "config_sentence_transformers.json"
POOLING = "1_Pooling/config.json"
DENSE_LAYER = "2_Dense/config.json"
OPTIONAL_FILES = (TOKENIZER_CONFIG, WINDOW_CONFIG, PROMPTS, POOLING, DENSE_LAYER)


def choose_weights(model_type: object, present: Collection[str]) -> str | None:
    """Safetensors where we can compile them, else the publisher's ONNX file."""
    choices = (SAFETENSORS, *ONNX_FILES) if model_type in COMPILED_TYPES else ONNX_FILES
    return next((name for name in choices if name in present), None)


def choose_vocabulary(present: Collection[str]) -> tuple[str, ...]:
    """The files that the tokenizer is made from; none if the model has no usable set."""
    choices = ((TOKENIZER,), BPE_FILES, (WORD_PIECES,))
    return next((names for names in choices if all(name in present for name in names)), ())


def needed_files(model_type: object, published: Collection[str]) -> list[str]:
    """The files to read beside the configuration, with the weights last; none if the model cannot be run."""
    vocabulary, weights = choose_vocabulary(published), choose_weights(model_type, published)
    if not (vocabulary and weights):
        return []
    return [
        *vocabulary,
        *(name for name in (*OPTIONAL_FILES, f"{weights}_data") if name in published),
        weights,
    ]


@dataclass(frozen=True, slots=True)
class ModelFiles:
    name: str
    folder: Path
    from_hub: bool

    def json(self, file: str) -> dict[str, Any]:
        """The object in a JSON file; empty when the model has no such file."""
        try:
            content = json.loads((self.folder / file).read_bytes())
        except FileNotFoundError:
            return {}
        except (OSError, ValueError) as error:
            raise self.damaged(file, error) from error
        if not isinstance(content, dict):
            raise self.damaged(file, "not a JSON object")
        return content

    def weights(self) -> Path | None:
        present = [name for name in (SAFETENSORS, *ONNX_FILES) if (self.folder / name).is_file()]
        chosen = choose_weights(self.json(CONFIG).get("model_type"), present)
        return self.folder / chosen if chosen else None

    def vocabulary(self) -> tuple[str, ...]:
        return choose_vocabulary([path.name for path in self.folder.glob("*") if path.is_file()])

    def is_loadable(self) -> bool:
        return bool((self.folder / CONFIG).is_file() and self.vocabulary() and self.weights())

    def damaged(self, file: str, cause: object) -> ModelError:
        fix = f"Run {PULL} to fetch it again." if self.from_hub else f"Replace the file, then run {PULL}."
        return ModelError(f"The model {self.name} has a damaged {file} ({cause}). {fix}")


def unsupported(name: str) -> ModelError:
    return ModelError(
        f"The model {name} lacks a file that Sourcebook needs: {CONFIG}, {TOKENIZER}, and either "
        f"{SAFETENSORS} (for BERT, RoBERTa, XLM-R, MPNet and DeBERTa-v3) or {ONNX_FILES[0]}. "
        f"Add the missing file, or name another model and run {PULL}."
    )
