"""Dodge falling stones. After 12, further than random play gets, night swaps the two colours.

An episode is won at 30 stones. `Day` is the same game with no night.
"""

import random

import numpy as np


class Dusk:
    action_names = ("stay", "left", "right")
    night_from = 12

    def __init__(self, seed=0):
        self.begin()

    def begin(self):
        self.lane, self.passed = 2, 0
        self.drop()

    def drop(self):
        self.row, self.gap = 0, random.randrange(5)

    def screen(self):
        paper, ink = (32, 224) if self.passed >= self.night_from else (224, 32)
        screen = np.full((80, 100, 3), paper, np.uint8)
        for lane in set(range(5)) - {self.gap}:
            screen[self.row * 12 : self.row * 12 + 8, lane * 20 + 4 : lane * 20 + 16] = ink
        screen[70:80, self.lane * 20 + 7 : self.lane * 20 + 13] = ink
        return screen

    def frame_step(self, action):
        self.lane = min(4, max(0, self.lane + int(action[2]) - int(action[1])))
        self.row, reward, ended = self.row + 1, 0, False
        if self.row == 6:
            reward = int(self.lane == self.gap)
            self.passed += reward
            ended = not reward or self.passed == 30
            self.begin() if ended else self.drop()
        return self.screen(), reward, ended


class Day(Dusk):
    night_from = 99
