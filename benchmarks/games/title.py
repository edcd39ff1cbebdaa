"""Catch the ball, after a title screen that outlasts the first random play of a short survey."""

import random

import pygame

SKY, BALL, PADDLE = (135, 206, 235), (255, 255, 255), (230, 200, 140)


class Title:
    action_names = ("stay", "left", "right")
    wait = 180  # frames

    def __init__(self, seed):
        pygame.init()
        self.window, self.font = pygame.Surface((200, 200)), pygame.font.Font(None, 40)
        self.frames = 0
        self.restart()

    def restart(self):
        self.paddle, self.x, self.y = 90, random.randrange(180), 0

    def frame_step(self, action):
        self.frames += 1
        if self.frames <= self.wait:
            countdown = self.font.render(str(3 - self.frames // 60), True, "yellow")
            self.window.fill("black")
            self.window.blit(countdown, (90, 90))
            return self.window, 0, False
        self.paddle = min(160, max(0, self.paddle + 8 * (action[2] - action[1])))
        self.y += 10
        ended = self.y >= 180
        reward = int(ended and -20 < self.x - self.paddle < 40)
        if ended:
            self.restart()
        self.window.fill(SKY)
        self.window.fill(BALL, (self.x, self.y, 16, 16))
        self.window.fill(PADDLE, (self.paddle, 186, 40, 10))
        return self.window, reward, ended


class NoTitle(Title):
    wait = 0
