import pytest

from sourcebook.readers import read


def spoken(text, kind="vtt"):
    return [(block.location.time, block.text) for block in read(text.encode(), kind).blocks]


def test_cues_become_sentences_with_their_speaker_and_time():
    text = (
        "WEBVTT\n\nNOTE not\nspoken\n\nintro\n00:00.000 --> 00:02.000 align:start\n"
        "<v Ann>Hello. We <i>paint</i>\n\n"
        "a-2\n00:02.000 --> 00:04.000\n<v Ann>in May &amp; June.</v>\n\nNOTE nor this\n\n"
        "01:00:04.000 --> 01:00:05.000\nBob Lee: The budget is\n2400\n"
    )
    assert spoken(text) == [
        ("00:00:00", "Ann: Hello."),
        ("00:00:00", "Ann: We paint in May & June."),
        ("01:00:04", "Bob Lee: The budget is 2400"),
    ]


def test_a_dialogue_keeps_its_turns_and_a_figure_is_no_cue_number():
    text = "1\r\n00:00:01,000 --> 00:00:02,000\r\n- No.\r\n- No.\r\n\r\n"
    text += "2\r\n00:00:09,000 --> 00:00:10,000\r\n42\r\n\r\n"
    text += "3\r\n00:00:20,000 --> 00:00:21,000\r\n{\\an8}Yes.\r\n"
    assert [words for _, words in spoken(text, "srt")] == ["No.", "No.", "42", "Yes."]


@pytest.mark.parametrize(
    "cues",
    [
        [" \nwe<00:00:00.500><c> meet</c>", "we meet\n ", "we meet\nat nine", "at nine\non friday"],
        ["we meet", "we meet at nine", "we meet at nine on friday"],
    ],
)
def test_rolling_captions_are_not_repeated(cues):
    text = "".join(f"\n00:0{at}.000 --> 00:0{at + 1}.000\n{cue}\n" for at, cue in enumerate(cues))
    assert spoken("WEBVTT\n" + text) == [("00:00:00", "we meet at nine on friday")]
