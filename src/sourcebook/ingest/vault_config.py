"""Reads a SwarmVault config file, and the redaction patterns in it."""

import json
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, Field, ValidationError

from sourcebook.errors import InvalidArgumentError
from sourcebook.settings import VAULT_CONFIG_FILE, Settings, nearest
from sourcebook.text.custom_patterns import CustomPattern

ConfigT = TypeVar("ConfigT", bound=BaseModel)


class _Redaction(BaseModel):
    enabled: bool = True
    placeholder: str | None = None
    patterns: list[CustomPattern] = Field(default_factory=list)


class _Config(BaseModel):
    redaction: _Redaction = Field(default_factory=_Redaction)


def configured_patterns(settings: Settings, store: Path) -> tuple[CustomPattern, ...] | None:
    """Return the patterns of the file in the root, beside the store, or at or above the working directory.

    None if there is no such file. An invalid pattern raises, so that nothing is stored without it.
    """
    beside = (folder / VAULT_CONFIG_FILE for folder in (settings.root, store.parent) if folder)
    file = next(filter(Path.is_file, beside), None) or nearest(VAULT_CONFIG_FILE)
    if file is None:
        return None
    redaction = read_config(file, _Config).redaction
    patterns = redaction.patterns if redaction.enabled else []
    for pattern in patterns:
        pattern.compiled()
    return tuple(replace(one, placeholder=one.placeholder or redaction.placeholder) for one in patterns)


def read_config(file: Path, model: type[ConfigT]) -> ConfigT:
    """Return the keys of a config file that `model` declares, or raise an error that names the fault."""
    try:
        return model.model_validate(json.loads(file.read_bytes()))
    except ValidationError as error:
        first = error.errors()[0]
        key = ".".join(map(str, first["loc"])) or "its top level"
        raise InvalidArgumentError(f"In {file}, {key} is wrong: {first['msg']}.") from error
    except (OSError, ValueError, RecursionError) as error:
        raise InvalidArgumentError(f"Cannot read {file} as JSON: {error}. Fix or remove it.") from error
