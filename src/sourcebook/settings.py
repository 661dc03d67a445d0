"""Settings, from `SOURCEBOOK_*` variables and then `sourcebook.toml`. An unknown key is an error."""

import difflib
import logging
import math
import os
import tomllib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

import platformdirs
from pydantic import (
    Field,
    PositiveFloat,
    PositiveInt,
    SecretStr,
    TypeAdapter,
    ValidationError,
    field_validator,
    model_validator,
)
from pydantic_settings import (
    BaseSettings,
    InitSettingsSource,
    NoDecode,
    PydanticBaseSettingsSource,
    SettingsConfigDict,
)

from sourcebook.errors import InvalidArgumentError

PREFIX = "SOURCEBOOK_"
FILE_NAME = "sourcebook.toml"
STORE_NAME = ".sourcebook"
_PATH_SETTINGS = {"store", "model_cache", "docs", "root", "allowed_roots", "chroma_path", "vault_out"}
KNOWLEDGE_DIR = "knowledge/docs"
"""Where a YAML workspace keeps its documents, unless the variable of that name says otherwise."""
VAULT_CONFIG_FILE = "swarmvault.config.json"
DEFAULT_EMBEDDER = "sentence-transformers/all-MiniLM-L6-v2"
_ENCODINGS = "utf_8 utf_16 cp1252 cp1250 cp1251 cp1253 cp1254 gb18030 big5 cp932 cp949"
MULTILINGUAL_MODELS = {
    "embedding_model": "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    "likeness_model": "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    "rerank_model": "cross-encoder/mmarco-mMiniLMv2-L12-H384-v1",
    "entailment_model": "MoritzLaurer/mDeBERTa-v3-base-xnli-multilingual-nli-2mil7",
}
"""The defaults under the setting `multilingual`."""

log = logging.getLogger(__name__)


def _switch(text: str) -> bool:
    return text.lower() in ("1", "true", "yes", "on")


