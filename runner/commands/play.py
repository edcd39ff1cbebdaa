"""The `play` command."""

from pathlib import Path
from typing import Any

from click import option

from brain import UserError
from runner.commands.command import Call, Command
from runner.commands.evaluate import ENDLESS_STEPS
from runner.commands.flags import COUNT, SEED, SET, Amount, Output
from runner.config import RunConfig
from runner.evaluation import figure
from runner.seeds import Use, seed_for

FLAGS = (
    option("--save", type=Output(".h5"), help="Add the episodes to a recording, for --learn-from."),
    option("--speed", type=Amount(100), default=1.0, help="0.5 is half as fast."),
    option("--by", metavar="METHOD", help="This method of the game's class plays, unseen."),
    option("--games", type=COUNT, default=3, help="How many episodes it plays."),
)


def run(
    call: Call,
    seed: int | None,
    save: Path | None,
    speed: float,
    by: str | None,
    games: int,
    **given: Any,
) -> int:
    """Play the game yourself, by keyboard."""
    from runner.recorder import recording_to

    config = RunConfig.new(call.script, call.asked(given)).plain()
    if by and not save:
        raise UserError("--by is for making a recording. Add --save FILE.h5.")
    with recording_to(save, config) as (recorder, stops):
        if by:
            _play_by(by, config, games, seed, recorder, stops)
        else:
            from runner.ui.playing import play

            play(config, seed, speed, recorder, stops)
    return 128 + stops[0] if stops else 0


def _play_by(
    method: str, config: RunConfig, count: int, seed: int | None, recorder: Any, stops: list[int]
) -> None:
    games = config.make_games(1, None if seed is None else seed_for(Use.SHOWING, seed), skip=False)
    for number in range(1, count + 1):
        for _ in range(ENDLESS_STEPS):
            if stops:
                return
            outcome = recorder.step(games, games.advice(method))
            if outcome.terminal[0] or outcome.truncated[0]:
                break
        recorder.end("time")
        print(f"Episode {number}: score {figure(outcome.score[0])}")
        games.reset()
    games.close()


COMMAND = Command("play", run, lambda _: [SEED, SET, *FLAGS])
