"""A plain script with a menu, and sprites in groups: take the gems, and dodge the wasps.

python AnyGameDQN.py --game examples/scripts/gems.py --keys up,down --score player.score --over game_over
"""

import random
import sys

import pygame

WIDTH, HEIGHT = 420, 280
SPAWN = pygame.USEREVENT

pygame.init()
window = pygame.display.set_mode((WIDTH, HEIGHT))
clock, font = pygame.time.Clock(), pygame.font.Font(None, 30)


class Block(pygame.sprite.Sprite):
    def __init__(self, colour, size, place, *groups):
        super().__init__(*groups)
        self.image = pygame.Surface((size, size))
        self.image.fill(colour)
        self.rect = self.image.get_rect(center=place)

    def update(self):
        self.rect.x -= 5
        if self.rect.right < 0:
            self.kill()


class Player(Block):
    score = 0

    def update(self):
        keys = pygame.key.get_pressed()
        self.rect.y += 5 * (keys[pygame.K_DOWN] - keys[pygame.K_UP])
        self.rect.clamp_ip(window.get_rect())


def menu(text):
    window.fill("black")
    window.blit(font.render(f"{text} Press Return.", True, "white"), (40, 120))
    pygame.display.flip()
    while True:
        event = pygame.event.wait()
        if event.type == pygame.QUIT:
            sys.exit()
        if event.type == pygame.KEYDOWN and event.key == pygame.K_RETURN:
            return


menu("Gems!")
pygame.time.set_timer(SPAWN, 400)
while True:
    everything, gems, wasps = (pygame.sprite.Group() for _ in range(3))
    player = Player("white", 26, (50, HEIGHT // 2), everything)
    began, game_over = pygame.time.get_ticks(), False
    while not game_over:
        for event in pygame.event.get():
            if event.type == pygame.QUIT:
                sys.exit()
            if event.type == SPAWN:
                colour, group = random.choice([("cyan", gems), ("orange", wasps)])
                Block(colour, 20, (WIDTH, random.randrange(HEIGHT)), everything, group)
        everything.update()
        player.score += len(pygame.sprite.spritecollide(player, gems, True))
        is_stung = pygame.sprite.spritecollideany(player, wasps)
        game_over = bool(is_stung) or pygame.time.get_ticks() - began > 30_000
        window.fill((25, 50, 35))
        everything.draw(window)
        pygame.display.flip()
        clock.tick(60)
    menu(f"{player.score} gems.")
