"""Opens the zip, XML and encrypted containers of Office files, diagrams and e-books, within limits."""

import io
import zipfile
import zlib

from lxml import etree

from sourcebook.errors import PasswordError, ReadError, TooLargeError
from sourcebook.readers.base import ReadOptions
from sourcebook.readers.budget import Budget

OLE_SIGNATURE = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"
ZIP_SIGNATURE = b"PK\x03\x04"
RESAVE = "Open it in the program that made it and save it again."

_LIBXML2_MAX_DEPTH = 2048
_ZIP_FAULTS = (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError)
# Office encrypts with this fixed password when a file is only protected from edits.
_READ_ONLY_PASSWORD = "VelvetSweatshop"


def check_expansion(size: int, options: ReadOptions) -> None:
    """Refuse `size` more unpacked bytes if they exceed the limit, with those of the files around this one."""
    (options.budget or Budget(options.max_expanded_mb)).expand(size)


def open_archive(data: bytes, options: ReadOptions) -> zipfile.ZipFile:
    """Open a zip file, and refuse one whose members together exceed the expansion limit."""
    try:
        archive = zipfile.ZipFile(io.BytesIO(data))
    except _ZIP_FAULTS as error:
        raise ReadError(
            f"It is damaged, or not the zip-based format its extension says ({error}). {RESAVE}"
        ) from error
    check_expansion(sum(member.file_size for member in archive.infolist()), options)
    return archive


def read_member(archive: zipfile.ZipFile, name: str) -> bytes:
    """Return a member's bytes, at most its stated size. Raise `ReadError` if it is missing or damaged."""
    try:
        with archive.open(name) as member:
            return member.read(archive.getinfo(name).file_size + 1)
    except KeyError as error:
        raise ReadError(
            f"Its part {name} is missing, so it is damaged or not the format its extension says. {RESAVE}"
        ) from error
    except _ZIP_FAULTS as error:
        raise ReadError(f"Its part {name} is damaged ({error}). {RESAVE}") from error


def parse_xml(data: bytes, options: ReadOptions) -> etree._Element:
    """Parse an XML document, without its comments. It never reads another file or a URL."""
    # huge_tree admits embedded pictures over 10 MB; libxml2 still bounds entity expansion.
    parser = etree.XMLParser(
        resolve_entities="internal", no_network=True, huge_tree=True, remove_comments=True, remove_pis=True
    )
    limit = min(options.max_nesting, _LIBXML2_MAX_DEPTH)
    too_deep = TooLargeError(
        f"Its XML is nested deeper than the limit of {limit} levels. "
        f"Raise SOURCEBOOK_MAX_NESTING (up to {_LIBXML2_MAX_DEPTH}) to read it."
    )
    try:
        root = etree.fromstring(data, parser)
    except etree.XMLSyntaxError as error:
        if "Excessive depth" in error.msg:
            raise too_deep from error
        cause = " ".join(error.msg.split())
        raise ReadError(f"Its XML is not well formed ({cause}). {RESAVE}") from error
    if root.xpath(f"boolean({'/*' * (limit + 1)})"):
        raise too_deep
    return root


def decrypt(data: bytes, options: ReadOptions) -> bytes:
    """Decrypt an Office file. Anything that is not encrypted comes back unchanged."""
    if not data.startswith(OLE_SIGNATURE) or not _is_encrypted(data):
        return data
    for password in (*options.passwords, _READ_ONLY_PASSWORD):
        if (plain := _decrypt_with(data, password)) is not None:
            return plain
    cause = "none of the given passwords opens it" if options.passwords else "no password was given"
    raise PasswordError(f"It is encrypted and {cause}. Pass its password with `--password`.")


def _is_encrypted(data: bytes) -> bool:
    import msoffcrypto

    try:
        return bool(msoffcrypto.OfficeFile(io.BytesIO(data)).is_encrypted())
    except Exception:  # noqa: BLE001 - the format's own reader reads this file or names its damage
        return False


def _decrypt_with(data: bytes, password: str) -> bytes | None:
    import msoffcrypto
    from msoffcrypto.exceptions import InvalidKeyError

    plain = io.BytesIO()
    try:
        file = msoffcrypto.OfficeFile(io.BytesIO(data))
        file.load_key(password=password)
        file.decrypt(plain)
    except InvalidKeyError:
        return None
    except Exception as error:
        raise ReadError(
            f"Its encryption is damaged or of an unsupported kind ({error}). Save a copy without a password."
        ) from error
    return plain.getvalue()
