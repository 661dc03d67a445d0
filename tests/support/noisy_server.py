"""The command line, with an embedder that writes to descriptor 1 and is slow to load.

It creates `loading` in the working directory, and has loaded once the test creates `loaded`.
"""

import ctypes
import os
import time
from pathlib import Path

from sourcebook.backends.models.registry import Models
from sourcebook.interfaces.cli import main


def load_slowly(_models):
    from support.embedders import Hashing

    from sourcebook.backends.models.external import FunctionEmbedder

    os.write(1, b"raw noise\n")
    ctypes.CDLL(None).puts(b"buffered native noise")
    print("python noise")
    Path("loading").touch()
    while not Path("loaded").exists():
        time.sleep(0.02)
    return FunctionEmbedder(Hashing())


Models.embedder = load_slowly
main()
