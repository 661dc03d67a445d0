"""What a site's robots.txt allows a crawl, and how fast."""

import time
from functools import cached_property

import httpx
from protego import Protego

from sourcebook.errors import SourcebookError
from sourcebook.ingest.addresses import UnavailableError, without_user
from sourcebook.ingest.fetch import USER_AGENT, EmptyError, Fetcher, StatusError

MAX_DELAY_SECONDS = 60


class Robots:
    """Reads robots.txt when it is first needed."""

    def __init__(self, fetcher: Fetcher, site: httpx.URL) -> None:
        self._fetcher, self._site = fetcher, site

    def allows(self, url: httpx.URL) -> bool:
        return self._rules().can_fetch(str(without_user(url)), USER_AGENT)

    def sitemaps(self) -> list[str]:
        return list(self._rules().sitemaps)

    def wait(self) -> None:
        """Pause for the `Crawl-delay` that the site asks for."""
        if seconds := self._rules().crawl_delay(USER_AGENT):
            time.sleep(min(seconds, MAX_DELAY_SECONDS))

    def _rules(self) -> Protego:
        if isinstance(self._read, SourcebookError):
            raise UnavailableError(
                f"The site's robots.txt could not be read, so no link is followed: {self._read}"
            )
        return self._read

    @cached_property
    def _read(self) -> Protego | SourcebookError:
        """By RFC 9309, a missing file allows everything and an unreachable one nothing."""
        try:
            data = self._fetcher.get(str(self._site.copy_with(raw_path=b"/robots.txt")), kind="txt").data
        except EmptyError:
            data = b""
        except SourcebookError as error:
            if not (isinstance(error, StatusError) and httpx.codes.is_client_error(error.status)):
                return error
            data = b""
        return Protego.parse(data.decode("utf-8-sig", errors="replace"))
