import pytest
from support.books import book, embedder  # noqa: F401
from support.chat import chat  # noqa: F401
from support.sheets import ORDERS, STAFF

from sourcebook import Sourcebook


@pytest.fixture(scope="package")
def office(tmp_path_factory):
    """A store that no test changes, with two sheets and a policy."""
    with Sourcebook(tmp_path_factory.mktemp("office")) as opened:
        opened.add_bytes("orders.csv", ORDERS.encode())
        opened.add_bytes("staff.csv", STAFF.encode())
        opened.put(
            "policy", "Every employee gets 27 days of leave a year. The maximum salary in IT is 95,000."
        )
        yield opened
