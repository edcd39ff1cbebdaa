"""The record of a run: its logs, its evaluations, and the networks worth keeping."""

import collections
import importlib.util
import logging
import math
import statistics
import time
from collections.abc import Callable
from typing import Any

from brain import BrainDQN
from brain.actor import Actor
from brain.checkpoint.saved_network import SavedNetwork
from runner import evaluation
from runner.config import RunConfig
from runner.seeds import Use, seed_for
from runner.training import logs

log = logging.getLogger(__name__)
EARLY_STEPS = [0, *(4000 * 2**n for n in range(30))]


class RunLogger:
    def __init__(self, config: RunConfig, brain: BrainDQN, started: float) -> None:
        self._config, self._brain, self._folder = config.plain(), brain, brain.checkpointer.folder
        self._started = started  # by `time.time()`, as if the run had never been stopped
        self._step = -1  # the last one that was looked at
        self._recent: collections.deque[float] = collections.deque(maxlen=100)
        self._metrics = logs.Table(self._folder.path / "metrics.csv", logs.METRICS)
        self._episodes = logs.Table(self._folder.path / "episodes.csv", logs.EPISODES)
        brain.attach("logger", self)
        for name, table in (("metrics", self._metrics), ("episodes", self._episodes)):
            brain.attach(name, table)
            table.open(brain.timeStep)
        best = self._folder.best
        self.best_rank = SavedNetwork.read(best).metadata.rank if best.exists() else ()
        self.random_score = self._evaluate(evaluation.random_player(config), lambda: None)[1]
        self._player = Actor(brain.learner.average, brain.settings)
        self._events = None
        if importlib.util.find_spec("tensorboard"):
            from runner.training.events import Events

            self._events = Events(self._folder.path / "tensorboard", brain.timeStep)

    @property
    def recent_score(self) -> float:
        return statistics.fmean(self._recent) if self._recent else math.nan

    def note_games(self, finished: list[tuple[float, int, bool]]) -> None:
        step = self._brain.timeStep + self._config.training.games
        self._episodes.add((step, *game) for game in finished)
        self._recent.extend(score for score, _, _ in finished)

    def catch_up(self, meanwhile: Callable[[], None]) -> None:
        """Do what has fallen due since the last call. If `meanwhile` raises, it stays due."""
        training, before, step = self._config.training, self._step, self._brain.timeStep
        rank = None
        if max(before, 0) // training.eval_every < step // training.eval_every:
            rank = self._evaluate(self._player, meanwhile)
        early = EARLY_STEPS[: training.early_networks]
        with self._folder.saving():
            if any(before < mark <= step for mark in early):
                self._brain.checkpointer.network().write(self._folder.path / "early" / str(step))
            if rank:
                self._keep_if_best(rank)
            if rank or max(before, 0) // training.log_every < step // training.log_every:
                self._write_row(*(rank or (math.nan, math.nan)))
        self._step = step
        if step != before:
            self._brain.checkpointer.mark_unsaved()

    def conclude(self, meanwhile: Callable[[], None]) -> None:
        """Let the last network compete with the best, or all learned since then would go unused.

        Its rank goes into the checkpoint and nowhere else, so stopping changes no later result.
        """
        if self.best_rank and self._brain.checkpointer.unsaved:
            rank = self._evaluate(self._player, meanwhile)
            self._brain.checkpointer.save(rank)

    def _evaluate(self, actor: Actor, meanwhile: Callable[[], None]) -> tuple[float, float]:
        training, seed = (
            self._config.training,
            seed_for(Use.CHOOSING_BEST, self._brain.metadata.seed),
        )
        games, steps = training.eval_games, training.eval_steps
        return evaluation.evaluate(
            self._config, actor, games, seed, steps, after_step=lambda _: meanwhile()
        ).rank

    def _keep_if_best(self, rank: tuple[float, float]) -> None:
        is_best = rank >= self.best_rank  # a tie goes to the newer
        if is_best:
            self._brain.checkpointer.network(rank).write(self._folder.best)
            self.best_rank = rank
        verdict = ", the best so far" if is_best else ""
        log.debug("Decision %d evaluates at %s%s.", self._brain.timeStep, self.told(rank), verdict)

    def told(self, rank: tuple[float, ...]) -> str:
        if not rank:
            return "none yet"
        wins = f" ({rank[0]:.0%} won)" if self._config.script.games.can_win else ""
        return f"{rank[1]:,.1f}{wins}"

    def _write_row(self, eval_wins: float, eval_score: float) -> None:
        brain, learner = self._brain, self._brain.learner
        wins = eval_wins if self._config.script.games.can_win else math.nan
        row = (
            *(brain.timeStep, time.time() - self._started, learner.updates, brain.epsilon),
            *(learner.loss, learner.mean_q, self.recent_score, eval_score, wins),
        )
        self._metrics.add([row])
        self._metrics.flush()
        self._episodes.flush()
        if self._events:
            self._events.add(dict(zip(logs.METRICS, row, strict=True)))

    def close(self) -> None:
        if self._events:
            self._events.close()

    def export_state(self) -> dict[str, Any]:
        seconds = time.time() - self._started
        return {"step": self._step, "recent": list(self._recent), "seconds": seconds}

    def restore_state(self, state: dict[str, Any]) -> None:
        self._step = state["step"]
        self._recent.extend(state["recent"])
        self._started -= state["seconds"]
