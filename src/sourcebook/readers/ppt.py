"""Files named .ppt: PowerPoint 97-2003, or a newer presentation under that name."""

from sourcebook.errors import ReadError
from sourcebook.readers import pptx
from sourcebook.readers.base import ReadOptions
from sourcebook.readers.containers import OLE_SIGNATURE, ZIP_SIGNATURE
from sourcebook.text.blocks import Parsed


def read(data: bytes, options: ReadOptions) -> Parsed:
    if not data.startswith((OLE_SIGNATURE, ZIP_SIGNATURE)):
        raise ReadError(
            "It is not a PowerPoint file, whatever its extension says. Open it and save it as .pptx."
        )
    return pptx.read(data, options)
