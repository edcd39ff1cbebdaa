"""Make a run's Keras model: from code for a new run, and from its own structure ever after."""

import contextlib
import logging
import math
import random
import threading
from collections.abc import Callable

from brain.backend.tensorflow import keras, on_device
from brain.checkpoint import structure
from brain.checkpoint.metadata import Metadata
from brain.checkpoint.saved_network import SavedNetwork
from brain.errors import UserError
from brain.initializers import favour_newest_frame
from brain.limits import check_activations
from brain.network import build_network
from brain.q_function import QFunction, output_shape

log = logging.getLogger(__name__)
NetworkBuilder = Callable[[int], keras.Model]
_seeding = threading.Lock()


def build_model(metadata: Metadata, network: NetworkBuilder | None = None) -> keras.Model:
    # Keras seeds its layers from Python's global generator, which we only borrow.
    with _seeding, on_device():
        borrowed = random.getstate()
        random.seed(metadata.seed)
        try:
            model = _from_structure(metadata, network) or _from_code(metadata, network)
        finally:
            random.setstate(borrowed)
    if getattr(model, "inputs", None):
        tensors = keras.tree.flatten([each.output for each in model.layers if not _is_model(each)])
        check_activations(sum(math.prod(each.shape[1:]) for each in tensors), metadata.settings)
    if (shape := output_shape(model, metadata.settings)) != (1, metadata.actions):
        raise UserError(
            f"The network must give one Q-value per action, shape (1, {metadata.actions}) "
            f"for one state, but it gives {shape}."
        )
    return model


def load_q_function(saved: SavedNetwork, network: NetworkBuilder | None = None) -> QFunction:
    about = saved.metadata
    function = QFunction(build_model(about, network), about.settings, about.reward_unit)
    function.set_weights(saved.weights)
    return function


def say_if_code_differs(
    model: keras.Model, metadata: Metadata, network: NetworkBuilder | None
) -> None:
    """Tell whoever has edited the network that this run does not take the edit."""
    if metadata.structure and (network or not metadata.own_network):
        with contextlib.suppress(ValueError):  # an edit may not even build
            today = build_model(metadata.model_copy(update={"structure": None}), network)
            if structure.describe(today) == structure.describe(model):
                return
        log.warning(
            "This run keeps its own network, which differs from what %s builds now. "
            "A new run, in another folder, takes the edit.",
            "network=..." if network else "brain/network.py",
        )


def _from_structure(metadata: Metadata, network: NetworkBuilder | None) -> keras.Model | None:
    if not metadata.structure:
        return None
    try:
        return structure.build(metadata.structure, metadata.settings.state_shape)
    except structure.NotStockError as name:
        model = _from_code(metadata, network)
        if structure.describe(model) != metadata.structure:
            raise UserError(
                f"This network uses {str(name)!r}, which is not a stock layer, so it needs the "
                "code that made it. That code has changed: undo the edit, or use a new folder."
            ) from None
        return model


def _from_code(metadata: Metadata, network: NetworkBuilder | None) -> keras.Model:
    if network is None:
        if metadata.own_network:
            raise UserError("This run was made with network=..., and must be opened the same way.")
        model = build_network(metadata.actions, metadata.settings)
        favour_newest_frame(model, metadata.settings)
        return model
    model, shape = network(metadata.actions), metadata.settings.state_shape
    if getattr(model, "inputs", None) and model.inputs[0].shape[1:] != shape:
        raise UserError(
            f"The network must take states of shape {shape}, not {model.inputs[0].shape[1:]}."
        )
    if isinstance(model, keras.Sequential):  # the same layers, as a graph that can be described
        pixels = x = keras.Input(shape)
        for layer in model.layers:
            x = layer(x)
        return keras.Model(pixels, x)
    return model


def _is_model(layer: keras.Layer) -> bool:
    return isinstance(layer, keras.Model)
