import gzip
import ssl
import sys
import time
import traceback
from datetime import UTC, datetime, timedelta

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from support.site import Site, site  # noqa: F401

from sourcebook.errors import FetchError, ScopeTokenError, TooLargeError, UnsupportedFormatError
from sourcebook.ingest import addresses
from sourcebook.ingest.addresses import is_public
from sourcebook.ingest.fetch import Fetched, Fetcher
from sourcebook.ingest.previews import confirmed, preview
from sourcebook.readers.base import ReadOptions, decode
from sourcebook.records import LinkedPage
from sourcebook.settings import Settings

# ruff: noqa: F811

KEY = b"key"


def loopback(_host):
    return ["127.0.0.1"]


def get(url, resolver=loopback, **settings):
    with Fetcher(Settings(**{"allow_private_urls": True, **settings}), resolver) as fetcher:
        return fetcher.get(url)


@pytest.fixture(scope="module")
def fetcher():
    with Fetcher(Settings(allow_private_urls=True), loopback) as opened:
        yield opened


def links(*targets):
    return "".join(f'<a href="{target}">to {target}</a>' for target in targets)


@pytest.mark.parametrize(
    ("path", "content_type", "headers", "kind"),
    [
        ("/page.pdf", "Text/HTML; charset=utf-8", {}, "html"),
        ("/get?id=1", "application/pdf", {}, "pdf"),
        ("/README.MD?raw=1", "text/plain", {}, "md"),
        ("/go", "text/plain", {}, "txt"),
        ("/list.csv", "application/vnd.ms-excel", {}, "csv"),
        (
            "/get",
            "application/octet-stream",
            {"Content-Disposition": 'attachment; filename="a b.docx"'},
            "docx",
        ),
    ],
)
def test_format_comes_from_the_content_type_or_a_name(site, fetcher, path, content_type, headers, kind):
    url = site.serve(path, b"body", content_type, headers=headers)
    assert fetcher.get(url + "#part") == Fetched(url, b"body", content_type.split(";")[0].lower(), kind)


def test_unknown_format_and_error_status_are_named(site, fetcher):
    with pytest.raises(UnsupportedFormatError, match="video/mp4"):
        fetcher.get(site.serve("/film", b"x", "video/mp4"))
    with pytest.raises(FetchError, match="404 Not Found"):
        fetcher.get(site.url("/absent"))


@pytest.mark.parametrize(
    ("text", "codec", "label"),
    [
        ("Привет, мир", "koi8_r", "KOI8-R"),
        ("“Señor”", "cp1252", "iso-8859-1"),
        ("Señor", "utf_8", "nonsense"),
    ],
)
def test_charset_of_the_header_is_honoured(site, fetcher, text, codec, label):
    page = fetcher.get(site.serve("/", text.encode(codec), f"text/plain; charset={label}"))
    assert decode(page.data, ReadOptions()) == text


def test_size_cap_counts_decompressed_bytes(site):
    url = site.serve("/", gzip.compress(b"a" * 2_000_000), headers={"Content-Encoding": "gzip"})
    assert len(get(url).data) == 2_000_000
    with pytest.raises(TooLargeError, match="SOURCEBOOK_MAX_DOC_MB"):
        get(url, max_doc_mb=1)
    twice = site.serve("/", gzip.compress(gzip.compress(b"a")), headers={"Content-Encoding": "gzip, gzip"})
    with pytest.raises(FetchError, match="content encoding"):
        get(twice)


def test_a_body_cut_short_is_an_error(site, fetcher):
    with pytest.raises(FetchError, match="could not be fetched"):
        fetcher.get(site.serve("/", "half", headers={"Content-Length": 99}))


@pytest.mark.parametrize("opening", [b"X-Slow: ", b"Content-Type: text/plain\r\n\r\n"])
def test_time_out_covers_a_server_that_keeps_dripping(site, opening):
    def drip(handler):
        handler.wfile.write(b"HTTP/1.0 200 OK\r\n" + opening)
        for _ in range(200):
            handler.wfile.write(b"a")
            time.sleep(0.02)

    site.routes["/"] = drip
    with pytest.raises(FetchError, match="SOURCEBOOK_FETCH_TIMEOUT"):
        get(site.url(), fetch_timeout=0.2)


def test_redirects_are_followed_and_bounded(site, fetcher):
    final = site.serve("/b/page", "hello")
    assert fetcher.get(site.redirect("/b/old", "page")).url == final
    with pytest.raises(FetchError, match="redirects more than"):
        fetcher.get(site.redirect("/loop", "/loop"))


