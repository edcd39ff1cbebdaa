"""A network's structure as plain JSON, so that a saved network can carry it.

It is a list of steps. Each names a layer or an operation, its settings, and its arguments, in
which {"step": 2} stands for what step 2 gave. People share these files, so nothing is built from
one but what the lists here name.
"""

import json
import math
from typing import Any

from brain.backend.tensorflow import keras
from brain.errors import UserError
from brain.limits import check_weights

Structure = list[dict[str, Any]]


def _by_name(module: Any, names: str) -> dict[str, Any]:
    return {name: getattr(module, name) for name in names.split()}


LAYERS = _by_name(
    keras.layers,
    """Conv2D DepthwiseConv2D SeparableConv2D Dense Flatten Reshape Permute Rescaling
    MaxPooling2D AveragePooling2D GlobalMaxPooling2D GlobalAveragePooling2D ZeroPadding2D Cropping2D
    BatchNormalization LayerNormalization GroupNormalization RMSNormalization UnitNormalization
    Activation ReLU LeakyReLU PReLU ELU Softmax Dropout SpatialDropout2D GaussianNoise
    Add Subtract Multiply Average Maximum Minimum Concatenate Dot Identity""",
)
OPERATIONS = _by_name(
    keras.ops,
    """add subtract multiply divide true_divide negative square sqrt rsqrt abs exp log mean sum max
    min maximum minimum concatenate relu leaky_relu elu selu gelu silu tanh sigmoid softmax""",
)
OPERATIONS = {name.replace("_", ""): function for name, function in OPERATIONS.items()}
PARTS = _by_name(keras.regularizers, "L1 L2 L1L2")
PARTS |= _by_name(keras.constraints, "MaxNorm MinMaxNorm NonNeg UnitNorm")


class NotStockError(UserError):
    """The structure uses something that only its author's code can build."""


def describe(model: keras.Model) -> Structure:
    if not getattr(model, "inputs", None):  # a subclass, whose `call` is code
        return [{"code": type(layer).__name__} for layer in (model, *model.layers)]
    return describe_config(json.loads(json.dumps(model.get_config(), default=repr)))


def describe_config(config: dict[str, Any]) -> Structure:
    """The same, from what Keras's `get_config` gives for a functional model."""
    numbers = {entry["name"]: number for number, entry in enumerate(config["layers"])}

    def plain(value: Any) -> Any:
        if isinstance(value, list):
            return [plain(each) for each in value]
        if not isinstance(value, dict):
            return value
        if value.get("class_name") == "__keras_tensor__":
            return {"step": numbers[value["config"]["keras_history"][0]]}
        if value.get("class_name") == "__tuple__":
            return plain(value["config"])
        if value.get("class_name") in PARTS:
            return {"part": value["class_name"], "config": value["config"]}
        return {"code": value.get("class_name")}

    steps: Structure = []
    for entry in config["layers"][1:]:  # after the input
        name, module, calls = entry["class_name"], entry["module"] or "", entry["inbound_nodes"]
        if len(calls) != 1 or not module.startswith("keras.") or _is_unusual(entry):
            steps.append({"code": name})
            continue
        given = {
            key: plain(value)
            for key, value in (entry["config"] | calls[0]["kwargs"]).items()
            if key not in ("name", "dtype", "training", "mask") and "initializer" not in key
        }
        kind = {"layer": name} if module == "keras.layers" else {"operation": name.lower()}
        steps.append(kind | {"config": given, "arguments": plain(calls[0]["args"])})
    return steps


def _is_unusual(entry: dict[str, Any]) -> bool:
    """Whether a layer is used in a way that a step cannot express."""
    keywords, dtype = entry["inbound_nodes"][0]["kwargs"], entry["config"].get("dtype") or "float32"
    policy = dtype["config"]["name"] if isinstance(dtype, dict) else dtype
    return bool(keywords.get("training")) or policy != "float32"


def build(structure: Structure, state_shape: tuple[int, ...]) -> keras.Model:
    """A model of that structure, whose weights are yet to be set."""
    results = [keras.Input(state_shape, name="pixels")]

    def real(value: Any) -> Any:
        if isinstance(value, list):
            return [real(each) for each in value]
        if not isinstance(value, dict):
            return value
        if "step" in value:
            return results[value["step"]]
        return _stock(PARTS, value, "part")(**value["config"])

    weights = 0
    try:
        for step in structure:
            make = _stock(LAYERS, step, "layer") if "layer" in step else None
            operation = None if make else _stock(OPERATIONS, step, "operation")
            config = {key: real(value) for key, value in step["config"].items()}
            arguments = real(step["arguments"])
            if not any(map(keras.backend.is_keras_tensor, keras.tree.flatten(arguments))):
                raise ValueError("a step has no input")
            if make:
                layer = make(**config)
                weights += _kernel_size(layer, arguments[0])
                check_weights(weights)  # before they are allocated
                results.append(layer(*arguments))
            elif operation:
                results.append(operation(*arguments, **config))
        return keras.Model(results[0], results[-1], name="q_network")
    except UserError:
        raise
    except (ValueError, TypeError, LookupError, AttributeError, ArithmeticError) as error:
        raise UserError("The saved network's list of layers is damaged.") from error


def _stock(allowed: dict[str, Any], entry: dict[str, Any], key: str) -> Any:
    if entry.get(key) not in allowed:
        raise NotStockError(str(entry.get(key) or entry.get("code")))
    return allowed[entry[key]]


def _kernel_size(layer: keras.Layer, given: Any) -> int:
    """At least the number of weights that the layer would make."""
    if isinstance(given, list):
        return 0
    if isinstance(layer, keras.layers.PReLU):
        return math.prod(given.shape[1:])
    sizes = ("filters", "units", "depth_multiplier", "lora_rank")
    widths = math.prod(getattr(layer, name, None) or 1 for name in sizes)
    return math.prod(getattr(layer, "kernel_size", ())) * given.shape[-1] * widths
