"""Turn a brain's state into the files of a checkpoint, and back."""

import io
import json
import tempfile
from pathlib import Path
from typing import Any

import h5py
import hdf5plugin
import numpy as np

from brain.backend.tensorflow import tf
from brain.checkpoint.run_folder import STATE_FILE, TENSORFLOW_PREFIX, Files
from brain.errors import DivergedError

Variables = dict[str, list[tf.Variable]]
CHUNK_BYTES = 1 << 20


# TensorFlow reads a path as a glob pattern, so `run[1]` would mean `run1` to it.
# It therefore works in a scratch folder, and only we touch the run's.
def variables_to_files(variables: Variables, step: int) -> Files:
    if not all(np.isfinite(each.numpy()).all() for group in variables.values() for each in group):
        raise DivergedError(
            "The weights are no longer finite, so they were not saved. The checkpoints are "
            "untouched. Try a lower learning_rate, or smaller rewards."
        )
    with tempfile.TemporaryDirectory() as scratch:
        manager = tf.train.CheckpointManager(_checkpoint(variables, step), scratch, 1)
        try:
            manager.save(checkpoint_number=0)
        except tf.errors.OpError as error:
            raise OSError(error.message) from error
        return {path.name: path.read_bytes() for path in Path(scratch).iterdir()}


def restore_variables(variables: Variables, files: Files) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        for name, data in files.items():
            if name.startswith(TENSORFLOW_PREFIX):
                Path(scratch, name).write_bytes(data)
        _checkpoint(variables, 0).restore(f"{scratch}/{TENSORFLOW_PREFIX}").assert_consumed()


def _checkpoint(variables: Variables, step: int) -> tf.train.Checkpoint:
    return tf.train.Checkpoint(step=tf.Variable(step, dtype=tf.int64), **variables)


def state_to_files(state: dict[str, Any]) -> Files:
    """Nested dicts become HDF5 groups, arrays datasets, and all else JSON."""

    def write(group: h5py.Group, values: dict[str, Any]) -> None:
        for name, value in values.items():
            if isinstance(value, dict):
                write(group.create_group(name), value)
            elif not isinstance(value, np.ndarray):
                group.attrs[name] = json.dumps(value, default=lambda number: number.item())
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
        values = {name: json.loads(text) for name, text in group.attrs.items()}
        for name, item in group.items():
            values[name] = read(item) if isinstance(item, h5py.Group) else item[...]
        return values

    with h5py.File(io.BytesIO(files[STATE_FILE])) as file:
        return read(file)
