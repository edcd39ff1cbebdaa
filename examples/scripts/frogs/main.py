"""A plain script in several files, with pictures: hop over the road for 30 seconds.

python AnyGameDQN.py --game examples/scripts/frogs/main.py --keys up,down --score road.crossings
"""

import time

import pygame
from traffic import HEIGHT, WIDTH, Road

pygame.init()
window = pygame.display.set_mode((WIDTH, HEIGHT))
road, began = Road(), time.monotonic()
while not road.is_hit and time.monotonic() - began < 30:
    for event in pygame.event.get():
        if event.type == pygame.QUIT:
            raise SystemExit
        if event.type == pygame.KEYDOWN:
            road.hop({pygame.K_UP: -1, pygame.K_DOWN: 1}.get(event.key, 0))
    road.update()
    road.draw(window)
    pygame.display.update()
    time.sleep(0.1)
