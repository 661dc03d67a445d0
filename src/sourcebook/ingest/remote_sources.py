"""Adds and refreshes the sources that are not on this machine."""

import re
import shlex
from collections.abc import Collection, Iterator
from contextlib import ExitStack
from dataclasses import replace
from itertools import count

from sourcebook.backends.store import remotes, sources
from sourcebook.backends.store.corpus import Corpus
from sourcebook.backends.store.remotes import Remote, RemoteKind
from sourcebook.backends.store.view import View
from sourcebook.errors import InvalidArgumentError, SourcebookError, StoreError
from sourcebook.ingest import previews
from sourcebook.ingest.addresses import needs_credentials, parse_url, shown, with_credentials
from sourcebook.ingest.connectors.bucket import Bucket, bucket_url
from sourcebook.ingest.connectors.followed import Followed
from sourcebook.ingest.connectors.git import Repository
from sourcebook.ingest.connectors.git_address import parse_git_url
from sourcebook.ingest.connectors.pages import Pages
from sourcebook.ingest.connectors.protocol import Connector, SkippedError
from sourcebook.ingest.connectors.site import Site
from sourcebook.ingest.fetch import Fetcher
from sourcebook.ingest.items import IngestItem, Labels, merge_labels
from sourcebook.ingest.pipeline import Pipeline
from sourcebook.ingest.remote_run import RemoteRun
from sourcebook.ingest.syncing import sync
from sourcebook.records import Problem
from sourcebook.text.limits import normal_id

_SCHEMES: dict[RemoteKind, re.Pattern[str]] = {
    "git": re.compile(r"(?i)\s*git\+"),
    "bucket": re.compile(r"(?i)\s*(s3|gs|az)://"),
}
_SIGNED_IN = "signed_in"
_NOT_REFRESHED = "It was added with credentials, which are never stored. Add it again to refresh it."


def add_remote(pipeline: Pipeline, url: str, labels: Labels, scope_token: str | None, *, site: bool) -> None:
    """Follow a URL and read it. If it cannot be listed, this raises and nothing changes."""
    kind = next((kind for kind, scheme in _SCHEMES.items() if scheme.match(url)), None)
    if kind and (site or scope_token is not None):
        raise InvalidArgumentError(
            "Only an http(s) URL has linked pages. Add a repository or bucket as it is."
        )
    if "title" in labels and (kind or site):
        raise InvalidArgumentError(
            "A title names one document, but this source has many. Use `update` later."
        )
    with ExitStack() as resources:
        followed, connector = (
            _open_files(pipeline, url, kind, labels, resources)
            if kind
            else _open_web(pipeline, url, labels, scope_token, resources, site=site)
        )
        remote = followed.remote
        if remote.kind == "page" and _belongs_to_another(pipeline.corpus, remote.url):
            pipeline.ingest([replace(connector.fetch(connector.list().items[0]), file=None)])
            return
        run = RemoteRun(pipeline, connector, followed)
        pipeline.admit([remote.url])
        with pipeline.corpus.write() as writer:
            remotes.save(writer, remote)
        sync(pipeline, [run])


def read_once(
    pipeline: Pipeline, url: str, labels: Labels, token: str | None
) -> Iterator[IngestItem | Problem]:
    """Fetch a page, or with a preview's token its linked pages too, without following them."""
    with ExitStack() as resources:
        followed, connector = _open_web(pipeline, url, labels, token, resources, site=False)
        followed.known = {}  # So that each page comes with its content.
        for item in connector.list().items:
            try:
                yield replace(connector.fetch(item), file=None)
            except SkippedError as error:
                yield Problem(item.source, str(error))
            except SourcebookError as error:
                yield Problem(item.source, str(error), error.code)


def refresh(pipeline: Pipeline, followed: Collection[Remote]) -> None:
    """Sync these remotes. One that fails is reported, and keeps its documents."""
    for remote in followed:
        if remote.state.get(_SIGNED_IN) or needs_credentials(remote.url):
            pipeline.report.skipped.append(Problem(remote.url, _NOT_REFRESHED))
            continue
        failed, earlier = pipeline.report.failed, len(pipeline.report.failed)
        _refresh_one(pipeline, remote)
        failed[earlier:] = (
            _with_way_out(one) if one.source == remote.url else one for one in failed[earlier:]
        )


