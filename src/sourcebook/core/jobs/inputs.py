"""What a read job is to read, as it waits in the catalog. Secrets wait there only under encryption."""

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
from sourcebook.errors import InvalidArgumentError, StoreError
from sourcebook.settings import Settings

_NONCE_BYTES = 12


@dataclass(frozen=True, slots=True)
class ReadRequest:
    """An upload's `data`, a `url` with any credentials, or else the `doc_id` to read again, if only one."""

    labels: dict[str, Any]
    embed: bool
    passwords: list[str]
    url: str | None = None
    scope_token: str | None = None
    doc_id: str | None = None
    data: bytes = b""


class Sealer:
    """Its key is `settings.job_key`, else a file in the store's folder, made when first needed."""

    def __init__(self, settings: Settings, folder: Path) -> None:
        self._given, self._file = settings.job_key, folder / KEY_FILE

    def kinds(self) -> list[str]:
        """The kinds of read job that this process can open."""
        key = self._key()
        return [READ, f"{READ} {hashlib.sha256(key).hexdigest()[:8]}"] if key else [READ]

    def pack(self, request: ReadRequest, *, secret: bool) -> tuple[str, bytes]:
        """The job's kind, and its input: a line of JSON, and then the file."""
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
        """Under a lock, so that processes that race to make it agree on one."""
        try:
            self._file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            protect_store(self._file.parent)  # With PostgreSQL, the folder may be new.
            with FileLock(f"{self._file}.lock"):
                if not self._file.exists():
                    with replacing(self._file, private=True) as draft:
                        draft.write(secrets.token_bytes(32))
        except OSError as error:
            raise StoreError(
                f"Cannot write {self._file}: {error.strerror}. Check its folder, or set SOURCEBOOK_JOB_KEY."
            ) from error

    def _cipher(self) -> Any:
        from cryptography.hazmat.primitives.ciphers.aead import AESGCM

        return AESGCM(self._key() or b"")
