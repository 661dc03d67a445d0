"""Visio 2003 drawings, which LibreOffice converts into OpenDocument."""

import os
import shutil
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path

import psutil

from sourcebook.errors import MissingExtraError, ReadError
from sourcebook.readers import opendrawing
from sourcebook.readers.base import ReadOptions
from sourcebook.readers.containers import OLE_SIGNATURE, RESAVE, check_expansion
from sourcebook.text.blocks import Parsed

_PROGRAMS = (
    "soffice",
    "libreoffice",
    "/Applications/LibreOffice.app/Contents/MacOS/soffice",
    r"C:\Program Files\LibreOffice\program\soffice.exe",
)
# A document must not run macros, nor pull in the files and URLs that it links to.
_PROFILE = """<?xml version="1.0" encoding="UTF-8"?>
<oor:items xmlns:oor="http://openoffice.org/2001/registry">
  <item oor:path="/org.openoffice.Office.Common/Security/Scripting">
    <prop oor:name="DisableMacrosExecution"><value>true</value></prop>
    <prop oor:name="BlockUntrustedRefererLinks"><value>true</value></prop>
  </item>
</oor:items>
"""


def read_vsd(data: bytes, options: ReadOptions) -> Parsed:
    if not data.startswith(OLE_SIGNATURE):
        raise ReadError(f"It is not a Visio 2003 drawing, whatever its extension says. {RESAVE}")
    return opendrawing.read(_convert(data, options), options)


def find_program() -> str | None:
    """Return the path of LibreOffice, if it is installed."""
    return next(filter(None, map(shutil.which, _PROGRAMS)), None)


def _convert(data: bytes, options: ReadOptions) -> bytes:
    """Convert with a temporary profile, which shares no lock or setting with the user's LibreOffice."""
    program = find_program()
    if program is None:
        raise MissingExtraError(
            "Reading .vsd files needs LibreOffice. Install LibreOffice, with `soffice` on the PATH."
        )
    with tempfile.TemporaryDirectory(prefix="sourcebook-", ignore_cleanup_errors=True) as name:
        folder = Path(name)
        source = folder / "drawing.vsd"
        source.write_bytes(data)
        settings = folder / "profile" / "user" / "registrymodifications.xcu"
        settings.parent.mkdir(parents=True)
        settings.write_text(_PROFILE, encoding="utf-8")
        profile = f"-env:UserInstallation={(folder / 'profile').as_uri()}"
        conversion = ["--infilter=Visio Document", "--convert-to", "fodg", "--outdir", name, str(source)]
        _run([program, profile, "--headless", "--norestore", *conversion], name, options.parse_timeout)
        result = source.with_suffix(".fodg")
        if not result.exists():
            raise ReadError(
                "LibreOffice could not convert it. Check that this file opens in LibreOffice, "
                "and that Draw is installed."
            )
        check_expansion(result.stat().st_size, options)
        return result.read_bytes()


def _run(command: list[str], folder: str, seconds: float) -> None:
    silent = subprocess.DEVNULL
    # Its working copies go into our folder, so that none outlives a killed run.
    environment = os.environ | dict.fromkeys(("TMPDIR", "TMP", "TEMP"), folder)
    with subprocess.Popen(command, stdin=silent, stdout=silent, stderr=silent, env=environment) as launcher:
        try:
            launcher.wait(seconds)
        except subprocess.TimeoutExpired as error:
            raise ReadError(
                f"LibreOffice did not convert it within {seconds:g} s. "
                "Raise SOURCEBOOK_PARSE_TIMEOUT to read it."
            ) from error
        finally:
            if launcher.poll() is None:
                _kill_tree(psutil.Process(launcher.pid))


def _kill_tree(process: psutil.Process) -> None:
    """Kill the launcher and its converter. The launcher is paused first, so that it starts no other."""
    with suppress(psutil.NoSuchProcess):
        process.suspend()
        for child in process.children():
            _kill_tree(child)
        process.kill()
