"""The `train` command."""

import contextlib
import logging
import math
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from brain import UserError
from brain.checkpoint import signals
from brain.checkpoint.run_folder import RunFolder
from brain.settings import check_memory
from runner import networks
from runner.config import RunConfig
from runner.program import Program, typed_command
from runner.training.envs import TrainingEnvs
from runner.ui import console

if TYPE_CHECKING:
    from brain import BrainDQN
    from runner.training.session import Limits

log = logging.getLogger(__name__)


def train(
    program: Program,
    asked: Mapping[str, Any],
    messages: console.Messages,
    *,
    folder: Path | None,
    steps: int | None,
    minutes: float | None,
    started: float,
    seed: int | None,
    init_from: str | None,
    headless: bool,
    device: str,
) -> int:
    """Returns the exit status."""
    folder = folder or networks.usual_folder(program, asked)
    earlier = RunFolder(folder).description()
    plan = RunConfig.saved(program, earlier, asked) if earlier else RunConfig.new(program, asked)
    changes = plan.changes_from(RunConfig.saved(program, earlier, {})) if earlier else []
    check_memory(plan.settings)
    TrainingEnvs(plan, 0)  # it refuses what it cannot do, before there is a folder
    if init_from and earlier:
        raise UserError(
            f"--init-from is for a new run, and {folder} holds one already. "
            "Leave it out to resume, or use another --dir."
        )
    source = networks.find_start(program, init_from) if init_from else None

    # Every mistake that can be found without TensorFlow has been.
    from brain import BrainDQN
    from brain.backend import tensorflow as backend
    from runner import keras_files
    from runner.training.session import Limits

    backend.choose_device(device)
    actions = len(program.games.action_names)
    weights = keras_files.starting_weights(source, actions, plan.settings) if source else None
    budget = steps or (math.inf if minutes else plan.training.budget)
    limits = Limits(budget, started, minutes * 60 if minutes else math.inf)
    given = {"config": dict(plan.settings), "games": plan.training.games, "notes": plan.notes()}
    with (
        signals.noted() as stops,
        BrainDQN(actions, directory=folder, seed=seed, **given) as brain,  # type: ignore[arg-type]
    ):
        messages.write_to(folder / "train.log")
        for change in changes:
            log.info(change)
        if brain.resumed:
            console.say(f"To start afresh, use another --dir or delete {folder}.")
        if weights:
            brain.trainer.learner.set_weights(weights)
        best = _sit(plan, brain, limits, stops, headless)

    log.info("Saved at decision %s. Best evaluation: %s.", f"{brain.timeStep:,}", best)
    finished, has_budget = brain.timeStep >= budget, brain.timeStep < plan.training.budget
    more = typed_command(
        "--dir", folder, *(() if has_budget and not finished else ("--minutes", 1))
    )
    console.say(("The run is finished. To train it further: " if finished else "To go on: ") + more)
    console.say(f"To see it play: {typed_command('watch', '--dir', folder)}")
    return 128 + stops[0] if stops else 0


def _sit(
    plan: RunConfig, brain: "BrainDQN", limits: "Limits", stops: list[int], headless: bool
) -> str:
    """Run the script's loop with all that goes around it, and tell the best evaluation."""
    from runner.training.logger import RunLogger
    from runner.training.session import Session
    from runner.ui.live import live_window

    arena = TrainingEnvs(plan, brain.metadata.seed)
    brain.attach("arena", arena)
    with contextlib.ExitStack() as stack:
        journal = stack.enter_context(contextlib.closing(RunLogger(plan, brain, limits.started)))
        if not (brain.resumed and arena.games.resumes_exactly):
            brain.setInitState(arena.games.frames())
        if not brain.resumed:
            brain.save()  # from here on the folder says what it is
        window_closed = stack.enter_context(live_window(plan, brain, headless))
        report = stack.enter_context(console.progress_display("Training"))
        session = Session(
            brain, arena, journal, limits, report, lambda: bool(stops) or window_closed()
        )
        plan.program.loop(brain, session)
    return journal.told(journal.best_rank and brain.checkpointer.folder.network().metadata.rank)
