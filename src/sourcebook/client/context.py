"""The current session, workflow and actor, so that code inside a task need not pass their ids."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import NamedTuple

from sourcebook.errors import InvalidArgumentError
from sourcebook.records import SCOPE_OWNERS
from sourcebook.text.limits import check_name, check_scope


class TaskContext(NamedTuple):
    """The ids that own the `session`, `workflow` and `actor` scopes of the running task."""

    session_id: str | None = None
    root_id: str | None = None
    actor_id: str | None = None

    def over(self, outer: "TaskContext") -> "TaskContext":
        """Return these ids, with the missing ones taken from `outer`."""
        given = {name: check_name(name, value) for name, value in self._asdict().items() if value is not None}
        return outer._replace(**given)


_NO_TASK = TaskContext()
_current = ContextVar("sourcebook_task", default=_NO_TASK)


def current_context() -> TaskContext:
    """Return the ids that the enclosing `task_context` blocks have set."""
    return _current.get()


@contextmanager
def task_context(
    *, session_id: str | None = None, root_id: str | None = None, actor_id: str | None = None
) -> Iterator[TaskContext]:
    """Set ids for this block and the asyncio tasks that it starts. Those not given are inherited.

    Args:
        session_id: The owner of the `session` scope.
        root_id: The owner of the `workflow` scope.
        actor_id: The owner of the `actor` scope.
    """
    context = TaskContext(session_id, root_id, actor_id).over(_current.get())
    before = _current.set(context)
    try:
        yield context
    finally:
        _current.reset(before)


class ScopeSelector:
    """Names a scope in requests. An owner that was not given comes from the task's context."""

    def __init__(self, name: str = "global", ids: TaskContext = _NO_TASK) -> None:
        self._name, self._ids = check_scope(name), ids.over(_NO_TASK)

    def fields(self) -> dict[str, str]:
        """Return the request fields that select the corpus."""
        owner = SCOPE_OWNERS.get(self._name)
        if owner is None:
            return {"scope": self._name}
        value = getattr(self._ids.over(_current.get()), owner)
        if value is None:
            raise InvalidArgumentError(
                f"The {self._name} scope needs `{owner}`. Pass it to `scope`, or set it with `task_context`."
            )
        return {"scope": self._name, owner: value}
