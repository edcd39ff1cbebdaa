"""A scrolling game: ski between the trees, and pick up the flags.

python AnyGameDQN.py --game examples/games/skier.py:Skier
"""

import random

import pygame

WIDTH, HEIGHT, SPEED = 320, 420, 14
pygame.init()
window = pygame.display.set_mode((WIDTH, HEIGHT))
pygame.display.set_caption("Skier")
clock = pygame.time.Clock()
font = pygame.font.Font(None, 26)


class Skier:
    action_names = ("straight", "left", "right")

    def __init__(self, seed):
        random.seed(seed)
        self.restart()

    def restart(self):
        self.skier = pygame.Rect(WIDTH // 2, 70, 18, 28)
        self.trees, self.flags = [], []
        self.score = self.distance = 0

    def frame_step(self, action):
        pygame.event.pump()
        self.skier.x += 14 * (action[2] - action[1])
        self.skier.clamp_ip(window.get_rect())
        self.distance += 1
        if self.distance % 4 == 0:
            things = self.flags if random.random() < 0.35 else self.trees
            things.append(pygame.Rect(random.randrange(WIDTH - 30), HEIGHT, 30, 36))
        for thing in self.trees + self.flags:
            thing.y -= SPEED
        self.trees = [tree for tree in self.trees if tree.bottom > 0]
        reward = len(self.skier.collidelistall(self.flags))
        self.flags = [f for f in self.flags if f.bottom > 0 and not f.colliderect(self.skier)]
        self.score += reward
        crashed = self.skier.collidelist(self.trees) >= 0
        if crashed:
            print("Crash! Flags:", self.score)
            pygame.time.wait(1000)
            self.restart()
        self.draw()
        clock.tick(20)
        return window, -1 if crashed else reward, crashed

    def draw(self):
        window.fill((235, 242, 250))
        for y in range(-self.distance * SPEED % 70, HEIGHT, 70):
            pygame.draw.line(window, (215, 226, 240), (0, y), (WIDTH, y + 20), 3)
        for tree in self.trees:
            pygame.draw.polygon(
                window, (25, 105, 60), [tree.midtop, tree.bottomleft, tree.bottomright]
            )
        for flag in self.flags:
            pygame.draw.line(window, (70, 70, 70), flag.topleft, flag.bottomleft, 3)
            pygame.draw.polygon(window, (240, 140, 20), [flag.topleft, flag.midleft, flag.topright])
        pygame.draw.rect(window, (200, 30, 50), self.skier, border_radius=6)
        window.blit(font.render(f"Flags: {self.score}", True, "black"), (8, 8))
        pygame.display.flip()
