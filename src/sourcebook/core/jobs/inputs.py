"""The input of a read job as it is stored in the catalog. Input with secrets is sealed (encrypted)."""

import hashlib
import json
import secrets
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

from filelock import FileLock

from sourcebook.backends.store.database import KEY_FILE
from sourcebook.backends.store.jobs import READ
from sourcebook.backends.store.privacy import protect_store
from sourcebook.core.files.atomic_write import replacing
from sourcebook.errors import InvalidArgumentError, StoreError, os_errors_as
from sourcebook.settings import Settings

_NONCE_BYTES = 12


@dataclass(frozen=True, slots=True)
class ReadRequest:
    """What to read: an upload's `data`, a `url`, or else the stored original of `doc_id` (None for all)."""

    labels: dict[str, Any]
    embed: bool
    passwords: list[str]
    url: str | None = None
    scope_token: str | None = None
    doc_id: str | None = None
    data: bytes = b""
    site: bool = False


class Sealer:
    """Encrypts job inputs with `settings.job_key`, or else with a key file in the store's folder."""

    def __init__(self, settings: Settings, folder: Path) -> None:
        self._given, self._file = settings.job_key, folder / KEY_FILE

    def kinds(self) -> list[str]:
        """Return the kinds of read job that this process can open."""
        key = self._key()
        return [READ, f"{READ} {hashlib.sha256(key).hexdigest()[:8]}"] if key else [READ]

    def pack(self, request: ReadRequest, *, secret: bool) -> tuple[str, bytes]:
        """Return the job's kind and its input, which is a line of JSON followed by the file."""
        head = {field.name: getattr(request, field.name) for field in fields(request) if field.name != "data"}
        plain = json.dumps(head).encode() + b"\n" + request.data
        if not secret:
            return READ, plain
        if self._key() is None:
            self._make_key()
        nonce = secrets.token_bytes(_NONCE_BYTES)
        return self.kinds()[-1], nonce + self._cipher().encrypt(nonce, plain, None)

    def unpack(self, kind: str, data: bytes) -> ReadRequest:
        if kind not in self.kinds():
            raise InvalidArgumentError(
                "No running process has the key that sealed this job. Send it again. To prevent this, "
                "give every server and worker the same SOURCEBOOK_JOB_KEY."
            )
        if kind != READ:
            data = self._cipher().decrypt(data[:_NONCE_BYTES], data[_NONCE_BYTES:], None)
        head, _, content = data.partition(b"\n")
        return ReadRequest(**json.loads(head), data=content)

    def _key(self) -> bytes | None:
        if self._given:
            return hashlib.sha256(self._given.get_secret_value().encode()).digest()
        return self._file.read_bytes() if self._file.exists() else None

    def _make_key(self) -> None:
        """Create the key file under a lock, so that racing processes agree on one key."""
        with os_errors_as(StoreError, f"write {self._file}", "Check its folder, or set SOURCEBOOK_JOB_KEY."):
            self._file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            protect_store(self._file.parent)  # With PostgreSQL, the folder may be new.
            with FileLock(f"{self._file}.lock"):
                if not self._file.exists():
                    with replacing(self._file, private=True) as draft:
                        draft.write(secrets.token_bytes(32))

    def _cipher(self) -> Any:
        from cryptography.hazmat.primitives.ciphers.aead import AESGCM

        return AESGCM(self._key() or b"")
