from email.message import EmailMessage

import compressed_rtf
import pytest
from support.mail import outlook_message
from support.office import all_text, picture

from sourcebook.errors import ReadError, TooLargeError
from sourcebook.readers import read
from sourcebook.text.chunking import chunk_blocks, locate

STOCK = "Bin,Part\nK14,Washer\n"


def letter(text="Noted.", subject="Stock count", subtype="plain", sender="Ann <ann@example.org>"):
    message = EmailMessage()
    message["From"], message["To"], message["Subject"] = sender, "bob@example.org", subject
    message["Date"] = "Mon, 2 Feb 2026 09:30:00 +0100"
    message.set_content(text, subtype)
    return message


def body(message):
    return [block.text for block in read(bytes(message), "eml").blocks[2:]]


def test_headers_are_decoded_and_open_the_message():
    data = (
        b"From: =?iso-8859-2?Q?Ji=F8=ED?= <j@example.org>\r\n"
        b"To: Zo\xc3\xab <z@example.org>,\r\n b@example.org\r\n"
        b"Subject: =?utf-8?B?xZjDoWQ=?=\r\n =?utf-8?Q?_2?=\r\nDate: 2 Feb 2026 09:30 +0100\r\n"
        b"Content-Type: text/plain; charset=koi8-r\r\n\r\n" + "Склад закрыт.".encode("koi8-r")
    )
    parsed = read(data, "eml")
    assert parsed.title == "Řád 2"
    assert parsed.properties["to"] == ["z@example.org", "b@example.org"]
    assert [block.text for block in parsed.blocks[1:]] == [
        "from: Jiří <j@example.org>\nto: Zoë <z@example.org>, b@example.org\ndate: 2026-02-02T09:30:00+01:00",
        "Склад закрыт.",
    ]


def test_one_alternative_is_read_and_a_logo_is_no_attachment():
    message = letter("Fee 40 55")
    message.add_alternative("<p>Fee <s>40</s> 55</p><img src='cid:logo'>", "html")
    message.get_body().add_related(picture().read(), "image", "png", cid="<logo>", filename="logo.png")
    assert body(message) == ["Fee ~~40 [struck out]~~ 55"]
    assert read(bytes(message), "eml").unread == []


@pytest.mark.parametrize(
    ("subtype", "text"),
    [
        ("plain", "It is on Friday.\n\nOn 1 Feb, Bob wrote:\n> It is on\n> Monday."),
        ("plain", "> It is on Monday.\nIt is on Friday."),
        ("plain", "It is on Friday.\n-----Original Message-----\nFrom: Bob\n\nIt is on Monday."),
        ("plain", "It is on Friday.\n\nVon: Bob\nGesendet: gestern\nBetreff: Termin\n\nIt is on Monday."),
        ("html", "<blockquote type=cite>It is on Monday.</blockquote>It is on Friday."),
        ("html", "<blockquote style='border:none'>It is on Friday.</blockquote><blockquote>It is on Monday."),
        ("html", "It is on Friday.<hr><b>From:</b> Bob<br>Sent: today<br>Subject: Day<p>It is on Monday."),
        ("html", "It is on Friday.<div>---------- Forwarded message ---------</div><p>It is on Monday."),
        ("plain", "From: Leeds\nDate: 3 May\n\nIt is on Friday.\n\n> It is on Monday."),
    ],
)
def test_quoted_words_are_marked_and_the_senders_own_are_not(subtype, text):
    assert {"It is on Friday.", "It is on Monday [quoted]."} <= set(body(letter(text, subtype=subtype)))


@pytest.mark.parametrize("end", [b"\r", b"\r\n", b"  \n"])
def test_line_ends_and_padding_do_not_matter(end):
    message = letter()
    message.set_content("café " * 30, cte="quoted-printable")
    message.add_attachment(STOCK, "csv", filename="a.csv", cte="base64")
    data = bytes(message).replace(b"\n", end).replace(b"\n  \n", b"\n\n")
    assert read(data, "eml") == read(bytes(message), "eml")


