"""Brick breaker. Three lives, 60 frames a second."""

import random

import pygame

W, H = 640, 480
ROWS = [(220, 50, 50), (240, 140, 30), (240, 220, 50), (60, 200, 80), (60, 120, 240)]


class Bricks:
    action_names = ("stay", "left", "right")

    def __init__(self, seed=None):
        pygame.init()
        self.win = pygame.display.set_mode((W, H))
        self.font = pygame.font.Font(None, 30)
        self.clock = pygame.time.Clock()
        self.rng = random.Random(seed)
        self.restart()

    def restart(self):
        self.paddle = pygame.Rect(270, 450, 100, 12)
        self.bricks = [
            (pygame.Rect(2 + 64 * c, 60 + 24 * r, 60, 20), ROWS[r])
            for r in range(5)
            for c in range(10)
        ]
        self.score, self.lives = 0, 3
        self.serve()

    def serve(self):
        self.ball = pygame.Rect(self.rng.randint(100, 540), 220, 12, 12)
        self.vx, self.vy = self.rng.choice([-4, -3, 3, 4]), 5

    def frame_step(self, action):
        pygame.event.pump()
        self.paddle.x += (0, -8, 8)[list(action).index(1)]
        self.paddle.clamp_ip(self.win.get_rect())
        self.ball.move_ip(self.vx, self.vy)
        reward = 0
        if self.ball.left <= 0:
            self.vx = abs(self.vx)
        if self.ball.right >= W:
            self.vx = -abs(self.vx)
        if self.ball.top <= 0:
            self.vy = abs(self.vy)
        if self.ball.colliderect(self.paddle) and self.vy > 0:
            self.vy = -self.vy
            self.vx = round((self.ball.centerx - self.paddle.centerx) / 10) or self.rng.choice(
                [-2, 2]
            )
        hit = self.ball.collidelist([b for b, _ in self.bricks])
        if hit >= 0:
            del self.bricks[hit]
            self.vy = -self.vy
            self.score += 10
            reward = 10
        if self.ball.top > H:
            self.lives -= 1
            reward = -10
            self.serve()
        over = self.lives == 0 or not self.bricks
        if over:
            self.restart()
        self.clock.tick(60)
        return self.screen(), reward, over

    def screen(self):
        self.win.fill((15, 15, 40))
        for brick, colour in self.bricks:
            pygame.draw.rect(self.win, colour, brick)
        pygame.draw.rect(self.win, "white", self.paddle)
        pygame.draw.ellipse(self.win, "white", self.ball)
        self.win.blit(self.font.render(f"Score: {self.score}", True, "white"), (10, 10))
        self.win.blit(self.font.render(f"Lives: {self.lives}", True, "white"), (540, 10))
        pygame.display.flip()
        return self.win

    def bot(self):
        gap = self.ball.centerx - self.paddle.centerx
        return 0 if abs(gap) < 20 else 1 if gap < 0 else 2
