"""A plain script whose variables are locals of main(): steer a parachute onto the raft.

python AnyGameDQN.py --game examples/scripts/lander.py --keys left,right --score landings --over drowned
"""

import random

import pygame

WIDTH, HEIGHT = 360, 300


def main():
    pygame.init()
    window = pygame.display.set_mode((WIDTH, HEIGHT))
    clock, font = pygame.time.Clock(), pygame.font.Font(None, 26)
    x, y, wind = WIDTH / 2, 0.0, 0.0
    raft = pygame.Rect(random.randrange(WIDTH - 70), HEIGHT - 34, 70, 12)
    landings, drowned = 0, False
    while not drowned and landings < 20:
        seconds = clock.tick(60) / 1000
        if pygame.event.get(pygame.QUIT):
            break
        keys = pygame.key.get_pressed()
        x += (wind + 200 * (keys[pygame.K_RIGHT] - keys[pygame.K_LEFT])) * seconds
        x, y = min(max(x, 10), WIDTH - 10), y + 130 * seconds
        if y >= raft.top:
            drowned = not raft.left <= x <= raft.right
            landings += not drowned
            y, wind, raft.x = 0.0, random.uniform(-40, 40), random.randrange(WIDTH - 70)

        window.fill((170, 210, 240))
        window.fill((30, 80, 170), (0, raft.bottom, WIDTH, HEIGHT))
        window.fill((130, 80, 30), raft)
        pygame.draw.polygon(window, (220, 50, 60), [(x - 14, y - 24), (x + 14, y - 24), (x, y)])
        window.blit(font.render(f"Landings: {landings}", True, "black"), (8, 8))
        pygame.display.flip()
    pygame.quit()


if __name__ == "__main__":
    main()
