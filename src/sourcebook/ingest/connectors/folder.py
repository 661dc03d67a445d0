"""A local folder, or a single file."""

from dataclasses import dataclass

from sourcebook.ingest.change_detection import RootScan
from sourcebook.ingest.connectors.protocol import Listing
from sourcebook.ingest.items import IngestItem, Labels


@dataclass(frozen=True, slots=True)
class Folder:
    """A file's version is its size and times. The scan comes first, since a file may move between roots."""

    scan: RootScan
    given: Labels

    def list(self) -> Listing:
        return Listing(list(self.scan.items(self.given)), self.scan.listing.skipped, self.scan.listing.failed)

    def fetch(self, item: IngestItem) -> IngestItem:
        return item  # It is opened when the pipeline is ready for it.
