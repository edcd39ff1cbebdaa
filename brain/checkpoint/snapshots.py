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
ORDER = "/order"  # of a dict's keys, which HDF5 would sort
CONTAINERS: dict[str, Any] = {"$tuple": tuple, "$set": set, "$frozenset": frozenset, "$dict": dict}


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
        group.attrs[ORDER] = json.dumps(list(values))
        for name, value in values.items():
            if isinstance(value, dict) and all(map(_is_plain_name, value)):
                write(group.create_group(name), value)
            elif not isinstance(value, np.ndarray):
                group.attrs[name] = json.dumps(_tagged(value))
            elif value.nbytes < CHUNK_BYTES:
                group[name] = value
            else:
                chunks = (max(1, CHUNK_BYTES // value[0].nbytes), *value.shape[1:])
                group.create_dataset(name, data=value, chunks=chunks, **hdf5plugin.Zstd(1))

    buffer = io.BytesIO()
    with h5py.File(buffer, "w") as file:
        write(file, state)
    return {STATE_FILE: buffer.getvalue()}


def state_from_files(files: Files) -> dict[str, Any]:
    def read(group: h5py.Group) -> dict[str, Any]:
        values = {k: json.loads(text, object_hook=_untagged) for k, text in group.attrs.items()}
        for name, item in group.items():
            values[name] = read(item) if isinstance(item, h5py.Group) else item[...]
        return dict.fromkeys(values.pop(ORDER, ())) | values

    with h5py.File(io.BytesIO(files[STATE_FILE])) as file:
        return read(file)


def _is_plain_name(key: Any) -> bool:
    return isinstance(key, str) and "/" not in key and key not in ("", ".")


def _tagged(value: Any) -> Any:
    """JSON alone would give a tuple back as a list, and the key 1 as "1"."""
    if isinstance(value, np.generic):
        return {"$number": [value.dtype.str, value.item()]}
    if isinstance(value, list):
        return [_tagged(each) for each in value]
    for tag, kind in CONTAINERS.items():
        if isinstance(value, kind):
            return {tag: _tagged(list(value.items() if isinstance(value, dict) else value))}
    if not isinstance(value, str | int | float | None):
        raise TypeError(f"it holds a {type(value).__name__} that is no JSON value")
    return value


def _untagged(value: dict[str, Any]) -> Any:
    match list(value.items()):
        case [("$number", [kind, number])]:
            return np.dtype(kind).type(number)
        case [(tag, items)] if tag in CONTAINERS:
            return CONTAINERS[tag](items)
    return value
