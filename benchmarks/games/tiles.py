"""The sliding-tile game 2048. A move that shifts nothing is illegal, and is ignored."""

import random

import pygame

COLOURS = {
    0: (205, 193, 180),
    2: (238, 228, 218),
    4: (237, 224, 200),
    8: (242, 177, 121),
    16: (245, 149, 99),
    32: (246, 124, 95),
    64: (246, 94, 59),
    128: (237, 207, 114),
    256: (237, 204, 97),
    512: (237, 200, 80),
    1024: (237, 197, 63),
    2048: (237, 194, 46),
}


def slide(board, a):
    rows = [list(r) for r in (board if a < 2 else zip(*board, strict=True))]
    gained, out = 0, []
    for row in rows:
        tiles, new = [t for t in (row[::-1] if a % 2 else row) if t], []
        while tiles:
            t = tiles.pop(0)
            if tiles and tiles[0] == t:
                t += tiles.pop(0)
                gained += t
            new.append(t)
        new += [0] * (4 - len(new))
        out.append(new[::-1] if a % 2 else new)
    return [list(r) for r in (out if a < 2 else zip(*out, strict=True))], gained


class Game2048:
    action_names = ("left", "right", "up", "down")

    def __init__(self, seed=None):
        pygame.init()
        self.win = pygame.display.set_mode((330, 330))
        font = pygame.font.Font(None, 40)
        self.labels = {
            v: font.render(str(v), True, (119, 110, 101) if v < 8 else "white") for v in COLOURS
        }
        self.rng = random.Random(seed)
        self.restart()

    def restart(self):
        self.board = [[0] * 4 for _ in range(4)]
        self.spawn()
        self.spawn()

    def spawn(self):
        y, x = self.rng.choice([(y, x) for y in range(4) for x in range(4) if not self.board[y][x]])
        self.board[y][x] = 2 if self.rng.random() < 0.9 else 4

    def legal_actions(self):
        return [a for a in range(4) if slide(self.board, a)[0] != self.board]

    def frame_step(self, action):
        board, gained = slide(self.board, list(action).index(1))
        if board != self.board:
            self.board = board
            self.spawn()
        over = all(all(r) for r in self.board) and not self.legal_actions()
        if over:
            self.restart()
        return self.screen(), gained, over

    def screen(self):
        self.win.fill((187, 173, 160))
        for y in range(4):
            for x in range(4):
                v, r = self.board[y][x], pygame.Rect(10 + 80 * x, 10 + 80 * y, 70, 70)
                pygame.draw.rect(self.win, COLOURS[v], r, border_radius=4)
                if v:
                    self.win.blit(self.labels[v], self.labels[v].get_rect(center=r.center))
        pygame.display.flip()
        return self.win

    def bot(self):  # the corner strategy
        return max(self.legal_actions(), key=lambda a: (a in (0, 3), slide(self.board, a)[1]))
