"""Text encodings: those that a server or a page declares, and the detection of all others."""

import codecs
import re
from contextlib import suppress

from sourcebook.errors import ReadError
from sourcebook.readers.signatures import binary_format, text_format

# Browsers read each of these encodings as the larger one that extends it.
_SUCCESSORS = {
    "ascii": "cp1252",
    "iso8859-1": "cp1252",
    "shift_jis": "cp932",
    "euc_kr": "cp949",
    "gb2312": "gb18030",
    "gbk": "gb18030",
}
# These formats state their own encoding.
_OWN_ENCODING = "svg drawio dio fodt fodp fodg eml mbox mhtml mht"
_BYTE_ORDER_MARKS = (codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
_META_CHARSET = re.compile(rb"""<meta\s[^<>]*?\bcharset\s*=\s*["']?([\w-]{1,40})""", re.IGNORECASE)
_META_CHARSET_WITHIN_BYTES = 8192
_CODE_PAGES = {10000: "mac_roman", 10007: "mac_cyrillic", 10029: "mac_latin2", 20866: "koi8-r"}
_CODE_PAGES |= {50220: "iso-2022-jp", 51932: "euc-jp", 51949: "euc-kr", 54936: "gb18030", 65001: "utf-8"}
_CODE_PAGES |= {28590 + part: f"iso-8859-{part}" for part in range(1, 16)}


def code_page_encoding(number: int | None) -> str | None:
    """Return the encoding of a Windows code page, if Python has it."""
    with suppress(LookupError):
        return codecs.lookup(_CODE_PAGES.get(number or 0, f"cp{number}")).name
    return None


def decode_text(data: bytes, encodings: tuple[str, ...], stated: str | None) -> str:
    """Decode bytes as UTF-8, else in the `stated` encoding, else in the likeliest of `encodings`."""
    # The detector takes UTF-8 with control codes for binary data, so it gets only what is not valid UTF-8.
    takes_utf8 = any(name.lower() in ("utf_8", "utf-8", "utf8") for name in encodings)
    for certain in filter(None, ("utf_8_sig" if takes_utf8 else None, stated)):
        with suppress(ValueError, LookupError):
            return data.decode(certain)
    import chardet

    try:
        guesses = chardet.detect_all(
            data,
            ignore_threshold=True,
            max_bytes=len(data) + 1,
            include_encodings=encodings,
            compat_names=False,
            no_match_encoding=None,
        )
        # The detector settles an exact tie, as between £184 and Ł184, by name. The commonest is likelier.
        found = max(guesses, key=lambda guess: (guess["confidence"], guess["encoding"] == "cp1252"))
        return data.decode(found["encoding"] or "")
    except (LookupError, ValueError) as error:
        raise ReadError(
            f"This is not text in any of {', '.join(encodings)}. "
            "Save it as UTF-8, or add its encoding to SOURCEBOOK_ENCODINGS."
        ) from error


def html_encoding(data: bytes) -> str | None:
    """Return the encoding that a page's `meta` element declares, unless it is an editor's default."""
    found = _META_CHARSET.search(data, 0, _META_CHARSET_WITHIN_BYTES)
    codec = _codec_named(found[1].decode()) if found else None
    # Editors declare these whatever a page holds, so they are no evidence.
    return None if codec and codec.startswith(("utf", "cp1252")) else codec


def apply_charset(data: bytes, kind: str, charset: str | None) -> bytes:
    """Convert a response from the charset that its server declared to UTF-8.

    Readers see no headers, so the result starts with a byte order mark. If the charset is unknown or does not
    fit the bytes, they stay as they are, and the reader decodes them as it would a file.
    """
    codec = charset and _codec_named(charset)
    if not codec or kind in _OWN_ENCODING.split() or data.startswith(_BYTE_ORDER_MARKS):
        return data
    if binary_format(data) or text_format(data) in ("eml", "mbox", "mhtml", "spreadsheetml"):
        return data
    try:
        text = data.decode(codec)
        return data if text.encode() == data else text.encode("utf-8-sig")
    except (LookupError, ValueError):
        return data


def _codec_named(charset: str) -> str | None:
    """Return the codec that a browser would use for a charset's name, or None for an unknown name."""
    try:
        codec = codecs.lookup(charset).name
    except (LookupError, ValueError):
        return None
    return _SUCCESSORS.get(codec, codec)
