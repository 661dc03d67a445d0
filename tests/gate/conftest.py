import pytest

from sourcebook.answers.gate import Evidence, verify
from sourcebook.backends.models.registry import Models
from sourcebook.settings import Settings


@pytest.fixture(scope="session")
def models():
    return Models(Settings())


@pytest.fixture(scope="session")
def check(models):
    """The one claim that `claim` makes, judged against `text`."""

    def check_(claim, text, context=""):
        evidence = [Evidence("doc#0", text, context)]
        (result,) = verify(claim, models, evidence=evidence, require_citations=False).claims
        return result

    return check_
