"""Networks as Keras's own files, out and back in.

Each also carries, where Keras does not look, what the network says about itself.
"""

import io
import json
import tempfile
import warnings
import zipfile
from pathlib import Path

import h5py
import numpy as np

from brain import UserError
from brain.building import build_model
from brain.checkpoint import structure
from brain.checkpoint.files import replace_file
from brain.checkpoint.metadata import Metadata
from brain.checkpoint.saved_network import FAULTS, SavedNetwork
from brain.q_function import QFunction
from runner.config import RunConfig

LABEL = "brain_dqn.npz"


def export(network: SavedNetwork, q_function: QFunction, out: Path) -> None:
    label = network._replace(weights=[]).to_bytes()
    with tempfile.TemporaryDirectory() as scratch:
        written = Path(scratch, out.name)
        if out.suffix == ".keras":
            q_function.whole_model().save(written)
            with zipfile.ZipFile(written, "a") as archive:
                archive.writestr(LABEL, label)
        else:
            q_function.model.save_weights(written)
            with h5py.File(written, "a") as file:
                file[LABEL] = np.frombuffer(label, np.uint8)
        replace_file(out, written.read_bytes())


def read(path: Path, config: RunConfig) -> SavedNetwork:
    """A file without our label must hold the network that `config` describes."""
    script, actions = config.script, len(config.script.games.action_names)
    own = script.network is not None
    expected = Metadata(actions=actions, settings=config.settings, own_network=own)
    try:
        label, their_steps = _label_and_steps(path)
        network = SavedNetwork.from_file(io.BytesIO(label)) if label else SavedNetwork(expected, [])
        model = build_model(network.metadata, script.network)
        ours = _outline(structure.describe(model))
        if their_steps and _outline(their_steps)[: len(ours)] != ours:
            raise ValueError("other layers")
        # Only the weights are loaded. The file's own description of a model could run code.
        with warnings.catch_warnings(action="ignore"):  # a mismatch warns before it raises
            model.load_weights(path)
    except UserError:
        raise
    except (*FAULTS, zipfile.BadZipFile) as error:
        raise UserError(
            f"{path} is damaged, or holds another network than this run's settings describe. "
            "Use the same game, recipe and settings as the run that exported it."
        ) from error
    loaded = network._replace(weights=model.get_weights())
    return SavedNetwork.from_file(io.BytesIO(loaded.to_bytes()))  # with all its checks


def _label_and_steps(path: Path) -> tuple[bytes, structure.Structure]:
    if path.suffix != ".keras":
        with h5py.File(path) as file:
            return file[LABEL][...].tobytes() if LABEL in file else b"", []
    with zipfile.ZipFile(path) as archive:
        if LABEL in archive.namelist():
            return archive.read(LABEL), []
        return b"", structure.describe_config(json.loads(archive.read("config.json"))["config"])


def _outline(steps: structure.Structure) -> list[tuple[object, ...]]:
    """What the shapes of the weights cannot tell."""
    return [
        (step.get("layer"), step.get("operation"), step.get("config", {}).get("scale"))
        for step in steps
    ]
