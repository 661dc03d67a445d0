"""The MIME structure that mail and saved web pages share."""

import re
from collections.abc import Iterator
from email import policy
from email.headerregistry import BaseHeader, HeaderRegistry
from email.message import EmailMessage
from email.parser import BytesParser
from functools import lru_cache
from typing import cast
from urllib.parse import unquote

from sourcebook.errors import ReadError
from sourcebook.readers.base import ReadOptions, decode
from sourcebook.readers.encoding import apply_charset, html_encoding
from sourcebook.readers.html_pictures import Load
from sourcebook.readers.nesting import too_deep

_LEADING = re.compile(rb"(?:\xef\xbb\xbf)?\s*")
_BOUNDARY = re.compile(rb"(?m)^From \S+ [^\n]*\d\d:\d\d[^\n]*\n(?=[!-9;-~]+:)")
_ESCAPED_FROM = re.compile(rb"(?m)^>(>*From )")
_PADDING = re.compile(r"(?m)(?<![ \t])[ \t]++(?=\r?$)")


class _Headers(HeaderRegistry):
    """The library parses a header again at each look, which would be most of the time that reading takes."""

    @lru_cache(256)  # noqa: B019 - there is one registry
    def __call__(self, name: str, value: str) -> BaseHeader:
        return super().__call__(name, value)


POLICY = policy.default.clone(header_factory=_Headers(), refold_source="none")


def parse(data: bytes, options: ReadOptions) -> EmailMessage:
    try:
        message = BytesParser(policy=POLICY).parsebytes(_as_sent(data))
    except RecursionError:
        raise too_deep(options, raisable=False) from None
    if not len(message):
        raise ReadError("It does not start with the headers of a message. Save it again, or rename it.")
    return message


def _as_sent(data: bytes) -> bytes:
    """Undo what an editor may have done: UTF-16, a byte order mark, leading space, and CR as line end."""
    if data.startswith((b"\xff\xfe", b"\xfe\xff")):
        data = data.decode("utf-16", "replace").encode()
    return _LEADING.sub(b"", data if b"\n" in data else data.replace(b"\r", b"\n"), count=1)


def messages_in(mailbox: bytes) -> Iterator[bytes]:
    """Yield the messages of an MBOX file. The standard library's `mailbox` opens only paths."""
    for message in _BOUNDARY.split(_as_sent(mailbox)):
        if message.strip():
            yield _ESCAPED_FROM.sub(rb"\1", message)


def content_of(part: EmailMessage) -> bytes:
    """Return a part's bytes, without their transfer encoding."""
    encoding = str(part.get("content-transfer-encoding", "")).strip().lower()
    # The library does not expect the space that gateways may add to the ends of lines.
    if encoding in ("base64", "quoted-printable") and not part.is_multipart():
        part.replace_header("content-transfer-encoding", encoding)
        if encoding != "base64" and (stored := str(part.get_payload())).isascii():
            part.set_payload(_PADDING.sub("", stored))
    content = part.get_payload(decode=True)
    return content if isinstance(content, bytes) else b""


def text_of(part: EmailMessage, options: ReadOptions) -> str:
    data = content_of(part)
    charset = part.get_content_charset()
    # Senders declare ASCII by default, whatever the text holds.
    stated = apply_charset(data, "txt", None if charset == "us-ascii" else charset)
    return decode(stated, options, html_encoding(data) if part.get_content_subtype() == "html" else None)


def linked_parts(message: EmailMessage) -> Load:
    """Return the means to load the pictures and styles that a message's HTML names by id or address."""
    parts: dict[str, EmailMessage] = {}
    for part in message.walk():
        if not part.is_multipart() and part.get_content_subtype() != "svg+xml":
            location = str(part.get("content-location", ""))
            parts |= dict.fromkeys((f"cid:{id_of(part)}", location, location.rpartition("/")[2]), part)

    def load(address: str) -> bytes | None:
        names = filter(None, (address, unquote(address), address.rpartition("/")[2]))
        return next((content_of(parts[name]) for name in names if name in parts), None)

    return load


def parts_of(whole: EmailMessage) -> list[EmailMessage]:
    """Return the parts of a multipart, or the message that a `message/rfc822` part wraps."""
    return cast("list[EmailMessage]", whole.get_payload()) if whole.is_multipart() else []


def id_of(part: EmailMessage) -> str:
    return str(part.get("content-id", "")).strip("<> ")
