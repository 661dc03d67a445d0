"""Reads the redaction patterns of a SwarmVault config file."""

from dataclasses import replace
from pathlib import Path

from pydantic import BaseModel, Field, ValidationError

from sourcebook.errors import InvalidArgumentError
from sourcebook.settings import VAULT_CONFIG_FILE, Settings, nearest
from sourcebook.text.custom_patterns import CustomPattern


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
    try:
        redaction = _Config.model_validate_json(file.read_bytes()).redaction
    except OSError as error:
        raise InvalidArgumentError(f"Cannot read {file}: {error.strerror}. Check its permissions.") from error
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"])) or "the JSON"
        raise InvalidArgumentError(f"In {file}, {place} is wrong: {first['msg']}.") from error
    patterns = redaction.patterns if redaction.enabled else []
    for pattern in patterns:
        pattern.compiled()
    return tuple(replace(one, placeholder=one.placeholder or redaction.placeholder) for one in patterns)
