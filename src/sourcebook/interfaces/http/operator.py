"""What only the local operator may reach: the whole store, the vault and the agent's files."""

from dataclasses import dataclass
from functools import cached_property
from typing import Annotated

from fastapi import Depends, Request

from sourcebook.agent.runner import Runner
from sourcebook.core.book import Sourcebook
from sourcebook.errors import ForbiddenError
from sourcebook.interfaces.tenants.access_control import LOCAL
from sourcebook.vault.layout import Vault


@dataclass(frozen=True)
class Desk:
    book: Sourcebook
    runner: Runner | None = None

    @cached_property
    def vault(self) -> Vault:
        """Opened at first use, so that a fault in its config does not stop the server."""
        return Vault(self.book)


def desk_of(request: Request) -> Desk | None:
    """The operator is whoever calls a server without tokens, which only its own machine can."""
    return request.app.state.desk if request.state.tenant.token is LOCAL else None


async def _desk(request: Request) -> Desk:
    if desk := desk_of(request):
        return desk
    raise ForbiddenError(
        "This is for the server's operator, so no token opens it. Use the command line on the server."
    )


Operator = Annotated[Desk, Depends(_desk)]
