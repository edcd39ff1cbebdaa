"""Play games to their end or their cap, and say how it went. No training state is touched."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from brain import frames
from runner.config import RunConfig

QValues = Callable[[np.ndarray], np.ndarray]
AT_ONCE = 256  # stacks in one call of the network; more would only take memory


@dataclass(frozen=True)
class Results:
    plan: RunConfig
    scores: np.ndarray
    won: np.ndarray
    capped: np.ndarray  # stopped by a limit: neither won nor lost

    @property
    def losses(self) -> int:
        return int((~self.won & ~self.capped).sum())

    @property
    def rank(self) -> tuple[float, float]:
        """Wins come first, then score."""
        return float(self.won.mean()), float(self.scores.mean())

    def as_json(self, step: int) -> dict[str, Any]:
        whole = (self.scores == self.scores.round()).all()
        scores, games = self.scores.astype(int) if whole else self.scores, self.plan.program.games
        report = {"step": step, "games": len(scores), "mean": scores.mean().item()}
        report |= {"median": np.median(scores).item(), "min": scores.min().item()}
        report |= {"max": scores.max().item(), "capped": int(self.capped.sum())}
        if games.score_unit:
            report |= {games.score_unit: scores.sum().item(), "deaths": self.losses}
        if games.can_win:
            report |= {"wins": int(self.won.sum()), "losses": self.losses}
        return report | {"scores": scores.tolist()}

    def as_text(self, step: int) -> str:
        report = self.as_json(step)
        name, value = headline(report)
        endings = f"{self.losses:,} ended, {report['capped']:,} stopped at the cap"
        if "wins" in report:
            endings = "{wins:,} won, {losses:,} lost, {capped:,} ran out of steps".format(**report)
        return (
            f"{value:,.1f} {name}".replace(" %", "%")
            + f"\n{report['games']:,} games by the network of decision {step:,}: {endings}\n"
            + "Score: mean {mean:,.1f}, median {median:,g}, from {min:,g} to {max:,g}".format(
                **report
            )
        )


def headline(report: dict[str, Any]) -> tuple[str, float]:
    """The name and value of the game's usual measure, from `Results.as_json`."""
    if "wins" in report:
        return "% won", 100 * report["wins"] / report["games"]
    if "pipes" in report:
        return "pipes per death", report["pipes"] / max(report["deaths"], 1)
    return "mean score", report["mean"]


def in_chunks(q_values: QValues, stacks: np.ndarray) -> np.ndarray:
    starts = range(0, len(stacks), AT_ONCE)
    return np.concatenate([q_values(stacks[start : start + AT_ONCE]) for start in starts])


def random_play(actions: int, seed: int = 0) -> QValues:
    rng = np.random.default_rng(seed)
    return lambda stacks: rng.random((len(stacks), actions))


def evaluate(
    plan: RunConfig,
    q_values: QValues,
    count: int,
    seed: int,
    max_steps: float = np.inf,
    max_score: float = np.inf,
    after_step: Callable[[float], None] = lambda share_done: None,
) -> Results:
    games, playing, steps = plan.make_games(count, seed), np.arange(count), 0
    results = Results(plan, np.zeros(count), np.zeros(count, bool), np.zeros(count, bool))
    stacks = frames.first_stacks(frames.pack(games.frames(), plan.settings, count), plan.settings)
    while True:
        outcome = games.step(in_chunks(q_values, stacks).argmax(axis=1))
        steps += 1
        at_limit = outcome.truncated | (outcome.score >= max_score) | (steps >= max_steps)
        results.scores[playing], results.won[playing] = outcome.score, outcome.won
        results.capped[playing] = at_limit & ~outcome.terminal

        goes_on = ~(at_limit | outcome.terminal)
        if not goes_on.any():
            return results
        if not goes_on.all():
            games.keep(goes_on)
            playing, stacks = playing[goes_on], stacks[goes_on]
        packed = frames.pack(games.frames(), plan.settings, games.n)
        stacks = frames.pushed(stacks, packed, np.zeros(games.n, bool))
        after_step(max(1 - games.n / count, steps / max_steps, outcome.score.max() / max_score))
