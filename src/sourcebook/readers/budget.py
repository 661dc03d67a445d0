"""The limits that a file shares with all the files inside it."""

from dataclasses import dataclass

from sourcebook.errors import TooLargeError

MAX_DEPTH = 5
MAX_INNER_FILES = 10_000
MB = 1024 * 1024


class OverBudgetError(TooLargeError):
    """Refuses the outermost file, whereas any other error in an inner file is only a gap."""


def too_deeply_packed() -> OverBudgetError:
    return OverBudgetError(
        f"It holds files inside files deeper than the limit of {MAX_DEPTH} levels. Unpack it first."
    )


def too_many_files() -> OverBudgetError:
    return OverBudgetError(f"It holds more than the limit of {MAX_INNER_FILES:,} files. Unpack it first.")


@dataclass(slots=True)
class Budget:
    """Counts the files and bytes that have been unpacked, at every depth together."""

    max_expanded_mb: float
    files: int = 0
    size: int = 0

    @property
    def bytes_left(self) -> int:
        return int(self.max_expanded_mb * MB) - self.size

    def admit(self, size: int, depth: int) -> None:
        """Count a file of `size` bytes that lies inside `depth` others."""
        self.files += 1
        if depth > MAX_DEPTH:
            raise too_deeply_packed()
        if self.files > MAX_INNER_FILES:
            raise too_many_files()
        self.expand(size)

    def expand(self, size: int) -> None:
        self.size += size
        if self.bytes_left < 0:
            raise OverBudgetError(
                f"It expands to more than the limit of {self.max_expanded_mb:g} MB. "
                "Raise SOURCEBOOK_MAX_EXPANDED_MB to read it."
            )
