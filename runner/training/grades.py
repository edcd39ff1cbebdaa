"""How well a network did in an evaluation, how two such grades compare, and how to say so."""

import math
from typing import Any, NamedTuple, Self

import numpy as np

from game.base import BaseGames
from runner.evaluation import STUCK_DECISIONS, Results, figure
from runner.measure import ENDLESS, Measure

Games = type[BaseGames]
STANDARD_ERRORS = 2  # a smaller difference may well be luck


class Grade(NamedTuple):
    rank: tuple[float, ...]  # the share won, the score, and the sum of the rewards
    luck: tuple[float, ...] = (0, 0, 0)  # their standard errors
    cut_off: float = 0  # the share of the episodes that were stopped before their end...
    cap: int = 0  # ...after this many decisions
    stuck: float = 0  # the share that were left on a frame that did not change

    @classmethod
    def of(cls, results: Results, cap: int) -> Self:
        episodes = results.episodes
        figures = np.array([episodes[name] for name in ("won", "score", "reward")], float)
        rank, luck = figures.mean(axis=1), np.zeros(3)
        if results.config.script.games.score_unit:  # an endless game is judged by its deaths
            rank[1:] *= len(episodes) / max(results.losses, 1)
        elif len(episodes) > 1:
            luck = figures.std(axis=1, ddof=1) / math.sqrt(len(episodes))
        stuck = float(np.mean(episodes["same_frames"] >= STUCK_DECISIONS))
        cut_off = float(episodes["cut_off"].mean())
        return cls(tuple(rank.tolist()), tuple(luck.tolist()), cut_off, cap, stuck)

    @classmethod
    def from_json(cls, fields: Any) -> Self:
        return cls(tuple(fields[0]), tuple(fields[1]), *fields[2:])

    @property
    def is_proved(self) -> bool:
        return self.rank[1] == math.inf

    def beside(self, other: Grade) -> int:
        """1 if it is clearly better, -1 if it is clearly worse, and 0 if luck may be all.

        The first figure that tells them apart decides. So where the score seldom moves, the
        rewards do.
        """
        for ours, theirs, *lucks in zip(self.rank, other.rank, self.luck, other.luck, strict=True):
            margin = STANDARD_ERRORS * math.hypot(*lucks) / math.sqrt(2)
            if ours != theirs and abs(ours - theirs) > margin:
                return 1 if ours > theirs else -1
        return 0

    def raised_by(self, other: Grade) -> Grade:
        """The record, once `other` has been kept. Small shortfalls must not add up."""
        if other.beside(self) > 0:
            return other
        pairs = zip(
            zip(self.rank, self.luck, strict=True),
            zip(other.rank, other.luck, strict=True),
            strict=True,
        )
        rank, luck = zip(*map(max, pairs), strict=True)
        return Grade(rank, luck)

    def columns(self, games: Games) -> dict[str, float]:
        """For metrics.csv."""
        wins, score, reward = self.rank
        found = {"eval_score": score, "eval_reward": reward, "eval_cut_off": self.cut_off}
        return found | ({"eval_wins": wins} if games.can_win else {})

    def in_short(self, games: Games) -> str:
        """For a line that has named the measure."""
        (wins, score, reward), notes = self.rank, []
        if self.is_proved:
            return ENDLESS
        if not (games.can_win or games.score_unit or math.isclose(score, reward)):
            notes.append(f"rewards {figure(reward)}")
        if self._was_cut_short(games):
            notes.append(f"cut off at {self.cap:,}")
        value = f"{wins:.0%}" if games.can_win else figure(score)
        return f"{value} ({', '.join(notes)})" if notes else value

    def in_words(self, games: Games) -> str:
        wins, score, reward = self.rank
        if self.is_proved:
            return "is proved never to die"
        if games.score_unit and self._was_cut_short(games):
            return f"makes {figure(score)} {games.score_unit} with no death, until it is cut off"
        if games.score_unit:
            return f"makes about {figure(score)} {measure_of(games).name}"
        said = f"wins {wins:.0%} of its games and " if games.can_win else ""
        said += f"scores {figure(score)} on average"
        if not (games.can_win or math.isclose(score, reward)):
            said += f", with rewards of {figure(reward)}"
        if self.cut_off:
            said += f" ({self.cut_off:.0%} of its episodes were cut off at {self.cap:,} decisions)"
        return said

    def _was_cut_short(self, games: Games) -> bool:
        """A cap takes nothing from a score per death, unless it leaves no death."""
        return self.cut_off == 1 if games.score_unit else self.cut_off > 0


def measure_of(
    games: Games, random_play: Grade | None = None, teacher: float | None = None
) -> Measure:
    name = f"{games.score_unit} per death" if games.score_unit else "mean score"
    name, column = ("share of games won", "eval_wins") if games.can_win else (name, "eval_score")
    random = random_play.columns(games)[column] if random_play else None
    return Measure(
        name=name, column=column, random=random, teacher=teacher, log=bool(games.score_unit)
    )
