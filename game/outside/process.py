"""A process for one copy of a game, as the trainer sees it. guest/ is what runs in it."""

import contextlib
import os
import pickle
import subprocess
import sys
import weakref
from multiprocessing.shared_memory import SharedMemory
from typing import Any

import numpy as np

from game.errors import GameCrashedError, GameError
from game.files import ROOT

START = "import sys; sys.path.insert(0, sys.argv[1]); from game.outside.guest import serving"
VARIABLES = {
    "SDL_VIDEODRIVER": "dummy",
    "SDL_AUDIODRIVER": "dummy",
    "SDL_NO_SIGNAL_HANDLERS": "1",
    "PYTHONHASHSEED": "0",  # so that a set has the same order in every run
    "OPENBLAS_NUM_THREADS": "1",
}


class Process:
    """It is asked through one pipe and answers through another. Its screen is in shared memory."""

    def __init__(self) -> None:
        self._child: Any = subprocess.Popen(
            [sys.executable, "-P", "-c", f"{START}; serving.serve()", str(ROOT)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | VARIABLES,
        )
        self.stop = weakref.finalize(self, _stop, self._child)
        self.is_idle = True

    def ask(self, method: str, *arguments: Any) -> None:
        self.is_idle = False
        with contextlib.suppress(OSError):  # that it has died is for `answer` to say
            self._child.stdin.write(pickle.dumps((method, arguments)))
            self._child.stdin.flush()

    def answer(self) -> Any:
        try:
            kind, answer, layout = pickle.load(self._child.stdout)  # only our own child writes it
        except EOFError, pickle.UnpicklingError:
            status = self._child.wait()
            raise GameCrashedError(f"The game's process died, with status {status}.") from None
        if kind != "answer":
            raise (GameError if kind == "mistake" else GameCrashedError)(answer)
        if layout:
            name, *self._layout = layout
            self._memory = SharedMemory(name, track=False)
            self._memory.unlink()  # it lasts while it is in use, and leaves nothing after a kill
        self.is_idle = True
        return answer

    def pixels(self) -> np.ndarray:
        """Good until the next `ask`."""
        shape, kind, is_turned = self._layout
        pixels = np.ndarray(shape, kind, self._memory.buf)
        return pixels.swapaxes(0, 1) if is_turned else pixels


def _stop(child: Any) -> None:
    child.kill()
    for pipe in (child.stdin, child.stdout):
        with contextlib.suppress(OSError):
            pipe.close()
    child.wait()
