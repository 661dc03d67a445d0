import random

import pytest
from support.office import all_text

from sourcebook.errors import ReadError
from sourcebook.readers import ReadOptions, read
from sourcebook.settings import Settings

LINES = {
    "cp1252": "The rent is £400 a month, and the filter is 5 µm.",
    "cp1250": "Żółta łódź czeka przy moście na właściciela.",
    "cp1251": "Склад открыт по будням с девяти утра.",
    "cp1253": "Η αποθήκη ανοίγει κάθε πρωί στις εννέα.",
    "cp1254": "Depo her sabah açılır ve akşam güneş batınca kapanır.",
    "gbk": "仓库每天早上九点开门，周末休息。",
    "big5": "倉庫每天早上九點開門，週末休息。",
    "cp932": "倉庫は毎朝九時に開きます。",
    "cp949": "창고는 매일 아침 아홉 시에 문을 엽니다.",
}


@pytest.mark.parametrize("encoding", LINES)
def test_common_code_pages_need_no_setting(encoding):
    assert all_text(read(LINES[encoding].encode(encoding), "txt")) == LINES[encoding]


def test_a_price_list_keeps_its_pound_signs():
    text = all_text(read("Item,Price\nDesk,£184\nChair,£75\n".encode("cp1252"), "csv"))
    assert "£184" in text


def test_the_setting_adds_an_encoding_and_noise_is_refused():
    assert Settings().encodings == ReadOptions().encodings
    options = ReadOptions(encodings=("utf_8", "koi8_r"))
    assert all_text(read(LINES["cp1251"].encode("koi8_r"), "txt", options)) == LINES["cp1251"]
    with pytest.raises(ReadError, match="SOURCEBOOK_ENCODINGS"):
        read(random.Random(1).randbytes(2000), "txt")
