"""The one way to get a model. Importing this module loads no model library."""

from __future__ import annotations

import copy
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any, TypeVar

from sourcebook.errors import ModelError
from sourcebook.records import Gap, Progress
from sourcebook.settings import DEFAULT_EMBEDDER, Settings

if TYPE_CHECKING:
    from sourcebook.backends.models.embedding import LocalEmbedder, Rescorer
    from sourcebook.backends.models.encoder import Encoder
    from sourcebook.backends.models.pairs import Entailment, Reranker
    from sourcebook.backends.models.vectors import Embedder

EmbedFunction = Callable[[list[str]], Sequence[Sequence[float]]]
Model = TypeVar("Model")

_loaded: dict[tuple[object, ...], Any] = {}
# One lock a model, so that a slow download of one never holds up another.
_locks: dict[tuple[object, ...], threading.Lock] = {}


class Models:
    """Loads each model on first use, once per process. A model that cannot be had raises `ModelError`."""

    def __init__(
        self, settings: Settings, embed: EmbedFunction | None = None, progress: Progress | None = None
    ) -> None:
        self._settings = settings
        self._embed = embed
        self._progress = progress
        self._external: dict[str, Embedder] = {}  # Shared with the copies that `handle` makes.
        self._waits = True

    def handle(self, progress: Progress | None, wait: bool) -> Models:
        """The same models. Without `wait`, one that must be downloaded raises while a thread fetches it."""
        other = copy.copy(self)
        other._progress, other._waits = progress, wait
        return other

    def embedder(self) -> Embedder:
        """The caller's function if one was given, else the endpoint if one is set, else the local model."""
        if self._embeds_locally:
            return self._local_embedder(self._settings)
        if "embedder" not in self._external:
            from sourcebook.backends.models.external import EndpointEmbedder, FunctionEmbedder

            self._external["embedder"] = (
                EndpointEmbedder(self._settings) if self._embed is None else FunctionEmbedder(self._embed)
            )
        return self._external["embedder"]

    def reranker(self) -> Reranker:
        return self._reranker(self._settings)

    def rescorer(self, *, download: bool = True) -> Rescorer | None:
        """The slower embedding model that backs up the default one. An embedder of the user's has none."""
        settings = self._settings if download else self._offline
        return self._rescorer(settings) if self.has_default_embedder else None

    def likeness(self) -> LocalEmbedder:
        """A small embedding model for comparing words and sentences, whatever embeds the documents."""
        return self._likeness(self._settings)

    def entailment(self) -> Entailment:
        return self._entailment(self._settings)

    def load_ahead(self) -> None:
        """Load the models that judge an answer in a thread, beside what comes first. It downloads nothing."""
        # The thread may outlive a quick command, and imports fail once Python is exiting.
        import sourcebook.backends.models.pairs  # noqa: F401

        def load() -> None:
            # The slowest goes first. A caller that needs the other one sooner loads it meanwhile.
            for role in (self._entailment, self._reranker):
                with suppress(ModelError):  # Whoever needs the model meets the same error.
                    role(self._offline)

        if self._settings.cores > 1:
            threading.Thread(target=load).start()  # No daemon: exiting under the runtime's feet can crash.

    def pull(self, force: bool = False) -> list[str]:
        """Download and compile every configured local model, mending damaged files. Returns their names.

        A model that works is left alone unless `force` is set. One failure does not stop the others.
        """
        from sourcebook.backends.models.encoder import Encoder
        from sourcebook.backends.models.hub import download_again

        failures = []
        for name, load in self._configured():
            try:
                if force or not Encoder.opens(name, self._settings, self._progress):
                    download_again(name, self._settings, self._progress)
                load(self._settings)
            except ModelError as error:
                failures.append(str(error))
        if failures:
            raise ModelError("\n".join(failures))
        return [name for name, _ in self._configured()]

    def check(self) -> list[Gap]:
        """The configured local models that cannot be used as their files now stand. Downloads nothing."""
        from sourcebook.backends.models.encoder import Encoder

        gaps = []
        for name, load in self._configured():
            try:
                # Opened afresh, since the files may have changed after this process loaded them.
                Encoder(name, self._offline)
                load(self._offline)
            except ModelError as error:
                gaps.append(Gap("model_unavailable", name, str(error)))
        return gaps

    @property
    def has_default_embedder(self) -> bool:
        """Whether passages are embedded by the small English model, under any of its names."""
        return self._embeds_locally and DEFAULT_EMBEDDER.partition("/")[2] in self._settings.embedding_model

    @property
    def rescorer_name(self) -> str:
        """The name under which the rescoring model's vectors are stored. Asking for it loads no model."""
        from sourcebook.backends.models.hub import full_name

        return full_name(self._settings.rescoring_model, self._settings)

    @property
    def _offline(self) -> Settings:
        return self._settings.model_copy(update={"offline": True})

    @property
    def _embeds_locally(self) -> bool:
        return self._embed is None and not self._settings.embedding_url

    def _configured(self) -> list[tuple[str, Callable[[Settings], object]]]:
        settings = self._settings
        roles: list[tuple[str, Callable[[Settings], object]]] = [
            (settings.embedding_model, self._local_embedder),
            (settings.rerank_model, self._reranker),
            (settings.entailment_model, self._entailment),
        ]
        if not self._embeds_locally:
            del roles[0]
        if self.has_default_embedder:
            roles.insert(1, (settings.rescoring_model, self._rescorer))
        if settings.likeness_model not in dict(roles):
            roles.append((settings.likeness_model, self._likeness))
        return roles

    def _likeness(self, settings: Settings) -> LocalEmbedder:
        from sourcebook.backends.models.embedding import LocalEmbedder

        return self._shared(LocalEmbedder, settings.likeness_model, settings)

    def _local_embedder(self, settings: Settings) -> LocalEmbedder:
        from sourcebook.backends.models.embedding import LocalEmbedder

        return self._shared(LocalEmbedder, settings.embedding_model, settings)

    def _reranker(self, settings: Settings) -> Reranker:
        from sourcebook.backends.models.pairs import Reranker

        return self._shared(Reranker, settings.rerank_model, settings)

    def _rescorer(self, settings: Settings) -> Rescorer:
        from sourcebook.backends.models.embedding import Rescorer

        return self._shared(Rescorer, settings.rescoring_model, settings)

    def _entailment(self, settings: Settings) -> Entailment:
        from sourcebook.backends.models.pairs import Entailment

        return self._shared(Entailment, settings.entailment_model, settings)

    def _shared(self, role: Callable[[Encoder], Model], name: str, settings: Settings) -> Model:
        from sourcebook.backends.models.encoder import Encoder

        key = (role, name, settings.model_cache, settings.threads)
        if not self._waits and key not in _loaded:
            from sourcebook.backends.models.prefetch import require_downloaded

            require_downloaded(name, settings, lambda: self.handle(None, True)._shared(role, name, settings))
        with _locks.setdefault(key, threading.Lock()):
            if key not in _loaded:
                _loaded[key] = role(Encoder(name, settings, self._progress))
        model: Model = _loaded[key]
        return model
