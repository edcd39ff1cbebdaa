"""How the shipped Pac-Man loses.

python benchmarks/pacman_losses.py LAYOUT [LAYOUT ...]

A loss is a *blunder* if, at the last step, some move would have taken him more than a cell from
every hunting ghost. Otherwise he was *cornered*, and the mistake came earlier.
"""

import sys

import numpy as np

import PacmanDQN
from brain.actor import Actor
from game.pacman.rules import DX, DY, is_open
from runner.networks import Choice

GAMES, STEPS = 400, 1000


def had_safe_move(cells, actors):
    pacman, hunters = actors[0], actors[1:][actors[1:]["scared"] == 0]
    places = zip(pacman["x"] + DX, pacman["y"] + DY, strict=True)
    return any(
        is_open(cells, x, y) and (abs(hunters["x"] - x) + abs(hunters["y"] - y) > 1).all()
        for x, y in places
    )


for layout in sys.argv[1:]:
    choice = Choice(PacmanDQN.program, {"layout": layout}, pretrained=True)
    _, config, player = choice.open()
    games, actor, blunders = (
        config.make_games(GAMES, 0),
        Actor(player.q_function, config.settings),
        [],
    )
    actor.begin(player.sight.pack(games.frames(), GAMES))
    for _ in range(STEPS):
        before, action = games.export_state(), actor.choose()
        outcome = games.step(action)
        lost = np.flatnonzero(games.state["game"]["lost"] & ~before["game"]["lost"])
        blunders += [had_safe_move(before["cells"][i], before["actors"][i]) for i in lost]
        if outcome.terminal.all():
            break
        actor.see(player.sight.pack(games.frames(), GAMES))
    print(f"{games.options.layout}: {len(blunders)} of {GAMES} lost, {sum(blunders)} by a blunder")
