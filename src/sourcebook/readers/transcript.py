"""Transcripts and subtitles (WebVTT and SRT), as whole sentences with their speaker and time."""

import html
import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from itertools import accumulate
from typing import NamedTuple

from sourcebook.errors import ReadError
from sourcebook.readers.base import ReadOptions, decode
from sourcebook.readers.control_codes import without_controls
from sourcebook.records import Location
from sourcebook.text.blocks import Block, Parsed
from sourcebook.text.sentences import sentence_spans

PAUSE_SECONDS = 4
ROLLING_SECONDS = 0.1
MAX_SENTENCE_CHARS = 400
"""Automatic captions have no punctuation, so they are cut at the first cue past this length."""

_TIME = r"(?:\d{1,4}:)?\d{1,2}:\d{1,2}(?:[.,]\d{1,3})?"
_TIMING = re.compile(rf"(?m)^[ \t]*({_TIME})[ \t]*--?>[ \t]*({_TIME}).*$")
_COMMENT = re.compile(r"(?ms)^[ \t]*\n(?:NOTE|STYLE|REGION)(?!\S).*?(?=\n[ \t]*\n|\Z)")
# The name of the next cue stands alone after a blank line, or is a number.
_NEXT_NAME = re.compile(r"\n(?:[ \t]*\n.+|\d+[ \t]*)\n\Z")
_VOICE = re.compile(r"<v(?:\.[^\s>]*)?\s+([^<>]*)>")
_MARKUP = re.compile(r"<rt>[^<]*|</?(?:[biuvc]|font|lang|ruby|rt)\b[^<>]*>|<[\d:.]+>|\{\\[^{}]*\}")
_NEW_SPEAKER = re.compile(r">>+ ?|[-–] ?(?!\d)")
_NAME = re.compile(r"((?:[^\W\d_][\w.'’-]*,? ){0,3}[\w.'’-]+(?: \([^()]{1,30}\))?): +")
_STOPS = (*".!?。！？…", '."', '?"', "]", ")")


class _Line(NamedTuple):
    start: float
    end: float
    speaker: str | None
    """None if the line does not say, and empty for a new speaker with no name."""
    text: str


def read(data: bytes, options: ReadOptions) -> Parsed:
    text = without_controls(decode(data, options))
    head, *cues = _TIMING.split(_COMMENT.sub("", text) if text.startswith("WEBVTT") else text)
    if not cues and head.strip() and not head.startswith("WEBVTT"):
        raise ReadError("It has no time codes. Export it as WebVTT or SRT again, or rename it to .txt.")
    bodies = [*(_NEXT_NAME.sub("", body) for body in cues[2:-1:3]), *cues[-1:]]
    timed = map(_lines, map(_seconds, cues[::3]), map(_seconds, cues[1::3]), bodies)
    return Parsed([block for turn in _turns(_without_repeats(timed)) for block in _sentences(turn)])


def _seconds(time: str) -> float:
    return float(sum(float(part) * 60**at for at, part in enumerate(time.replace(",", ".").split(":")[::-1])))


def _lines(start: float, end: float, body: str) -> list[_Line]:
    lines = []
    for line in body.replace("<v ", "\n<v ").replace("\\N", "\n").split("\n"):
        voice = _VOICE.match(line.lstrip())
        text = " ".join(html.unescape(_MARKUP.sub("", line)).split())
        speaker = " ".join(html.unescape(voice[1]).split()) if voice else None
        if not voice and (sign := _NEW_SPEAKER.match(text)):
            speaker, text = "", text[sign.end() :]
        if not voice and (name := _NAME.match(text)) and _is_name(name[1]):
            speaker, text = name[1], text[name.end() :]
        if text or speaker:
            lines.append(_Line(start, end, speaker, text))
    return lines


def _is_name(words: str) -> bool:
    first, *_, last = [*words.partition(" (")[0].split()] * 2
    return first[0].isalpha() and not first[0].islower() and not last[0].islower()


def _without_repeats(cues: Iterable[list[_Line]]) -> Iterator[_Line]:
    """Leave out what a rolling caption still shows of the cue before it."""
    shown: list[_Line] = []
    for cue in filter(None, cues):
        is_rolling = shown and cue[0].start - shown[0].end <= ROLLING_SECONDS
        yield from _new_part(shown, cue) if is_rolling else cue
        shown = cue


def _new_part(shown: list[_Line], cue: list[_Line]) -> list[_Line]:
    for count in range(min(len(shown), len(cue), 5), 0, -1):
        *whole, (old, new) = zip(shown[-count:], cue[:count], strict=True)
        if any(a.text != b.text for a, b in whole) or new.speaker not in (None, old.speaker):
            continue
        if f"{new.text} ".startswith(f"{old.text} "):
            grown = new._replace(speaker=None, text=new.text[len(old.text) :].lstrip())
            return [grown] * bool(grown.text) + cue[count:]
    return cue


def _turns(lines: Iterable[_Line]) -> Iterator[list[_Line]]:
    """Yield runs of lines by one speaker. A line with no name belongs to the sentence that it goes on."""
    turn: list[_Line] = []
    length = 0
    for line in lines:
        if turn:
            last, speaker = turn[-1], turn[0].speaker
            is_over = line.start > last.start and last.text.endswith(_STOPS)
            changes = line.speaker == "" or line.speaker not in (None, speaker)
            is_cut = line.start - last.end > PAUSE_SECONDS or length > MAX_SENTENCE_CHARS
            if changes or is_cut or (is_over and speaker and line.speaker is None):
                yield turn
                line = line if changes or is_over else line._replace(speaker=speaker)
                turn, length = [], 0
        turn.append(line)
        length = 0 if any(stop in line.text for stop in ".!?。") else length + len(line.text)
    if turn:
        yield turn


def _sentences(turn: list[_Line]) -> Iterator[Block]:
    """Name the speaker in each sentence, since it may be quoted alone."""
    text = " ".join(line.text for line in turn)
    offsets = list(accumulate((len(line.text) + 1 for line in turn), initial=0))
    lead = f"{turn[0].speaker}: " if turn[0].speaker else ""
    for start, end in sentence_spans(text):
        minutes, seconds = divmod(int(turn[bisect_right(offsets, start) - 1].start), 60)
        time = f"{minutes // 60:02}:{minutes % 60:02}:{seconds:02}"
        yield Block("paragraph", lead + text[start:end], location=Location(time=time))
