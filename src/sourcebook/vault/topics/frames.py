"""A sentence's frame: the terms that say what it is about. Sentences with the same frame may contradict."""

import re

from sourcebook.text.contradictions import subject_terms
from sourcebook.text.english import PHRASE_BREAKS, VERBS
from sourcebook.text.terms import stems
from sourcebook.vault.topics.vocabulary import GENERIC

MIN_WORDS = 4

_VAGUE = stems(GENERIC | VERBS | PHRASE_BREAKS)
_AUXILIARY = re.compile(r" (?:is|are|was|were|has|have|can|may|must|should|will|does|do) ")
# A pronoun, a condition or a bare "default" makes the subject depend on the sentences around.
_DEPENDENT = re.compile(
    r"(?i)^(?:it|its|they|their|that|such|both|otherwise|also|but|then|here|there|by default|in that)\b"
    r"|\b(?:this|these|those|if|when|unless|example|e\.g|above|below|following)\b|: "
)


def frame_of(sentence: str) -> str:
    """Return the sorted subject terms, or nothing if the sentence needs context: `The default is 5`."""
    if sentence[-1] != "." or sentence.count(" ") < MIN_WORDS - 1 or _DEPENDENT.search(sentence):
        return ""
    subject = subject_terms(_AUXILIARY.split(sentence, 1)[0])
    terms = set() if subject <= _VAGUE else subject_terms(sentence)
    return " ".join(sorted(terms)) if len(terms) > 1 else ""
