"""Play episodes to their end or their cap, and say how it went. No training state is touched."""

import contextlib
import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from brain.actor import Actor
from brain.checkpoint.saved_network import SavedNetwork
from brain.eyes.sight import Sight
from runner.config import RunConfig
from runner.script import Script

MOST_AT_ONCE = 16  # environments of a costly game
STUCK_DECISIONS = 100  # on one frame
EPISODE = np.dtype(
    [(name, "f8") for name in ("score", "reward")]
    + [(name, "i8") for name in ("decisions", "same_frames")]
    # `capped` is stopped by any limit, and `cut_off` by one of ours, and not of the game's.
    + [(name, "?") for name in ("won", "capped", "cut_off")]
)


@dataclass(frozen=True)
class Results:
    config: RunConfig
    episodes: np.ndarray  # of EPISODE

    @property
    def losses(self) -> int:
        return int((~self.episodes["won"] & ~self.episodes["capped"]).sum())

    @property
    def per_death(self) -> float:
        return float(self.episodes["score"].sum() / max(self.losses, 1))

    def as_json(self, step: int) -> dict[str, Any]:
        scores, games = self.episodes["score"], self.config.script.games
        scores = scores.astype(int) if (scores == scores.round()).all() else scores
        report = {"step": step, "games": len(scores), "mean": scores.mean().item()}
        report |= {"median": np.median(scores).item(), "min": scores.min().item()}
        report |= {"max": scores.max().item(), "reward": self.episodes["reward"].mean().item()}
        report |= {name: int(self.episodes[name].sum()) for name in ("capped", "cut_off")}
        if games.score_unit:
            report |= {games.score_unit: scores.sum().item(), "deaths": self.losses}
            report |= {"per_death": self.per_death}
        if games.can_win:
            report |= {"wins": int(self.episodes["won"].sum()), "losses": self.losses}
        return report | {"scores": scores.tolist()}

    def as_text(self, step: int) -> str:
        report = self.as_json(step)
        name, value = self.config.script.headline(report)
        cut_off, won = report["cut_off"], report.get("wins")
        counts = {"won": won, "ended" if won is None else "lost": self.losses}
        counts |= {"ran out of time": report["capped"] - cut_off, "cut off at the cap": cut_off}
        endings = ", ".join(f"{count:,} {how}" for how, count in counts.items() if count)
        return (
            f"{figure(value)} {name}".replace(" %", "%")
            + f"\n{report['games']:,} games by the network of decision {step:,}: {endings}\n"
            + f"Score: mean {figure(report['mean'])}, "
            + "median {median:,g}, from {min:,g} to {max:,g}. ".format(**report)
            + f"Sum of the rewards: mean {figure(report['reward'])}"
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
        from brain.building import load_q_function

        return cls(sight, load_q_function(network, script.network))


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
    budget: float = np.inf,
    onlooker: Callable[[Any, np.ndarray], None] = lambda games, frames: None,
) -> Results:
    """A costly game's episodes take turns in a few environments.

    None of those begins after `budget` decisions. All that have begun are played out, since to
    count only those that end early would favour the short ones.
    """
    width = count
    if config.script.games.is_costly:
        width = MOST_AT_ONCE if budget == math.inf else int(np.clip(budget / max_steps, 2, 4))
        width = min(width, count)
    actor, episodes = Actor(player.q_function, config.settings), np.zeros(count, EPISODE)
    playing, begun = np.arange(width), width
    with contextlib.closing(config.make_games(width, seed)) as games:

        def look() -> np.ndarray:
            if player.looks:
                return player.sight.pack(games.frames(), games.n)
            return np.zeros((games.n, 1), np.uint8)

        actor.begin(seen := look())
        while True:
            onlooker(games, seen)
            actor.legal = games.legal()
            outcome, now = games.step(actor.best_actions()), episodes[playing]
            now["score"], now["won"] = outcome.score, outcome.won
            now["reward"] += outcome.reward
            now["decisions"] += 1
            ended = outcome.terminal | outcome.truncated
            now["cut_off"] = ~ended & (
                (now["score"] >= max_score) | (now["decisions"] >= max_steps)
            )
            now["capped"] = now["cut_off"] | (outcome.truncated & ~outcome.terminal)
            episodes[playing] = now

            again = over = ended | now["cut_off"]
            if over.any():
                more = count - begun if episodes["decisions"].sum() < budget else 0
                again = over & (over.cumsum() <= more)
                playing[again], begun = begun + np.arange(again.sum()), begun + again.sum()
                if not (stays := again | ~over).any():
                    return Results(config, episodes[:begun])
                games.reset(again)
                games.keep(stays)
                actor.keep(stays)
                playing, again, seen = playing[stays], again[stays], seen[stays]
            before, seen = seen, look()
            actor.see(seen, new_game=again)
            is_same = (before == seen).all(axis=1) & ~again & player.looks
            episodes["same_frames"][playing] = (episodes["same_frames"][playing] + 1) * is_same
            on_the_way = np.maximum(now["decisions"] / max_steps, now["score"] / max_score)
            after_step(min(1, (begun - games.n + on_the_way.sum()) / count))
