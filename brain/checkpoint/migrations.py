"""Bring what earlier releases saved up to the present format, as it is read."""

from typing import Any

from numpy.lib.recfunctions import drop_fields


def state_from_format_1(state: dict[str, Any]) -> dict[str, Any]:
    trainer, replay = state["trainer"], state["trainer"]["replay"]
    replay["ring"] = {"now": replay["now"], "frames": replay["frames"]}
    replay["ring"]["ages"] = replay["records"]["age"]
    replay["records"] = drop_fields(replay["records"], "age")
    by_runner = {"arena", "journal", "metrics"} <= state["attached"].keys()
    renamed = {"arena": "envs", "journal": "logger"} if by_runner else {}
    attached = {renamed.get(name, name): part for name, part in state["attached"].items()}
    brain = trainer | {"learner": trainer, "actor": state["player"]}
    return {"brain": brain, "attached": attached}
