"""Q-learning with a table, in a corridor of five cells whose last pays 1."""

import numpy as np

GOAL, GAMMA, RATE, EPSILON = 4, 0.9, 0.5, 0.5
LEFT, RIGHT = 0, 1

rng = np.random.default_rng(0)
q = np.zeros((GOAL + 1, 2))  # the goal's row stays 0: nothing follows an ending
for _game in range(300):
    cell = 0
    while cell != GOAL:
        action = rng.integers(2) if rng.random() < EPSILON else q[cell].argmax()
        next_cell = cell + 1 if action == RIGHT else max(cell - 1, 0)
        reward = float(next_cell == GOAL)
        target = reward + GAMMA * q[next_cell].max()  # Bellman's equation
        q[cell, action] += RATE * (target - q[cell, action])
        cell = next_cell

print("cell  left  right")
for cell in range(GOAL):
    print(f"{cell:4}  {q[cell, LEFT]:.2f}   {q[cell, RIGHT]:.2f}")
