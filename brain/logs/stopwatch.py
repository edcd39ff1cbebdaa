"""A clock that stands still while the computer sleeps."""

import time

LONGEST_PAUSE = 2.0  # seconds


class Stopwatch:
    """Read it often. A long pause between two readings, with next to no work done, is sleep."""

    def __init__(self, seconds: float = 0.0) -> None:
        self._seconds, self._read_at, self._worked = seconds, time.monotonic(), time.process_time()

    @property
    def seconds(self) -> float:
        now, worked = time.monotonic(), time.process_time()
        pause, work = now - self._read_at, worked - self._worked
        slept = pause > LONGEST_PAUSE + 10 * work
        self._seconds += work if slept else pause
        self._read_at, self._worked = now, worked
        return self._seconds
