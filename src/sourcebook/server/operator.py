"""What only the local operator may reach: the whole store, the vault and the agents' files."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from fastapi import Depends, Request

from sourcebook.book import Sourcebook
from sourcebook.errors import ForbiddenError
from sourcebook.hosting.host import LOCAL


@dataclass(frozen=True, slots=True)
class Desk:
    book: Sourcebook
    root: Path
    """Of the vault."""
    agents: Mapping[str, Path]


def desk_of(request: Request) -> Desk | None:
    """The operator is whoever calls a server without tokens, which only its own machine can."""
    return request.app.state.desk if request.state.token is LOCAL else None


async def _desk(request: Request) -> Desk:
    if desk := desk_of(request):
        return desk
    raise ForbiddenError(
        "This is for the server's operator, so no token opens it. Use the command line on the server."
    )


Operator = Annotated[Desk, Depends(_desk)]
