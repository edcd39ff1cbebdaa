"""Messages and progress, all on stderr."""

import contextlib
import logging
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from rich import progress
from rich.console import Console, Group
from rich.live import Live
from rich.text import Text

console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)
PLAIN_LINE_SECONDS = 10
Report = Callable[..., None]


def say(message: str) -> None:
    """Control characters, which a shared run could hold, are shown and not obeyed."""
    safe = (c if c.isprintable() or c == "\n" else ascii(c)[1:-1] for c in message)
    with contextlib.suppress(OSError):  # the terminal may be gone
        console.print("".join(safe))


class Messages(logging.Handler):
    """Shows what the brain and the runner log, and keeps it for a run's train.log."""

    def __init__(self) -> None:
        super().__init__()
        self.setFormatter(logging.Formatter("%(asctime)s %(message)s", "%Y-%m-%d %H:%M:%S"))
        self._unwritten: list[str] = []
        self._file: Path | None = None

    def emit(self, record: logging.LogRecord) -> None:
        if record.levelno > logging.DEBUG:
            say(record.getMessage())
        self._unwritten.append(self.format(record) + "\n")
        self.write_to(self._file)

    def write_to(self, path: Path | None) -> None:
        self._file = path
        if path:  # a full disk is for the next save to report
            with contextlib.suppress(OSError), path.open("a", encoding="utf-8") as file:
                file.writelines(self._unwritten)
                self._unwritten.clear()


@contextlib.contextmanager
def messages() -> Iterator[Messages]:
    handler, loggers = Messages(), [logging.getLogger(name) for name in ("brain", "runner")]
    logging.getLogger("matplotlib").setLevel(logging.ERROR)  # it frets about its cache of fonts
    for logger in loggers:
        logger.setLevel(logging.DEBUG)
        logger.addHandler(handler)
        logger.propagate = False
    try:
        yield handler
    finally:
        for logger in loggers:
            logger.removeHandler(handler)
            logger.propagate = True


@contextlib.contextmanager
def progress_display(title: str) -> Iterator[Report]:
    """Yields `report(share_done, text)`: a live bar on a terminal, and plain lines elsewhere."""
    live = console.is_terminal
    bar = progress.Progress(title, progress.BarColumn(), progress.TaskProgressColumn())
    task, shown_at = bar.add_task(title, total=1), time.monotonic()
    display = Live(console=console, auto_refresh=False, transient=True, redirect_stdout=False)

    def report(share_done: float, text: str = "") -> None:
        nonlocal shown_at
        if time.monotonic() - shown_at < (0.2 if live else PLAIN_LINE_SECONDS):
            return
        shown_at = time.monotonic()
        if live:
            bar.update(task, completed=share_done)
            with contextlib.suppress(OSError):
                display.update(Group(bar.get_renderable(), Text(text)), refresh=True)
        else:
            say(f"{title} {share_done:.0%}  " + text.replace("\n", "  "))

    if live:
        display.start()
    try:
        yield report
    finally:
        with contextlib.suppress(OSError):
            display.stop()
