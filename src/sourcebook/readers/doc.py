"""Files named .doc: Word 97-2003, or a newer Word file under that name."""

from sourcebook.errors import ReadError
from sourcebook.readers import docx
from sourcebook.readers.base import ReadOptions
from sourcebook.readers.containers import OLE_SIGNATURE, ZIP_SIGNATURE
from sourcebook.text.blocks import Parsed


def read(data: bytes, options: ReadOptions) -> Parsed:
    if not data.startswith((OLE_SIGNATURE, ZIP_SIGNATURE)):
        raise ReadError(
            "It is not a Word document, whatever its extension says. Open it and save it as .docx."
        )
    return docx.read(data, options)
