"""Play games to their end or their cap, and say how it went. No training state is touched."""

import contextlib
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from brain.actor import Actor
from brain.backend.sight import Sight
from brain.checkpoint.saved_network import SavedNetwork
from runner.config import RunConfig
from runner.script import Script


@dataclass(frozen=True)
class Results:
    config: RunConfig
    scores: np.ndarray
    won: np.ndarray
    capped: np.ndarray  # stopped by a limit: neither won nor lost

    @property
    def losses(self) -> int:
        return int((~self.won & ~self.capped).sum())

    @property
    def rank(self) -> tuple[float, float]:
        """Wins come first, then score. An endless game's is that of an episode with no cap."""
        episodes = max(self.losses, 1) if self.config.script.games.score_unit else len(self.scores)
        return float(self.won.mean()), float(self.scores.sum() / episodes)

    @property
    def luck(self) -> float:
        """The standard error of the mean score, where that alone ranks a network."""
        games, count = self.config.script.games, len(self.scores)
        if games.can_win or games.score_unit or count < 2:
            return 0.0
        return float(self.scores.std(ddof=1) / count**0.5)

    def as_json(self, step: int) -> dict[str, Any]:
        whole = (self.scores == self.scores.round()).all()
        scores, games = self.scores.astype(int) if whole else self.scores, self.config.script.games
        report = {"step": step, "games": len(scores), "mean": scores.mean().item()}
        report |= {"median": np.median(scores).item(), "min": scores.min().item()}
        report |= {"max": scores.max().item(), "capped": int(self.capped.sum())}
        if games.score_unit:
            report |= {games.score_unit: scores.sum().item(), "deaths": self.losses}
            report |= {"per_death": self.rank[1]}
        if games.can_win:
            report |= {"wins": int(self.won.sum()), "losses": self.losses}
        return report | {"scores": scores.tolist()}

    def as_text(self, step: int) -> str:
        report = self.as_json(step)
        name, value = self.config.script.headline(report)
        endings = f"{self.losses:,} ended, {report['capped']:,} stopped at the cap"
        if "wins" in report:
            endings = "{wins:,} won, {losses:,} lost, {capped:,} ran out of steps".format(**report)
        return (
            f"{figure(value)} {name}".replace(" %", "%")
            + f"\n{report['games']:,} games by the network of decision {step:,}: {endings}\n"
            + f"Score: mean {figure(report['mean'])}, "
            + "median {median:,g}, from {min:,g} to {max:,g}".format(**report)
        )


def figure(value: float) -> str:
    """One decimal, or as many as it takes to show three digits."""
    if not abs(value) < 10:
        return f"{value:,.1f}"
    return np.format_float_positional(value, precision=3, fractional=False, trim="0")


class Player(NamedTuple):
    """All that it takes to play: a way from screens to frames, and from frames to actions."""

    sight: Sight
    q_function: Any
    looks: bool = True  # random play has no need to

    @classmethod
    def load(cls, network: SavedNetwork, script: Script) -> Player:
        """This is where TensorFlow is loaded."""
        sight = Sight(network.metadata.settings, network.eyes)
        from brain.backend.q_function import QFunction

        return cls(sight, QFunction.load(network, script.network))


def random_player(config: RunConfig, seed: int = 0) -> Player:
    rng, actions = np.random.default_rng(seed), len(config.script.games.action_names)
    return Player(Sight(config.settings), lambda stacks: rng.random((len(stacks), actions)), False)


def evaluate(
    config: RunConfig,
    player: Player,
    count: int,
    seed: int,
    max_steps: float = np.inf,
    max_score: float = np.inf,
    after_step: Callable[[float], None] = lambda share_done: None,
) -> Results:
    actor = Actor(player.q_function, config.settings)
    blank = np.zeros((count, 1), np.uint8)
    playing, steps = np.arange(count), 0
    results = Results(config, np.zeros(count), np.zeros(count, bool), np.zeros(count, bool))
    with contextlib.closing(config.make_games(count, seed)) as games:

        def look() -> np.ndarray:
            return player.sight.pack(games.observe(), games.n) if player.looks else blank[: games.n]

        actor.begin(look())
        while True:
            outcome = games.step(actor.choose())
            steps += 1
            at_limit = outcome.truncated | (outcome.score >= max_score) | (steps >= max_steps)
            results.scores[playing], results.won[playing] = outcome.score, outcome.won
            results.capped[playing] = at_limit & ~outcome.terminal

            goes_on = ~(at_limit | outcome.terminal)
            if not goes_on.any():
                return results
            if not goes_on.all():
                games.keep(goes_on)
                actor.keep(goes_on)
                playing = playing[goes_on]
            actor.see(look())
            after_step(max(1 - games.n / count, steps / max_steps, outcome.score.max() / max_score))
