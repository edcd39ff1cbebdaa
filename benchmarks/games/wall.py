"""A paddle, a ball and a wall of bricks, on 12x12 pixels. Random play breaks few bricks."""

import random

import numpy as np


class Wall:
    action_names = ("stay", "left", "right")

    def __init__(self, seed=0):
        self.begin()

    def begin(self):
        self.bricks = np.zeros((12, 12), bool)
        self.bricks[1:4] = True
        self.paddle, self.x, self.y, self.dx, self.dy = 6, random.randrange(1, 11), 4, 1, 1

    def screen(self):
        screen = np.zeros((12, 12, 3), np.uint8)
        screen[self.bricks] = (220, 160, 60)
        screen[11, self.paddle], screen[self.y, self.x] = (60, 120, 250), (250, 250, 250)
        return screen

    def frame_step(self, action):
        self.paddle = min(11, max(0, self.paddle + int(action[2]) - int(action[1])))
        self.dx *= 1 if 0 <= self.x + self.dx < 12 else -1
        self.dy *= 1 if self.y + self.dy >= 0 else -1
        self.x, self.y = self.x + self.dx, self.y + self.dy
        reward = int(self.bricks[self.y, self.x])
        self.bricks[self.y, self.x] = False
        ended = (self.y == 11 and self.x != self.paddle) or not self.bricks.any()
        if reward or self.y == 11:
            self.dy *= -1
        if ended:
            self.begin()
        return self.screen(), reward, ended
