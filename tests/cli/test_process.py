"""What only a real process shows: its imports, encodings, pipes, terminal and signals."""

import json
import os
import pty
import re
import signal
import subprocess
import sys
from contextlib import suppress

from support.processes import COMMAND, environment, run

MODEL_LIBRARIES = {"onnxruntime", "onnx", "tokenizers", "huggingface_hub", "safetensors", "numpy", "torch"}


def imported_by(*arguments):
    done = run([sys.executable, "-X", "importtime", *COMMAND[1:], *arguments])
    assert done.returncode == 0, done.stderr
    return set(re.findall(r"\| +(\w+)", done.stderr)), done.stdout


def test_help_loads_no_store_and_no_model():
    modules, out = imported_by("--help")
    assert "typer" in modules
    assert not modules & {*MODEL_LIBRARIES, "sqlalchemy", "pydantic"}
    assert "search" in out


def test_keyword_search_loads_no_model_and_no_migration(book):
    modules, out = imported_by("--store", book.path, "search", "hold", "--mode", "lexical")
    assert "sqlalchemy" in modules
    assert not modules & {*MODEL_LIBRARIES, "alembic"}
    assert "timers#0" in out


def test_an_ascii_terminal_gets_escapes_and_json_stays_utf8(book):
    book.put("menu", "Café 成语")
    locale = {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
    show = [*COMMAND, "show", "menu", "--store", book.path]
    assert "Caf\\xe9 \\u6210\\u8bed" in run(show, **locale).stdout
    assert json.loads(run([*show, "--json"], **locale).stdout)["chunks"][0]["text"] == "Café 成语"


def test_a_closed_pipe_is_no_traceback(book):
    for arguments in (["list"], ["show", "timers"]):
        reading, writing = os.pipe()
        os.close(reading)
        command = [*COMMAND, *arguments, "--store", book.path]
        done = subprocess.run(command, stdout=writing, stderr=subprocess.PIPE, env=environment())
        os.close(writing)
        assert done.stderr == b""


def test_a_terminal_gets_highlighted_matches(book):
    ours, theirs = pty.openpty()
    command = [*COMMAND, "search", "holding", "--mode", "lexical", "--store", book.path]
    subprocess.run(command, stdout=theirs, env=environment(TERM="xterm", NO_COLOR=""), check=True)
    os.close(theirs)
    shown = b""
    with suppress(OSError):  # Linux reports the end of a terminal's output as an error.
        while part := os.read(ours, 4096):
            shown += part
    os.close(ours)
    assert b"The \x1b[1;33mhold\x1b[0m time" in shown


def test_watch_prints_a_line_of_json_for_a_change_and_stops_on_interrupt(tmp_path):
    (tmp_path / "docs").mkdir()
    command = [*COMMAND, "watch", "docs", "--no-embed", "--json"]
    with subprocess.Popen(command, cwd=tmp_path, env=environment(), stdout=subprocess.PIPE) as watcher:
        try:
            assert json.loads(watcher.stdout.readline())["added"] == []
            (tmp_path / "draft").write_text("Pumps are checked monthly.")
            (tmp_path / "draft").rename(tmp_path / "docs" / "pumps.txt")
            assert json.loads(watcher.stdout.readline())["added"] == ["docs/pumps.txt"]
            watcher.send_signal(signal.SIGINT)
            assert watcher.wait(60) == 0
        finally:
            watcher.kill()
