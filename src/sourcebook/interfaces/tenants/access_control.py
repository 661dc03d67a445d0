"""The checks around every call that a remote caller makes."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass

from sourcebook.core.sanitizer import Sanitizer
from sourcebook.core.services import Services
from sourcebook.errors import ForbiddenError, SourcebookError
from sourcebook.records import Token

LOCAL = Token(id="", namespace="default", read_only=False, name="", created_at="")
"""The token given to every caller of a store that requires none."""


@dataclass(frozen=True, slots=True)
class AccessGuard:
    """Each call runs in a `reading` or `writing` block, and passes its result through the sanitizer."""

    token: Token
    services: Services

    @contextmanager
    def reading(self) -> Iterator[Sanitizer]:
        """Yield the sanitizer for the result, and sanitize any error that the block raises."""
        sanitizer = Sanitizer(self.services.corpus)
        try:
            yield sanitizer
        except SourcebookError as error:
            raise sanitizer.error(error) from None

    def writing(self) -> AbstractContextManager[Sanitizer]:
        """Like `reading`, but raise `ForbiddenError` first if the token is read-only."""
        if self.token.read_only:
            raise ForbiddenError("This token is read-only. Ask the server's operator for one that may write.")
        return self.reading()

    def fetching(self) -> AbstractContextManager[Sanitizer]:
        """Like `writing`, but refuse a limited token too: a page's id is known only once it is fetched."""
        if limit := self.services.store.limit:
            raise limit.refusal()
        return self.writing()