@pytest.mark.parametrize("url", ["ftp://site.test/a", "site.test/a", "http://", "http://site.test:99999/"])
def test_only_web_addresses_are_fetched(site, url):
    def only_the_site(host):
        assert host == "127.0.0.1"
        return [host]

    for start in [url] + ([site.redirect("/", url)] if url.startswith("ftp") else []):
        with pytest.raises(FetchError, match="not a web address"):
            get(start, only_the_site)


def test_credentials_reach_their_own_site_alone_and_are_never_shown(site, fetcher):
    password = "s3" + "cret"
    host = f"ann:{password}@docs.test"
    with Site() as other:
        site.redirect("/", other.serve("/", "hello"))
        assert fetcher.get(site.url("/", host)).url == other.url()
        assert site.requests[0][1]["Authorization"] == "Basic YW5uOnMzY3JldA=="
        assert "Authorization" not in other.requests[0][1]
    for url in (site.url("/absent", host), f"ftp://{host}/", f"http://ann:{password}/x@docs.test/"):
        with pytest.raises(FetchError) as caught:
            fetcher.get(url)
        assert password not in "".join(traceback.format_exception(caught.value))


def test_which_addresses_are_public():
    private = (
        "127.0.0.1 10.1.2.3 172.16.0.1 192.168.1.1 169.254.0.1 100.64.0.1 0.0.0.0 224.0.0.1 255.255.255.255 "
        ":: ::1 fe80::1%eth0 fc00::1 fec0::1 ff0e::1 ::ffff:10.0.0.1 ::10.0.0.1 64:ff9b::a00:1 2002:a00:1::"
    )
    assert [address for address in private.split() if is_public(address)] == []
    assert all(map(is_public, ["11.0.0.1", "2600::1", "64:ff9b::b00:1"]))


def test_a_private_address_is_refused_before_any_request(site):
    site.serve("/", "hello")
    with pytest.raises(FetchError, match="SOURCEBOOK_ALLOW_PRIVATE_URLS"):
        get(site.url(host="docs.test"), allow_private_urls=False)
    assert site.requests == []


def test_every_redirect_is_checked(site, monkeypatch):
    verdicts = iter([True, False])
    monkeypatch.setattr(addresses, "is_public", lambda _: next(verdicts))
    site.serve("/inner", "hello")
    with pytest.raises(FetchError, match="SOURCEBOOK_ALLOW_PRIVATE_URLS"):
        get(site.redirect("/", "/inner"), allow_private_urls=False)
    assert site.paths == ["/"]


def test_the_resolved_address_is_used_and_no_proxy(site, monkeypatch):
    asked = []
    site.serve("/", "hello")
    with Site() as proxy:
        for name in ("http_proxy", "HTTP_PROXY", "ALL_PROXY"):
            monkeypatch.setenv(name, proxy.url())
        page = get(site.url(host="docs.test"), lambda host: asked.append(host) or ["127.0.0.1"])
    assert (page.data, asked, proxy.requests) == (b"hello", ["docs.test"], [])
    assert site.requests[0][1]["Host"] == f"docs.test:{site.port}"


def test_an_unknown_host_is_named():
    def unknown(_host):
        raise OSError

    with pytest.raises(FetchError, match="was not found"):
        get("http://absent.test/", unknown)


@pytest.mark.parametrize("trusted_by", ["variable", "system"])
def test_a_certificate_is_checked_against_the_name(tmp_path, monkeypatch, trusted_by):
    key = ec.generate_private_key(ec.SECP256R1())
    name = x509.Name.from_rfc4514_string("CN=docs.test")
    now, day = datetime.now(UTC), timedelta(days=1)
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
        .add_extension(x509.SubjectAlternativeName([x509.DNSName("docs.test")]), critical=False)
        .sign(key, hashes.SHA256())
    )
    pem = serialization.Encoding.PEM
    path = tmp_path / "site.pem"
    path.write_bytes(
        certificate.public_bytes(pem)
        + key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    )
    monkeypatch.setenv("SSL_CERT_FILE", str(path) if trusted_by == "variable" else "")
    if trusted_by == "system":
        if sys.platform != "linux":
            pytest.skip("Only on Linux is the system's store a file.")
        monkeypatch.setenv("SSL_CERT_DIR", "")
        paths = ssl.get_default_verify_paths()._replace(openssl_cafile=str(path))
        monkeypatch.setattr(ssl, "get_default_verify_paths", lambda: paths)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(path)
    with Site(context) as secure:
        secure.serve("/", "hello")
        assert get(secure.url(host="docs.test")).data == b"hello"
        with pytest.raises(FetchError, match="CERTIFICATE_VERIFY_FAILED"):
            get(secure.url(host="other.test"))


