"""What a name says about a file that is no document, in a folder and in an archive alike."""

import re

_LOCK_PREFIXES = ("~$", ".~lock.", ".#")
_LOCK_SUFFIXES = (".lock", "-lock.json", "-lock.yaml", ".swp", ".tmp", ".part", ".crdownload", "~")
_TOOL_FOLDERS = ("node_modules", "__pycache__", "__MACOSX")
_NOT_A_DOCUMENT = re.compile(
    r"""(?ix)(?: \.( tt[fc] | otf | woff2? | eot | ico | icns | gif | mp[34] | wav | mov | webm | css\.map
    | js\.map | py[cd] | class | jar | [oa] | lib | so(\.\d+)* | dll | dylib | exe | wasm | ms[ip] | nupkg
    | vsix ) | \bthumbs\.db | \bdesktop\.ini )$"""
)


def is_temporary(name: str) -> bool:
    return name.startswith(_LOCK_PREFIXES) or name.lower().endswith(_LOCK_SUFFIXES)


def is_hidden_or_a_tools(name: str) -> bool:
    return name.startswith(".") or name in _TOOL_FOLDERS


def is_no_document(name: str) -> bool:
    """Return whether it is a font, a program, a recording or the like, which nobody expects to be read."""
    return bool(_NOT_A_DOCUMENT.search(name))
