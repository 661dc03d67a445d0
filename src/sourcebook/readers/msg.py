"""Outlook messages (MSG). Their properties are put together as a MIME message, which is read as mail."""

import io
import struct
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from email.message import EmailMessage
from email.utils import format_datetime

import compressed_rtf
import olefile

from sourcebook.errors import ReadError
from sourcebook.readers import mail, mime
from sourcebook.readers.base import ReadOptions, decode
from sourcebook.readers.budget import MAX_DEPTH, too_deeply_packed
from sourcebook.readers.containers import OLE_SIGNATURE, check_expansion
from sourcebook.readers.encoding import code_page_encoding
from sourcebook.text.blocks import Parsed

# Property ids, from [MS-OXPROPS].
_SUBJECT, _BODY, _RTF, _HTML = 0x0037, 0x1000, 0x1009, 0x1013
_TIMES = (0x0039, 0x0E06)
_SENDER_NAMES, _SENDER_ADDRESSES = (0x0042, 0x0C1A), (0x5D02, 0x0065, 0x5D01, 0x0C1F)
_RECIPIENT_TYPE, _RECIPIENT_NAMES, _RECIPIENT_ADDRESSES = 0x0C15, (0x3001,), (0x39FE, 0x3003)
_FILE_NAMES, _FILE_DATA, _FILE_TYPE, _CONTENT_ID = (0x3707, 0x3704, 0x3001), 0x3701, 0x370E, 0x3712
_CODE_PAGE, _HTML_CODE_PAGE = 0x3FFD, 0x3FDE
_RECIPIENT_HEADERS = {1: "To", 2: "Cc", 3: "Bcc"}
_EMBEDDED = "__substg1.0_3701000D"
_EPOCH = datetime(1601, 1, 1, tzinfo=UTC)
_MOST_RTF_GROWTH = 8


def read(data: bytes, options: ReadOptions) -> Parsed:
    if not data.startswith(OLE_SIGNATURE):
        raise ReadError("It is not an Outlook message, whatever its extension says. Save it again as .eml.")
    try:
        with olefile.OleFileIO(io.BytesIO(data)) as file:
            message = _message(_Storage(file, file.root, 32, options), options)
    except (OSError, struct.error, LookupError, ValueError) as error:
        raise ReadError(f"It is damaged ({error}). Save it from Outlook again.") from error
    return mail.read_message(message, options)


class _Storage:
    """The properties of a message, recipient or attachment. Their table has `skip` bytes of header."""

    def __init__(
        self,
        file: olefile.OleFileIO,
        entry: "olefile.olefile.OleDirectoryEntry",
        skip: int,
        options: ReadOptions,
        outer: "_Storage | None" = None,
    ) -> None:
        self._file, self._options = file, options
        self._entries = {kid.name: kid for kid in entry.kids}
        self._path: list[str] = [*outer._path, entry.name] if outer else []
        table = self._stream("__properties_version1.0")[skip:]
        records = struct.iter_unpack("<2xH4xQ", table[: len(table) // 16 * 16])
        self.numbers: dict[int, int] = dict(records)
        self._encoding: str | None = self.encoding(_CODE_PAGE) or (outer._encoding if outer else None)

    def _stream(self, name: str) -> bytes:
        return self._file.openstream([*self._path, name]).read() if name in self._entries else b""

    def encoding(self, key: int) -> str | None:
        page = self.numbers.get(key, 0) & 0xFFFF
        return code_page_encoding(page)

    def binary(self, key: int) -> bytes:
        return self._stream(f"__substg1.0_{key:04X}0102")

    def text(self, key: int) -> str:
        wide, narrow = (self._stream(f"__substg1.0_{key:04X}{kind}") for kind in ("001F", "001E"))
        stated = self._encoding or self.encoding(_HTML_CODE_PAGE)
        text = wide.decode("utf-16-le", "replace") or decode(narrow.rstrip(b"\0"), self._options, stated)
        return text.rstrip("\0")

    def lines(self, *keys: int) -> list[str]:
        return [line for key in keys if (line := " ".join(self.text(key).split()))]

    def inside(self, prefix: str, skip: int = 8) -> "list[_Storage]":
        names = sorted(name for name in self._entries if name.startswith(prefix))
        return [_Storage(self._file, self._entries[name], skip, self._options, self) for name in names]


def _message(stored: _Storage, options: ReadOptions, depth: int = 0) -> EmailMessage:
    if options.depth + depth > MAX_DEPTH:
        raise too_deeply_packed()
    message = EmailMessage()
    people = {"From": [_person(stored, _SENDER_NAMES, _SENDER_ADDRESSES)]}
    for recipient in stored.inside("__recip_version1.0_"):
        header = _RECIPIENT_HEADERS.get(recipient.numbers.get(_RECIPIENT_TYPE, 1) & 0xF, "To")
        people.setdefault(header, []).append(_person(recipient, _RECIPIENT_NAMES, _RECIPIENT_ADDRESSES))
    for header, values in (people | {"Subject": stored.lines(_SUBJECT)}).items():
        message.set_raw(header, ", ".join(values).encode().decode("ascii", "surrogateescape"))
    with suppress(StopIteration, OverflowError):
        ticks = next(stored.numbers[key] for key in _TIMES if key in stored.numbers)
        message["Date"] = format_datetime(_EPOCH + timedelta(microseconds=ticks // 10))
    _set_body(message, stored, options)
    for attachment in stored.inside("__attach_version1.0_"):
        name = next(iter(attachment.lines(*_FILE_NAMES)), None)
        if embedded := attachment.inside(_EMBEDDED, 24):
            message.add_attachment(_message(embedded[0], options, depth + 1), filename=name)
        elif attachment.lines(_FILE_TYPE) == ["multipart/signed"]:  # It holds the whole signed content.
            return _with_content(message, mime.parse(attachment.binary(_FILE_DATA), options))
        else:
            shown = attachment.lines(_CONTENT_ID)
            data, cid = attachment.binary(_FILE_DATA), f"<{shown[0]}>" if shown else None
            message.add_attachment(data, "application", "octet-stream", filename=name, cid=cid)
    return message


def _with_content(message: EmailMessage, content: EmailMessage) -> EmailMessage:
    for name, value in message.raw_items():
        if name not in content:
            content.set_raw(name, value)
    return content


def _person(stored: _Storage, names: tuple[int, ...], addresses: tuple[int, ...]) -> str:
    """Return `name <address>`. Exchange's own addresses, such as `/O=ACME/CN=ANN`, tell a reader nothing."""
    name = next(iter(stored.lines(*names)), "")
    address = next((one for one in stored.lines(*addresses) if "@" in one), "")
    return f"{name} <{address}>" if address and name.strip("'") not in ("", address) else address or name


def _set_body(message: EmailMessage, stored: _Storage, options: ReadOptions) -> None:
    message.set_content(stored.text(_BODY))
    if markup := stored.binary(_HTML):
        charset = stored.encoding(_HTML_CODE_PAGE)
        message.add_alternative(markup, "text", "html", params={"charset": charset} if charset else {})
    elif text := stored.text(_HTML):
        message.add_alternative(text, "html")
    elif packed := stored.binary(_RTF):
        check_expansion(len(packed) * _MOST_RTF_GROWTH, options)
        try:
            rich = compressed_rtf.decompress(packed)
        except Exception as error:  # The library raises no narrower type.
            raise ValueError("its body cannot be unpacked") from error
        if b"\\fromtext" not in rich[:200] or not stored.text(_BODY):
            message.add_alternative(rich, "text", "rtf")
