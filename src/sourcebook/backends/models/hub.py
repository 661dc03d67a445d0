"""From a model's name to its folder. A model that is known to be whole is found without the network."""

import io
import os
import time
from http import HTTPStatus
from pathlib import Path
from typing import Any

from sourcebook.backends.models.files import CONFIG, PULL, ModelFiles, needed_files, unsupported
from sourcebook.backends.models.hub_cache import HUB_NAME, HubModel
from sourcebook.errors import ModelError
from sourcebook.records import Progress
from sourcebook.settings import Settings

# Read by the hub's client when it is imported. Otherwise its requests describe this machine's software.
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")

HUB_TIMEOUT_SECONDS = 8
RETRY_AFTER_SECONDS = 60

_failures: dict[str, tuple[float, str]] = {}


def locate(name: str, settings: Settings, progress: Progress | None) -> ModelFiles:
    """The files of a folder or hub model, downloaded first if any are absent and that is allowed."""
    if _is_folder(name):
        return _in_folder(name)
    model = HubModel(name, settings)
    if files := model.whole_snapshot():
        return files
    try:
        return _download(model, settings, progress, again=False)
    except ModelError:
        if files := model.unconfirmed_snapshot():
            return files
        raise


def full_name(name: str, settings: Settings) -> str:
    """The name that `locate` gives the model's files."""
    return name if _is_folder(name) else HubModel(name, settings).repository


def needs_download(name: str, settings: Settings) -> bool:
    return not _is_folder(name) and HubModel(name, settings).whole_snapshot() is None


def download_again(name: str, settings: Settings, progress: Progress | None) -> None:
    """Replace a hub model's files, moving to its branch's last commit. A folder has nothing to fetch."""
    if not _is_folder(name):
        _download(HubModel(name, settings), settings, progress, again=True)


def _is_folder(name: str) -> bool:
    return os.path.isdir(name) or not HUB_NAME.fullmatch(name)  # noqa: PTH112 (Path("") is the cwd)


def _in_folder(name: str) -> ModelFiles:
    files = ModelFiles(name, Path(name).expanduser().resolve(), from_hub=False)
    if not files.folder.is_dir():
        raise ModelError(
            f"The model folder {name} does not exist. Correct it, or name a hub model and run {PULL}."
        )
    if not files.is_loadable():
        raise unsupported(name)
    return files


def _download(model: HubModel, settings: Settings, progress: Progress | None, *, again: bool) -> ModelFiles:
    """After a failure, only `again` goes to the network for a while, so that a dead link costs one wait."""
    from huggingface_hub import constants

    if settings.offline or constants.HF_HUB_OFFLINE:
        state = "cannot be fetched" if again else "is not downloaded, or only in part"
        raise ModelError(
            f"The model {model.name} {state}, and downloads are off. "
            f"Run {PULL} with SOURCEBOOK_OFFLINE, HF_HUB_OFFLINE and TRANSFORMERS_OFFLINE unset."
        )
    retry_at, message = _failures.get(model.name, (0.0, ""))
    if not again and time.monotonic() < retry_at:
        raise ModelError(message)
    try:
        files = _fetch(model, progress, again)
    except Exception as error:  # The hub raises its own, its HTTP client's and the file system's errors.
        message = _explain(model, error)
        _failures[model.name] = (time.monotonic() + RETRY_AFTER_SECONDS, message)
        raise ModelError(message) from error
    _failures.pop(model.name, None)
    return files


def _fetch(model: HubModel, progress: Progress | None, again: bool) -> ModelFiles:
    from huggingface_hub import hf_hub_download

    def fetch(file: str, revision: str, report: Progress | None = None) -> Path:
        bar = _progress_bar(f"Downloading {model.repository}", report)
        return Path(
            hf_hub_download(model.repository, file, revision=revision, force_download=again, tqdm_class=bar)
        )

    revision, published = _list_files(model, again)
    if CONFIG not in published:
        raise unsupported(model.name)
    # The other files are asked for by commit, in case the branch moves during the download.
    commit = fetch(CONFIG, revision).parent.name
    files = model.snapshot(commit)
    needed = needed_files(files.json(CONFIG).get("model_type"), published)
    if not needed:
        raise unsupported(model.name)
    for file in needed[:-1]:
        fetch(file, commit)
    fetch(needed[-1], commit, progress)
    if model.pin and commit != model.pin.commit and not model.has_pinned_weights(files):
        raise ModelError(
            f"The hub does not serve commit {model.revision} of the model {model.name}, and its main branch "
            f"has other weights. Check HF_ENDPOINT, or name {model.repository}@main to accept those."
        )
    model.write_receipt(commit, [CONFIG, *needed])
    return files


def _list_files(model: HubModel, newest: bool) -> tuple[str, set[str]]:
    """The best revision that the hub serves, and the names of its files."""
    from huggingface_hub import HfApi
    from huggingface_hub.errors import HfHubHTTPError, RepositoryNotFoundError

    for revision in model.revisions_to_fetch(newest=newest):
        try:
            # Unlike a download, this request is not retried, so a dead network is noticed at once.
            listing = HfApi().model_info(model.repository, revision=revision, timeout=HUB_TIMEOUT_SECONDS)
        except HfHubHTTPError as error:
            if (
                isinstance(error, RepositoryNotFoundError)
                or error.response.status_code != HTTPStatus.NOT_FOUND
            ):
                raise
        else:
            return revision, {file.rfilename for file in listing.siblings or ()}
    raise ModelError(
        f"The model {model.name} could not be downloaded: the hub has no revision {model.revision} of it. "
        f"Correct the name or the revision, then run {PULL}."
    )


def _explain(model: HubModel, error: Exception) -> str:
    from huggingface_hub.errors import RepositoryNotFoundError

    if isinstance(error, ModelError):
        return str(error)
    if isinstance(error, RepositoryNotFoundError):  # Its own first line says only "401 Client Error".
        return (
            f"The model {model.name} could not be downloaded: the hub has none of that name, or it is "
            f"private or gated. Correct the name or set HF_TOKEN, then run {PULL}."
        )
    cause = str(error).strip().partition("\n")[0] or type(error).__name__
    return (
        f"The model {model.name} could not be downloaded ({cause}). "
        f"Check its name and the network, then run {PULL}."
    )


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
