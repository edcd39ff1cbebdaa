"""Turn a brain's state into the files of a checkpoint, and back."""

import contextlib
import io
import json
import uuid
from collections.abc import Iterator
from typing import Any

import h5py
import hdf5plugin
import numpy as np

from brain.backend.tensorflow import tf
from brain.checkpoint.run_folder import STATE_FILE, TENSORFLOW_FILES, TENSORFLOW_PREFIX, Files
from brain.errors import DivergedError

Variables = dict[str, list[tf.Variable]]
CHUNK_BYTES = 1 << 20


@contextlib.contextmanager
def _scratch() -> Iterator[str]:
    """A folder in TensorFlow's memory. Only we touch the disk.

    TensorFlow reads a path as a glob pattern, and on Windows mistakes letters beyond ASCII.
    """
    folder = f"ram://{uuid.uuid4().hex}"
    try:
        yield folder
    finally:
        for path in tf.io.gfile.glob(f"{folder}/*"):
            tf.io.gfile.remove(path)


def variables_to_files(variables: Variables, step: int) -> Files:
    if not all(np.isfinite(each.numpy()).all() for group in variables.values() for each in group):
        raise DivergedError(
            "The weights are no longer finite, so they were not saved. The checkpoints are "
            "untouched. Try a lower learning_rate."
        )
    with _scratch() as scratch:
        checkpoint = _checkpoint(variables, step)
        checkpoint.save_counter.assign(1)  # `restore` expects one
        checkpoint.write(f"{scratch}/{TENSORFLOW_PREFIX}")
        files = {"checkpoint": f'model_checkpoint_path: "{TENSORFLOW_PREFIX}"\n'.encode()}
        for name in TENSORFLOW_FILES:
            with tf.io.gfile.GFile(f"{scratch}/{name}", "rb") as file:
                files[name] = file.read()
        return files


def restore_variables(variables: Variables, files: Files) -> None:
    with _scratch() as scratch:
        for name in TENSORFLOW_FILES:
            with tf.io.gfile.GFile(f"{scratch}/{name}", "wb") as file:
                file.write(files[name])
        _checkpoint(variables, 0).restore(f"{scratch}/{TENSORFLOW_PREFIX}").assert_consumed()


def _checkpoint(variables: Variables, step: int) -> tf.train.Checkpoint:
    return tf.train.Checkpoint(step=tf.Variable(step, dtype=tf.int64), **variables)


def state_to_files(state: dict[str, Any]) -> Files:
    """Nested dicts become HDF5 groups, arrays datasets, and all else JSON."""

    def write(group: h5py.Group, values: dict[str, Any]) -> None:
        for name, value in values.items():
            if not isinstance(name, str) or "/" in name or name in ("", "."):
                raise TypeError(f"the key {name!r} is not a plain name")
            if isinstance(value, dict):
                write(group.create_group(name), value)
            elif not isinstance(value, np.ndarray):
                group.attrs[name] = json.dumps(value, default=_plain_number)
            elif value.nbytes < CHUNK_BYTES:
                group[name] = value
            else:
                chunks = (max(1, CHUNK_BYTES // value[0].nbytes), *value.shape[1:])
                group.create_dataset(name, data=value, chunks=chunks, **hdf5plugin.Zstd(1))

    buffer = io.BytesIO()
    with h5py.File(buffer, "w") as file:
        write(file, state)
    return {STATE_FILE: buffer.getvalue()}


def _plain_number(value: Any) -> Any:
    if not isinstance(value, np.generic):
        raise TypeError(f"it holds a {type(value).__name__} that is no JSON value")
    return value.item()


def state_from_files(files: Files) -> dict[str, Any]:
    def read(group: h5py.Group) -> dict[str, Any]:
        values = {name: json.loads(text) for name, text in group.attrs.items()}
        for name, item in group.items():
            values[name] = read(item) if isinstance(item, h5py.Group) else item[...]
        return values

    with h5py.File(io.BytesIO(files[STATE_FILE])) as file:
        return read(file)
