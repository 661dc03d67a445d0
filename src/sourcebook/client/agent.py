"""A named program that has a client and runs each of its tasks in its own context."""

import inspect
import uuid
from collections.abc import Awaitable, Callable, Coroutine
from functools import wraps
from typing import Any, ParamSpec, Self, TypeVar

from sourcebook.client.client import Client
from sourcebook.client.context import current_context, task_context
from sourcebook.text.limits import check_name

P = ParamSpec("P")
T = TypeVar("T")


class Agent:
    """A named program with a `client` and its `knowledge`. It schedules nothing.

    Args:
        name: The actor id of tasks that are started without one.
        url: The server's address, as for `Client`.
        token: The bearer token, as for `Client`.
        node_id: Another word for `name`. If both are given, this one counts.
        version: The program's version, kept as an attribute.
        description: What the program does, kept as an attribute.
    """

    def __init__(
        self,
        name: str = "agent",
        url: str | None = None,
        token: str | None = None,
        *,
        node_id: str | None = None,
        version: str | None = None,
        description: str | None = None,
    ) -> None:
        self.name = self.node_id = check_name("An agent's name", name if node_id is None else node_id)
        self.version, self.description = version, description
        self.client = Client(url, token)
        self.knowledge = self.client.knowledge

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.client.close()

    def traversal(self) -> Callable[[Callable[P, Awaitable[T] | T]], Callable[P, Coroutine[Any, Any, T]]]:
        """Return a decorator that turns a plain or async function into a task to await.

        The task inherits its caller's session, workflow and actor. If the caller has no workflow it starts a
        new one, and if the caller has no actor it uses the agent's name.
        """

        def decorate(function: Callable[P, Awaitable[T] | T]) -> Callable[P, Coroutine[Any, Any, T]]:
            @wraps(function)
            async def run(*arguments: P.args, **options: P.kwargs) -> T:
                outer = current_context()
                with task_context(
                    root_id=outer.root_id or uuid.uuid4().hex, actor_id=outer.actor_id or self.name
                ):
                    result = function(*arguments, **options)
                    return await result if inspect.isawaitable(result) else result

            return run

        return decorate