def test_flowed_lines_are_joined():
    data = b"To: a@example.org\nContent-Type: text/plain; format=flowed; delsp=yes\n\nThe ware \nhouse shuts."
    assert read(data, "eml").blocks[-1].text == "The warehouse shuts."


def test_attachments_are_located_by_name_and_what_is_unread_is_named():
    inner = letter("The bins are attached.", "Bins", sender="cy@example.org")
    inner.add_attachment(STOCK, "csv", filename="zásoby.csv")
    message = letter()
    message.add_attachment(inner, filename="Bins")
    message.add_attachment(b"\0", "application", "octet-stream", filename="plan.dwg")
    message.add_attachment(b"\0", "application", "pkcs7-signature", filename="smime.p7s")
    parsed = read(bytes(message), "eml")
    assert parsed.blocks[-1].rows[0].location.file == "Bins.eml/zásoby.csv"
    assert "from: cy@example.org" in all_text(parsed)
    assert [part.reason.partition(":")[0] for part in parsed.unread] == ["plan.dwg"]


def test_an_encrypted_message_is_a_gap():
    (gap,) = read(b"To: a@example.org\nContent-Type: application/pkcs7-mime\n\nMIAG", "eml").unread
    assert "encrypted" in gap.reason


def test_each_message_of_a_mailbox_is_cited_by_itself():
    texts = [">From Monday we count.\n\nFrom then on, weekly.", "Agreed."]
    data = b"".join(b"From ann Mon Feb  2 09:30:00 2026\n" + bytes(letter(text)) + b"\n" for text in texts)
    first, second = chunk_blocks(read(data, "mbox").blocks)
    assert first.text.endswith("From Monday we count.\n\nFrom then on, weekly.")
    assert second.headings == ("Stock count (Ann, 2026-02-02)",)
    assert locate(second.spans).describe() == "message 2"


def test_forwarding_has_a_limit():
    message = letter()
    for _ in range(6):
        message, inner = letter(), message
        message.add_attachment(inner)
    with pytest.raises(TooLargeError, match="5 levels"):
        read(bytes(message), "eml")


def test_an_outlook_message_is_read_like_mail():
    sender = {0x0C1A: "Weiß, Ann", 0x0C1F: "/O=FIRM/CN=ANN", 0x5D01: "ann@example.org"}
    rich = compressed_rtf.compress(rb"{\rtf1\ansi The caf\'e9 shuts.\par}")
    earlier = {0x37: "Earlier", 0x3FFD: 1251, 0x1000: bytearray("Склад".encode("cp1251"))}
    data = outlook_message(
        {0x37: "Stock", 0x39: 134_144_982_000_000_000, 0x1009: rich, **sender},
        [{0x3001: "Bob", 0x39FE: "bob@example.org", 0x0C15: 2}],
        [{0x3707: "bins.csv", 0x3701: STOCK.encode()}, {0x3001: "Earlier", 0x3701: earlier}],
    )
    blocks = read(data, "msg").blocks
    assert blocks[1].text.startswith(
        "from: Weiß, Ann <ann@example.org>\ncc: Bob <bob@example.org>\ndate: 2026-02"
    )
    assert blocks[2].text == "The café shuts."
    assert blocks[4].rows[0].cells == ("K14", "Washer")
    assert (blocks[-1].text, blocks[-1].location.file) == ("Склад", "Earlier.eml")


def test_a_saved_workbook_is_read_by_its_frames():
    page = EmailMessage()
    page.set_content("<frameset><frame src=s.htm><noframes>This page uses frames.", "html")
    page.add_related("<p>Façade</p>", "html", charset="cp1252")
    assert all_text(read(bytes(page), "mht")) == "Façade"


@pytest.mark.parametrize("kind", ["eml", "mbox", "msg", "mhtml", "vtt", "ipynb", "zip"])
def test_a_file_that_is_something_else_is_refused(kind):
    with pytest.raises(ReadError):
        read(b"just some words", kind)
