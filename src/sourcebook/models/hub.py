"""From a model's name to its folder. A model already on disk is found without the network."""

import io
import os
import re
import time
from pathlib import Path
from typing import Any

from sourcebook.errors import ModelError
from sourcebook.models.files import CONFIG, PULL, ModelFiles, choose_vocabulary, choose_weights, unsupported
from sourcebook.records import Progress
from sourcebook.settings import Settings

# Read by the hub's client when it is imported. Otherwise its requests describe this machine's software.
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")

HUB_TIMEOUT_SECONDS = 8
RETRY_AFTER_SECONDS = 60
SMALL_FILES = (
    "tokenizer_config.json",
    "sentence_bert_config.json",
    "config_sentence_transformers.json",
    "1_Pooling/config.json",
    "2_Dense/config.json",
)
# Who publishes a model that is named without its owner. The first match wins.
PUBLISHERS = (
    (r"(multilingual-)?e5-", "intfloat"),
    (r"bge-", "BAAI"),
    (r"ms-marco-|nli-(MiniLM|deberta)", "cross-encoder"),
    (r".*-squad2", "deepset"),
    (r"", "sentence-transformers"),
)
REPOSITORY = re.compile(r"\w[\w.-]*(/\w[\w.-]*)?")

_failures: dict[str, tuple[float, str]] = {}


def locate(name: str, settings: Settings, progress: Progress | None) -> ModelFiles:
    """The files of a folder or hub model, downloaded first if they are absent and that is allowed."""
    if _is_folder(name):
        files = ModelFiles(name, Path(name).expanduser().resolve(), from_hub=False)
        if not files.folder.is_dir():
            raise ModelError(
                f"The model folder {name} does not exist. Correct it, or name a hub model and run {PULL}."
            )
    else:
        files = _cached(_repository(name))
        if not files.complete():
            download(name, settings, progress)
            files = _cached(_repository(name))
    if not files.complete():
        raise unsupported(files.name)
    return files


def needs_download(name: str) -> bool:
    return not _is_folder(name) and not _cached(_repository(name)).complete()


def download(name: str, settings: Settings, progress: Progress | None, *, again: bool = False) -> None:
    """Fetch a hub model; `again` replaces the files already here. A folder has nothing to fetch.

    After a failure, only `again` goes to the network for a while, so that a dead link costs one wait.
    """
    if _is_folder(name):
        return
    from huggingface_hub import constants

    repository = _repository(name)
    if settings.offline or constants.HF_HUB_OFFLINE:
        state = "cannot be fetched" if again else "is not downloaded"
        raise ModelError(
            f"The model {repository} {state}, and downloads are off. "
            f"Run {PULL} with SOURCEBOOK_OFFLINE, HF_HUB_OFFLINE and TRANSFORMERS_OFFLINE unset."
        )
    retry_at, message = _failures.get(repository, (0.0, ""))
    if not again and time.monotonic() < retry_at:
        raise ModelError(message)
    try:
        _fetch(repository, progress, again)
    except ModelError as error:
        _failures[repository] = (time.monotonic() + RETRY_AFTER_SECONDS, str(error))
        raise
    _failures.pop(repository, None)


def _is_folder(name: str) -> bool:
    return os.path.isdir(name) or not REPOSITORY.fullmatch(name)  # noqa: PTH112 (Path("") is the cwd)


def _repository(name: str) -> str:
    if "/" in name:
        return name
    return next(f"{owner}/{name}" for pattern, owner in PUBLISHERS if re.match(pattern, name))


def _cached(repository: str) -> ModelFiles:
    # The cache layout is documented. Reading it here spares every start the import of the hub's HTTP stack.
    from huggingface_hub import constants

    root = Path(constants.HF_HUB_CACHE) / f"models--{repository.replace('/', '--')}"
    head = root / "refs" / "main"
    revision = head.read_text("ascii", "replace").strip() if head.is_file() else "absent"
    return ModelFiles(repository, root / "snapshots" / revision, from_hub=True)


def _fetch(repository: str, progress: Progress | None, again: bool) -> None:
    from huggingface_hub import HfApi, hf_hub_download
    from huggingface_hub.errors import RepositoryNotFoundError

    def fetch(file: str, report: Progress | None = None) -> Path:
        bar = _progress_bar(f"Downloading {repository}", report)
        return Path(hf_hub_download(repository, file, force_download=again, tqdm_class=bar))

    try:
        # Unlike a download, this request is not retried, so a dead network is noticed at once.
        listing = HfApi().model_info(repository, timeout=HUB_TIMEOUT_SECONDS)
        present = {file.rfilename for file in listing.siblings or ()}
        vocabulary = choose_vocabulary(present)
        if CONFIG not in present or not vocabulary:
            raise unsupported(repository)
        config = ModelFiles(repository, fetch(CONFIG).parent, from_hub=True).json(CONFIG)
        weights = choose_weights(config.get("model_type"), present)
        if weights is None:
            raise unsupported(repository)
        for file in present.intersection([*vocabulary, *SMALL_FILES, f"{weights}_data"]):
            fetch(file)
        # The weights come last, so that an interrupted download never looks complete.
        fetch(weights, progress)
    except ModelError:
        raise
    except RepositoryNotFoundError as error:  # Its own first line says only "401 Client Error".
        raise ModelError(
            f"The model {repository} could not be downloaded: the hub has none of that name, or it is "
            f"private or gated. Correct the name or set HF_TOKEN, then run {PULL}."
        ) from error
    except Exception as error:  # The hub raises its own, its HTTP client's and the file system's errors.
        cause = str(error).strip().partition("\n")[0] or type(error).__name__
        raise ModelError(
            f"The model {repository} could not be downloaded ({cause}). "
            f"Check its name and the network, then run {PULL}."
        ) from error


def _progress_bar(stage: str, progress: Progress | None) -> Any:
    """A tqdm class that draws nothing and tells `progress` the bytes fetched."""
    from huggingface_hub.utils.tqdm import tqdm

    furthest = 0  # A download over Xet has two bars at once: bytes received, and bytes written.

    class Bar(tqdm):
        def __init__(self, *args: Any, **options: Any) -> None:
            self.size = int(options.get("total") or 0)
            super().__init__(*args, **options | {"file": io.StringIO(), "disable": False})  # type: ignore[no-untyped-call]

        def display(self, *_: Any, **__: Any) -> None:
            nonlocal furthest
            if progress and self.size:
                furthest = min(max(furthest, int(self.n)), self.size)
                progress(stage, furthest, self.size)

    return Bar
