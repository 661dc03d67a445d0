"""`/api/v2/knowledge`: files and URLs, which are read by jobs."""

from typing import Annotated, Any

from fastapi import Form, Request, UploadFile
from pydantic import ConfigDict, Field, Json

from sourcebook.core.jobs.uploads import IfExists
from sourcebook.errors import InvalidArgumentError
from sourcebook.interfaces.http import bodies
from sourcebook.interfaces.http.knowledge import PREFIX
from sourcebook.interfaces.http.routing import Requester, router
from sourcebook.records import IngestReport, Job, UrlPreview

routes = router(PREFIX)
UPLOAD_PATH = f"{PREFIX}/upload"

_OPTIONS = {*bodies.Ingest.model_fields, "metadata"} - set(bodies.Scoped.model_fields)


class UploadForm(bodies.Ingest):
    model_config = ConfigDict(strict=False)  # A form has only strings.

    file: UploadFile = Field(description="The last part of its name becomes the `doc_id`.")
    metadata: Json[dict[str, Any]] | None = None
    if_exists: IfExists = Field(
        default="update",
        description="If another file was uploaded under this name: `update` it and keep its labels, "
        "`replace` it and drop them, `keep_both` by numbering the new name, or `fail` with 409.",
    )


@routes.post("/upload", status_code=202)
async def upload(
    body: Annotated[UploadForm, Form(media_type="multipart/form-data")], caller: Requester, request: Request
) -> Job:
    """Start reading a file. By default it is a new version of an earlier upload of that name."""
    if len((await request.form()).getlist("file")) > 1:  # The form's model would keep only the last.
        raise InvalidArgumentError("An upload holds one `file`. Send a request for each.")
    name = (body.file.filename or "").replace("%22", '"')  # How a form spells a quotation mark.
    options = body.model_dump(include={*_OPTIONS, "if_exists"})
    return await caller.write(body, lambda book: book.jobs.start_upload(name, body.file.file, **options))


@routes.post("/add-url", status_code=202)
async def add_url(body: bodies.AddUrl, caller: Requester) -> Job:
    """Start reading a URL, its `site`, or with a `scope_token` the pages that its preview showed."""
    options = body.model_dump(include={*_OPTIONS, "url", "scope_token", "site"})
    return await caller.write(body, lambda book: book.jobs.start_url(**options))


@routes.post("/preview-url")
async def preview_url(body: bodies.PreviewUrl, caller: Requester) -> UrlPreview:
    """A page's same-site links, with the token that lets this namespace crawl exactly those."""
    return await caller.run(caller.pools.fetching, body, lambda book: book.preview(body.url, site=body.site))


@routes.post("/remove")
async def remove(body: bodies.Remove, caller: Requester) -> IngestReport:
    """Forget a failed upload or URL, or delete a document and wipe its text from the index files."""
    return await caller.write(body, lambda book: book.remove(body.target))


@routes.post("/job")
async def job(body: bodies.GetJob, caller: Requester) -> Job:
    """A job's progress, and at its end the report or the error."""
    return await caller.read(body, lambda book: book.jobs.get(body.job_id))
