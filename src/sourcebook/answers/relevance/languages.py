"""Tells English from other languages, because the default models can judge nothing else."""

from sourcebook.search.spelling import is_english
from sourcebook.text.terms import find_words

LEAST_LETTERS = 12
"""A shorter text gives too little to go on: `k8s ksm` is not a foreign language."""
ENGLISH_SHARE = 0.5


def is_foreign(text: str) -> bool:
    """Return whether most of the text is not English. Names, code and numbers do not count."""
    written = (text[start:end] for start, end, _ in find_words(text))
    plain = [word for word in written if word == word.lower() and (word.isalpha() or not word.isascii())]
    # A letter of another script is surer evidence than a Latin one, and often a whole word.
    weights = {word: sum(1 if letter.isascii() else 4 for letter in word) for word in plain}
    english = sum(weight for word, weight in weights.items() if is_english(word.replace("’", "'")))
    total = sum(weights.values())
    return total >= LEAST_LETTERS and english < ENGLISH_SHARE * total
