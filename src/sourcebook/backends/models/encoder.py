"""One local model, ready to run: its files, tokenizer and graph."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from sourcebook.backends.models.compiled import compiled_graph, weight_hash
from sourcebook.backends.models.files import CONFIG, SAFETENSORS, unsupported
from sourcebook.backends.models.hub import locate
from sourcebook.backends.models.runtime import Floats, GraphError, Session
from sourcebook.backends.models.scheduler import spread
from sourcebook.backends.models.tokens import Input, Tokens
from sourcebook.errors import ModelError
from sourcebook.records import Progress
from sourcebook.settings import Settings

# English vocabularies stop at about 130,000 pieces; XLM-R and mDeBERTa have 250,000.
MULTILINGUAL_VOCABULARY = 200_000

Result = TypeVar("Result")


class Encoder:
    def __init__(self, name: str, settings: Settings, progress: Progress | None = None) -> None:
        self.files = locate(name, settings, progress)
        self.name = self.files.name
        self.config = self.files.json(CONFIG)
        self.multilingual: bool = self.config.get("vocab_size", 0) > MULTILINGUAL_VOCABULARY
        self._threads = settings.threads
        weights = self.files.weights()
        if weights is None:
            raise unsupported(self.name)
        cache = settings.model_cache.expanduser()
        self.weight_hash = weight_hash(self.files, weights, cache)
        self.tokens = Tokens(self.files)
        compiles = weights.name == SAFETENSORS
        graph = (
            compiled_graph(self.files, weights, self.weight_hash, cache, progress) if compiles else weights
        )
        try:
            self._session = Session(graph, fused=compiles)
        except GraphError as error:
            raise self.files.damaged(weights.name, error) from error

    @classmethod
    def opens(cls, name: str, settings: Settings, progress: Progress | None) -> bool:
        """Whether the model loads, once any files it lacks are downloaded."""
        try:
            cls(name, settings, progress)
        except ModelError:
            return False
        return True

    def run(self, inputs: Sequence[Input], read: Callable[[list[Floats], Input], Result]) -> list[Result]:
        """`read` applied to the outputs for each input, so that only what it keeps stays in memory."""
        # The longest go first, so that the cores finish together.
        order = sorted(range(len(inputs)), key=lambda at: -len(inputs[at].ids))

        def work(at: int) -> tuple[int, Result]:
            return at, read(self._session.run(inputs[at].ids, inputs[at].types), inputs[at])

        try:
            results = dict(spread(work, order, self._threads))
        except GraphError as error:
            raise ModelError(f"The model {self.name} failed to run ({error}). Name another model.") from error
        return [results[at] for at in range(len(inputs))]

    def output_shapes(self) -> list[tuple[int, ...]]:
        """The shapes of the outputs for a short input, which tell what kind of model this is."""
        return self.run([self.tokens.single([])], lambda outputs, _: [output.shape for output in outputs])[0]

    def wrong_kind(self, kind: str, setting: str) -> ModelError:
        return ModelError(f"The model {self.name} is not {kind}. Name one that is in SOURCEBOOK_{setting}.")
