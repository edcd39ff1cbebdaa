"""The games that a brain trains on: stepped together, and restarted as they end."""

import logging
from typing import Any

import numpy as np

from game import GameError
from game.base import Outcome
from runner.config import RunConfig
from runner.seeds import Use, seed_for

log = logging.getLogger(__name__)
PRACTICE_SHARE = 0.3  # of lost games, once a proof has found states to practise from


class TrainingEnvs:
    def __init__(self, config: RunConfig, seed: int) -> None:
        self._training, count = config.training, config.training.games
        self._make_games = lambda: config.make_games(count, seed_for(Use.TRAINING, seed))
        self.games = self._make_games()
        self._rng = np.random.default_rng(seed_for(Use.REWINDING, seed))
        self._lengths = np.zeros(count, int)  # decisions since each game began or was rewound
        self._practice = np.zeros(count, bool)
        self._past: list[dict[str, np.ndarray]] = []  # the games' last states, oldest first
        self.weak_spots: dict[str, np.ndarray] = {}  # states that a failed proof gave
        self.ended = 0  # episodes so far
        self.last_states: dict[int, Any] = {}  # of those that the last step cut short
        self.is_restored = False

    def step(
        self, actions: np.ndarray, decisions: int = 0
    ) -> tuple[Outcome, list[tuple[float, int, bool]]]:
        """Also returns the score, length and win of each game that ended, practice aside."""
        if self._training.rewind_share:
            self._past = [*self._past, self.games.export_state()][-self._training.rewind_steps :]
        outcome = self.games.step(actions)
        self._lengths += 1
        ended, timed_out = outcome.terminal | outcome.truncated, np.flatnonzero(outcome.truncated)
        self.last_states = self.games.last_states(timed_out.tolist()) if len(timed_out) else {}
        if not ended.any():
            return outcome, []
        over = ended & ~self.games.lost_only_a_life()
        counted = over & ~self._practice
        columns = outcome.score, self._lengths, outcome.won
        finished = list(zip(*(column[counted].tolist() for column in columns), strict=True))

        self.ended += len(finished)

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
            "ended": self.ended,
            "past": {str(number): state for number, state in enumerate(self._past)},
        }

    def restore_state(self, state: dict[str, Any]) -> None:
        self._rng.bit_generator.state = state["rng"][0]
        self.weak_spots, self.ended = state["weak_spots"], state["ended"]
        if not state["games"]:
            return
        try:
            self.games.restore_state(state["games"])
        except (GameError, ValueError, KeyError) as error:  # the game has been edited since
            cause = str(error).rpartition("\n")[2]
            log.warning("The saved episodes no longer fit the game (%s), so new ones begin.", cause)
            self.games.close()
            self.games, self.weak_spots = self._make_games(), {}
            return
        self._lengths, self._practice, self.is_restored = state["lengths"], state["practice"], True
        self._past = [state["past"][str(number)] for number in range(len(state["past"]))]
