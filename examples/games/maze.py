"""The way out is 80 moves long, and a bat flies across it. Random play never gets there.

python AnyGameDQN.py play --game examples/games/maze.py:Maze --save me.h5
python AnyGameDQN.py --game examples/games/maze.py:Maze --learn-from me.h5 --steps 30000
"""

import random

import numpy as np

PLAN = [
    "#################",
    "#S......#.......#",
    "#######.#.#####.#",
    "#.......#.#.....#",
    "#.#######.#.#####",
    "#.........#.....#",
    "###############.#",
    "#.....#.........#",
    "#.###.#.#########",
    "#.#.............#",
    "#.###############",
    "#..........E....#",
    "#################",
]
CELL, MOST_MOVES = 16, 200
MOVES = [(0, -1), (0, 1), (-1, 0), (1, 0)]
WALLS = np.array([[sign == "#" for sign in row] for row in PLAN])
START, EXIT = (1, 1), (11, 11)
FLIGHT = [(row, 12) for row in (*range(1, 9), *range(9, 1, -1))]  # through walls and all


def distances_to(goal):
    found, waiting = {goal: 0}, [goal]
    for y, x in waiting:
        for near in ((y + dy, x + dx) for dy, dx in MOVES):
            if not WALLS[near] and near not in found:
                found[near] = found[y, x] + 1
                waiting.append(near)
    return found


DISTANCES = distances_to(EXIT)


class Maze:
    action_names = ("left", "right", "up", "down")

    def __init__(self, seed):
        self.rng, self.truncated = random.Random(seed), False
        self.restart()

    def restart(self):
        self.place, self.moves, self.bat = START, 0, self.rng.randrange(len(FLIGHT))

    def after(self, action):
        """Where the player and the bat would be."""
        wanted = self.place[0] + MOVES[action][0], self.place[1] + MOVES[action][1]
        return self.place if WALLS[wanted] else wanted, FLIGHT[(self.bat + 1) % len(FLIGHT)]

    def frame_step(self, action):
        self.place, bat = self.after(int(np.argmax(action)))
        self.moves, self.bat = self.moves + 1, self.bat + 1
        won = self.place == EXIT
        over = won or self.place == bat
        self.truncated = not over and self.moves == MOST_MOVES
        if over or self.truncated:
            self.restart()
        return self.screen(), int(won), over or self.truncated

    def screen(self):
        cells = np.where(WALLS[..., None], (90, 100, 120), (15, 15, 25)).astype(np.uint8)
        cells[EXIT], cells[self.place] = (70, 220, 110), (250, 210, 60)
        cells[FLIGHT[self.bat % len(FLIGHT)]] = 220, 60, 160
        return cells.repeat(CELL, axis=0).repeat(CELL, axis=1)

    def export_state(self):
        return {"place": self.place, "counts": (self.moves, self.bat), "rng": self.rng.getstate()}

    def restore_state(self, state):
        self.place, (self.moves, self.bat) = state["place"], state["counts"]
        self.rng.setstate(state["rng"])

    def sloppy(self):
        """A teacher who takes the shortest safe way, but errs in one move of ten."""
        if self.rng.random() < 0.1:
            return self.rng.randrange(len(MOVES))
        outcomes = [self.after(action) for action in range(len(MOVES))]
        return int(np.argmin([DISTANCES[place] + 99 * (place == bat) for place, bat in outcomes]))
