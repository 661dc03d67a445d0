"""What can happen to a file."""

from random import Random


def delete(path):
    path.unlink()


def truncate(path):
    with path.open("r+b") as file:
        file.truncate(path.stat().st_size // 3)


def garble(path):
    """Only the middle, so that the file still opens."""
    size = path.stat().st_size
    with path.open("r+b") as file:
        file.seek(size // 4)
        file.write(Random(0).randbytes(size // 2))
