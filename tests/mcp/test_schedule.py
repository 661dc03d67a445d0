"""A running server keeps the remote sources of its store current."""

from support.folders import found, open_book
from support.mcp_client import eventually, serve
from support.site import site  # noqa: F401


def test_it_refreshes_a_page_on_its_schedule(tmp_path, site):  # noqa: F811
    store = tmp_path / "store"
    variables = {"SOURCEBOOK_ALLOW_PRIVATE_URLS": "true", "SOURCEBOOK_REFRESH_MINUTES": "0.001"}
    with open_book(store, allow_private_urls=True) as book:
        book.add(site.publish("/a", "alpha"), embed=False)
        site.publish("/a", "beta")
        with serve(tmp_path, "--store", store, **variables) as session:
            session.text("list_documents")  # The store is opened at the first call.
            assert eventually(lambda: found(book, "beta")) == [site.url("/a")]
