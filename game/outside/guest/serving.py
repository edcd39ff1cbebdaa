"""The loop of a game's process: do what the trainer asks, and answer. It ends with the trainer."""

import faulthandler
import os
import pickle
import signal
import sys
import threading
import traceback
import warnings
from functools import partial
from multiprocessing.shared_memory import SharedMemory
from pathlib import Path
from time import sleep  # the real one
from typing import Any

import numpy as np
import pygame

from game.errors import GameError
from game.files import ROOT
from game.outside.guest import loading, pixels, probe, script_probe
from game.outside.guest.class_env import FrameStepEnv
from game.outside.guest.gym_env import GymEnv
from game.outside.guest.script_env import ScriptEnv
from game.outside.guest.source import Source
from game.outside.guest.world import FRAME_MS, world

# Seconds without an answer after which a game hangs: in a step, in all else, and after Ctrl-C.
STEP_PATIENCE, PATIENCE, SHORT_PATIENCE = 10, 60, 2
TICK = 0.5
MOST_FRAMES = 5000  # that a class may show between two of its steps


class Server:
    def __init__(self) -> None:
        self._requests, self._answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
        nowhere = os.open(os.devnull, os.O_RDWR)  # for what the game prints
        os.dup2(nowhere, 0)
        os.dup2(nowhere, 1)
        sys.stdout.reconfigure(errors="replace")  # type: ignore[union-attr]
        self._env: Any = None
        self._memory: SharedMemory | None = None
        self._layout: tuple[Any, ...] = ()
        self._patience, self._waited, self._is_stopping = np.inf, 0.0, False

    def serve(self) -> None:
        for name in ("SIGINT", "SIGTERM", "SIGHUP"):  # the trainer gets them too, and saves first
            if hasattr(signal, name):
                signal.signal(getattr(signal, name), self._note_stop)
        threading.Thread(target=self._watch, daemon=True).start()
        warnings.simplefilter("ignore")  # the game's, which every process would repeat
        world.install()
        pygame.surfarray.array3d = pixels.array3d
        while True:
            try:
                method, arguments = pickle.load(self._requests)
            except EOFError, OSError:
                os._exit(0)
            self._waited, self._patience = 0, STEP_PATIENCE if method == "step" else PATIENCE
            try:
                answer = "answer", *self._do(method, arguments)
            except GameError as error:
                answer = "mistake", str(error), None
            except BaseException as error:
                stack = traceback.extract_tb(
                    None if type(error) is SyntaxError else error.__traceback__
                )
                cause = "".join(traceback.format_exception_only(error)).rstrip()
                answer = "crash", f"The game crashed here:\n{_its_lines(stack)}{cause}", None
            self._patience = np.inf
            self._send(answer)

    def _do(self, method: str, arguments: tuple) -> tuple[Any, Any]:
        if method in ("try_out", "begin"):
            if isinstance(self._env, ScriptEnv):
                self._env.stop()
            self._env, source = None, Source(**arguments[0])
            make = partial(loading.make_game, source)
            world.on_frame = world.on_idle = self._count_frame
            if method == "try_out" and source.is_script:
                return script_probe.try_out(source), None
            if method == "try_out":
                return probe.try_out(source, make), None
            kind = FrameStepEnv if source.has_frame_step else GymEnv
            seed = arguments[1]
            self._env = ScriptEnv(source, seed) if source.is_script else kind(source, make, seed)
            method, arguments = "status", ()
        is_shown = method == "export_state" or (method == "reset" and self._env.has_restarted)
        answer = getattr(self._env, method)(*arguments)
        return answer, None if is_shown else self._show(self._env.render())

    def _count_frame(self, waits: Any) -> None:
        world.wait(FRAME_MS if waits is True else 0)
        world.frames += 1
        if world.frames > MOST_FRAMES:
            raise GameError(
                "The game waits for a person, or runs a loop of its own. Put that under `if "
                '__name__ == "__main__":`, or name no class and play it as a plain script.'
            )

    def _show(self, picture: Any) -> tuple[Any, ...] | None:
        """Copy it to the shared memory. Returns how to find it there, if that has changed."""
        array = pixels.as_array(picture)
        is_turned = array.strides[0] < array.strides[1]  # NumPy is slow to copy it upright
        array = array.swapaxes(0, 1) if is_turned else array
        layout, news = (array.shape, array.dtype.str, is_turned), None
        if layout != self._layout or not self._memory:
            self._memory = SharedMemory(create=True, size=array.nbytes, track=False)
            self._layout, news = layout, (self._memory.name, *layout)
        np.ndarray(array.shape, array.dtype, self._memory.buf)[...] = array
        return news

    def _send(self, answer: tuple) -> None:
        try:
            self._answers.write(pickle.dumps(answer))
            self._answers.flush()
        except OSError:  # the trainer is gone
            os._exit(0)

    def _note_stop(self, *_: Any) -> None:
        self._is_stopping = True

    def _watch(self) -> None:
        """It counts its own ticks, since the clock also runs while a laptop sleeps."""
        parent = os.getppid()
        while os.getppid() == parent:
            # If the game hangs inside a library, this thread never runs again. That one does.
            faulthandler.dump_traceback_later(PATIENCE, exit=True)
            sleep(TICK)
            self._waited += TICK
            is_urgent = self._is_stopping and self._patience < np.inf
            if self._waited > (SHORT_PATIENCE if is_urgent else self._patience):
                stack = traceback.extract_stack(
                    sys._current_frames()[threading.main_thread().ident or 0]
                )
                said = f"{_its_lines(stack)}It has not answered for {self._waited:.0f} seconds."
                self._send(("crash", f"The game hangs here:\n{said}", None))
                break
        os._exit(0)


def _its_lines(stack: traceback.StackSummary) -> str:
    its = [each for each in stack if not Path(each.filename).is_relative_to(ROOT / "game")]
    return "".join(
        traceback.format_list([each for each in its if each.filename[0] != "<"] or stack)
    )


def serve() -> None:
    Server().serve()
