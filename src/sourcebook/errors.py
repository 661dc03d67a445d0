"""Every error Sourcebook raises. A message says what failed, on which input, and what to do next."""

from collections.abc import Iterator
from contextlib import contextmanager


class SourcebookError(Exception):
    """Base of all Sourcebook errors. `code` is stable, for programs to branch on."""

    code = "error"


class InvalidArgumentError(SourcebookError, ValueError):
    """An argument or setting that can never work."""

    code = "invalid_argument"


class TooLargeError(InvalidArgumentError):
    """Input past a stated limit."""

    code = "too_large"


class QueryError(InvalidArgumentError):
    """SQL that the engine refused. The message has its reason, and the tables and columns that exist."""

    code = "bad_query"


class NotFoundError(SourcebookError):
    """A path, document, passage or store that does not exist."""

    code = "not_found"


class OutsideRootsError(SourcebookError):
    """A tool was given a path outside the folders that it may read."""

    code = "outside_roots"


class ConflictError(SourcebookError):
    """`expected_revision` did not match. Nothing was written."""

    code = "conflict"

    def __init__(self, doc_id: str, current_revision: int, expected_revision: int) -> None:
        super().__init__(doc_id, current_revision, expected_revision)
        self.doc_id = doc_id
        self.current_revision = current_revision
        self.expected_revision = expected_revision

    def __str__(self) -> str:
        state = f"is at revision {self.current_revision}" if self.current_revision else "does not exist"
        return (
            f"{self.doc_id!r} {state}, but expected_revision was {self.expected_revision}. "
            "Read the document again and retry."
        )


class ChangedFileError(SourcebookError):
    """A followed file has changed since it was stored, and could not be read again."""

    code = "changed_file"


class StoreError(SourcebookError):
    """The store cannot be opened, read or written."""

    code = "store_error"


class IndexUnavailableError(StoreError):
    """An index server cannot be reached, or is too far behind to be searched."""

    code = "index_unavailable"


class ModelError(SourcebookError):
    """A model is missing, damaged or unreachable."""

    code = "model_unavailable"


class ModelChangedError(ModelError):
    """The configured embedding model is not the one that made the stored vectors."""

    code = "model_changed"


class ChatError(SourcebookError):
    """The chat server could not be reached, or refused the request."""

    code = "chat_failed"


class MissingExtraError(SourcebookError):
    """An optional dependency or outside program is needed and not installed."""

    code = "missing_extra"

    @classmethod
    def for_extra(cls, extra: str, purpose: str) -> "MissingExtraError":
        return cls(f"{purpose} needs the `{extra}` extra: {install_command(extra)}")


class ReadError(SourcebookError):
    """A file's content could not be read."""

    code = "parse_failed"


class UnsupportedFormatError(ReadError):
    """No reader takes this kind of file."""

    code = "unsupported_format"


class PasswordError(ReadError):
    """The file is encrypted and none of the given passwords opens it."""

    code = "password_needed"


class FetchError(SourcebookError):
    """A URL was refused or could not be fetched."""

    code = "fetch_failed"


class ScopeTokenError(SourcebookError):
    """A crawl was asked for without the token of a matching preview."""

    code = "scope_token_invalid"


class UnauthorizedError(SourcebookError):
    """A server was called without a token that it knows."""

    code = "unauthorized"


class ForbiddenError(SourcebookError):
    """The caller is known, and may not do this."""

    code = "forbidden"


class RateLimitError(SourcebookError):
    """Too many requests or jobs at once. Nothing was done, so it is safe to retry."""

    code = "rate_limited"

    def __init__(self, message: str, retry_after: int = 1) -> None:
        super().__init__(message)
        self.retry_after = retry_after


class QuotaError(SourcebookError):
    """The write would take its namespace past its quota. What was stored before is unchanged."""

    code = "quota_exceeded"


class ServerError(SourcebookError):
    """A server could not be reached or started, or failed for a reason of its own."""

    code = "server_error"


def install_command(extra: str) -> str:
    """Return the words that tell a user how to install an extra."""
    return f'run `pip install ".[{extra}]"` in the Sourcebook checkout.'


@contextmanager
def os_errors_as(kind: type[SourcebookError], action: str, advice: str) -> Iterator[None]:
    """Raise an `OSError` from the block as `kind`, with the message "Cannot ACTION: CAUSE. ADVICE"."""
    try:
        yield
    except OSError as error:
        raise kind(f"Cannot {action}: {error.strerror}. {advice}") from error
