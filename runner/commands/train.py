"""The `train` command."""

import contextlib
import logging
import math
import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from brain import DivergedError, UserError
from brain import limits as size_limits
from brain.checkpoint import signals
from brain.checkpoint.run_folder import RunFolder
from brain.checkpoint.run_writer import RunWriter
from brain.doubts import BLIND
from runner import networks
from runner.commands import flags
from runner.commands.command import Call, Command
from runner.config import RunConfig
from runner.script import Script
from runner.sweeps.jobs import STOP_FILE
from runner.training.envs import TrainingEnvs
from runner.ui import console, notebook

if TYPE_CHECKING:
    from brain import BrainDQN
    from runner.training.logger import RunLogger
    from runner.training.session import Limits

log = logging.getLogger(__name__)
NOTHING_TO_LEARN = "It has had nothing to learn from."


def train_flags(script: Script) -> list[flags.Flag]:
    start = click.option(
        "--init-from", metavar="RUN|FILE|pretrained", help="Start from those weights."
    )
    fresh = click.option("--fresh", is_flag=True, help="Start anew, and set any old run aside.")
    usual = flags.DIR, *flags.BUDGET, flags.SEED, flags.HEADLESS, flags.DEVICE
    return [*usual, fresh, start, flags.LEARN_FROM, *flags.settings(script)]


def run(
    call: Call,
    folder: Path | None,
    steps: int | None,
    minutes: float | None,
    seed: int | None,
    init_from: str | None,
    learn_from: Sequence[Path],
    fresh: bool,
    headless: bool,
    device: str,
    **given: Any,
) -> int:
    """Resume the run in --dir, or start one. This is the default command."""
    script, asked = call.script, call.asked(given)
    folder = folder or networks.usual_folder(script, asked)
    earlier = None if fresh else RunFolder(folder).metadata()
    if init_from and earlier:
        raise UserError(
            f"--init-from is for a new run, and {folder} holds one already. "
            "Leave it out to resume, or add --fresh."
        )
    changes, source = [], None
    if earlier:
        config = RunConfig.saved(script, earlier, asked).with_script_edits(earlier.notes, asked)
        changes = config.changes_from(RunConfig.saved(script, earlier, {}))
        changes += _changes_of_the_game(script, earlier.notes)
        config.check_frame(config.first_frame()[0], RunFolder(folder).network(latest=True).eyes)
    else:
        config = RunConfig.new(script, asked)
    if init_from:
        source = networks.find_start(config, init_from)
        config = config.starting_from(source, asked)
    size_limits.check_all(config.settings, config.training.games)
    if config.training.rewind_share and not script.games.can_rewind:
        raise UserError("rewind_share must be 0 for this game: it cannot be rewound.")
    from runner.training.teacher import Teacher, read_lessons  # HDF5 takes a moment to load

    teacher, lessons = Teacher(script.games), read_lessons(learn_from, config)

    # Every mistake that can be found without TensorFlow has been.
    script.games.stand_by(config.training.games)
    from brain import BrainDQN
    from brain.backend.tensorflow import choose_device
    from runner.training.session import Limits

    choose_device(device)
    if fresh and RunFolder(folder).holds_run():
        log.info("The old run is kept in %s.", RunWriter(folder).set_run_aside())
    budget = steps or (math.inf if minutes else config.training.budget)
    limits = Limits(
        budget, minutes * 60 if minutes else math.inf, call.stopwatch, not (steps or minutes)
    )
    with (
        signals.noted() as stops,
        contextlib.ExitStack() as after_the_last_save,
        BrainDQN(
            len(script.games.action_names),
            directory=folder,
            config=dict(config.settings),
            games=config.training.games,
            seed=seed,
            network=script.network,
            notes=config.notes(),
            init_from=source,
            keep_logs=False,
        ) as brain,
    ):
        call.messages.write_to(folder / "train.log")
        for change in changes:
            log.info(change)
        if brain.resumed:
            console.say("To start anew instead, add --fresh.")
        if earlier and (brain.settings, brain.metadata.notes) != (earlier.settings, earlier.notes):
            brain.checkpointer.mark_unsaved()
        brain.logs.stopwatch = call.stopwatch
        brain.attach("teacher", teacher)
        teacher.teach(brain, lessons)
        try:
            envs = TrainingEnvs(config, brain.metadata.seed)
            after_the_last_save.callback(lambda: envs.games.close())
            logger = _train(config, brain, envs, limits, stops, headless, teacher.score)
        except DivergedError, OSError:
            raise
        except Exception:
            brain.close()
            log.info("Stopped by an error. The run is saved at decision %s.", f"{brain.timeStep:,}")
            raise

    log.info("Saved at decision %s.", f"{brain.timeStep:,}")
    if story := logger.story():
        log.info(story)
    for doubt in [] if brain.doubts.present() else logger.doubts():
        log.info(doubt)
    finished = logger.proved or brain.timeStep >= min(budget, config.training.budget)
    _say_what_next(script, folder, brain.doubts.present(), finished, logger.proved)
    return 128 + stops[0] if stops else 0


