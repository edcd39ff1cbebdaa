"""Sunset Runner: a side-scroller. Fly the plane, take the gems, miss the balloons."""

import random

import pygame

W, H = 512, 320
COLOURS = [(230, 50, 50), (50, 180, 80), (60, 90, 230), (240, 130, 20), (200, 60, 200)]


class Racer:
    action_names = ("stay", "up", "down")
    fancy = True

    def __init__(self, seed=None):
        pygame.init()
        self.win = pygame.display.set_mode((W, H))
        self.font = pygame.font.Font(None, 32)
        self.rng = random.Random(seed)
        art = random.Random(1)
        self.sky = pygame.Surface((W, H))
        for y in range(H):
            t = y / H
            pygame.draw.line(
                self.sky, (int(50 + 205 * t), int(60 + 110 * t), int(160 - 60 * t)), (0, y), (W, y)
            )
        self.hills = pygame.Surface((W, H))
        self.hills.set_colorkey((0, 0, 0))
        for x in range(0, W, 128):
            pygame.draw.polygon(
                self.hills,
                (90, 70, 120),
                [(x, 290), (x + 64, art.randint(130, 220)), (x + 128, 290)],
            )
            pygame.draw.ellipse(
                self.hills, (240, 235, 245), (x + art.randint(0, 40), art.randint(30, 110), 80, 26)
            )
        self.grass = pygame.Surface((W, 30))
        for x in range(0, W, 4):
            for y in range(0, 30, 4):
                self.grass.fill(
                    (art.randint(20, 70), art.randint(100, 180), art.randint(20, 60)), (x, y, 4, 4)
                )
        self.truncated = False
        self.restart()

    def restart(self):
        self.plane, self.things, self.frames, self.points = pygame.Rect(70, 140, 44, 20), [], 0, 0

    def frame_step(self, action):
        self.plane.y = min(max(self.plane.y + (0, -10, 10)[list(action).index(1)], 0), 270)
        self.frames += 1
        if self.frames % 10 == 0:
            gem = self.frames % 20 == 0
            box = pygame.Rect(W, self.rng.randint(0, 245), *((20, 20) if gem else (34, 46)))
            self.things.append((box, gem, self.rng.choice(COLOURS)))
        reward, dead = 0, False
        for thing in self.things[:]:
            box, gem, _ = thing
            box.x -= 12
            if box.colliderect(self.plane):
                reward, dead = (1, dead) if gem else (-1, True)
                self.points += gem
                self.things.remove(thing)
            elif box.right < 0:
                self.things.remove(thing)
        self.truncated = not dead and self.frames >= 1000
        if dead or self.truncated:
            self.restart()
        return self.screen(), reward, dead or self.truncated

    def screen(self):
        w, p = self.win, self.plane
        if self.fancy:
            w.blit(self.sky, (0, 0))
            for layer, speed, y in ((self.hills, 3, 0), (self.grass, 12, 290)):
                x = -(self.frames * speed % W)
                w.blit(layer, (x, y))
                w.blit(layer, (x + W, y))
        else:
            w.fill((110, 100, 150))
        for b, gem, colour in self.things:
            if gem:
                pygame.draw.polygon(
                    w, (0, 255, 255), [b.midtop, b.midright, b.midbottom, b.midleft]
                )
                pygame.draw.circle(w, "white", b.center, 3)
            else:
                pygame.draw.ellipse(w, colour, (b.x, b.y, 34, 36))
                pygame.draw.ellipse(w, (255, 240, 200), (b.x + 12, b.y, 10, 36))
                pygame.draw.rect(w, (120, 80, 30), (b.x + 11, b.y + 37, 12, 9))
        pygame.draw.ellipse(w, (250, 220, 30), (p.x, p.y + 4, 44, 16))
        pygame.draw.polygon(w, (200, 30, 30), [(p.x, p.y), (p.x + 12, p.y + 10), (p.x, p.y + 12)])
        pygame.draw.rect(w, (200, 30, 30), (p.x + 14, p.y + 11, 16, 5))
        pygame.draw.circle(w, (150, 220, 255), (p.x + 29, p.y + 5), 5)
        w.blit(self.font.render(f"Score: {self.points}", True, "white"), (W - 130, 8))
        pygame.display.flip()
        return w

    def bot(self):  # try each move for a while, and take the best
        def value(a, n):
            p, total, taken = self.plane.copy(), 0, []
            for t in range(1, 22):
                p.y = min(max(p.y + ((0, -10, 10)[a] if t <= n else 0), 0), 270)
                for b, gem, _ in self.things:
                    if b not in taken and b.move(-12 * t, 0).colliderect(p):
                        taken.append(b)
                        total += (1 if gem else -10) * 0.85**t
            return total - 1e-4 * n

        return max(
            [(0, 0)] + [(a, n) for a in (1, 2) for n in range(1, 20, 2)], key=lambda m: value(*m)
        )[0]


class RacerPlain(Racer):  # control: the same game on a flat background
    fancy = False
