"""A remote caller's background jobs: uploads, URLs and reindexing."""

from pathlib import PureWindowsPath
from typing import Any, BinaryIO

from sourcebook.backends.store import jobs
from sourcebook.backends.store.rows import UPLOAD_PREFIX
from sourcebook.core.jobs.inputs import ReadRequest
from sourcebook.core.jobs.runner import JobRunner
from sourcebook.core.jobs.uploads import IfExists, place_upload
from sourcebook.ingest.addresses import parse_url, shown
from sourcebook.ingest.items import labels_of
from sourcebook.interfaces.tenants.access_control import AccessGuard
from sourcebook.readers import format_of
from sourcebook.records import Job
from sourcebook.text.limits import check_name


class TenantJobs:
    """Labels and passwords are as for `Sourcebook.add`. Input that is plainly wrong starts no job."""

    def __init__(self, guard: AccessGuard, runner: JobRunner) -> None:
        self._guard, self._runner, self._corpus = guard, runner, guard.services.corpus

    def get(self, job_id: str) -> Job:
        with self._guard.reading() as sanitize:
            namespace = self._guard.token.namespace
            return sanitize.job(jobs.get(self._corpus.database, namespace, job_id, self._corpus.limit))

    def start_upload(
        self,
        name: str,
        file: BinaryIO,
        *,
        if_exists: IfExists = "update",
        embed: bool,
        passwords: list[str],
        **labels: Any,
    ) -> Job:
        with self._guard.writing() as sanitize:
            name = PureWindowsPath(check_name("The file name", name)).name
            if limit := self._corpus.limit:
                name = limit.upload_id(name)
            data = file.read()
            format_of(name, lambda: data)
            with self._corpus.read() as view:
                name, given = place_upload(view, name, data, labels_of(**labels), if_exists)
            request = ReadRequest(given, embed, passwords, data=data)
            return sanitize.job(self._runner.submit(self._corpus, UPLOAD_PREFIX + name, request))

    def start_url(
        self,
        url: str,
        *,
        scope_token: str | None,
        site: bool = False,
        embed: bool,
        passwords: list[str],
        **labels: Any,
    ) -> Job:
        with self._guard.fetching() as sanitize:
            target = parse_url(url)
            request = ReadRequest(labels_of(**labels), embed, passwords, str(target), scope_token, site=site)
            return sanitize.job(self._runner.submit(self._corpus, shown(target), request))

    def start_reindex(self, doc_id: str | None, passwords: list[str]) -> Job:
        with self._guard.writing() as sanitize:
            name = "every document" if doc_id is None else check_name("doc_id", doc_id)
            request = ReadRequest({}, True, passwords, doc_id=doc_id)
            return sanitize.job(self._runner.submit(self._corpus, jobs.REREAD_PREFIX + name, request))
