import psutil
import pytest

from sourcebook.errors import MissingExtraError, ReadError
from sourcebook.readers import ReadOptions, libreoffice, read
from sourcebook.readers.containers import OLE_SIGNATURE


@pytest.mark.skipif(not libreoffice.find_program(), reason="LibreOffice is not installed")
def test_a_conversion_that_runs_out_of_time_is_ended():
    before = set(psutil.Process().children(recursive=True))
    with pytest.raises(ReadError, match="SOURCEBOOK_PARSE_TIMEOUT"):
        read(OLE_SIGNATURE, "vsd", ReadOptions(parse_timeout=0.05))
    assert set(psutil.Process().children(recursive=True)) <= before


def test_a_missing_program_is_named(monkeypatch):
    monkeypatch.setattr(libreoffice, "find_program", lambda: None)
    with pytest.raises(MissingExtraError, match="Install LibreOffice"):
        read(OLE_SIGNATURE, "vsd")
