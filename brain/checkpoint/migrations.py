"""Turn what earlier releases saved into today's format, as it is read.

This is the only file that knows that there were other formats.
"""

import contextlib
import math
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib.recfunctions import drop_fields

from brain.checkpoint.metadata import Metadata

Json = dict[str, Any]
Shapes = list[tuple[int, ...]]
COLUMNS_OF_FORMAT_2 = {
    "metrics": "step seconds updates epsilon loss mean_q train_score eval_score eval_wins",
    "episodes": "step score decisions won",
}


def metadata(about: Json, shapes: Shapes | None = None, file: Path | None = None) -> Json:
    """`shapes` are those of the network's weights, and `file` is where it lies."""
    if about["format"] == 1:
        about = _metadata_of_format_1(about, shapes or [], file)
    if about["format"] <= 2:
        gone = ("fast_path", "save_updates")  # neither changed what is learned
        about["settings"] = {k: v for k, v in about["settings"].items() if k not in gone}
        if "training" in about["notes"]:  # a run of the command line
            about["notes"] = {"tuning": 0} | about["notes"]
            if isinstance(options := about["notes"].get("options"), dict) and "sticky" in options:
                options.setdefault("both_frames", False)  # Atari showed only the last
    return about


def state(saved: Json, about: Metadata) -> Json:
    if about.format == 1:
        saved = _state_of_format_1(saved, about.settings.scale_rewards)
    return _state_of_format_2(saved, about) if about.format <= 2 else saved


def rivals_of_the_best(best: Metadata, checkpoints: list[Path]) -> list[Path]:
    """Format 1 left the closing evaluation's winner in a checkpoint."""
    return checkpoints if best.format == 1 else []


def _state_of_format_2(saved: Json, about: Metadata) -> Json:
    brain, attached = saved["brain"], saved["attached"]
    actor, learner, sight = brain["actor"], brain["learner"], brain["sight"]
    if batch := learner["batch"]:
        batch["next_legal"] = np.ones((len(batch["actions"]), about.actions), bool)
        batch["shown_returns"] = np.full(len(batch["actions"]), -np.inf, np.float32)
    counts = [brain["decisions"] - sight["surveyed"], sight["surveyed"]]
    counts += [learner["updates"], learner["loss"], learner["mean_q"]]
    replay = brain["replay"] | {"illegal": None, "last_slots": np.zeros(0), "last_states": []}
    brain["agent"] = {"counts": counts, "stacks": actor["stacks"], "replay": replay, "batch": batch}
    brain["agent"]["examples"], brain["demonstrations"] = {}, {}
    brain["skip"] = {"held": actor["held"], "played": actor["frames_played"]}
    if survey := sight["survey"]:  # it counted too little, so its random play begins again
        survey |= {"actions": about.actions, "decisions": 0, "waited": 1}
        survey["census"] = np.pad(survey["census"], ((0, 2), (0, 0)))

    logs = brain["logs"] = attached.pop("brain.logs", {"recent": [], "seconds": 0, "last": []})
    logs["so_far"] = np.zeros((about.games, 2))
    if loop := attached.pop("brain.loop", None):
        logs["so_far"] = np.column_stack([loop["scores"], loop["lengths"]])
    for name, columns in COLUMNS_OF_FORMAT_2.items():
        table = attached.pop(f"brain.{name}", {"size": 0, "crc": 0})
        logs[name] = {"waiting": "", "columns": tuple(columns.split())} | table
    if {"logger", "envs"} <= attached.keys():  # its scores name no game, so they are made again
        attached["logger"] = {"step": attached["logger"]["step"], "evaluated": None, "latest": None}
        envs = attached["envs"] = {"weak_spots": {}, "ended": 0} | attached["envs"]
        for env in envs["games"].values():
            if isinstance(env, dict):  # of a game that is played one screen at a time
                env |= {"legal": None, "world": env.get("sandbox")}
    return saved


def _metadata_of_format_1(about: Json, shapes: Shapes, file: Path | None) -> Json:
    then = {"eyes": "off", "repeat_action": False, "stretch_values": False}
    settings = then | about["settings"]
    muon = [i for i, shape in enumerate(shapes) if len(shape) > 1 and 16 <= shape[-1] <= 256]
    about = about | {"settings": settings, "muon_weights": muon, "script": None}
    if "training" in (notes := about["notes"]):
        # Only somebody's own game had no options. No script's settings were noted.
        options = notes.get("options") or {"preprocess": True}
        about["notes"] = notes | {"options": options, "script": {}, "tuning": -1}
    if not about["own_network"]:
        steps, kernels = _network_of_format_1(settings, about["actions"])
        # If they differ, network.py had been edited, and only that edit can build this network.
        if sorted(kernels) == sorted(shape[:-2] + shape[-1:] for shape in shapes if len(shape) > 1):
            about["structure"] = steps
    if file and settings["scale_rewards"]:
        about["reward_unit"] = _reward_unit_of_format_1(file)
    return about


def _reward_unit_of_format_1(network_file: Path) -> float:
    """It was kept in the replay alone."""
    import h5py

    for run in network_file.resolve().parents[1:3]:
        for state_file in sorted(run.glob("checkpoints/*/state.h5"), reverse=True):
            with contextlib.suppress(OSError, KeyError), h5py.File(state_file, locking=False) as f:
                return _unit(float(f["trainer/replay"].attrs["largest_reward"]))
    return 1.0


def _unit(largest_reward: float) -> float:
    return 10.0 ** math.floor(math.log10(largest_reward / 0.7)) if largest_reward else 1.0


def _state_of_format_1(saved: Json, scale_rewards: bool) -> Json:
    """As format 2 has it."""
    trainer, replay = saved["trainer"], saved["trainer"]["replay"]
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

    attached = saved["attached"]
    if {"arena", "journal", "metrics"} <= attached.keys():  # the command line's own parts
        attached["logger"], attached["envs"] = attached.pop("journal"), attached.pop("arena")
        attached["brain.logs"] = attached["logger"] | {"last": []}
        for table in COLUMNS_OF_FORMAT_2:
            attached[f"brain.{table}"] = attached.pop(table)
        if "screen" in (games := attached["envs"]["games"]):  # somebody's own game
            rows = zip(games["screen"], games["score"], games["ended"], strict=True)
            attached["envs"]["games"] = {
                f"env{i}": {
                    "screen": screen,
                    "status": [float(score), bool(ended), False, False],
                    "game": games[f"game{i}"],
                }
                for i, (screen, score, ended) in enumerate(rows)
            }
    rewarded = bool(replay["largest_reward"])
    doubts = {"counts": [trainer["frames_vary"], rewarded, trainer["decisions"], 0]}
    trainer["doubts"] = doubts | {"last_frames": None}
    trainer["sight"] = {"survey": None, "surveyed": 0}
    return {"brain": trainer | {"learner": trainer, "actor": saved["player"]}, "attached": attached}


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
