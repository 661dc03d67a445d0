import base64
import struct

import pytest
from support.office import zipped

from sourcebook.errors import TooLargeError
from sourcebook.readers import ReadOptions, read

# `a.txt`, with the text "Gate code 7." and the password "pw".
ENCRYPTED = base64.b64decode(
    "UEsDBBQAAQAAAAAAIQDnhH7pGAAAAAwAAAAFAAAAYS50eHTjwa3QkMHIF8KM89i1n16bcjYzV1HPOPlQSwECFAMUAAEAAAAAACEA"
    "54R+6RgAAAAMAAAABQAAAAAAAAAAAAAAgAEAAAAAYS50eHRQSwUGAAAAAAEAAQAzAAAAOwAAAAAA"
)


def files(data, **options):
    return [b.location.file for b in read(data, "zip", ReadOptions(**options)).blocks if b.kind != "heading"]


def test_members_are_cited_by_name_and_junk_is_left_out():
    junk = ["__MACOSX/._a.md", "x/.git/b.md", "~$c.docx", "Thumbs.db", ".env", "x/"]
    data = zipped(dict.fromkeys([*junk, "..\\x\\a.md"], "Text.") | {"in.zip": zipped({"b.txt": "More."})})
    assert (files(data), read(data, "zip").unread) == (["in.zip/b.txt", "x/a.md"], [])


@pytest.mark.parametrize(
    ("name", "encoding"),
    [
        ("Übersicht für März.txt", "cp850"),
        ("Отчет за январь.txt", "cp866"),
        ("会議の議事録.txt", "cp932"),
        ("年度财务报告.txt", "gbk"),
        ("Résumé.txt", "utf-8"),
    ],
)
def test_a_name_that_states_no_encoding_is_decoded(name, encoding):
    stored = name.encode(encoding)
    assert files(zipped({"n" * len(stored): "Text."}).replace(b"n" * len(stored), stored)) == [name]


def test_an_encrypted_member_needs_its_password():
    assert files(ENCRYPTED, passwords=("other", "pw")) == ["a.txt"]
    assert "a.txt: It is encrypted and no password" in read(ENCRYPTED, "zip").unread[0].reason


def declaring(size):
    data = bytearray(zipped({"a.txt": "a"}))
    struct.pack_into("<I", data, data.index(b"PK\1\2") + 24, size)
    return bytes(data)


def nested(depth):
    return zipped({"a.zip": nested(depth - 1)} if depth > 1 else {"a.txt": "Text."})


def test_an_archive_past_a_limit_is_refused_whole():
    assert len(files(nested(5))) == 1
    half = zipped({"a.txt": " " * 600_000})
    past = {
        "5 levels": nested(6),
        "10,000 files": zipped(dict.fromkeys(map(str, range(10_001)), "")),
        "limit of 1 MB": declaring(2**31),
        "of 1 MB": zipped({"a.zip": half, "b.zip": half}),
    }
    for limit, data in past.items():
        with pytest.raises(TooLargeError, match=limit):
            files(data, max_expanded_mb=1)


def test_a_member_that_understates_its_size_is_a_gap():
    assert "cannot be unpacked" in read(declaring(0), "zip").unread[0].reason
