"""The body of a message. What it quotes or forwards is marked, since those are not the sender's words."""

import re
from dataclasses import replace
from itertools import groupby

from sourcebook.readers import html, plain, rtf
from sourcebook.readers.base import ReadOptions
from sourcebook.readers.html_pictures import Load
from sourcebook.records import Location
from sourcebook.text.blocks import Block, Parsed, relocated
from sourcebook.text.marks import by_sentence, quoted

_FROM = "From|Von|De|Da|Van|Från|Fra|Od|От|Kimden|Lähettäjä|Feladó|差出人|发件人|寄件者|보낸 사람"
_SENT = (
    "Sent|Date|Gesendet|Datum|Envoyé|Enviad[oa](?: el| em)?|Fecha|Data|Inviato|Verzonden|Skickat|Sendt"
    "|Wysłano|Odesláno|Отправлено|Дата|Gönderildi|Lähetetty|Elküldve|送信日時|发送时间|寄件日期|보낸 날짜"
)
_SUBJECT = (
    "Subject|Betreff|Objet|Asunto|Assunto|Oggetto|Onderwerp|Ämne|Emne|Temat|Předmět|Тема|Konu|Aihe|Tárgy"
    "|件名|主题|主旨|제목"
)
_COLON = r"\*?[ \xa0]?[:：]"
# Outlook puts the earlier message below its headers, with no other sign. A subject or an address tells those
# from the "From:" and "Date:" of an itinerary.
_EARLIER_MESSAGE = re.compile(
    r"(?m)^[ \t*_]{0,80}+(?:-{2,20} ?(?i:original message|forwarded message)|Begin forwarded message:"
    r"|(?:-{3,20}[^\n-]{5,40}-{3,20}\s{0,5})?"
    rf"(?:{_FROM}){_COLON}(?=(?s:.{{1,400}}?)(?:{_SENT}){_COLON})"
    rf"(?:.{{0,100}}?@|(?s:.{{1,800}}?)(?:{_SUBJECT}){_COLON}))"
)
_QUOTE_SIGNS = re.compile(r"(?!>>> |>=| ?>\d)(?: ?>)+ ?")
_BLOCKQUOTE = re.compile(r"(?i)<(/?)blockquote\b[^<>]*>")
# Gmail also indents with this element, and then takes its border away.
_INDENT = re.compile(r"(?i)border:\s*none(?!.*(?:border-left|cite))")
_OPENS, _CLOSES = "\ue000quote", "\ue001quote"


def of_text(text: str, options: ReadOptions) -> Parsed:
    earlier = _EARLIER_MESSAGE.search(text)
    start = earlier.start() if earlier else len(text)
    blocks: list[Block] = []
    for is_earlier, part in enumerate((text[:start], text[start:])):
        for has_signs, lines in groupby(part.split("\n"), lambda line: bool(_QUOTE_SIGNS.match(line))):
            bare = (_QUOTE_SIGNS.sub("", line, count=1) if has_signs else line for line in lines)
            found = plain.read("\n".join(bare).encode(), replace(options, encodings=("utf_8",))).blocks
            blocks += map(_as_quoted, found) if is_earlier or has_signs else found
    return _unplaced(Parsed(blocks))


def unflowed(text: str, *, deletes_space: bool) -> str:
    """Join the lines that `format=flowed` wrapped: each ends with a space."""
    lines: list[str] = []
    open_signs = None
    for line in text.split("\n"):
        words = line.lstrip(">")
        signs, words = line[: len(line) - len(words)], words.removeprefix(" ")
        if signs == open_signs and words:
            lines[-1] = lines[-1].removesuffix(" " * deletes_space) + words
        else:
            lines.append(f"{signs} {words}" if signs else words)
        open_signs = signs if words.endswith(" ") and words != "-- " else None
    return "\n".join(lines)


def of_html(markup: str, options: ReadOptions, load: Load) -> Parsed:
    are_quotes: list[bool] = []

    def flag(tag: re.Match[str]) -> str:
        if tag[1]:
            return f"{tag[0]}<p>{_CLOSES}</p>" if are_quotes and are_quotes.pop() else tag[0]
        are_quotes.append(not _INDENT.search(tag[0]))
        return f"<p>{_OPENS}</p>{tag[0]}" if are_quotes[-1] else tag[0]

    return _marked(html.blocks_of(_BLOCKQUOTE.sub(flag, markup), options, load))


def of_rtf(data: bytes, options: ReadOptions) -> Parsed:
    return _marked(rtf.read(data, options))


def _marked(parsed: Parsed) -> Parsed:
    """Mark the blocks between the flags of a quotation, and all from the headers of an earlier message on."""
    blocks, depth, is_earlier = [], 0, False
    for index, block in enumerate(parsed.blocks):
        opened, closed = block.text.count(_OPENS), block.text.count(_CLOSES)
        depth = max(depth + opened - closed, 0)
        ahead = "\n".join(one.text[:800] for one in parsed.blocks[index : index + 5])
        is_earlier = is_earlier or (not depth and bool(_EARLIER_MESSAGE.match(ahead)))
        block = _unflagged(block)
        if block.rows or (block.text.strip(" -") if opened or closed else block.text):
            blocks.append(_as_quoted(block) if depth or is_earlier else block)
    return _unplaced(replace(parsed, blocks=blocks))


def _unflagged(block: Block) -> Block:
    def clean(text: str) -> str:
        return text.replace(_OPENS, "").replace(_CLOSES, "")

    rows = tuple(replace(row, cells=tuple(map(clean, row.cells))) for row in block.rows)
    return replace(block, text=clean(block.text), header=tuple(map(clean, block.header)), rows=rows)


def _as_quoted(block: Block) -> Block:
    """Mark each sentence, line or caption. A quoted heading starts no section of the reply."""
    if block.kind in ("code", "contents", "table"):
        lines = block.text.split("\n")
        return replace(block, text="\n".join(quoted(one) if one or block.rows else one for one in lines))
    text = by_sentence(quoted, block.text)
    return Block("paragraph", text) if block.kind == "heading" else replace(block, text=text)


def _unplaced(parsed: Parsed) -> Parsed:
    """Drop lines and pages, which count in the decoded body and not in the file."""
    blocks = [relocated(replace(block, page=None), lambda _: Location()) for block in parsed.blocks]
    return replace(parsed, blocks=blocks)
