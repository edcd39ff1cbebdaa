"""The record of a run: its logs, its evaluations, and the networks worth keeping."""

import importlib.util
import math
from typing import Any

from brain import BrainDQN
from brain.checkpoint import logs, saved_network
from brain.checkpoint.stopwatch import Stopwatch
from runner.config import RunConfig
from runner.training.best import BestNetwork, Meanwhile
from runner.training.envs import TrainingEnvs
from runner.training.scoring import Rank

EARLY_STEPS = [0, *(4000 * 2**n for n in range(30))]


class RunLogger:
    def __init__(
        self, config: RunConfig, brain: BrainDQN, envs: TrainingEnvs, stopwatch: Stopwatch
    ) -> None:
        self._config, self._brain, self._folder = config, brain, brain.checkpointer.folder
        self._envs, self.proved = envs, False
        self.tries_proofs = bool(config.script.prove and config.training.proof_states)
        self._step = -1  # the last one that was looked at
        self._evaluated: list[Any] = [-1, ()]  # the step and the rank of the last whole evaluation
        self.latest: Rank = ()  # of the last evaluation of any size
        every, first = config.training.eval_every, config.training.log_every
        self._glances = [0, *(every >> n for n in range(1, 30) if every >> n >= first)]
        self.logs = logs.RunLogs(brain, stopwatch)
        brain.attach("logger", self)
        self.best = BestNetwork(config, brain)
        self._events = None
        if importlib.util.find_spec("tensorboard"):
            from runner.training.events import Events

            self._events = Events(self._folder.path / "tensorboard", brain.timeStep)

    def catch_up(self, meanwhile: Meanwhile) -> None:
        """Do what has fallen due since the last call. If `meanwhile` raises, it stays due."""
        training, before, step = self._config.training, self._step, self._brain.timeStep
        if step == before:
            return
        rank: Rank = ()
        if logs.is_due(training.eval_every, before, step):
            rank = self._evaluate(meanwhile, prove=self.tries_proofs and not self.proved)
        elif any(before < mark <= step for mark in self._glances):
            rank = self.latest = self.best.glance(meanwhile)
        with self._folder.saving():
            if any(before < mark <= step for mark in EARLY_STEPS[: training.early_networks]):
                self._brain.saved_network().write(self._folder.path / "early" / str(step))
            if rank or logs.is_due(training.log_every, before, step):
                row = self.logs.add_row(*self._columns(rank))
                saved_network.settle(self._folder.best)
                if self._events:
                    self._events.add(row)
        self._step = step
        self._brain.checkpointer.mark_unsaved()

    def conclude(self, meanwhile: Meanwhile) -> None:
        """Let the last network compete with the best, or all learned since then would go unused."""
        self.catch_up(meanwhile)
        if self._evaluated[0] != self._brain.timeStep:
            self._evaluate(meanwhile, prove=False)  # a stop must not change what is learned
            self._brain.checkpointer.mark_unsaved()

    def _evaluate(self, meanwhile: Meanwhile, prove: bool) -> Rank:
        self.latest, proof = self.best.challenge(meanwhile, prove)
        if proof:
            self.proved, self._envs.weak_spots = proof.score == math.inf, proof.practice
        self._evaluated = [self._brain.timeStep, self.latest]
        return self.latest

    def _columns(self, rank: Rank) -> tuple[float, float]:
        wins, score = rank or (math.nan, math.nan)
        return score, wins if self._config.script.games.can_win else math.nan

    def end_tables(self) -> None:
        step, rank = self._evaluated
        with self._folder.saving():
            self.logs.close(*self._columns(rank if step == self._brain.timeStep else ()))
            saved_network.settle(self._folder.best)

    def close(self) -> None:
        if self._events:
            self._events.close()

    def export_state(self) -> dict[str, Any]:
        return {"step": self._step, "evaluated": self._evaluated, "proved": self.proved}

    def restore_state(self, state: dict[str, Any]) -> None:
        self._step, self._evaluated = state["step"], state["evaluated"]
        self.proved, self.latest = state.get("proved", False), tuple(self._evaluated[1])
