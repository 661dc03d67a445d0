from support.chat import chat  # noqa: F401


def test_a_written_answer_is_printed_once_with_numbered_sources(cli, book, chat, monkeypatch):  # noqa: F811
    chat.script = ["The hold time is 90 seconds."]
    quoted = cli("ask", "How long is the hold time?").out
    monkeypatch.setenv("SOURCEBOOK_CHAT_URL", chat.url)
    monkeypatch.setenv("SOURCEBOOK_CHAT_MODEL", "scripted")
    written = cli("ask", "How long is the hold time?").out
    assert quoted.startswith("The hold time is 90 seconds. [1]\n\n[1] timers#0")
    assert written == quoted.replace("seconds. [1]", "seconds [1].")
