"""Answers the questions that need no source and no model: arithmetic and greetings."""

import ast
import operator
from collections.abc import Callable
from decimal import Decimal, DecimalException
from typing import Any

import regex

from sourcebook.text.english import CARDINALS

MAX_EXPRESSION_CHARS = 200

_ARITHMETIC_QUESTION = regex.compile(
    r"(?is)(?:(?:please|what(?:['’]?s| is| does)|how much is|calculate|compute|can you|tell me)[ ,:]+)*"
    r"(?P<sum>.+?)(?:,? (?:equals?|please))?[ =?.!]*"
)
_SPELLED = {
    r"plus": "+",
    r"minus|−": "-",
    r"times|multiplied by|×|(?<=[\d )])x(?=[\d (])": "*",
    r"divided by|÷": "/",
    r"to the power of|\^": "**",
    r"(?:%|percent) of": "/100*",
    r"(?<=\d),(?=\d{3}\b)": "",
    **{rf"\b{word}\b": str(number) for word, number in CARDINALS.items() if number <= 10},
}
# A date, a range such as 500-504, or 24/7 looks like arithmetic but is a search term.
_NOT_ARITHMETIC = regex.compile(r"\d+([-/])\d+\1\d+|\d{3,}-\d{3,}|24[/x]7")
_OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Pow: operator.pow,
    ast.USub: operator.neg,
}
_GREETING = regex.compile(
    r"""(?ix)(?:(?:
        (?:hi|hello|hey|good\ (?:morning|afternoon|evening))(?:\ there)?
      | how\ are\ you(?:\ doing)?(?:\ today)?
      | (?:who|what)\ are\ you | what(?:['’]s|\ is)\ your\ name | what\ can\ you\ (?:do|help\ (?:me\ )?with)
      | (?P<parting>thanks(?:\ a\ lot)?|thank\ you(?:\ very\ much)?|(?:good)?bye)
    )\b\W*)+"""
)


def calculate(question: str) -> str | None:
    """Return a result such as `2+2 = 4`, or None if the question is not arithmetic."""
    # Text after the question mark is only an instruction on how to answer.
    opening = question.strip().partition("?")[0] if question.count("?") == 1 else question.strip()
    asked = _ARITHMETIC_QUESTION.fullmatch(opening) if len(question) <= MAX_EXPRESSION_CHARS else None
    if not asked or _NOT_ARITHMETIC.fullmatch(asked["sum"]):
        return None
    expression = asked["sum"].lower()
    for spelled, symbol in _SPELLED.items():
        expression = regex.sub(spelled, symbol, expression)
    if not regex.fullmatch(r"[0-9.+*/() -]+", expression):
        return None
    try:
        tree = ast.parse(expression.strip(), mode="eval").body
        value = _evaluate(tree) if isinstance(tree, ast.BinOp) else None
    except (SyntaxError, ValueError):
        return None
    except DecimalException:
        return f"{asked['sum']} has no value that I can compute."
    if value is None:
        return None
    return f"{asked['sum']} = {value.normalize():{'f' if abs(value.adjusted()) < 28 else 'g'}}"


def greeting(question: str, name: str, topics: tuple[str, ...]) -> str | None:
    """Return a reply to a greeting, or None if the question is more than a greeting."""
    match = _GREETING.fullmatch(regex.sub(rf"(?i)\b{regex.escape(name)}\b", "", question).strip())
    if not match:
        return None
    if match["parting"]:
        return "You are welcome."
    return " ".join([f"Hello, I am {name}. Ask me about the documents.", *topics])


def _evaluate(node: ast.expr) -> Decimal:
    if isinstance(node, ast.Constant) and isinstance(node.value, int | float):
        return Decimal(str(node.value))
    if isinstance(node, ast.BinOp | ast.UnaryOp) and type(node.op) in _OPERATORS:
        operands = (node.left, node.right) if isinstance(node, ast.BinOp) else (node.operand,)
        value: Decimal = _OPERATORS[type(node.op)](*map(_evaluate, operands))
        return value
    raise ValueError(node)
