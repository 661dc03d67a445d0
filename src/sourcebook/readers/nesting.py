"""The error for markup that is nested so deeply that its parser would silently drop the rest."""

from sourcebook.errors import TooLargeError
from sourcebook.readers.base import ReadOptions


def too_deep(options: ReadOptions, *, raisable: bool = True) -> TooLargeError:
    """Return the error. Pass `raisable=False` if Python's own stack ran out, as no setting helps then."""
    if not raisable:
        return TooLargeError("Its markup is nested too deeply to read. Flatten it, or close its open tags.")
    return TooLargeError(
        f"Its markup is nested more than {options.max_nesting:,} levels deep. "
        "Raise SOURCEBOOK_MAX_NESTING to read it."
    )
