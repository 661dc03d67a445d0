"""The base class of the handles on a corpus, which sends requests within one scope."""

import copy
from collections.abc import Callable, Mapping
from typing import Any, Protocol, Self, TypeVar

from sourcebook.client.context import ScopeSelector, TaskContext
from sourcebook.client.transport import Transport
from sourcebook.errors import InvalidArgumentError
from sourcebook.records import Scope

T = TypeVar("T")


class HasTransport(Protocol):
    """What a handle needs of a `Client`."""

    transport: Transport


class Handle:
    """Sends requests within one scope, which is `global` at first.

    Args:
        client_factory: Returns the client. It is called for each request, so the client may be made later.
    """

    def __init__(self, client_factory: Callable[[], HasTransport]) -> None:
        if not callable(client_factory):
            raise InvalidArgumentError("Pass a function that returns a client, or use `client.knowledge`.")
        self._client = client_factory
        self._scope = ScopeSelector()

    def scope(
        self,
        name: Scope,
        *,
        session_id: str | None = None,
        root_id: str | None = None,
        actor_id: str | None = None,
    ) -> Self:
        """Return a handle on another scope. An owner that is not given comes from `task_context`.

        Args:
            name: `global`, `session`, `workflow` or `actor`.
            session_id: The owner of the `session` scope.
            root_id: The owner of the `workflow` scope.
            actor_id: The owner of the `actor` scope.
        """
        other = copy.copy(self)
        other._scope = ScopeSelector(name, TaskContext(session_id, root_id, actor_id))
        return other

    async def request(self, operation: str, body: Mapping[str, Any], result: type[T]) -> T:
        """Send `body` to an API `operation` within this scope, and parse the reply as `result`."""
        return await self._client().transport.call(operation, {**self._scope.fields(), **body}, result)
