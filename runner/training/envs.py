"""The games that a brain trains on: stepped together, and restarted as they end."""

from typing import Any

import numpy as np

from game.base import Outcome
from runner.config import RunConfig
from runner.seeds import Use, seed_for

PRACTICE_SHARE = 0.3  # of lost games, once a proof has found states to practise from


class TrainingEnvs:
    def __init__(self, config: RunConfig, seed: int) -> None:
        self._training, count = config.training, config.training.games
        self.games = config.make_games(count, seed_for(Use.TRAINING, seed))
        self._rng = np.random.default_rng(seed_for(Use.REWINDING, seed))
        self._lengths = np.zeros(count, int)  # decisions since each game began or was rewound
        self._practice = np.zeros(count, bool)
        self._past: list[dict[str, np.ndarray]] = []  # the games' last states, oldest first
        self.weak_spots: dict[str, np.ndarray] = {}  # states that a failed proof gave

    def step(
        self, actions: np.ndarray, decisions: int = 0
    ) -> tuple[Outcome, list[tuple[float, int, bool]]]:
        """Also returns the score, length and win of each game that ended, practice aside."""
        if self._training.rewind_share:
            self._past = [*self._past, self.games.export_state()][-self._training.rewind_steps :]
        outcome = self.games.step(actions)
        self._lengths += 1
        ended = outcome.terminal | outcome.truncated
        if not ended.any():
            return outcome, []
        over = ended & ~self.games.lost_only_a_life()
        counted = over & ~self._practice
        columns = outcome.score, self._lengths, outcome.won
        finished = list(zip(*(column[counted].tolist() for column in columns), strict=True))

        lost = outcome.terminal & ~outcome.won
        if decisions >= self._training.caution_from:
            outcome.reward[lost] *= self._training.caution
        rewound = lost & (self._rng.random(len(ended)) < self._training.rewind_share)
        for index in np.flatnonzero(rewound).tolist():
            self._rewind(index)
        self.games.reset(ended & ~rewound)
        self._practice[over], self._lengths[over] = rewound[over], 0
        return outcome, finished

    def _rewind(self, index: int) -> None:
        if self.weak_spots and self._rng.random() < PRACTICE_SHARE:
            states, row = self.weak_spots, int(self._rng.integers(len(self.weak_spots["rng"])))
        else:
            most = len(self._past)
            back = min(self._rng.integers(most // 2, most) + 1, self._lengths[index])
            states, row = self._past[-back], index
        self.games.rewind(index, states, row)

    def export_state(self) -> dict[str, Any]:
        return {
            "games": self.games.export_state(),
            "rng": [self._rng.bit_generator.state],
            "lengths": self._lengths,
            "practice": self._practice,
            "weak_spots": self.weak_spots,
            "past": {str(number): state for number, state in enumerate(self._past)},
        }

    def restore_state(self, state: dict[str, Any]) -> None:
        self.games.restore_state(state["games"])
        self._rng.bit_generator.state = state["rng"][0]
        self._lengths, self._practice = state["lengths"], state["practice"]
        self.weak_spots = state.get("weak_spots", {})
        self._past = [state["past"][str(number)] for number in range(len(state["past"]))]
