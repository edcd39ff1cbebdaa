"""A whole game of one's own, with the whole command line: catch the falling ball."""

import numpy as np

from game.outside import games_of
from runner import Program

SIZE, CELL = 10, 8


class Catch:
    def __init__(self, seed: int) -> None:
        self.rng = np.random.default_rng(seed)
        self.restart()

    def restart(self) -> None:
        self.paddle, self.ball_x, self.ball_y = SIZE // 2, int(self.rng.integers(SIZE)), 0

    def frame_step(self, action: np.ndarray) -> tuple[np.ndarray, float, bool]:
        self.paddle = min(max(self.paddle + (0, -1, 1)[np.argmax(action)], 0), SIZE - 1)
        self.ball_y += 1
        terminal = self.ball_y == SIZE - 1
        reward = float(terminal and self.ball_x == self.paddle)
        if terminal:
            self.restart()
        board = np.zeros((SIZE, SIZE), np.uint8)  # bright things on black
        board[self.ball_y, self.ball_x] = board[-1, self.paddle] = 255
        return board.repeat(CELL, 0).repeat(CELL, 1), reward, terminal


Games = games_of(
    Catch, ["stay", "left", "right"], keys={"left": 1, "right": 2}, frames_per_second=6
)
SETTINGS = {
    "games": 16,
    "update_every": 16,
    "average_rate": 0.02,
    "budget": 30_000,
    "eval_every": 5000,
    "eval_games": 100,
}
program = Program("catch", Games, settings=SETTINGS)

if __name__ == "__main__":
    program.main()
