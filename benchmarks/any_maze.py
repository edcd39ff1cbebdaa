"""How often the shipped Pac-Man wins in mazes that he never saw, and how he fails.

python benchmarks/any_maze.py --layouts FOLDER [MORE.lay ...]

A death is a *blunder* if, at the last step, some move would have taken him more than a cell from
every hunting ghost. Otherwise he was cornered, and the mistake came earlier. A stall, in which time
runs out, is *blind* if his camera then shows no way to any food.
"""

import collections
from dataclasses import replace
from pathlib import Path

import click
import cv2
import numpy as np
from runs import LAYOUTS, print_table

import PacmanDQN
from game.pacman import camera
from game.pacman.maze import CAPSULE, PELLET, WALL
from game.pacman.rules import DX, DY, is_open
from runner.evaluation import evaluate
from runner.networks import Choice
from runner.seeds import Use, seed_for

GAMES = 1000
GHOSTS = {"random": {}, "chasing": {"ghosts": "chase"}, "none": {"ghostless_share": 1}}


def had_safe_move(cells, actors):
    pacman, hunters = actors[0], actors[1:][actors[1:]["scared"] == 0]
    places = zip(pacman["x"] + DX, pacman["y"] + DY, strict=True)
    return any(
        is_open(cells, x, y) and (abs(hunters["x"] - x) + abs(hunters["y"] - y) > 1).all()
        for x, y in places
    )


def sees_a_way_to_food(cells, pacman):
    padded = np.pad(cells, (camera.CENTRE, camera.VIEW), constant_values=WALL)
    view = padded[pacman["x"] :, pacman["y"] :][: camera.VIEW, : camera.VIEW]
    _, parts = cv2.connectedComponents((view != WALL).view(np.uint8), connectivity=4)
    return np.isin(view[parts == parts[camera.CENTRE, camera.CENTRE]], (PELLET, CAPSULE)).any()


def endings(config, player, count):
    found = collections.Counter()

    class Watched(config.script.games):
        def step(self, actions):
            before, outcome = self.state["actors"].copy(), super().step(actions)
            for i in np.flatnonzero(outcome.terminal | outcome.truncated):
                cells, ghosts = self.state["cells"][i], self.state["game"][i]["ghosts"]
                if outcome.won[i]:
                    found["won"] += 1
                elif outcome.terminal[i]:
                    blundered = had_safe_move(cells, before[i, : 1 + ghosts])
                    found.update(died=1, blunders=int(blundered))
                else:
                    pacman = self.state["actors"][i, 0]
                    found.update(stalled=1, blind=int(not sees_a_way_to_food(cells, pacman)))
            return outcome

    watched = replace(config, script=replace(config.script, games=Watched))
    evaluate(watched, player, count, seed_for(Use.REPORTING, 0))
    return found


@click.command(help=__doc__)
@LAYOUTS
@click.option("--dir", "folder", type=Path, help="Try that run's network instead.")
@click.argument("more", nargs=-1)
def main(layouts, folder, more):
    classic = [layouts / f"{size}Classic.lay" for size in ("medium", "small", "original")]
    network, _, player = Choice(PacmanDQN.program, {}, folder, pretrained=not folder).open()
    rows, totals = [], {kind: collections.Counter() for kind in GHOSTS}
    for layout in map(str, (*classic, "medium", "large", "random", *more)):
        rows.append([Path(layout).stem])
        for kind, options in GHOSTS.items():
            config = Choice(PacmanDQN.program, {"layout": layout} | options).config(network)
            has_chance = layout == "random" or (
                kind != "none" and config.options.layout.places("G")
            )
            found = endings(config, player, count := GAMES if has_chance else 1)
            totals[kind] += found
            won = found["won"]
            rows[-1].append(f"{won / count:.1%}" if has_chance else "Won" if won else "Stalls")
    print_table(["Maze", "Random ghosts", "Chasing ghosts", "No ghosts"], *rows)
    print()
    columns = "died", "blunders", "stalled", "blind"
    print_table(
        ["Ghosts", "Deaths", "By a blunder", "Stalls", "Blind"],
        *([kind.title(), *(f"{found[c]:,}" for c in columns)] for kind, found in totals.items()),
    )


if __name__ == "__main__":
    main()
