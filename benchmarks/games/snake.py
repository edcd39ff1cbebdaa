"""A Snake as students write it: its own window, event loop, clock, prints and global chance.

python AnyGameDQN.py --game benchmarks/games/snake.py:Snake
"""

import random

import pygame

pygame.init()
CELL, SIDE = 40, 10
GRASS, BODY, HEAD, APPLE = (170, 215, 81), (70, 116, 233), (30, 60, 160), (231, 71, 29)
MOVES = [(-1, 0), (1, 0), (0, -1), (0, 1)]
FONT = pygame.font.Font(None, 28)


class Snake:
    action_names = ("left", "right", "up", "down")

    def __init__(self, seed):
        self.window = pygame.display.set_mode((CELL * SIDE, CELL * SIDE))
        self.clock = pygame.time.Clock()
        self.restart()
        self.score = 0

    def restart(self):
        self.move, self.body, self.hunger = (1, 0), [(5, 5), (4, 5), (3, 5)], 0
        self.grow_apple()

    def grow_apple(self):
        cells = [(x, y) for x in range(SIDE) for y in range(SIDE)]
        self.apple = random.choice([cell for cell in cells if cell not in self.body])

    def frame_step(self, action):
        for event in pygame.event.get():
            if event.type == pygame.QUIT:
                raise SystemExit
        move = MOVES[list(action).index(1)]
        if (-move[0], -move[1]) != self.move:
            self.move = move
        head = (self.body[0][0] + self.move[0], self.body[0][1] + self.move[1])
        self.hunger += 1
        dead = head in self.body or not all(0 <= n < SIDE for n in head) or self.hunger > 100
        fed = head == self.apple and not dead
        self.score = len(self.body) - 3 + fed  # of the game that this step was part of
        if dead:
            print("Game over:", self.score)
            self.restart()
        elif fed:
            self.body, self.hunger = [head, *self.body], 0
            self.grow_apple()
        else:
            self.body = [head, *self.body[:-1]]
        self.draw()
        self.clock.tick(10)
        return self.window, -10 if dead else 10 * fed, dead

    def careless(self):
        """A poor teacher, who heads for the apple and sometimes forgets to look."""
        (x, y), looks = self.body[0], random.random() > 0.25

        def cost(action):
            head = x + MOVES[action][0], y + MOVES[action][1]
            is_fatal = head in self.body or not all(0 <= n < SIDE for n in head)
            distance = abs(head[0] - self.apple[0]) + abs(head[1] - self.apple[1])
            return distance + 99 * (head == self.body[1] or (looks and is_fatal))

        return min(range(len(MOVES)), key=cost)

    def draw(self):
        self.window.fill(GRASS)
        things = [(cell, BODY) for cell in self.body] + [(self.body[0], HEAD), (self.apple, APPLE)]
        for (x, y), colour in things:
            self.window.fill(colour, (x * CELL, y * CELL, CELL, CELL))
        self.window.blit(FONT.render(f"Score: {len(self.body) - 3}", True, "white"), (4, 4))
        pygame.display.flip()
