"""Bring what earlier releases saved up to the present format, as it is read."""

import math
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib.recfunctions import drop_fields

Json = dict[str, Any]
Shapes = list[tuple[int, ...]]
# How format 1 behaved, in the settings that have come since.
SETTINGS_OF_FORMAT_1 = {"eyes": "off", "repeat_action": False, "stretch_values": False}


def metadata_from_format_1(about: Json, shapes: Shapes) -> Json:
    settings = SETTINGS_OF_FORMAT_1 | about["settings"]
    muon = [i for i, shape in enumerate(shapes) if len(shape) > 1 and 16 <= shape[-1] <= 256]
    added: Json = {"settings": settings, "muon_weights": muon}
    if not about["own_network"]:
        steps, kernels = _network_of_format_1(settings, about["actions"])
        # If they differ, network.py had been edited, and only that edit can build this network.
        if sorted(kernels) == sorted(shape[:-2] + shape[-1:] for shape in shapes if len(shape) > 1):
            added["structure"] = steps
    return about | added


def reward_unit_of_format_1(state_file: Path) -> float:
    """Format 1 kept the unit in the replay alone."""
    import h5py

    with h5py.File(state_file, locking=False) as file:
        return _unit(float(file["trainer/replay"].attrs["largest_reward"]))


def _unit(largest_reward: float) -> float:
    return 10.0 ** math.floor(math.log10(largest_reward / 0.7)) if largest_reward else 1.0


def state_from_format_1(state: Json, scale_rewards: bool) -> Json:
    trainer, replay = state["trainer"], state["trainer"]["replay"]
    records = replay["records"]
    replay["ring"] = {"now": replay["now"], "frames": replay["frames"], "ages": records["age"]}
    # A fresh start was recorded as a truncated step with nothing in it.
    empty = (records["action"] == 0) & (records["reward"] == 0) & ~records["greedy"]
    records["action"][records["truncated"] & empty] = -1
    replay["records"] = drop_fields(records, "age")

    unit = _unit(replay["largest_reward"]) if scale_rewards else 1.0
    counts = np.zeros(61)
    counts[30 + round(math.log10(unit))] = np.count_nonzero(records["reward"])
    replay["scale"] = {"unit": unit, "counts": counts, "largest": np.zeros(61)}

    attached = state["attached"]
    if {"arena", "journal", "metrics"} <= attached.keys():  # the command line's own parts
        journal, attached["envs"] = attached.pop("journal"), attached.pop("arena")
        attached["logger"] = journal | {"evaluated": [-1, []]}
        attached["brain.logs"] = journal | {"last": []}
        for table in ("metrics", "episodes"):
            attached[f"brain.{table}"] = attached.pop(table) | {"waiting": ""}
    rewarded = bool(replay["largest_reward"])
    doubts = {"counts": [trainer["frames_vary"], rewarded, trainer["decisions"], 0]}
    trainer["doubts"] = doubts | {"last_frames": None}
    trainer["sight"] = {"survey": None, "surveyed": 0}
    brain = trainer | {"learner": trainer, "actor": state["player"]}
    return {"brain": brain, "attached": attached}


def _network_of_format_1(settings: Json, actions: int) -> tuple[list[Json], Shapes]:
    """The steps of what network.py built then, and its kernels' shapes without their inputs."""
    steps: list[Json] = []
    kernels: Shapes = []

    def add(name: str, *arguments: Any, **config: Any) -> Json:
        kind = "operation" if name.islower() else "layer"
        steps.append({kind: name, "config": config, "arguments": list(arguments)})
        return {"step": len(steps)}

    def conv(x: Json, width: int, size: int, stride: int, **config: Any) -> Json:
        kernels.append((size, size, width))
        config = config or {"activation": "relu"}
        shape = {"filters": width, "kernel_size": size, "strides": stride, "padding": "same"}
        return add("Conv2D", x, **shape, **config)

    def normalized_conv(*arguments: Any) -> Json:
        return add("BatchNormalization", conv(*arguments, use_bias=False), momentum=0.9)

    def dense(x: Json, units: int) -> Json:
        kernels.append((units,))
        return add("Dense", x, units=units)

    def hidden(x: Json, units: int) -> Json:
        x = dense(add("Flatten", x), units)
        if settings["normalize"]:
            power = add("mean", add("square", x), axis=1, keepdims=True)
            x = add("multiply", x, add("rsqrt", add("add", power, 1e-6)))
        return add("relu", x)

    x = {"step": 0}
    if settings["pixel_scale"] != 1:
        x = add("Rescaling", x, scale=settings["pixel_scale"])
    if settings["architecture"] == "conv":
        first, second, third, units = settings["widths"]
        x = add("MaxPooling2D", conv(x, first, 8, 4), pool_size=2, padding="same")
        x = hidden(conv(conv(x, second, 4, 2), third, 3, 1), units)
    elif settings["architecture"] == "planes":
        x = hidden(conv(conv(x, 16, 3, 1), 32, 3, 1), 256)
    else:
        x = add("relu", normalized_conv(x, 64, 7, 2))
        x = add("MaxPooling2D", x, pool_size=3, strides=2, padding="same")
        for width, stride in zip(
            (64, 64, 128, 128, 256, 256, 512, 512), (1, 1, *(2, 1) * 3), strict=True
        ):
            shortcut = x if stride == 1 else normalized_conv(x, width, 1, stride)
            inner = normalized_conv(add("relu", normalized_conv(x, width, 3, stride)), width, 3, 1)
            x = add("relu", add("add", shortcut, inner))
        x = add("GlobalAveragePooling2D", x)
    q_values = dense(x, actions)
    if settings["dueling"]:
        total = add("add", dense(x, 1), q_values)
        add("subtract", total, add("mean", q_values, axis=1, keepdims=True))
    return steps, kernels
