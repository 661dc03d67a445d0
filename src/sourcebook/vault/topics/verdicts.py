"""Asks the relevance judgement whether texts bear on a topic, and remembers what it said."""

import re
from collections.abc import Sequence

from sourcebook.answers.relevance.judge import related_texts
from sourcebook.errors import ModelError
from sourcebook.records import Gap
from sourcebook.search.engine import model_gap
from sourcebook.text.hashes import hash_of
from sourcebook.vault.layout import Vault

_FILE = "analyses/verdicts.txt"
_FIGURE = re.compile(r"\d[\d.,]*")


class Verdicts:
    """The file holds only hashes, so a purge can leave it."""

    def __init__(self, vault: Vault, gaps: list[Gap]) -> None:
        self._vault, self._gaps, self._has_failed = vault, gaps, False
        lines = (vault.read(vault.state, _FILE) or "").splitlines()
        self._known = {line[1:]: line.startswith("+") for line in lines}
        self._used: dict[str, bool] = {}

    def judge(self, topic: str, texts: Sequence[str]) -> list[bool]:
        # Figures are left out of the key: a new price must not move its sentence to another page.
        keys = [hash_of(f"{topic}\n{_FIGURE.sub('0', text)}")[:16] for text in texts]
        new = {key: text for key, text in zip(keys, texts, strict=True) if key not in self._known}
        if new and not self._has_failed:
            try:
                related = related_texts(self._vault.book.models, topic, list(new.values()))
                self._known |= {key: at in related for at, key in enumerate(new)}
            except ModelError as error:
                self._has_failed = True
                self._gaps.append(model_gap("Topic pages lack the passages that needed judging.", error))
        self._used |= {key: self._known[key] for key in keys if key in self._known}
        return [self._used.get(key, False) for key in keys]

    def save(self) -> None:
        text = "".join(f"{'-+'[verdict]}{key}\n" for key, verdict in sorted(self._used.items()))
        if text != (self._vault.read(self._vault.state, _FILE) or ""):
            self._vault.write(self._vault.state / _FILE, text, durable=False)
