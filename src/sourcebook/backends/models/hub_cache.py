"""A hub model's snapshots in the Hugging Face cache, and which of them is whole.

A snapshot holds only the files that some program has fetched so far, and a file that is missing from it looks
like one that the model does not have. So a snapshot is whole only by a list: a pin's, or our own receipt.
"""

import json
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote

from sourcebook.backends.models.compiled import has_been_loaded, weight_hash
from sourcebook.backends.models.files import CONFIG, POOLING, SAFETENSORS, TOKENIZER_CONFIG, ModelFiles
from sourcebook.backends.models.pins import PINS
from sourcebook.settings import Settings

MAIN = "main"
HUB_NAME = re.compile(r"\w[\w.-]*(/\w[\w.-]*)?(@\w[\w./-]*)?")
COMMIT = re.compile(r"[0-9a-f]{40}")
# Who publishes a model that is named without its owner. The first match wins.
PUBLISHERS = (
    (r"(multilingual-)?e5-", "intfloat"),
    (r"bge-", "BAAI"),
    (r"ms-marco-|mmarco-|nli-(MiniLM|deberta)", "cross-encoder"),
    (r"mxbai-", "mixedbread-ai"),
    (r"", "sentence-transformers"),
)
_TASK_HEAD = "ForSequenceClassification"


class HubModel:
    """A model named as `[owner/]name[@revision]`. Without a revision, a default model has its pin."""

    def __init__(self, name: str, settings: Settings) -> None:
        # The cache layout is documented. Reading it here spares each start importing the hub's HTTP stack.
        from huggingface_hub import constants

        repository, _, revision = name.partition("@")
        if "/" not in repository:
            owner = next(owner for pattern, owner in PUBLISHERS if re.match(pattern, repository))
            repository = f"{owner}/{repository}"
        pin = PINS.get(repository)
        self.repository = repository
        self.name = f"{repository}@{revision}" if revision else repository
        self.revision = revision or (pin.commit if pin else MAIN)
        self.pin = pin if pin and pin.commit == self.revision else None
        self._root = Path(constants.HF_HUB_CACHE) / f"models--{repository.replace('/', '--')}"
        self._receipt = self._root / ".sourcebook" / f"{quote(self.revision, safe='')}.json"
        self._model_cache = settings.model_cache.expanduser()

    def whole_snapshot(self) -> ModelFiles | None:
        """The snapshot that is known to hold every file that Sourcebook reads."""
        commit, needed = self._read_receipt()
        if commit and (files := self._holding(commit, needed)):
            return files
        if self.pin is None:
            return None
        if files := self._holding(self.pin.commit, self.pin.files):
            return files
        files = self._holding(self._resolve(MAIN), self.pin.files)
        return files if files and self.has_pinned_weights(files) else None

    def unconfirmed_snapshot(self) -> ModelFiles | None:
        """A snapshot with no receipt that can serve while the hub cannot be asked what it lacks.

        It must have been in use here already, or hold the file that says how to read the model's output.
        """
        commit = self._resolve(self.revision)
        if self.pin or not commit or self._receipt.exists():
            return None
        files = self.snapshot(commit)
        weights = files.weights()
        if not (weights and files.is_loadable()):
            return None
        has_head = any(name.endswith(_TASK_HEAD) for name in files.json(CONFIG).get("architectures") or ())
        decisive = files.folder / (TOKENIZER_CONFIG if has_head else POOLING)
        return files if decisive.is_file() or has_been_loaded(weights, self._model_cache) else None

    def revisions_to_fetch(self, *, newest: bool) -> list[str]:
        """What to ask the hub for, best first. A mirror may serve nothing but a branch's last commit."""
        if self.pin:
            return [self.pin.commit, MAIN]
        # Finishing the commit that is already here keeps the weights that stored vectors were made with.
        begun = None if newest else self._read_receipt()[0] or self._resolve(self.revision)
        return [begun, self.revision] if begun and begun != self.revision else [self.revision]

    def has_pinned_weights(self, files: ModelFiles) -> bool:
        weights = files.folder / SAFETENSORS
        if not (self.pin and weights.is_file()):
            return False
        return weight_hash(files, weights, self._model_cache) == self.pin.weights_sha256

    def snapshot(self, commit: str) -> ModelFiles:
        return ModelFiles(self.repository, self._root / "snapshots" / commit, from_hub=True)

    def write_receipt(self, commit: str, needed: Iterable[str]) -> None:
        """Record a finished download. From now on, another program that moves the branch changes nothing."""
        with suppress(OSError):  # In a read-only cache, the next start asks the hub again.
            self._receipt.parent.mkdir(exist_ok=True)
            self._receipt.write_text(json.dumps({"commit": commit, "files": list(needed)}))

    def _read_receipt(self) -> tuple[str | None, list[str]]:
        try:
            receipt = json.loads(self._receipt.read_bytes())
            return receipt["commit"], receipt["files"]
        except (OSError, ValueError, KeyError, TypeError):
            return None, []

    def _resolve(self, revision: str) -> str | None:
        """The commit that the cache last saw for a revision."""
        reference = self._root / "refs" / revision
        commit = reference.read_text("ascii", "replace").strip() if reference.is_file() else revision
        return commit if COMMIT.fullmatch(commit) else None

    def _holding(self, commit: str | None, needed: Iterable[str]) -> ModelFiles | None:
        files = self.snapshot(commit) if commit else None
        return files if files and all((files.folder / name).is_file() for name in needed) else None
