"""Numba turns loops over pixels into machine code, and keeps that code between runs."""

from typing import Any

from numba import njit


def machine_code(function: Any) -> Any:
    try:
        return njit(cache=True, nogil=True)(function)
    except RuntimeError:  # there is no folder to keep it in, as on a school's computer
        return njit(nogil=True)(function)