def _changes_of_the_game(script: Script, notes: dict[str, Any]) -> list[str]:
    now = script.notes()
    if notes.get("actions", now["actions"]) != now["actions"]:
        raise UserError(
            f"That run is of a game with the actions {', '.join(notes['actions'])}, and this one "
            f"has {', '.join(now['actions'])}. Add --fresh, or use another --dir."
        )
    edited = "The game has been edited since, so the best network takes its test again."
    return [edited] if notes.get("digest", now["digest"]) != now["digest"] else []


def _say_what_next(
    script: Script, folder: Path, doubts: list[str], finished: bool, proved: bool
) -> None:
    where = "--dir", folder
    more = script.typed(*where, *(("--minutes", 1) if finished else ()))
    if doubts:
        console.say("\n".join([*([] if doubts == [BLIND] else [NOTHING_TO_LEARN]), *doubts]))
        console.say(f"To see why: {script.typed('look', *where)}\nTo go on: {more}")
        return
    console.say(f"To see it play: {script.typed('watch', *where)}")
    console.say(f"To see its curve: {script.typed('plot', *where)}")
    if proved:
        console.say(f"The run is finished. To make another: {script.typed(*where, '--fresh')}")
    else:
        console.say(
            ("The run is finished. To train it further: " if finished else "To go on: ") + more
        )


def _train(
    config: RunConfig,
    brain: BrainDQN,
    envs: TrainingEnvs,
    limits: Limits,
    stops: list[int],
    headless: bool,
    to_beat: float | None,
) -> RunLogger:
    """Run the script's loop with all that goes around it."""
    from runner.training.logger import RunLogger
    from runner.training.session import Session

    brain.attach("envs", envs)
    with contextlib.ExitStack() as stack:
        logger = stack.enter_context(contextlib.closing(RunLogger(config, brain, envs, to_beat)))
        if not envs.is_restored:
            brain.setInitState(envs.games.frames())
        if not brain.resumed:
            brain.save()  # from here on the folder says what it is
        window_closed = stack.enter_context(_display(config, brain, headless))
        stack.callback(logger.end_tables)  # before a notebook draws its last curve
        report = stack.enter_context(console.progress_display("Training"))
        stop_file = os.environ.get(STOP_FILE)

        def wants_to_stop() -> bool:
            return bool(stops or window_closed() or (stop_file and Path(stop_file).exists()))

        Session(brain, envs, logger, limits, report, wants_to_stop).run(config.script.loop)
    return logger


def _display(
    config: RunConfig, brain: BrainDQN, headless: bool
) -> contextlib.AbstractContextManager[Callable[[], bool]]:
    """Gives a function that keeps it alive, and says if it was closed."""
    if notebook.is_running():
        return notebook.live_curve(brain.checkpointer.folder.path)
    if not headless:
        from runner.ui import live, window  # pygame takes a moment to load

        if window.has_display():
            return live.live_window(config, brain)
    return contextlib.nullcontext(lambda: False)


COMMAND = Command("train", run, train_flags)
