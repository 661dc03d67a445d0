"""An open store with all that serving it takes: authentication, jobs and index refreshes."""

from sourcebook.backends.store.jobs import EMBED, READ
from sourcebook.core.book import Sourcebook
from sourcebook.core.health import CachedStoreFaults
from sourcebook.core.index_refresher import IndexRefresher
from sourcebook.core.jobs.runner import JobRunner
from sourcebook.core.jobs.throttle import EmbeddingThrottle
from sourcebook.core.rescoring_filler import RescoringFiller
from sourcebook.core.source_refresher import SourceRefresher
from sourcebook.errors import UnauthorizedError
from sourcebook.interfaces.tenants.access_control import LOCAL
from sourcebook.interfaces.tenants.tenant import Tenant
from sourcebook.records import Token


class Host:
    """Decides who a caller is, and gives each one a `Tenant`.

    With `embed` off, vectors are made only by the jobs and searches that ask for them. With `jobs` off,
    uploads, URLs, refreshes and embedding are left to `sourcebook worker`. With `indexes` off, another
    process on this machine keeps the index files up to date. With `closed`, callers always need a token.
    """

    def __init__(
        self,
        book: Sourcebook,
        *,
        embed: bool = True,
        jobs: bool = True,
        indexes: bool = True,
        closed: bool = False,
    ) -> None:
        self.settings = book.settings
        self.throttle = EmbeddingThrottle()
        self._book, self._store_faults = book, CachedStoreFaults()
        self._tokens = book.tokens
        self._requires_token = closed or self._tokens.required()
        self._refresher = IndexRefresher(book.services.store) if indexes else None
        self._filler = RescoringFiller(book.services) if embed and jobs else None
        self._sources = SourceRefresher(book.services) if jobs else None
        kinds = [READ, EMBED] if embed else [READ]
        self._jobs = JobRunner(book, kinds if jobs else [], self.throttle)

    def requires_token(self) -> bool:
        """Return whether callers need a token. Once they do, they do until a restart, to fail closed."""
        self._requires_token = self._requires_token or self._tokens.required()
        return self._requires_token

    def authenticate(self, secret: str | None) -> Token:
        """Return the caller's token, or raise `UnauthorizedError`.

        An unknown token is refused even where none is needed, since its sender means another namespace.
        """
        if secret is None:
            if self.requires_token():
                raise UnauthorizedError(
                    "This server needs a token. Send `Authorization: Bearer TOKEN`. Its operator makes one "
                    "with `sourcebook token create`, or does without by `sourcebook token disable`."
                )
            return LOCAL
        token = self._tokens.find(secret)
        if token is None:
            raise UnauthorizedError("The token is unknown or revoked. `sourcebook token create` makes one.")
        self._requires_token = True
        return token

    def tenant(self, token: Token) -> Tenant:
        return Tenant(self._book, token, self._jobs, self._store_faults)

    def close(self) -> None:
        """Give the running jobs `shutdown_timeout` seconds to finish. The store stays open."""
        self.throttle.close()
        for part in (self._refresher, self._filler, self._sources, self._jobs):
            if part:
                part.close()
