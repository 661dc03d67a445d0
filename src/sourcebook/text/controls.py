"""Makes control characters visible, so that text cannot drive a terminal or reorder what a reader sees."""

import re

# C0 apart from tab and newline, DEL, C1, the bidirectional overrides and isolates, and lone surrogates.
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def escape_controls(text: str) -> str:
    r"""Write each control character as an escape such as `\u001b`, and a Windows line ending as a newline.

    JSON reads these escapes, so a JSON text keeps its value. Escaping twice changes nothing more.
    """
    return _CONTROL.sub(lambda found: f"\\u{ord(found[0]):04x}", text.replace("\r\n", "\n"))
