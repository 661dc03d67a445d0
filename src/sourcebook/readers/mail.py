"""Mail: one message (EML) or a mailbox (MBOX), with headers, body and attachments."""

import mimetypes
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from email.message import EmailMessage
from email.utils import parsedate_to_datetime
from functools import partial

from sourcebook.errors import ReadError
from sourcebook.readers import mail_body, mime
from sourcebook.readers.base import ReadOptions, decode
from sourcebook.readers.budget import Budget
from sourcebook.readers.control_codes import without_controls
from sourcebook.readers.encoding import apply_charset
from sourcebook.readers.inner_files import InnerFile, with_inner_files
from sourcebook.readers.nesting import too_deep
from sourcebook.text.blocks import Block, Parsed, Unread, relocated

_LISTED = ("from", "to", "cc", "bcc", "date", "keywords")
_ADDRESS = re.compile(r"(?<![\w.+'-])\w[\w.+'-]*+@[\w.-]*\w")
# The richest first: plain text has no tables and no struck-out words.
_BODY_TYPES = ("text/html", "text/rtf", "application/rtf", "text/plain")
_SHOWN = re.compile(r"""(?i)\b(?:src|background)=["']?cid:([^"'\s>]+)""")
_SIGNATURE = re.compile(r"application/(?:x-)?(?:pkcs7|pgp)-signature")
_SEALED = re.compile(r"multipart/encrypted|application/(?:x-)?pkcs7-mime")
_SEALED_GAP = Unread("Its content is encrypted or sealed. Save it from a mail program that can open it.")


def read(data: bytes, options: ReadOptions) -> Parsed:
    return read_message(mime.parse(data, options), options) if data.strip() else Parsed([])


def read_mailbox(data: bytes, options: ReadOptions) -> Parsed:
    """Read each message under a heading of its own. One that cannot be read is a gap."""
    options = replace(options, budget=options.budget or Budget(options.max_expanded_mb))
    blocks, unread = list[Block](), list[Unread]()
    for number, source in enumerate(mime.messages_in(data), 1):
        try:
            parsed = read_message(mime.parse(source, options), options, is_one_of_many=True)
        except ReadError as error:
            parsed = Parsed([], unread=[Unread(str(error))])
        blocks += (relocated(block, partial(replace, message=number)) for block in parsed.blocks)
        unread += (Unread(f"Message {number}: {part.reason}") for part in parsed.unread)
    if unread and not blocks:
        raise ReadError("It holds no message that can be read. Export the mailbox again as MBOX.")
    return Parsed(blocks, unread=unread)


def read_message(message: EmailMessage, options: ReadOptions, *, is_one_of_many: bool = False) -> Parsed:
    """Return the subject as a heading, the other headers in a block, the body and the attachments."""
    headers = _headers(message, options)
    subject = headers.pop("subject", "")
    heading = subject or "No subject"
    if is_one_of_many:  # The messages of a thread share their subject.
        sender = headers.get("from", "")
        told = filter(None, [sender.partition(" <")[0].strip('"'), headers.get("date", "")[:10]])
        heading = f"{heading} ({', '.join(told)})".removesuffix(" ()")
    content = _Content(message, options)
    parsed = with_inner_files(
        Parsed(content.blocks, subject, unread=content.unread), content.files(), options
    )
    listed = "\n".join(f"{name}: {headers[name]}" for name in _LISTED if name in headers)
    blocks = [Block("heading", heading, 1), *[Block("code", listed)] * bool(listed)]
    blocks += (replace(one, level=one.level + (one.kind == "heading")) for one in parsed.blocks)
    return replace(parsed, blocks=blocks, properties=_properties(headers))


def _properties(headers: dict[str, str]) -> dict[str, object]:
    found: dict[str, object] = {
        "author": headers.get("from"),
        "date": headers.get("date"),
        "tags": [tag.strip() for tag in headers.get("keywords", "").split(",") if tag.strip()],
    }
    found |= {name: _ADDRESS.findall(headers.get(name, "")) for name in ("from", "to", "cc")}
    return {name: value for name, value in found.items() if value}