def _number(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise ValueError(text)
    return number


ALIASES: dict[str, tuple[str, Callable[[str], Any]]] = {
    "RAG_DATA_DIR": ("store", str),
    "RAG_EMBEDDING_MODEL": ("embedding_model", str),
    "RAG_RERANKER_MODEL": ("rerank_model", str),
    "RAG_RERANK_ENABLED": ("rerank_enabled", _switch),
    "RAG_RELEVANCE_FLOOR": ("relevance_floor", _number),
    "RAG_MAX_DOC_MB": ("max_doc_mb", _number),
    "RAG_MAX_DOC_PAGES": ("max_doc_pages", int),
    "RAG_CRAWL_MAX_PAGES": ("crawl_max_pages", int),
    "RAG_SNAPSHOT_WARN_DAYS": ("snapshot_warn_days", int),
    "RAG_MAX_ROUNDS": ("max_rounds", int),
    "RAG_SCOPE_KEY": ("scope_key", str),
    "KNOWLEDGE_DIR": ("docs", str),
    "SWARMKIT_WORKSPACE": ("root", str),
    "SWARMKIT_DOCS_READER_ALLOW_OUTSIDE": ("reader_allow_outside", _switch),
    "SWARMKIT_MODEL": ("agent_model", str),
    "SWARMKIT_VERBOSE": ("verbose", _switch),
    "SWARMKIT_MAX_TOOL_TURNS": ("max_tool_turns", int),
    "SWARMKIT_MAX_TOOLS": ("max_tools_per_turn", int),
    "SWARMVAULT_OUT": ("vault_out", str),
    "SWARMVAULT_ALLOW_PRIVATE_URLS": ("allow_private_urls", _switch),
    "CHROMADB_PATH": ("chroma_path", str),
}
"""The variables of the tools that Sourcebook replaces, each with its setting and how its text is parsed.

Those that name a model server are read by `agent.providers` alone, so that they never make `ask` call one.
"""


def _from_aliases() -> dict[str, Any]:
    """The settings that the aliases give. As in those tools, a number that does not parse is left unset."""
    values = {}
    for variable, (setting, parse) in ALIASES.items():
        if text := os.environ.get(variable, "").strip():
            try:
                values[setting] = parse(text)
            except ValueError:
                log.warning("%s=%s is not a number of the right kind, so it is ignored.", variable, text)
    if host := os.environ.get("CHROMA_HOST", "").strip():
        values["chroma_url"] = f"http://{host}:{os.environ.get('CHROMA_PORT', '').strip() or 8000}"
    return values


def aliases_of(setting: str) -> list[str]:
    return [variable for variable, (name, _) in ALIASES.items() if name == setting]


class Settings(BaseSettings):
    """Each field is documented in docs/settings.md."""

    model_config = SettingsConfigDict(env_prefix=PREFIX, extra="forbid", frozen=True, env_ignore_empty=True)

    store: Path | None = None
    database_url: SecretStr | None = None
    database_pool: PositiveInt = 10
    opensearch_url: SecretStr | None = None
    opensearch_shards: PositiveInt = 2
    opensearch_replicas: int = Field(default=1, ge=0)
    chroma_url: SecretStr | None = None
    chroma_path: Path | None = None
    job_lease: PositiveFloat = 60
    job_attempts: PositiveInt = 3
    job_key: SecretStr | None = None

    multilingual: bool = False
    embedding_model: str = DEFAULT_EMBEDDER
    embedding_url: str | None = None
    embedding_api_key: SecretStr | None = None
    embedding_query_prefix: str | None = None
    embedding_passage_prefix: str | None = None
    rescoring_model: str = "sentence-transformers/all-mpnet-base-v2"
    rerank_model: str = "mixedbread-ai/mxbai-rerank-xsmall-v1"
    likeness_model: str = DEFAULT_EMBEDDER
    entailment_model: str = "MoritzLaurer/DeBERTa-v3-large-mnli-fever-anli-ling-wanli"
    model_cache: Path = Field(default_factory=lambda: platformdirs.user_cache_path("sourcebook") / "models")
    offline: bool = False
    threads: PositiveInt | None = None

    chat_url: str | None = None
    chat_model: str | None = None
    chat_api_key: SecretStr | None = None
    chat_max_tokens: PositiveInt | None = None
    chat_timeout: PositiveFloat = 120
    chat_retries: int = Field(default=3, ge=0, le=10)
    chat_revisions: int = Field(default=2, ge=0, le=10)

    agent_model: str | None = None
    verbose: bool = False
    max_tool_turns: PositiveInt = 50
    max_tools_per_turn: PositiveInt = 10
    tool_timeout: PositiveFloat = 60
    run_timeout: PositiveFloat = 600

    vault_out: Path | None = None

    encodings: Annotated[tuple[str, ...], NoDecode] = tuple(_ENCODINGS.split())
    ocr: bool = True
    max_doc_mb: PositiveFloat = 100
    max_doc_pages: PositiveInt = 1000
    max_expanded_mb: PositiveFloat = 500
    max_file_growth: PositiveFloat = 50
    max_nesting: PositiveInt = 200
    parse_timeout: PositiveFloat = 300
    parse_memory_mb: PositiveInt = 2048

    allow_private_urls: bool = False
    fetch_timeout: PositiveFloat = 30
    crawl_max_pages: PositiveInt = 30
    site_max_pages: PositiveInt = 10_000
    refresh_minutes: float = Field(default=60, ge=0)
    scope_key: SecretStr | None = None
    snapshot_warn_days: int = Field(default=90, ge=0)

    docs: Path | None = None
    root: Path | None = None
    allowed_roots: Annotated[tuple[Path, ...], NoDecode] = ()
    reader_allow_outside: bool = False
    mcp_text_only: bool | None = None
    rerank_enabled: bool = True
    relevance_floor: float | None = None
    max_rounds: PositiveInt = 3

    quota_mb: PositiveFloat | None = None
    namespace_quotas_mb: Annotated[tuple[tuple[str, PositiveFloat], ...], NoDecode] = ()
    max_body_mb: PositiveFloat = 32
    requests_per_minute: PositiveInt = 60_000
    max_waiting: PositiveInt = 100
    shutdown_timeout: PositiveInt = 20
    server: str | None = None
    token: SecretStr | None = None

    @property
    def cores(self) -> int:
        """How many cores to keep busy."""
        return self.threads or usable_cores()

    @model_validator(mode="before")
    @classmethod
    def _default_to_multilingual_models(cls, given: dict[str, Any]) -> dict[str, Any]:
        with suppress(ValidationError):  # The field's own check reports it, under its name.
            if TypeAdapter(bool).validate_python(given.get("multilingual", False)):
                return MULTILINGUAL_MODELS | given
        return given

    @field_validator("encodings", mode="before")
    @classmethod
    def _split_commas(cls, value: object) -> object:
        return [name.strip() for name in value.split(",")] if isinstance(value, str) else value

    @field_validator("namespace_quotas_mb", mode="before")
    @classmethod
    def _split_pairs(cls, value: object) -> object:
        if isinstance(value, str):
            return [[part.strip() for part in pair.rsplit("=", 1)] for pair in value.split(",")]
        return list(value.items()) if isinstance(value, dict) else value

    @field_validator("allowed_roots", mode="before")
    @classmethod
    def _split_paths(cls, value: object) -> object:
        return list(filter(None, value.split(os.pathsep))) if isinstance(value, str) else value

    @classmethod
    def settings_customise_sources(
        cls,
        settings_cls: type[BaseSettings],
        init_settings: PydanticBaseSettingsSource,
        env_settings: PydanticBaseSettingsSource,
        dotenv_settings: PydanticBaseSettingsSource,
        file_secret_settings: PydanticBaseSettingsSource,
    ) -> tuple[PydanticBaseSettingsSource, ...]:
        aliases = InitSettingsSource(settings_cls, _from_aliases())
        return init_settings, env_settings, aliases, InitSettingsSource(settings_cls, _from_file())


def _from_file() -> dict[str, Any]:
    """Return the settings in the nearest settings file. Paths in it are relative to the file."""
    file = nearest(FILE_NAME)
    if file is None:
        return {}
    values = tomllib.loads(file.read_text("utf-8-sig"))
    for key in values.keys() & _PATH_SETTINGS:
        given = values[key]
        values[key] = (
            [_beside(file, one) for one in given] if isinstance(given, list) else _beside(file, given)
        )
    return values


def _beside(file: Path, value: object) -> object:
    return str(file.parent / with_home(value)) if isinstance(value, str) else value


def with_home(path: str | os.PathLike[str]) -> Path:
    """Expand a leading `~` if it names a home folder. In `~$draft.docx` it is part of the name."""
    try:
        return Path(path).expanduser()
    except (RuntimeError, ValueError):
        return Path(path)


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def nearest(name: str) -> Path | None:
    """Return the entry called `name` in the working directory or the closest folder above it."""
    here = Path.cwd()
    return next((folder / name for folder in (here, *here.parents) if (folder / name).exists()), None)


def default_store(settings: Settings) -> Path:
    """Return the configured store, else the nearest one, else the place for a new one."""
    return settings.store or nearest(STORE_NAME) or Path(STORE_NAME).absolute()


def load_settings(**overrides: Any) -> Settings:
    """Read the settings; `overrides` win over variables, which win over the file."""
    for variable in os.environ:
        key = variable.removeprefix(PREFIX).lower()
        if variable.startswith(PREFIX) and key not in Settings.model_fields:
            raise InvalidArgumentError(_unknown(key, f"The variable {variable}"))
    try:
        return Settings(**overrides)
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise InvalidArgumentError(f"{nearest(FILE_NAME)} is not valid UTF-8 TOML: {error}.") from error
    except OSError as error:
        raise InvalidArgumentError(f"Cannot read {nearest(FILE_NAME)}: {error.strerror}.") from error
    except ValidationError as error:
        first = error.errors()[0]
        key = str(first["loc"][0])
        if first["type"] == "extra_forbidden":
            place = "" if key in overrides else f" in {nearest(FILE_NAME)}"
            raise InvalidArgumentError(_unknown(key, f"`{key}`{place}")) from error
        names = " or ".join([PREFIX + key.upper(), *aliases_of(key)])
        raise InvalidArgumentError(f"The setting `{key}` ({names}) is wrong: {first['msg']}.") from error


def _unknown(key: str, subject: str) -> str:
    close = difflib.get_close_matches(key, Settings.model_fields, n=1)
    fix = f"Did you mean `{close[0]}`?" if close else "Remove it; docs/settings.md lists the settings."
    return f"{subject} is not a Sourcebook setting. {fix}"
