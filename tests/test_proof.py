import itertools

import numpy as np
import pytest
from helpers import FLAPPY, TINY, command

from brain.backend.sight import Sight
from game.flappy_bird.proof import Walk
from runner.config import RunConfig
from runner.evaluation import Player, evaluate
from runner.networks import Choice


@pytest.fixture(scope="module")
def shipped():
    choice = Choice(FLAPPY, {}, pretrained=True)
    _, config, player = choice.open()
    return config, player.q_function


def test_a_bird_that_never_flaps_dies_before_the_first_pipe():
    walk = Walk(
        RunConfig.new(FLAPPY, {}).plain().make_games(1),
        4,
        lambda stacks: np.tile([1.0, 0.75], (len(stacks), 1)),
    )
    verdict = walk.run(10_000)
    assert (len(verdict.fatal_gaps), verdict.margin) == (2, 0.25)


def test_the_shipped_bird_never_dies(capsys):
    assert command(FLAPPY, "prove", "--pretrained") == 0
    assert "never dies" in capsys.readouterr().out


def test_a_rare_flaw_is_found_and_its_gaps_replay_the_death(shipped):
    config, q_values = shipped
    blind_spots, decisions = set(), itertools.count()

    def flawed(stacks):
        """The shipped bird, except that it does the wrong thing in its blind spots."""
        blind, right = [stack.tobytes() in blind_spots for stack in stacks], q_values(stacks)
        return np.where(np.array(blind)[:, None], right[:, ::-1], right)

    def going_blind(stacks):
        if next(decisions) >= 45:
            blind_spots.add(stacks.tobytes())
        return flawed(stacks)

    one_course = RunConfig.new(FLAPPY, config.values() | {"gaps": (130, 100, 170, 110)})
    assert evaluate(one_course, Player(Sight(config.settings), going_blind), 1, 0, 90).losses == 1
    gaps = Walk(config.make_games(1), 4, flawed).run(10**6).fatal_gaps
    assert len(gaps) > 2
    assert (
        evaluate(
            RunConfig.new(FLAPPY, config.values() | {"gaps": gaps}),
            Player(Sight(config.settings), flawed),
            1,
            0,
            90,
        ).losses
        == 1
    )


def test_the_exit_statuses(capsys):
    assert command(FLAPPY, "prove", "--pretrained", "--max-states", 1000) == 3
    assert "limit of 1,000 states" in capsys.readouterr().out
    assert command(FLAPPY, *TINY, "--steps", 4) == 0
    assert command(FLAPPY, "prove") == 1
    printed = capsys.readouterr().out.partition(" watch ")[2].splitlines()[0]
    replay = printed.replace('"', "").split()
    assert command(FLAPPY, "watch", *replay, "--record", "a.gif", "--seconds", 0.1) == 0
