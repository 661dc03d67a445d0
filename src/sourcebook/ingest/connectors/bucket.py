"""The objects under a prefix in Amazon S3, Google Cloud Storage or Azure. A version is an object's ETag."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from pathlib import PurePosixPath
from typing import Any
from urllib.parse import urlsplit

from sourcebook.errors import FetchError, InvalidArgumentError, MissingExtraError
from sourcebook.ingest.addresses import UnavailableError, checked_addresses, shown_as_given
from sourcebook.ingest.connectors.followed import Followed
from sourcebook.ingest.connectors.protocol import DOWNLOAD_TIMEOUTS, Listing, bytes_of
from sourcebook.ingest.file_bytes import check_size
from sourcebook.ingest.ignore_rules import ListedRules
from sourcebook.ingest.items import IngestItem

_ADDRESS = re.compile(r"(?P<scheme>s3|gs|az)://(?P<bucket>\w[\w.-]*)(?:/(?P<prefix>[^?]*))?", re.IGNORECASE)
_ENDPOINT_VARIABLES = {
    "s3": ("AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL", "AWS_ENDPOINT"),
    "gs": ("GOOGLE_BASE_URL",),
    "az": ("AZURE_STORAGE_ENDPOINT", "AZURE_ENDPOINT"),
}
_REFUSED = "It refused the credentials, or there were none. docs/sources.md says where they are looked for."
_CAUSES = {
    r"\b40[13]\b|forbidden|unauthori|credential|token request": _REFUSED,
    r"\b404\b|nosuchbucket|not found": "There is no such bucket or object.",
    r"redirect|region": "The bucket is in another region. Set AWS_REGION.",
    r"account must be": "Set AZURE_STORAGE_ACCOUNT_NAME to the account that has the container.",
}
_OTHERWISE = "Its server is down, cannot be reached, or did not answer in time."
_CREDENTIALS_LAST = timedelta(minutes=10)


def bucket_url(text: str) -> str:
    """Return a bucket's address as it is stored."""
    found = _ADDRESS.fullmatch(text.strip())
    if not found or ".." in (parts := PurePosixPath((found["prefix"] or "").strip("/")).parts):
        raise InvalidArgumentError(
            f"{shown_as_given(text.partition('?')[0])!r} is not the address of a bucket. Write it as "
            "s3://bucket/prefix, gs://bucket/prefix or az://container/prefix, without credentials."
        )
    return "/".join([f"{found['scheme'].lower()}://{found['bucket']}", *parts])


class Bucket:
    def __init__(self, followed: Followed) -> None:
        self._followed, self._url = followed, followed.remote.url
        self._scheme, _, rest = self._url.partition("://")
        bucket, _, self._prefix = rest.partition("/")
        self._top = f"{self._scheme}://{bucket}"
        self._store: Any = None

    def list(self) -> Listing:
        listing, self._store = Listing(), self._open()
        with self._explained(self._url):
            objects = self._store.list(self._prefix or None).collect()
            if not objects and PurePosixPath(self._prefix).suffix:  # It names one object.
                objects = [self._store.head(self._prefix)]
        # A console makes a folder as an empty object.
        filled = {found["path"]: found for found in objects if found["size"]}
        rules = ListedRules(self._prefix, lambda key: self._download(key)[0] if key in filled else b"")
        for found in filled.values():
            path = found["path"].removeprefix(f"{self._prefix}/") if found["path"] != self._prefix else ""
            version = f"{found['e_tag'] or found['last_modified'].isoformat()} {found['size']}"
            source = f"{self._top}/{found['path']}"
            self._followed.list_file(
                listing, rules, source, path or PurePosixPath(source).name, version, found["size"]
            )
        return listing

    def fetch(self, item: IngestItem) -> IngestItem:
        assert item.file
        check_size(item.file.size, self._followed.settings)
        data, modified = self._download(item.source.removeprefix(f"{self._top}/"))
        return replace(item, load=bytes_of(data), properties={"modified": modified.isoformat()})

    def _download(self, key: str) -> tuple[bytes, datetime]:
        with self._explained(f"{self._top}/{key}"):
            answer = self._store.get(key)
            facts = answer.meta
            check_size(facts["size"], self._followed.settings)
            return bytes(answer.bytes()), facts["last_modified"]

    def _open(self) -> Any:
        try:
            from obstore.store import from_url

            options = _aws_options(self._url) if self._scheme == "s3" else {}
        except ImportError as error:
            raise MissingExtraError.for_extra("buckets", f"Reading {self._url}") from error
        settings = self._followed.settings
        variables = map(os.environ.get, _ENDPOINT_VARIABLES[self._scheme])
        endpoint = next(filter(None, variables), options.get("endpoint", ""))
        if endpoint and not settings.allow_private_urls:
            checked_addresses(urlsplit(endpoint).hostname or "", f"The endpoint of {self._url}", settings)
        if endpoint:
            options["base_url" if self._scheme == "gs" else "endpoint"] = endpoint
        patience = timedelta(seconds=settings.fetch_timeout)
        client = {"timeout": patience * DOWNLOAD_TIMEOUTS, "read_timeout": patience}
        with self._explained(self._url):
            return from_url(
                self._top,
                client_options=client | {"allow_http": endpoint.startswith("http:")},  # type: ignore[call-overload]
                retry_config={"max_retries": 3, "retry_timeout": patience},
                **options,
            )

    @contextmanager
    def _explained(self, subject: str) -> Iterator[None]:
        """Replace the library's errors, which quote signed URLs and whatever the server answered."""
        from obstore.exceptions import BaseError

        try:
            yield
        except (BaseError, OSError, ValueError) as error:
            said = re.sub(r"https?://\S+", "", str(error).lower().partition("debug source")[0])
            cause = next((text for sign, text in _CAUSES.items() if re.search(sign, said)), _OTHERWISE)
            raise UnavailableError(f"{subject} could not be read. {cause}") from None


def _aws_options(url: str) -> dict[str, Any]:
    """Find credentials as the AWS command line does, since obstore knows no profiles or single sign-on."""
    from botocore.exceptions import BotoCoreError, ClientError
    from botocore.session import Session

    def current() -> dict[str, Any]:
        key, secret, token = credentials.get_frozen_credentials()[:3]
        expiry = datetime.now(UTC) + _CREDENTIALS_LAST
        return {"access_key_id": key, "secret_access_key": secret, "token": token, "expires_at": expiry}

    try:
        session = Session()
        if credentials := session.get_credentials():
            current()
        stated = {
            "region": os.environ.get("AWS_REGION") or session.get_config_variable("region"),
            "endpoint": session.get_scoped_config().get("endpoint_url"),
        }
    except (BotoCoreError, ClientError) as error:
        raise FetchError(
            f"The AWS credentials for {url} cannot be loaded ({type(error).__name__}). "
            "Check them with `aws sts get-caller-identity`."
        ) from None
    access = {"credential_provider": current} if credentials else {"skip_signature": True}
    return {name: value for name, value in stated.items() if value} | access
