"""What a run's evaluations measure, and how to put that into words."""

import math
from dataclasses import dataclass
from pathlib import Path

from runner.evaluation import figure
from runner.measure import ENDLESS, Measure
from runner.script import Script

Rank = tuple[float, ...]  # the share won, then the score


@dataclass(frozen=True)
class Scoring:
    script: Script
    random_play: Rank

    @property
    def name(self) -> str:
        games = self.script.games
        if games.can_win:
            return "share of games won"
        return f"{games.score_unit} per death" if games.score_unit else "mean score"

    def told(self, rank: Rank) -> str:
        """In a word or two, for a line that has given the name."""
        if not rank:
            return "none yet"
        if self.script.games.can_win:
            return f"{rank[0]:.0%}"
        return ENDLESS if rank[1] == math.inf else figure(rank[1])

    def story(self, best: Rank, latest: Rank) -> str:
        """How good the player is, beside random play."""
        who = "The best network" if best else "When it was last tried, the network"
        return f"{who} {self._does(best or latest)}. Random play {self._does(self.random_play)}."

    def _does(self, rank: Rank) -> str:
        (won, score), games = rank, self.script.games
        if score == math.inf:
            return "is proved never to die"
        if games.score_unit:
            return f"makes about {figure(score)} {self.name}"
        wins = f"wins {won:.0%} of its games and " if games.can_win else ""
        return f"{wins}scores {figure(score)} on average"

    def write(self, folder: Path) -> None:
        """For `plot`, which needs no game."""
        games = self.script.games
        column, place = ("eval_wins", 0) if games.can_win else ("eval_score", 1)
        random, log = self.random_play[place], bool(games.score_unit)
        Measure(name=self.name, column=column, random=random, log=log).write(folder)
