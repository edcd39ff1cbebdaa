"""Networks as Keras's own files, out and back in."""

import tempfile
import warnings
import zipfile
from pathlib import Path

import numpy as np

from brain import UserError
from brain.backend.q_function import QFunction
from brain.backend.tensorflow import keras
from brain.checkpoint.saved_network import Metadata, SavedNetwork, replace_file
from runner.config import RunConfig


def export(model: keras.Model, out: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        written = Path(scratch, out.name)
        if out.suffix == ".keras":
            model.save(written)
        else:
            model.save_weights(written)
        replace_file(out, written.read_bytes())


def starting_weights(source: SavedNetwork | Path, config: RunConfig) -> list[np.ndarray]:
    """The weights of `source`, checked against the network that the settings describe."""
    script = config.script
    facts = {"actions": len(script.games.action_names), "own_network": script.network is not None}
    network = QFunction(Metadata(settings=config.settings, **facts), script.network)
    if isinstance(source, SavedNetwork):
        network.set_weights(source.weights)
        return source.weights
    try:
        # Only the weights are read. The file's own description of a model could run code.
        with warnings.catch_warnings(action="ignore"):  # a mismatch warns before it raises
            network.model.load_weights(source)
    except (OSError, ValueError, KeyError, zipfile.BadZipFile) as error:
        raise UserError(
            f"{source} is damaged, or holds another network than this run's settings describe. "
            "Use the same game, recipe and widths as the run that exported it."
        ) from error
    return network.model.get_weights()
