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
    games, q_function = (
        choice.config(choice.read()).make_games(GAMES, 0),
        choice.load(choice.read()),
    )
    actor, blunders = Actor(q_function, 4, GAMES), []
    actor.setInitState(games.frames())
    for _ in range(STEPS):
        before, action = games.export_state(), actor.getAction()
        outcome = games.step(action.argmax(1))
        lost = np.flatnonzero(games.state["game"]["lost"] & ~before["game"]["lost"])
        blunders += [had_safe_move(before["cells"][i], before["actors"][i]) for i in lost]
        if outcome.terminal.all():
            break
        actor.setPerception(games.frames(), action, 0, False)
    print(f"{games.options.layout}: {len(blunders)} of {GAMES} lost, {sum(blunders)} by a blunder")
