"""The road that main.py shows."""

import random

import pygame

CELL, ROWS = 36, 6
WIDTH, HEIGHT = 10 * CELL, ROWS * CELL


class Road:
    def __init__(self):
        self.frog_picture = pygame.image.load("pictures/frog.png").convert_alpha()
        self.car_picture = pygame.image.load("pictures/car.png").convert_alpha()
        self.frog = self.frog_picture.get_rect(center=(WIDTH // 2, HEIGHT - CELL // 2))
        self.cars = [
            (self.car_picture.get_rect(center=(random.randrange(WIDTH), y)), speed)
            for y, speed in zip(range(54, 190, CELL), (12, -18, 15, -9), strict=True)
            for _ in range(2)
        ]
        self.crossings, self.is_hit = 0, False

    def hop(self, rows):
        self.frog.centery = min(self.frog.centery + rows * CELL, HEIGHT - CELL // 2)
        if self.frog.centery < CELL:
            self.crossings += 1
            self.frog.centery = HEIGHT - CELL // 2

    def update(self):
        for car, speed in self.cars:
            car.centerx = (car.centerx + speed) % WIDTH
            self.is_hit |= car.colliderect(self.frog)

    def draw(self, window):
        window.fill((200, 190, 140))
        window.fill((60, 60, 65), (0, CELL, WIDTH, HEIGHT - 2 * CELL))
        window.blits([*((self.car_picture, car) for car, _ in self.cars)])
        window.blit(self.frog_picture, self.frog)
