"""ZIP archives. Each member is read as a file of its own, and skipped if a folder would skip it."""

import io
import lzma
import stat
import zipfile
import zlib
from collections.abc import Sequence
from contextlib import suppress
from functools import partial

from sourcebook.errors import PasswordError, ReadError, TooLargeError
from sourcebook.readers.base import ReadOptions
from sourcebook.readers.budget import OverBudgetError, too_many_files
from sourcebook.readers.encoding import decode_text
from sourcebook.readers.file_names import is_hidden_or_a_tools, is_no_document, is_temporary
from sourcebook.readers.inner_files import InnerFile, with_inner_files
from sourcebook.readers.signatures import has_countless_entries
from sourcebook.text.allowance import Allowance
from sourcebook.text.blocks import Parsed

_IS_ENCRYPTED, _IS_UTF8 = 0x1, 0x800
_AES = 99
_BYTES_A_CHARACTER = 4
"""What a member is taken to hold before it is read, so that a ZIP bomb is refused without reading it."""
_DOS_ENCODINGS = ("cp850", "cp866")
_FAULTS = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, OSError, RuntimeError, ValueError)


def read(data: bytes, options: ReadOptions) -> Parsed:
    if has_countless_entries(data):
        raise too_many_files()
    try:
        archive = zipfile.ZipFile(io.BytesIO(data))
    except _FAULTS as error:
        raise ReadError(
            f"It is damaged, or not a ZIP archive ({error}). Download or pack it again."
        ) from error
    allowance = Allowance.of_file(len(data), options.max_file_growth)

    def load(member: zipfile.ZipInfo) -> bytes:
        try:
            allowance.take("text", member.file_size // _BYTES_A_CHARACTER)
        except TooLargeError as error:
            raise OverBudgetError(str(error)) from None
        return _unpack(archive, member, options.passwords)

    with archive:
        members = archive.infolist()
        files = [
            InnerFile(name, member.file_size, partial(load, member))
            for name, member in zip(_names(members, options), members, strict=True)
            if not _is_skipped(name, member)
        ]
        return with_inner_files(Parsed([]), sorted(files, key=lambda file: file.name), options)


def _names(members: Sequence[zipfile.ZipInfo], options: ReadOptions) -> list[str]:
    """Return each member's path. Names that state no encoding share one, so they are decoded together."""
    names = [member.filename for member in members]
    legacy = [at for at, one in enumerate(members) if not (one.flag_bits & _IS_UTF8 or names[at].isascii())]
    with suppress(ReadError, ValueError):  # They then stay as `zipfile` decoded them.
        stored = b"\n".join(names[at].encode("cp437") for at in legacy)
        decoded = decode_text(stored, (*options.encodings, *_DOS_ENCODINGS), None).split("\n")
        for at, name in list(zip(legacy, decoded, strict=True)):
            names[at] = name
    paths = (name.replace("\\", "/").split("/") for name in names)
    return ["/".join(part for part in path if part not in (".", "..")).lstrip("/") for path in paths]


def _is_skipped(name: str, member: zipfile.ZipInfo) -> bool:
    parts = name.split("/")
    is_file = bool(parts[-1]) and not stat.S_ISLNK(member.external_attr >> 16)
    is_junk = is_temporary(parts[-1]) or is_no_document(name) or any(map(is_hidden_or_a_tools, parts))
    return is_junk or not is_file


def _unpack(archive: zipfile.ZipFile, member: zipfile.ZipInfo, passwords: Sequence[str]) -> bytes:
    def unpack(password: bytes | None) -> bytes:
        with archive.open(member, pwd=password) as file:
            return file.read(member.file_size + 1)

    if member.compress_type == _AES:
        raise PasswordError("It is encrypted with AES, which is not supported. Unpack the archive first.")
    if member.flag_bits & _IS_ENCRYPTED:
        for password in passwords:
            with suppress(*_FAULTS):
                return unpack(password.encode())
        cause = "none of the given passwords opens it" if passwords else "no password was given"
        raise PasswordError(f"It is encrypted and {cause}. Pass its password with `--password`.")
    try:
        return unpack(None)
    except _FAULTS as error:
        raise ReadError(
            f"It cannot be unpacked ({error}). Unpack the archive with another program."
        ) from error
