"""Writing files so that a crash, or another program that has them open, loses nothing."""

import itertools
import os
from pathlib import Path

import tenacity

# Windows refuses to rename what another program has open, as an antivirus has for a moment.
patiently = tenacity.retry(
    retry=tenacity.retry_if_exception_type(PermissionError),
    wait=tenacity.wait_exponential(0.02),
    stop=tenacity.stop_after_attempt(8),
    reraise=True,
)


def write_file(path: Path, data: bytes) -> None:
    """Return only when the data is on the disk."""
    with path.open("wb") as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())


def replace_file(path: Path, data: bytes) -> None:
    """A reader, or a crash, finds the old file or the new one, and never a mixture."""
    partial = path.with_name(path.name + ".partial")
    try:
        write_file(partial, data)
        patiently(partial.replace)(path)
    finally:
        partial.unlink(missing_ok=True)


def set_aside(path: Path) -> str:
    """Rename what could not be read, so that it is neither used nor deleted."""
    return path.rename(free_name(path, ".damaged-")).name


def free_name(path: Path, tag: str) -> Path:
    names = (path.with_name(f"{path.name}{tag}{n}") for n in itertools.count(1))
    return next(name for name in names if not name.exists())
