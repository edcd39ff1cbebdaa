import dataclasses
import itertools
import math
from pathlib import Path

import numpy as np
import pytest
from helpers import FLAPPY, TINY, command, newest_step, whole_state

from brain.eyes.sight import Sight
from brain.logs.run_logs import read_metrics
from game.flappy_bird import proof
from game.flappy_bird.proof import Walk
from runner.config import RunConfig
from runner.evaluation import Player, evaluate
from runner.networks import Choice
from runner.script import Proof
from runner.training.envs import TrainingEnvs


@pytest.fixture(scope="module")
def shipped():
    choice = Choice(FLAPPY, {}, pretrained=True)
    _, config, player = choice.open()
    return config, player.q_function


def walk_with(q_values, **options):
    games = RunConfig.new(FLAPPY, {}).plain().make_games(1)
    return Walk(games, 4, lambda stacks: np.tile(q_values, (len(stacks), 1))).run(3000, **options)


def test_a_bird_that_never_flaps_dies_before_the_first_pipe():
    walk = walk_with([1.0, 0.75], past_a_death=True)
    assert (len(walk.fatal_gaps()), walk.pipes_per_death(300), walk.gave_up) == (2, 0, False)
    games = walk.before_deaths(range(1, 3), most=1)
    assert (games["y"][0] > games["y"][1] > 244, games["dead"].any()) == (True, False)


def test_both_actions_are_walked_where_rounding_could_choose_either():
    assert not walk_with([1.0, 1.001]).gave_up  # it flaps into the first pipe
    assert walk_with([1.0, 1.00001], past_a_death=True).gave_up  # every way of flying


def test_rounding_is_far_smaller_than_what_counts_as_a_tie(shipped):
    config, q_values = shipped
    stacks = np.packbits(np.repeat(config.make_games(64, 0).frames()[:, None], 4, 1)).reshape(
        64, 4, -1
    )
    fast, plain = (q_values.path(on)(stacks).numpy() for on in (True, False))
    assert np.abs(fast - plain).max() < proof.ROUNDING / 10


def test_the_walks_pipes_per_death_are_those_of_play(shipped):
    config, q_values = shipped
    games = config.make_games(1)
    games.rules = games.rules._replace(gap_tops=np.array([100, 170]))  # a short walk

    def flawed(stacks):
        blind = stacks.sum(axis=(1, 2)) % 16 == 0
        return q_values(stacks)[np.arange(len(stacks))[:, None], [0, 1] ^ blind[:, None]]

    exact = Walk(games, 4, flawed).run(10**6, past_a_death=True).pipes_per_death(100)

    class TwoGaps(FLAPPY.games):
        def reset(self, mask=None):
            self.rules = self.rules._replace(gap_tops=np.array([100, 170]))
            super().reset(mask)

    config = dataclasses.replace(config, script=dataclasses.replace(FLAPPY, games=TwoGaps))
    played = evaluate(config, Player(Sight(config.settings), flawed), 500, 0, 100)
    assert played.losses > 50
    assert played.per_death == pytest.approx(exact, rel=0.25)


def test_a_run_practises_after_a_failed_proof_stops_at_one_that_holds_and_resumes_exactly(capsys):
    weak_spots = RunConfig.new(FLAPPY, {}).make_games(2, 0).export_state()

    def prove(config, player, meanwhile):
        tries.append(1)
        return Proof(9.0, "no", weak_spots) if len(tries) < 2 else Proof(math.inf, "yes", {})

    program, flags = dataclasses.replace(FLAPPY, prove=prove), [*TINY, "--set=eval_steps=1"]
    for folder, stops in (("straight", []), ("broken", [100, 160])):
        tries = []
        for limit in [*(f"--steps={stop}" for stop in stops), "--minutes=1"]:
            program.run("--dir", folder, *flags, limit)
    np.testing.assert_equal(whole_state("straight"), whole_state("broken"))
    assert read_metrics(Path("broken"))["eval_score"][-1] == math.inf
    assert "The best network is proved never to die" in capsys.readouterr().err
    for limit, step in (([], 240), (["--steps=400"], 400)):
        program.run("--dir=broken", *limit)
        assert newest_step("broken") == step


def test_some_lost_games_go_on_from_weak_spots():
    envs = TrainingEnvs(RunConfig.new(FLAPPY, {}), 0)
    envs.weak_spots = envs.games.export_state()
    envs.weak_spots["game"]["score"] = 77
    while not envs.step(np.zeros(64, int))[0].terminal.any():
        pass
    assert 3 < (envs.games.state["game"]["score"] == 77).sum() < 30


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
    gaps = Walk(config.make_games(1), 4, flawed).run(10**6).fatal_gaps()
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


def test_a_death_that_hangs_on_a_near_tie_is_never_given_as_gaps_to_watch(
    shipped, monkeypatch, capsys
):
    config, q_values = shipped

    def barely(stacks):
        """The shipped bird's choices, each by a hair."""
        return 1 + 1e-6 * (q_values(stacks).argmax(axis=1)[:, None] == [0, 1])

    opened = FLAPPY.pretrained_folder
    network = Choice(FLAPPY, {}, folder=opened).read()
    player = Player(Sight(config.settings), barely)
    monkeypatch.setattr(Choice, "open", lambda _: (network, config, player))
    assert Walk(config.make_games(1), 4, barely).run(20_000).fatal
    assert command(FLAPPY, "prove", "--max-states=20000") == 3
    assert "No verdict" in capsys.readouterr().out


def test_a_proof_holds_only_for_the_rules_that_it_was_made_for(monkeypatch, capsys):
    def run(score):
        prove = lambda *_: Proof(score, "so", {})  # noqa: E731
        dataclasses.replace(FLAPPY, prove=prove).run(
            *TINY, "--set=eval_steps=1", "--set=budget=120"
        )
        return "proved never to die" in capsys.readouterr().err

    assert (run(math.inf), run(9.0)) == (True, True)
    monkeypatch.setattr(FLAPPY.games, "digest", lambda: "edited")
    assert not run(9.0)
