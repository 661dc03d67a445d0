"""Turns a class of the library into one that is safe to hand to a remote caller."""

import inspect
from collections.abc import Callable, Collection
from functools import wraps
from typing import Any, TypeVar

from sourcebook.errors import ForbiddenError, SourcebookError
from sourcebook.interfaces.tenants.sanitizer import Veil

Class = TypeVar("Class", bound=type)

_PATH_ARGUMENT = "folder"


def confined(
    *, reading: Collection[str], writing: Collection[str] = (), unchanged: Collection[str] = ()
) -> Callable[[Class], Class]:
    """Check rights before, and veil results and errors after, each `reading` or `writing` method.

    Any other public member that the class inherits is refused, so that one added later starts out closed.
    Instances need `read_only` and `_corpus`.
    """

    def decorate(cls: Class) -> Class:
        for name, member in inspect.getmembers_static(cls):
            if name in reading or name in writing:
                setattr(cls, name, _guarded(member, writes=name in writing))
            elif not name.startswith("_") and name not in unchanged and name not in vars(cls):
                setattr(cls, name, _refusal(name) if inspect.isfunction(member) else property(_refusal(name)))
        return cls

    return decorate


def require_writing(read_only: bool) -> None:
    if read_only:
        raise ForbiddenError("This token is read-only. Ask the server's operator for one that may write.")


def _guarded(method: Callable[..., Any], *, writes: bool) -> Callable[..., Any]:
    @wraps(method)
    def call(self: Any, *arguments: Any, **options: Any) -> Any:
        require_writing(writes and self.read_only)
        if options.get(_PATH_ARGUMENT) is not None:
            raise ForbiddenError("A remote caller cannot name a folder on the server. Use `filters`.")
        veil = Veil(self._corpus)
        try:
            return veil.over(method(self, *arguments, **options))
        except SourcebookError as error:
            raise veil.error(error) from None

    return call


def _refusal(name: str) -> Callable[..., Any]:
    def refuse(*_: Any, **__: Any) -> Any:
        raise ForbiddenError(f"`{name}` is for the server's operator, on the server's own machine.")

    return refuse
