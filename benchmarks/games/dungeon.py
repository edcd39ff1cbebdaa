"""Coin Dungeon: collect coins, avoid the slimes. Every 5 coins you go down a level."""

import random

import pygame

W, H, SPEED = 480, 360, 12
THEMES = [  # floor, walls, slimes
    ((40, 110, 50), (110, 75, 40), (220, 40, 40)),  # forest
    ((225, 200, 140), (170, 110, 60), (120, 30, 160)),  # desert
    ((190, 225, 245), (70, 110, 190), (20, 20, 30)),  # ice
    ((60, 15, 15), (130, 130, 130), (90, 255, 90)),  # lava
]
WALLS = [
    [(120, 96, 24, 96), (336, 168, 24, 96)],
    [(96, 96, 96, 24), (288, 240, 96, 24)],
    [(120, 204, 24, 72), (336, 84, 24, 72)],
    [(192, 84, 96, 24), (192, 252, 96, 24)],
]
BORDER = [(0, 0, W, 24), (0, H - 12, W, 12), (0, 0, 12, H), (W - 12, 0, 12, H)]
MOVES = [(-1, 0), (1, 0), (0, -1), (0, 1)]


class Dungeon:
    action_names = ("left", "right", "up", "down")
    themes = THEMES

    def __init__(self, seed=None):
        pygame.init()
        self.win = pygame.display.set_mode((W, H))
        self.font = pygame.font.Font(None, 24)
        self.rng = random.Random(seed)
        self.truncated = False
        self.restart()

    def restart(self):
        self.coins = self.frames = 0
        self.load_level()

    def load_level(self):
        self.level = self.coins // 5
        self.walls = [pygame.Rect(w) for w in WALLS[self.level % 4] + BORDER]
        self.hero = pygame.Rect(228, 168, 24, 24)
        self.slimes = [
            [self.free_spot(24), self.rng.choice([-4, 4]), self.rng.choice([-4, 4])]
            for _ in range(2)
        ]
        self.coin = self.free_spot(20)

    def free_spot(self, size):
        while True:
            r = pygame.Rect(
                self.rng.randrange(24, W - 40, 12), self.rng.randrange(36, H - 40, 12), size, size
            )
            if r.collidelist(self.walls) < 0 and not r.colliderect(self.hero.inflate(100, 100)):
                return r

    def frame_step(self, action):
        dx, dy = MOVES[list(action).index(1)]
        moved = self.hero.move(dx * SPEED, dy * SPEED)
        if moved.collidelist(self.walls) < 0:
            self.hero = moved
        for s in self.slimes:
            if s[0].move(s[1], 0).collidelist(self.walls) >= 0:
                s[1] = -s[1]
            if s[0].move(0, s[2]).collidelist(self.walls) >= 0:
                s[2] = -s[2]
            s[0].move_ip(s[1], s[2])
        self.frames += 1
        reward = 0
        dead = any(self.hero.colliderect(s[0]) for s in self.slimes)
        if not dead and self.hero.colliderect(self.coin):
            reward, self.coins = 1, self.coins + 1
            self.coin = self.free_spot(20)
            if self.coins % 5 == 0:
                self.load_level()
        self.truncated = not dead and self.frames >= 600
        if dead or self.truncated:
            self.restart()
        return self.screen(), -1 if dead else reward, dead or self.truncated

    def screen(self):
        floor, wall, slime = self.themes[self.level % len(self.themes)]
        self.win.fill(floor)
        for w in self.walls:
            pygame.draw.rect(self.win, wall, w)
        pygame.draw.circle(self.win, (255, 215, 0), self.coin.center, 10)
        for s in self.slimes:
            pygame.draw.ellipse(self.win, slime, s[0])
        pygame.draw.rect(self.win, (40, 90, 255), self.hero, border_radius=5)
        self.win.blit(
            self.font.render(f"Level {self.level + 1}   Coins {self.coins}", True, "white"), (14, 4)
        )
        pygame.display.flip()
        return self.win

    def bot(self):  # breadth-first search to the coin, away from the slimes
        danger = [s[0].move(s[1] * 2, s[2] * 2).inflate(30, 30) for s in self.slimes]
        todo, seen = [(self.hero, None)], {self.hero.topleft}
        for r, first in todo:
            if first is not None and r.colliderect(self.coin):
                return first
            for a, (dx, dy) in enumerate(MOVES):
                n = r.move(dx * SPEED, dy * SPEED)
                if n.topleft not in seen and n.collidelist(self.walls + danger) < 0:
                    seen.add(n.topleft)
                    todo.append((n, a if first is None else first))

        def gap(a):
            place = pygame.Vector2(self.hero.move(MOVES[a][0] * 12, MOVES[a][1] * 12).center)
            return min(place.distance_to(d.center) for d in danger)

        return max(range(4), key=gap)


class DungeonPlain(Dungeon):  # control: the walls still change, the colours do not
    themes = THEMES[:1]
