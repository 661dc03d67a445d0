"""Lets PostgreSQL index names of any length, though a row of its indexes holds only 2,704 bytes.

An index holds the head of each column marked `LONG`, and a unique one also a hash of the whole. Statements
are written as for SQLite; `Compiler` repeats each comparison and ordering on the heads, so that they use it.
"""

from collections.abc import Iterable
from typing import Any

from sqlalchemy import (
    ARRAY,
    BinaryExpression,
    BindParameter,
    Column,
    ColumnElement,
    Grouping,
    Select,
    Text,
    TypeDecorator,
    any_,
    cast,
    func,
    literal_column,
    select,
    type_coerce,
)
from sqlalchemy.dialects.postgresql.psycopg import PGCompiler_psycopg
from sqlalchemy.sql import operators

from sourcebook.backends.store.schema import LONG

_HEAD_CHARS: ColumnElement[int] = literal_column("200")
_ON_HEADS: dict[Any, Any] = {
    operators.eq: operators.eq,
    operators.in_op: operators.in_op,
    operators.ge: operators.ge,
    operators.gt: operators.ge,
    operators.le: operators.le,
    operators.lt: operators.le,
}


def indexed_form(key: Iterable[Column[Any]]) -> list[ColumnElement[Any]]:
    """Return the expressions that the unique index on these columns holds."""
    heads = [_head(column) if _is_long(column) else column for column in key]
    return heads + [func.md5(column) for column in key if _is_long(column)]


def is_in_array(key: ColumnElement[Any], values: BindParameter[Any]) -> ColumnElement[bool]:
    """Match a column against one parameter that holds an array, in a way that uses its index."""
    array = cast(values, ARRAY(key.type))
    if not _is_long(key):
        return key == any_(array)
    heads = select(_head(func.unnest(array).column_valued()))
    return (_head(key) == any_(func.array(heads.scalar_subquery()))) & (key == any_(array))


def _is_long(element: object) -> bool:
    return isinstance(element, Column) and element.info == LONG


def _head(text: ColumnElement[Any]) -> ColumnElement[str]:
    return func.left(Grouping(text), _HEAD_CHARS)


class _Head(TypeDecorator[str]):
    """A parameter of this type is sent whole and cut by the server, as is each one of an `IN` list."""

    impl = Text
    cache_ok = True

    def bind_expression(self, bindparam: BindParameter[str]) -> ColumnElement[str]:
        return _head(bindparam)


class Compiler(PGCompiler_psycopg):
    def visit_binary(self, binary: BinaryExpression[Any], **options: Any) -> str:  # type: ignore[override]
        whole: str = super().visit_binary(binary, **options)  # type: ignore[no-untyped-call]
        on_heads = _ON_HEADS.get(binary.operator)
        if not (on_heads and _is_long(binary.left) and isinstance(binary.right, BindParameter)):
            return whole
        heads = BinaryExpression[bool](_head(binary.left), type_coerce(binary.right, _Head), on_heads)
        return f"({self.process(heads, **options)} AND {whole})"

    def order_by_clause(self, select: Select[Any], **options: Any) -> str:
        order = select._order_by_clauses
        if _is_long(order[0]):
            select = select.order_by(None).order_by(_head(order[0]), *order)
        return str(super().order_by_clause(select, **options))  # type: ignore[no-untyped-call]

    def visit_instr_func(self, function: Any, **options: Any) -> str:
        return f"strpos{self.function_argspec(function, **options)}"

    def visit_empty_set_op_expr(self, type_: Any, expand_op: Any, **options: Any) -> str:
        """Write an empty `IN` list as a subquery, since the usual form is not an expression."""
        return str(self.visit_empty_set_expr(type_))  # type: ignore[no-untyped-call]
