"""Reversi on 6x6 cells, against an opponent who turns the most discs. A win scores 1.

python AnyGameDQN.py --game examples/games/reversi.py:Reversi
"""

import itertools
import random

import numpy as np

SIDE, CELL = 6, 16
OURS, THEIRS = 1, 2
CELLS = list(itertools.product(range(SIDE), repeat=2))
WAYS = [way for way in itertools.product((-1, 0, 1), repeat=2) if any(way)]
COLOURS = np.array([(20, 110, 60), (15, 15, 15), (245, 245, 245)], np.uint8)
DISC = np.hypot(*(np.indices((CELL, CELL)) - 7.5)) < 7


class Reversi:
    action_names = tuple(f"{'abcdef'[column]}{row + 1}" for row, column in CELLS)

    def __init__(self):
        self.restart()
        self.score = 0

    def restart(self):
        self.discs = {(2, 2): THEIRS, (3, 3): THEIRS, (2, 3): OURS, (3, 2): OURS}

    def turned_by(self, cell, player):
        turned = []
        for down, across in WAYS if cell not in self.discs else ():
            line, place = [], (cell[0] + down, cell[1] + across)
            while self.discs.get(place, player) != player:
                line.append(place)
                place = place[0] + down, place[1] + across
            turned += line if place in self.discs else []
        return turned

    def moves_of(self, player):
        return {cell: turned for cell in CELLS if (turned := self.turned_by(cell, player))}

    def legal_actions(self):
        return [CELLS.index(cell) for cell in self.moves_of(OURS)]

    def place(self, cell, player):
        if not (turned := self.turned_by(cell, player)):
            raise ValueError(f"{cell} is no legal move")
        self.discs |= dict.fromkeys([cell, *turned], player)

    def frame_step(self, action):
        self.place(CELLS[np.argmax(action)], OURS)
        while moves := self.moves_of(THEIRS):
            self.place(max(moves, key=lambda cell: len(moves[cell]) + random.random()), THEIRS)
            if self.moves_of(OURS):  # or else we must pass
                break
        reward, over = 0, not self.moves_of(OURS)
        if over:
            ours = sum(player == OURS for player in self.discs.values())
            reward = int(np.sign(2 * ours - len(self.discs)))
            self.restart()
        self.score = int(reward > 0)
        return self.screen(), reward, over

    def screen(self):
        board = np.reshape([self.discs.get(cell, 0) for cell in CELLS], (SIDE, SIDE))
        return COLOURS[np.kron(board, DISC)]
