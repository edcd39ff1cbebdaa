"""TensorFlow and Keras, loaded quietly, and the device that they run on."""

import atexit
import contextlib
import gc
import os
import sys
import tempfile
from collections.abc import Iterator
from typing import Any

import numpy as np

from brain.errors import UserError

__all__ = ["ONE_CORE", "choose_device", "device", "keras", "on_device", "tf"]


@contextlib.contextmanager
def _quiet_unless_it_fails() -> Iterator[None]:
    # TensorFlow's C++ writes its greetings straight to descriptor 2, before any logger exists.
    with tempfile.TemporaryFile() as noise:
        stderr = os.dup(2)
        os.dup2(noise.fileno(), 2)
        try:
            try:
                yield
            finally:
                os.dup2(stderr, 2)
                os.close(stderr)
        except Exception:
            noise.seek(0)
            sys.stderr.write(noise.read().decode(errors="replace"))
            raise


@contextlib.contextmanager
def _kept_for_good() -> Iterator[None]:
    """Or Python would search the 600,000 new objects for garbage again and again."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        atexit.register(gc.unfreeze)  # or a file that a script left open would never be written
        if was_on:
            gc.enable()


@contextlib.contextmanager
def _hidden(*packages: str) -> Iterator[None]:
    """Keras spends a tenth of our start-up on these, for galleries that we never ask it for."""
    unloaded: dict[str, Any] = dict.fromkeys(set(packages) - sys.modules.keys())
    sys.modules.update(unloaded)  # to import a None fails
    try:
        yield
    finally:
        for name in unloaded:
            del sys.modules[name]


os.environ["KERAS_BACKEND"] = "tensorflow"
os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "2")  # errors still show
os.environ.setdefault("TF_FORCE_GPU_ALLOW_GROWTH", "true")
# Our operations are too small to gain from being split. With one thread each, sums are also
# added in the same order on any number of cores, which an exact resume needs.
os.environ.setdefault("TF_NUM_INTRAOP_THREADS", "1")
ONE_CORE = os.environ.get("TF_NUM_INTEROP_THREADS") == "1"  # then we start no thread either

with _quiet_unless_it_fails(), _kept_for_good(), _hidden("matplotlib", "IPython"):
    import keras
    import tensorflow as tf

    HAS_GPU = bool(tf.config.get_visible_devices("GPU"))  # the search for one is noisy too

# TF32 keeps 10 bits of a number, which changes some decisions: a GPU must play as a CPU does.
tf.config.experimental.enable_tensor_float_32_execution(False)
_wanted = "auto"
# Having once freed so large a block, glibc stops giving back the smaller ones that each update
# needs again. That is worth up to a third of an update's time.
np.empty(30_000_000, np.uint8)


def choose_device(wanted: str) -> None:
    """Where the networks that are made from now on will run: "auto", "cpu" or "gpu"."""
    global _wanted
    if wanted == "gpu" and not HAS_GPU:
        raise UserError(
            "--device gpu: TensorFlow finds no GPU. Use --device cpu, or install "
            "tensorflow[and-cuda] (Linux or WSL)."
        )
    _wanted = wanted


def device() -> str:
    return "GPU" if HAS_GPU and _wanted != "cpu" else "CPU"


def on_device() -> contextlib.AbstractContextManager:
    """Make weights and graphs within this. A GPU that is in use can no longer be hidden."""
    return tf.device("/CPU:0") if HAS_GPU and _wanted == "cpu" else contextlib.nullcontext()