def _headers(message: EmailMessage, options: ReadOptions) -> dict[str, str]:
    """Return the headers as written, since parsing an address drops what is not quite valid."""
    found: dict[str, str] = {}
    for key, raw in message.raw_items():
        if (name := key.lower()) in (*_LISTED, "subject"):
            stored = " ".join(str(raw).split()).encode(errors="surrogateescape")
            text = _without_encoded_words(decode(stored, options, message.get_content_charset()))
            found[name] = ", ".join(filter(None, [found.get(name), text]))
    with suppress(KeyError, ValueError, OverflowError):
        found["date"] = parsedate_to_datetime(found["date"]).isoformat()
    return {name: value for name, value in found.items() if value}


def _without_encoded_words(text: str) -> str:
    decoded = str(mime.POLICY.header_factory("subject", text))
    return " ".join(without_controls(decoded.encode(errors="replace").decode()).split())


class _Content:
    """Sorts a message's parts into its body and its attachments."""

    def __init__(self, message: EmailMessage, options: ReadOptions) -> None:
        self.blocks: list[Block] = []
        self.unread: list[Unread] = []
        self._options, self._load = options, mime.linked_parts(message)
        self._attached: list[EmailMessage] = []
        self._shown: set[str] = set()
        self._visit(message, 1)

    def files(self) -> Iterator[InnerFile]:
        """Yield the attachments, but not the pictures that the body shows."""
        for number, part in enumerate(self._attached, 1):
            if mime.id_of(part) in self._shown:
                continue
            suffix = mimetypes.guess_extension(part.get_content_type()) or ""
            name = part.get_filename() or f"attachment-{number}{suffix}"
            if part.get_content_type() in ("message/rfc822", "message/global") and mime.parts_of(part):
                data = mime.parts_of(part)[0].as_bytes(policy=mime.POLICY)
                name = name if name.lower().endswith(".eml") else f"{name}.eml"
            else:
                data = apply_charset(
                    mime.content_of(part), name.rpartition(".")[2], part.get_content_charset()
                )
            yield InnerFile(name, len(data), partial(bytes, data))

    def _visit(self, part: EmailMessage, depth: int) -> None:
        kind = part.get_content_type()
        if depth > self._options.max_nesting:
            raise too_deep(self._options)
        if _SEALED.fullmatch(kind):
            self.unread.append(_SEALED_GAP)
        elif part.get_content_maintype() == "multipart" and part.is_multipart():
            self._visit_parts(part, depth)
        elif kind == "message/delivery-status":
            self.blocks += (Block("code", text) for one in mime.parts_of(part) if (text := str(one).strip()))
        elif _is_body(part):
            self._read_body(part)
        elif not _SIGNATURE.fullmatch(kind):
            self._attached.append(part)

    def _visit_parts(self, whole: EmailMessage, depth: int) -> None:
        parts, before = mime.parts_of(whole), len(self.blocks)
        are_alternatives = whole.get_content_subtype() == "alternative"
        for part in sorted(parts, key=_rank) if are_alternatives else parts:
            is_said = are_alternatives and len(self.blocks) > before
            if not is_said or part.get_filename():
                self._visit(part, depth + 1)

    def _read_body(self, part: EmailMessage) -> None:
        options, subtype = self._options, part.get_content_subtype()
        if subtype == "rtf":
            parsed = mail_body.of_rtf(mime.content_of(part), options)
        elif subtype == "html":
            markup = mime.text_of(part, options)
            self._shown.update(_SHOWN.findall(markup))
            parsed = mail_body.of_html(markup, options, self._load)
        else:
            text = mime.text_of(part, options)
            if str(part.get_param("format")).lower() == "flowed":
                text = mail_body.unflowed(text, deletes_space=str(part.get_param("delsp")).lower() == "yes")
            parsed = mail_body.of_text(text, options)
        self.blocks += parsed.blocks
        self.unread += parsed.unread


def _is_body(part: EmailMessage) -> bool:
    # A multipart whose boundary is missing still has its text.
    is_text = part.get_content_type() in _BODY_TYPES or part.get_content_maintype() == "multipart"
    return is_text and not part.is_attachment() and not part.get_filename()


def _rank(alternative: EmailMessage) -> int:
    kinds = {part.get_content_type() for part in alternative.walk()}
    return next((rank for rank, kind in enumerate(_BODY_TYPES) if kind in kinds), len(_BODY_TYPES))
