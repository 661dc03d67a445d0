"""Faster calls to the few PDFium functions that are called for every word or object of a page."""

import ctypes
from array import array
from collections.abc import Callable
from typing import Any


def by_address(function: Any) -> Callable[..., Any]:
    """Return a function that takes and returns plain addresses for pointers, at about half the cost."""

    def plain(kind: Any) -> Any:
        return ctypes.c_void_p if issubclass(kind, ctypes._Pointer) else kind

    prototype = ctypes.PYFUNCTYPE(plain(function.restype), *map(plain, function.argtypes))
    return prototype(address_of(function))


def results(kind: str, count: int) -> "tuple[array[Any], list[int]]":
    """Return room for the numbers that a function writes, and the address of each."""
    room = array(kind, [0] * count)
    return room, [room.buffer_info()[0] + index * room.itemsize for index in range(count)]


def address_of(pointer: Any) -> int:
    return ctypes.cast(pointer, ctypes.c_void_p).value or 0
