"""Escape! Find the key, open the door, reach the treasure. Lava kills."""

import random

import pygame

MAP = [
    "#############",
    "#P..#...#...#",
    "#...#...#.T.#",
    "#.......#...#",
    "#...#...D...#",
    "##.##...#.L.#",
    "#...#.L.#...#",
    "#.K.#...#...#",
    "#############",
]
CELL = 40
MOVES = [(-1, 0), (1, 0), (0, -1), (0, 1)]


def find(letter):
    return next((row.index(letter), y) for y, row in enumerate(MAP) if letter in row)


class KeyDoor:
    action_names = ("left", "right", "up", "down")
    key_reward = door_reward = 0

    def __init__(self, seed=None):
        pygame.init()
        self.win = pygame.display.set_mode((13 * CELL, 9 * CELL))
        self.rng = random.Random(seed)
        self.truncated = False
        self.restart()

    def restart(self):
        self.pos = (self.rng.randint(1, 3), self.rng.randint(1, 4))
        self.has_key = self.open = False
        self.moves = 0

    def frame_step(self, action):
        dx, dy = MOVES[list(action).index(1)]
        x, y = self.pos[0] + dx, self.pos[1] + dy
        tile, reward = MAP[y][x], 0
        if tile != "#" and (tile != "D" or self.has_key):
            self.pos = (x, y)
            if tile == "K" and not self.has_key:
                self.has_key, reward = True, self.key_reward
            if tile == "D" and not self.open:
                self.open, reward = True, self.door_reward
        self.moves += 1
        over = tile in "TL"
        if over:
            reward = 1 if tile == "T" else -1
        self.truncated = not over and self.moves >= 150
        if over or self.truncated:
            self.restart()
        return self.screen(), reward, over or self.truncated

    def screen(self):
        self.win.fill((30, 28, 36))
        for y, row in enumerate(MAP):
            for x, c in enumerate(row):
                r = pygame.Rect(x * CELL, y * CELL, CELL, CELL)
                if c == "#":
                    pygame.draw.rect(self.win, (110, 110, 120), r.inflate(-2, -2))
                elif c == "L":
                    pygame.draw.rect(self.win, (240, 80, 20), r)
                elif c == "D" and not self.open:
                    pygame.draw.rect(self.win, (140, 90, 40), r)
                elif c == "T":
                    pygame.draw.rect(self.win, (60, 220, 120), r.inflate(-10, -16))
                elif c == "K" and not self.has_key:
                    pygame.draw.circle(self.win, "gold", (r.x + 12, r.centery), 8)
                    pygame.draw.rect(self.win, "gold", (r.x + 16, r.centery - 2, 20, 5))
        if self.has_key:
            pygame.draw.circle(self.win, "gold", (20, 20), 10)
        pygame.draw.circle(
            self.win, (80, 160, 255), (self.pos[0] * CELL + 20, self.pos[1] * CELL + 20), 14
        )
        pygame.display.flip()
        return self.win

    def bot(self):
        goal, todo, seen = find("T" if self.has_key else "K"), [(self.pos, None)], {self.pos}
        for (x, y), first in todo:
            if (x, y) == goal:
                return first
            for a, (dx, dy) in enumerate(MOVES):
                n = (x + dx, y + dy)
                if n not in seen and MAP[n[1]][n[0]] not in "#L":
                    seen.add(n)
                    todo.append((n, a if first is None else first))


class KeyDoorShaped(KeyDoor):
    key_reward = door_reward = 0.5
