"""Ctrl-C and its kin, made to wait for a moment at which the state is whole."""

import contextlib
import signal
import sys
import threading
from collections.abc import Iterator

STOPS = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]
_noted: list[list[int]] = []  # the open `noted` blocks


@contextlib.contextmanager
def noted() -> Iterator[list[int]]:
    """Within the block, a signal to stop is only added to the list that this yields."""
    arrived: list[int] = []
    if threading.current_thread() is not threading.main_thread():
        yield arrived  # Python interrupts only the main thread
        return
    heeded = [number for number in STOPS if signal.getsignal(number) != signal.SIG_IGN]  # nohup
    earlier = {number: signal.signal(number, lambda n, _: arrived.append(n)) for number in heeded}
    _noted.append(arrived)
    try:
        yield arrived
    finally:
        _noted.pop()
        for number, handler in earlier.items():
            signal.signal(number, handler)


@contextlib.contextmanager
def postponed() -> Iterator[None]:
    """A signal that arrives within the block takes effect at its end."""
    if _noted:
        yield
        return
    with noted() as arrived:
        yield
    if arrived:
        signal.raise_signal(arrived[0])


def exit_cleanly_when_stopped() -> None:
    """Let SIGTERM and SIGHUP unwind the program, as Ctrl-C does, in place of killing it."""
    if threading.current_thread() is threading.main_thread():
        for number in STOPS:
            if signal.getsignal(number) == signal.SIG_DFL:
                signal.signal(number, lambda n, _: sys.exit(128 + n))
