"""A board game, as a Gymnasium environment: push the crate onto the target.

python AnyGameDQN.py --game examples/games/crates.py:Crates
"""

import gymnasium
import numpy as np

SIDE, TILE, MOST_MOVES = 5, 48, 50
MOVES = [(0, -1), (0, 1), (-1, 0), (1, 0)]


class Crates(gymnasium.Env):
    metadata = {"render_modes": ["rgb_array"], "render_fps": 4}  # noqa: RUF012
    action_names = ("left", "right", "up", "down")

    def __init__(self, render_mode=None):
        self.render_mode = render_mode
        self.action_space = gymnasium.spaces.Discrete(4)
        self.observation_space = gymnasium.spaces.Box(0, SIDE - 1, (6,), np.int64)

    def reset(self, seed=None, options=None):
        super().reset(seed=seed)
        inner = [(row, column) for row in range(1, SIDE - 1) for column in range(1, SIDE - 1)]
        places = self.np_random.choice(inner, 3, replace=False)
        self.worker, self.crate, self.target = places
        self.moves = 0
        return places.flatten(), {}

    def step(self, action):
        self.moves += 1
        worker, crate = self.worker + MOVES[action], self.crate
        if (worker == crate).all():
            crate = crate + MOVES[action]
        if min(*worker, *crate) >= 0 and max(*worker, *crate) < SIDE:
            self.worker, self.crate = worker, crate
        solved = bool((self.crate == self.target).all())
        observation = np.concatenate([self.worker, self.crate, self.target])
        reward = 1.0 if solved else -0.01
        return observation, reward, solved, self.moves >= MOST_MOVES, {"score": int(solved)}

    def render(self):
        picture = np.full((SIDE * TILE, SIDE * TILE, 3), (222, 210, 185), np.uint8)
        picture[::TILE] = picture[:, ::TILE] = (170, 160, 140)
        things = [
            (self.target, 2, (110, 190, 110)),
            (self.crate, 6, (150, 95, 45)),
            (self.worker, 10, (50, 90, 200)),
        ]
        for place, margin, colour in things:
            top, left = place * TILE + margin
            size = TILE - 2 * margin
            picture[top : top + size, left : left + size] = colour
        return picture
