"""Numba turns the rules into machine code, and keeps that code between runs."""

import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

from numba import njit

_SOURCES = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.rglob("[!.]*.py")))
_DIGEST = hashlib.sha256(_SOURCES).hexdigest()[:8]


def compiled(**options: Any) -> Callable[[Any], Any]:
    """`numba.njit`, with a cache that an edit to any file of this package makes out of date."""

    def decorate(function: Any) -> Any:
        # Numba only checks the function's own file. But this name is that of the cache's file.
        function.__qualname__ += f"_{_DIGEST}"
        try:
            return njit(cache=True, **options)(function)
        except RuntimeError:  # there is no folder to keep it in, as on a school's computer
            return njit(**options)(function)

    return decorate
