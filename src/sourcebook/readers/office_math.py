"""Writes Office equations on one line. Their bare text would turn the fraction one half into 12."""

from lxml import etree

from sourcebook.readers.office_package import attribute

_FORMS = {
    "f": "{num}/{den}",
    "sSup": "{e}^{sup}",
    "sSub": "{e}_{sub}",
    "sSubSup": "{e}_{sub}^{sup}",
    "limLow": "{e}_{lim}",
    "limUpp": "{e}^{lim}",
    "func": "{fName} {e}",
}
_SEPARATORS = {"m": "; ", "mr": ", ", "eqArr": "; "}


def linear(element: etree._Element) -> str:
    """Write an `oMath` element, or a part of one, in linear notation such as `(a+b)/2`."""
    tag = etree.QName(element).localname
    if tag == "t":
        return element.text or ""
    if tag in _FORMS:
        names = ("num", "den", "e", "sub", "sup", "lim", "fName")
        return _FORMS[tag].format_map({name: _operand(element, name) for name in names})
    if tag == "rad":
        degree = _operand(element, "deg")
        return f"{_operand(element, 'e')}^(1/{degree})" if degree else f"√{_operand(element, 'e')}"
    if tag == "nary":
        limits = [
            sign + text for sign, name in (("_", "sub"), ("^", "sup")) if (text := _operand(element, name))
        ]
        return f"{_sign(element, 'chr', '∫')}{''.join(limits)} {_operand(element, 'e')}"
    parts = [text for child in element if (text := linear(child))]
    if tag == "d":
        inner = _sign(element, "sepChr", "|").join(parts)
        return _sign(element, "begChr", "(") + inner + _sign(element, "endChr", ")")
    return _SEPARATORS.get(tag, "").join(parts)


def _operand(element: etree._Element, name: str) -> str:
    children = element.findall(f"{{*}}{name}")
    text = "".join(map(linear, children))
    is_bracketed = any(len(child) == 1 and etree.QName(child[0]).localname == "d" for child in children)
    return text if len(text) < 2 or text.isalnum() or is_bracketed else f"({text})"


def _sign(element: etree._Element, name: str, default: str) -> str:
    sign = attribute(element.find(f"*/{{*}}{name}"), "val")
    return default if sign is None else sign
