"""What each writer writes, and so all that a store may hold of it at any moment."""

from collections import defaultdict
from random import Random

WRITERS = ("amber", "birch", "cedar", "dune")
_DOCUMENTS, _PASSAGES = 3, 4
_SUBJECTS = ("Project Zephyr", "Acme Works", "Harbour Board", "Walrus Institute", "Tromsø Depot")


class History:
    """Each step is one transaction, and taking it twice leaves the same text."""

    def __init__(self, seed):
        self._seed = seed
        self._states = defaultdict(lambda: [{}])

    def step(self, writer, number):
        """The new passages by document, or None for the one document that it deletes."""
        random = Random(f"{self._seed} {writer} {number}")
        ids = [f"{writer}-{slot}" for slot in random.sample(range(_DOCUMENTS), 2)]
        if random.random() < 0.25:
            return {ids[0]: None}
        return {
            doc_id: [
                f"The beacon of {random.choice(_SUBJECTS)} sent {doc_id} message {number} in part {part}."
                for part in range(random.randint(1, _PASSAGES))
            ]
            for doc_id in ids
        }

    def after(self, writer, number):
        """The citation and text of each passage that stands after this many steps."""
        states = self._states[writer]
        while len(states) <= number:
            states.append(states[-1] | self.step(writer, len(states)))
        return {
            (f"{doc_id}#{ordinal}", text)
            for doc_id, passages in states[number].items()
            for ordinal, text in enumerate(passages or ())
        }

    def check(self, look, acknowledged, *, whole=True):
        """What `look` finds of a writer is its state after one step: no earlier than the last that was
        acknowledged before looking, and no later than the one under way afterwards."""
        before = list(acknowledged)
        passages = [(passage.citation, passage.text) for passage in look()]
        assert len(passages) == len(set(passages)), f"a passage is there twice: {passages}"
        for writer, first, last in zip(WRITERS, before, list(acknowledged), strict=True):
            found = {passage for passage in passages if passage[0].startswith(writer)}
            allowed = [self.after(writer, number) for number in range(first, last + 2)]
            assert any(found == state if whole else found <= state for state in allowed), (
                f"after {writer}'s step {first}, missing: {allowed[0] - found}; extra: {found - allowed[0]}"
            )

    def check_search(self, book, mode, acknowledged):
        """Only a search by meaning may miss a passage, whose vector is still pending."""

        def look():
            result = book.search("beacon", 100, mode=mode)
            assert mode != "lexical" or result.total == len(result.items), "deleted passages are counted"
            return result.items

        self.check(look, acknowledged, whole=mode != "semantic")
