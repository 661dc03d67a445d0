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
class OperatorAccess:
    """The unrestricted store and the served agent."""

    book: Sourcebook
    runner: Runner | None = None

    @cached_property
    def vault(self) -> Vault:
        """Opened at first use, so that a fault in its config does not stop the server."""
        return Vault(self.book)


def operator_of(request: Request) -> OperatorAccess | None:
    """Return the operator's access if the server needs no tokens, and so serves only its own machine."""
    return request.app.state.operator if request.state.tenant.token is LOCAL else None


async def _require_operator(request: Request) -> OperatorAccess:
    if operator := operator_of(request):
        return operator
    raise ForbiddenError(
        "This is for the server's operator, so no token opens it. Use the command line on the server."
    )


Operator = Annotated[OperatorAccess, Depends(_require_operator)]