def _refresh_one(pipeline: Pipeline, remote: Remote) -> None:
    with ExitStack() as resources:
        followed = Followed(pipeline.corpus, pipeline.settings, remote)
        try:
            run = RemoteRun(pipeline, _reopen(followed, resources), followed)
        except StoreError:
            raise
        except SourcebookError as error:
            pipeline.report.failed.append(Problem(remote.url, str(error), error.code))
            with pipeline.corpus.write() as writer:
                remotes.mark(writer, remote.url, error=str(error))
        else:
            sync(pipeline, [run])


def _with_way_out(problem: Problem) -> Problem:
    """A source that is gone for good fails every sync, until it is dropped."""
    drop = f"sourcebook sources --drop {shlex.quote(problem.source)}"
    way_out = f"What was stored is kept. If the source is gone for good, `{drop}` deletes that too."
    return replace(problem, reason=f"{problem.reason} {way_out}")


def _reopen(followed: Followed, resources: ExitStack) -> Connector:
    url, kind = followed.remote.url, followed.remote.kind
    if kind == "git":
        return Repository(followed, parse_git_url(url), resources)
    if kind == "bucket":
        return Bucket(followed)
    fetcher = resources.enter_context(Fetcher(followed.settings))
    return (Site if kind == "site" else Pages)(followed, fetcher, parse_url(url))


def _open_files(
    pipeline: Pipeline, url: str, kind: RemoteKind, labels: Labels, resources: ExitStack
) -> tuple[Followed, Connector]:
    if kind == "git":
        address = parse_git_url(url)
        followed = _follow(pipeline, Remote(address.url, kind, address.name), labels)
        return followed, Repository(followed, address, resources)
    url = bucket_url(url)
    followed = _follow(pipeline, Remote(url, kind, url.rpartition("/")[2]), labels)
    return followed, Bucket(followed)


def _open_web(
    pipeline: Pipeline, url: str, labels: Labels, token: str | None, resources: ExitStack, *, site: bool
) -> tuple[Followed, Connector]:
    fetcher, asked = resources.enter_context(Fetcher(pipeline.settings)), parse_url(url)
    if site:
        if token is not None:
            raise InvalidArgumentError(
                "A scope token is for a page's links. Leave it out to add a whole site."
            )
        start = previews.start_of_site(fetcher, asked)
        remote = Remote(shown(start), "site", state={_SIGNED_IN: bool(start.userinfo)})
        followed = _follow(pipeline, remote, labels)
        return followed, Site(followed, fetcher, start)
    key = previews.scope_key(pipeline.corpus, pipeline.settings)
    first, links = (fetcher.get(url), []) if token is None else previews.confirmed(fetcher, url, token, key)
    start = with_credentials(parse_url(first.url), asked)
    shown_links = [shown(parse_url(link)) for link in links]
    remote = Remote(shown(start), "page" if token is None else "crawl")
    state = {"links": shown_links, _SIGNED_IN: bool(start.userinfo) or shown_links != links}
    followed = _follow(pipeline, replace(remote, state=state), labels)
    return followed, Pages(followed, fetcher, start, first, links)


def _follow(pipeline: Pipeline, remote: Remote, given: Labels) -> Followed:
    """Give a remote the name and the labels that it has from an earlier `add`, or else a free name."""
    with pipeline.corpus.read() as view:
        old = remotes.named(view, remote.url)
        taken = _names_in_use(view) if remote.name else set()
    base = normal_id(remote.name)
    name = base if base not in taken else next(n for n in (f"{base}-{k}" for k in count(2)) if n not in taken)
    shared = (
        {} if remote.kind == "page" else {label: value for label, value in given.items() if label != "title"}
    )
    labels = merge_labels(old.labels if old else {}, shared)
    remote = replace(
        remote, name=old.name if old else name, labels=labels, synced_at=old.synced_at if old else None
    )
    return Followed(pipeline.corpus, pipeline.settings, remote, given)


def _names_in_use(view: View) -> set[str]:
    return {root.name for root in sources.all_roots(view)} | {one.name for one in remotes.all_remotes(view)}


def _belongs_to_another(corpus: Corpus, url: str) -> bool:
    """Return whether a site or crawl has this page, and so goes on refreshing it."""
    with corpus.read() as view:
        known = sources.named(view, [url]).get(url)
        owner = remotes.named(view, (known and known.root) or url)
    return owner is not None and owner.kind != "page"
