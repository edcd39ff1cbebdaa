"""A shooting game: hit the meteors before three of them reach the ground.

python AnyGameDQN.py --game examples/games/meteors.py:Meteors
"""

import random

import pygame

WIDTH, HEIGHT = 400, 360
NEW_METEOR = pygame.USEREVENT + 1


class Meteors:
    action_names = ("wait", "left", "right", "fire")

    def __init__(self, seed):
        pygame.init()
        self.window = pygame.display.set_mode((WIDTH, HEIGHT))
        self.clock = pygame.time.Clock()
        self.font = pygame.font.Font(None, 24)
        self.stars = [(random.randrange(WIDTH), random.randrange(HEIGHT)) for _ in range(40)]
        pygame.time.set_timer(NEW_METEOR, 1200)
        self.restart()

    def restart(self):
        self.cannon = pygame.Rect(WIDTH // 2, HEIGHT - 36, 34, 20)
        self.meteors, self.shots = [], []
        self.score, self.lives = 0, 3

    def frame_step(self, action):
        for event in pygame.event.get():
            if event.type == NEW_METEOR:
                self.meteors.append(pygame.Rect(random.randrange(WIDTH - 32), -32, 32, 32))
        self.cannon.x += 16 * (action[2] - action[1])
        self.cannon.clamp_ip(self.window.get_rect())
        if action[3] and len(self.shots) < 2:
            self.shots.append(pygame.Rect(self.cannon.centerx - 2, self.cannon.top, 4, 12))
        self.shots = [shot.move(0, -24) for shot in self.shots if shot.bottom > 0]
        reward = 0
        for meteor in self.meteors[:]:
            meteor.y += 6
            hit = meteor.collidelist(self.shots)
            if hit >= 0:
                del self.shots[hit]
                self.meteors.remove(meteor)
                self.score += 10
                reward += 10
            elif meteor.bottom > HEIGHT - 16:
                self.meteors.remove(meteor)
                self.lives -= 1
                reward -= 10
        game_over = self.lives <= 0
        if game_over:
            self.restart()
        self.draw()
        self.clock.tick(15)
        return self.window, reward, game_over

    def draw(self):
        self.window.fill((15, 15, 50))
        for star in self.stars:
            pygame.draw.circle(self.window, (200, 200, 220), star, 1)
        self.window.fill((60, 110, 60), (0, HEIGHT - 16, WIDTH, 16))
        for meteor in self.meteors:
            pygame.draw.ellipse(self.window, (165, 110, 80), meteor)
        for thing in [self.cannon, *self.shots]:
            self.window.fill((90, 220, 240) if thing is self.cannon else "yellow", thing)
        self.window.blit(self.font.render(f"Score: {self.score}", True, "white"), (6, 6))
        pygame.display.flip()
