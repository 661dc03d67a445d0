"""The few messages of onnx.proto that our graphs need, serialised. The `onnx` package would add 23 MB.

A message is written as a mapping from its field numbers to their values.
"""

import struct
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from numpy.typing import NDArray

FLOAT, INT8, INT64 = 1, 3, 7
_ELEMENT_TYPES = {"float32": FLOAT, "int8": INT8, "int64": INT64}
_FLOAT_ATTRIBUTE, _INT_ATTRIBUTE = 1, 2
_IR_VERSION = 9
_VARINT, _SIZED, _FIXED32 = 0, 2, 5


def node(
    operator: str, inputs: Sequence[str], outputs: Sequence[str], domain: str = "", **attributes: float
) -> bytes:
    named = [
        _message({1: name, 2: value, 20: _FLOAT_ATTRIBUTE})
        if isinstance(value, float)
        else _message({1: name, 3: value, 20: _INT_ATTRIBUTE})
        for name, value in attributes.items()
    ]
    return _message({1: list(inputs), 2: list(outputs), 4: operator, 5: named, 7: domain})


def tensor(name: str, value: NDArray[Any]) -> bytes:
    raw = value.astype(value.dtype.newbyteorder("<"), copy=False).tobytes()
    return _message({1: list(value.shape), 2: _ELEMENT_TYPES[value.dtype.name], 8: name, 9: raw})


def port(name: str, element_type: int, shape: Sequence[int | str] = ()) -> bytes:
    """An input or output of a graph. A named axis has any length; without axes, any shape will do."""
    axes = [_message({2 if isinstance(axis, str) else 1: axis}) for axis in shape]
    kind = _message({1: element_type, 2: [_message({1: axes})] if axes else []})
    return _message({1: name, 2: _message({1: kind})})


def model(
    nodes: list[bytes],
    constants: list[bytes],
    inputs: list[bytes],
    outputs: list[bytes],
    operator_sets: Mapping[str, int],
) -> bytes:
    graph = _message({1: nodes, 2: "encoder", 5: constants, 11: inputs, 12: outputs})
    versions = [_message({1: domain, 2: version}) for domain, version in operator_sets.items()]
    return _message({1: _IR_VERSION, 7: graph, 8: versions})


def _message(fields: Mapping[int, Any]) -> bytes:
    """A list is a repeated field."""
    listed = ((number, given if isinstance(given, list) else [given]) for number, given in fields.items())
    return b"".join(part for number, values in listed for value in values for part in _field(number, value))


def _field(number: int, value: float | str | bytes) -> Iterator[bytes]:
    if isinstance(value, int):
        yield from (_varint(number << 3 | _VARINT), _varint(value))
    elif isinstance(value, float):
        yield from (_varint(number << 3 | _FIXED32), struct.pack("<f", value))
    else:
        data = value.encode() if isinstance(value, str) else value
        yield from (_varint(number << 3 | _SIZED), _varint(len(data)), data)


def _varint(value: int) -> bytes:
    """Of a number that is not negative."""
    return bytes([value]) if value < 0x80 else bytes([value & 0x7F | 0x80]) + _varint(value >> 7)
