"""Which links of a site are followed, and what goes with a page that moves."""

import pytest
from support.folders import ids, open_book

pytestmark = pytest.mark.usefixtures("read_here")


def test_a_link_marked_nofollow_is_left_and_a_moved_page_keeps_its_labels(store, site):
    url = site.publish(
        "/docs/", '<a href="a">A</a> <a href="_sources/a.txt" rel="NoFollow noopener">Source</a>'
    )
    site.publish("/docs/_sources/a.txt", "alpha")
    page = site.publish("/docs/a", "alpha")
    with open_book(store, allow_private_urls=True) as book:
        assert book.add(url, site=True).added == [url, page]
        book.update(page, metadata={"tags": "private"})
        moved = site.publish("/docs/b", "alpha, edited")
        site.redirect("/docs/a", moved, 301)
        book.sync()
        assert (ids(book), book.get(moved).metadata["tags"]) == ([url, moved], "private")
