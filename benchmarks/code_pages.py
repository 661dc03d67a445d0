"""How often a text or CSV file is decoded to exactly its text, by Sourcebook and by other detectors.

The texts are the translated messages of the programs on this machine, from /usr/share/locale.
"""

import argparse
import gettext
import random
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

from sourcebook.errors import ReadError
from sourcebook.readers.base import ReadOptions, decode

SIGNS = ("£{}", "{} €", "{} µm", "{} °C", "{} m²", "±{}", "{}½ in", "¥{}", "{}–99", "“{}”", "§ {}", "{} × 2")
THINGS = ("rent", "mesh", "oven", "office floor", "hire of the van", "shelf", "late fee", "spare part")
CODE_PAGES = {
    "English with signs": {f"en {sign}": "cp1252" for sign in SIGNS},
    "Western": {"de": "cp1252", "fr": "cp1252", "es": "cp1252"},
    "Central European": {"cs": "cp1250", "pl": "cp1250", "hu": "cp1250"},
    "Cyrillic": {"ru": "cp1251", "uk": "cp1251"},
    "Turkish": {"tr": "cp1254"},
    "Greek": {"el": "cp1253"},
    "Chinese": {"zh_CN": "gbk", "zh_TW": "big5"},
    "Japanese": {"ja": "cp932"},
    "Korean": {"ko": "cp949"},
    "UTF-8": dict.fromkeys(("de", "ru", "ja"), "utf-8"),
}


def messages(language: str, encoding: str) -> list[str]:
    if language.startswith("en "):
        forms = ("{1}", "{0} {1}", "The {0} is listed as {1} in the order.")
        return [
            form.format(thing, language[3:].format(n))
            for form in forms
            for thing in THINGS
            for n in range(4, 400, 60)
        ]
    found = set()
    for path in Path("/usr/share/locale", language, "LC_MESSAGES").glob("*.mo"):
        with path.open("rb") as file, suppress(UnicodeError, OSError, ValueError, IndexError):
            found.update(gettext.GNUTranslations(file)._catalog.values())  # type: ignore[attr-defined]
    fitting = (text for text in found if text.encode(encoding, "replace").decode(encoding) == text)
    return sorted(text for text in fitting if text.isprintable() and not text.isascii() and "%" not in text)


def samples(texts: list[str], chance: random.Random) -> Iterator[tuple[str, str]]:
    names = [text for text in texts if 4 <= len(text) <= 25]

    def table(labels: list[str]) -> str:
        rows = (f"{n};{label};{chance.randrange(999)}.50\n" for n, label in enumerate(labels))
        return "id;item;price\n" + "".join(rows)

    yield "one line", chance.choice([text for text in texts if 15 <= len(text) <= 60])
    yield "3-row CSV", table(chance.sample(names, 3))
    yield "English CSV, 3 names", table([*["Steel bolt", "Oak shelf"] * 50, *chance.sample(names, 3)])
    yield "50-row CSV", table(chance.sample(names, 50))
    yield "30 lines", "\n".join(chance.sample(texts, 30))


def decoders() -> dict[str, Callable[[bytes], str]]:
    found: dict[str, Callable[[bytes], str]] = {"sourcebook": lambda data: decode(data, ReadOptions())}
    with suppress(ImportError):
        from charset_normalizer import from_bytes

        listed = list(ReadOptions().encodings)
        found["charset-normalizer"] = lambda data: str(from_bytes(data, cp_isolation=listed).best())
    with suppress(ImportError):
        from chardetng_py import detect

        found["chardetng"] = lambda data: data.decode(detect(data, allow_utf8=True))
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=10, help="files of each kind and language")
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    chance, tried, total = random.Random(arguments.seed), decoders(), Counter[str]()
    right = {name: Counter[str]() for name in tried}
    for family, languages in CODE_PAGES.items():
        for language, encoding in languages.items():
            texts = messages(language, encoding)
            for kind, text in (sample for _ in range(arguments.rounds) for sample in samples(texts, chance)):
                total.update((kind, family, "all"))
                for name, decoder in tried.items():
                    with suppress(ReadError, UnicodeError):
                        if decoder(text.encode(encoding)) == text:
                            right[name].update((kind, family, "all"))
    print(f"| Files | Count | {' | '.join(tried)} |")
    for group, count in total.items():
        print(f"| {group} | {count} | {' | '.join(f'{right[name][group] / count:.0%}' for name in tried)} |")


if __name__ == "__main__":
    main()
