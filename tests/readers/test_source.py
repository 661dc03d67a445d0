import json

from sourcebook.readers import read


def test_code_is_cut_at_blank_lines_and_keeps_its_indentation():
    blocks = read(b"import os\r\n\r\n  \r\ndef f():\r\n    return 1\r\n", "py").blocks
    assert [(b.kind, b.text, b.location.line) for b in blocks] == [
        ("code", "import os", 1),
        ("code", "def f():\n    return 1", 4),
    ]


def test_json_escapes_become_the_letters_they_stand_for():
    value = {"name": "café 東京", "path": "C:\\u00e9", "bell": "\a", "joined": "می\u200cرود 東\u3000京"}
    (block,) = read(json.dumps(value).encode(), "json").blocks
    assert block.text == json.dumps(value, ensure_ascii=False)