def test_preview_lists_same_site_links_in_order(site, fetcher):
    other_host = site.url("/c", "other.test")
    body = links(
        "b#top", "/a", "b", "#here", "mailto:x@docs.test", other_host, "http://127.0.0.1/", "http://["
    )
    url = site.serve(
        "/docs/", f'<title> The\nguide </title>{body}<a href="c"></a><a href="d">{"x" * 200}</a>'
    )
    found = preview(fetcher, url, KEY)
    assert found.linked_pages == [
        LinkedPage(site.url("/docs/b"), "to b#top"),
        LinkedPage(site.url("/a"), "to /a"),
        LinkedPage(site.url("/docs/c"), None),
        LinkedPage(site.url("/docs/d"), "x" * 120),
    ]
    assert (found.title, found.truncated, len(found.scope_token)) == ("The guide", False, 32)
    with Fetcher(Settings(allow_private_urls=True, crawl_max_pages=3), loopback) as limited:
        assert preview(limited, url, KEY).truncated
    assert set(site.paths) == {"/docs/"}


def test_preview_of_a_base_element_an_empty_page_and_a_pdf(site, fetcher):
    based = preview(fetcher, site.serve("/", '<base href="/v2/">' + links("a")), KEY)
    assert [link.url for link in based.linked_pages] == [site.url("/v2/a")]
    assert preview(fetcher, site.serve("/empty", "<!-- nothing -->"), KEY).linked_pages == []
    url = site.serve("/a.pdf", b"%PDF", "application/pdf")
    assert "not an HTML page" in preview(fetcher, url, KEY).message
    with pytest.raises(ScopeTokenError, match="not an HTML page"):
        confirmed(fetcher, url, based.scope_token, KEY)


def test_a_token_holds_for_one_key_and_one_set_of_links(site, fetcher):
    url = site.serve("/", links("a", "b"))
    token = preview(fetcher, url, KEY).scope_token
    for wrong_token, key in [("", KEY), ("é" * 32, KEY), (token, b"other")]:
        with pytest.raises(ScopeTokenError):
            confirmed(fetcher, url, wrong_token, key)
    site.serve("/", links("b", "a"))
    assert confirmed(fetcher, url, token, KEY)[0].url == url
    site.serve("/", links("a", "b", "c"))
    with pytest.raises(ScopeTokenError, match="Preview it again"):
        confirmed(fetcher, url, token, KEY)
    assert set(site.paths) == {"/"}


@pytest.mark.parametrize(
    ("content", "followed"),
    [
        ("0; url=/new", True),
        ("2;URL='new'", True),
        ("900; url=/new", False),
        ("5", False),
        ("0; url=/", False),
    ],
)
def test_a_meta_refresh_is_a_redirect(site, fetcher, content, followed):
    new = site.serve("/new", "hello")
    url = site.serve("/", f'<meta http-equiv="Refresh" content="{content}"><p>Redirecting</p>')
    assert fetcher.get(url).url == (new if followed else url)


def test_a_cookie_goes_back_to_its_own_host_alone(site, fetcher):
    site.serve("/in", "", status=302, headers={"Set-Cookie": "seen=1; Path=/", "Location": "/page"})
    site.redirect("/page", site.url("/end", "other.test"))
    site.serve("/end", "hello")
    fetcher.get(site.url("/in", "cookies.test"))
    assert [headers["Cookie"] for _, headers in site.requests] == [None, "seen=1", None]


@pytest.mark.parametrize(
    ("asked", "pauses"), [({"Retry-After": 7}, [7, 7]), ({}, [1, 4]), ({"Retry-After": 999}, [])]
)
def test_a_busy_server_is_asked_again_when_it_says(site, fetcher, monkeypatch, asked, pauses):
    waited = []
    monkeypatch.setattr(time, "sleep", waited.append)
    with pytest.raises(FetchError, match=r"429 Too Many Requests\. It is busy"):
        fetcher.get(site.serve("/", "", status=429, headers=asked))
    assert (waited, len(site.requests)) == (pauses, len(pauses) + 1)
    monkeypatch.setattr(time, "sleep", lambda _: site.serve("/", "hello"))
    assert not pauses or fetcher.get(site.url()).data == b"hello"
