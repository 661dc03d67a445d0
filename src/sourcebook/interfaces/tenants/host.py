"""An open store with what serving it takes: deciding who a caller is, running jobs, and upkeep."""

from sourcebook.backends.store.jobs import EMBED, READ
from sourcebook.core.book import Sourcebook
from sourcebook.core.index_refresher import Housekeeping
from sourcebook.core.jobs.runner import JobRunner
from sourcebook.errors import UnauthorizedError
from sourcebook.interfaces.tenants.tenant import Tenant
from sourcebook.records import Token

LOCAL = Token(id="", namespace="default", read_only=False, name="", created_at="")
"""Stands for every caller of a store that requires no token."""
_OPENING = (
    "Its operator makes one with `sourcebook token create`, or does without by `sourcebook token disable`."
)


class Host:
    """With `embed` off, vectors are made only by the jobs and searches that ask for them.

    With `jobs` off, uploads, URLs and embedding are left to `sourcebook worker`.
    """

    def __init__(self, book: Sourcebook, *, embed: bool = True, jobs: bool = True) -> None:
        self.settings = book.settings
        self._book = book
        self._tokens = book.tokens
        self._locked = self._tokens.required()
        self._housekeeping = Housekeeping(book._store)
        kinds = [READ, EMBED] if embed else [READ]
        self._jobs = JobRunner(book, kinds if jobs else [], self._housekeeping.give_way)

    def note_request(self) -> None:
        """Background embedding gives way while these come fast."""
        self._housekeeping.note_request()

    def is_locked(self) -> bool:
        """Whether callers need a token. That holds until a restart, since the server may be on a network."""
        self._locked = self._locked or self._tokens.required()
        return self._locked

    def admit(self, secret: str | None) -> Token:
        """An unknown token is refused even where none is needed: its sender means another namespace."""
        if secret is None:
            if self.is_locked():
                raise UnauthorizedError(
                    f"This server needs a token. Send `Authorization: Bearer TOKEN`. {_OPENING}"
                )
            return LOCAL
        token = self._tokens.find(secret)
        if token is None:
            raise UnauthorizedError("The token is unknown or revoked. `sourcebook token create` makes one.")
        self._locked = True
        return token

    def tenant(self, token: Token) -> Tenant:
        return Tenant(self._book, token.namespace, token.read_only, self._jobs)

    def close(self) -> None:
        """Gives the jobs under way `shutdown_timeout` seconds. The store stays open."""
        self._housekeeping.close()
        self._jobs.close()
