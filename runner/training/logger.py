"""The record of a run: its logs, its evaluations, and the networks worth keeping."""

import importlib.util
from typing import Any

from brain import BrainDQN
from brain.checkpoint import saved_network
from brain.logs.run_logs import is_due
from runner.config import RunConfig
from runner.evaluation import figure
from runner.training.best import BestNetwork, Meanwhile
from runner.training.envs import TrainingEnvs
from runner.training.grades import Grade, measure_of

EARLY_STEPS = [0, *(4000 * 2**n for n in range(30))]
STUCK = (
    "The player sits on a screen that does not change. If some moves do nothing, give the game "
    "legal_actions(). If it can wait for ever, give it a time limit."
)
NO_BETTER = (
    "It plays no better than random play so far. Train it for longer. If that does not help, "
    "check with `look` that you could play from what the brain sees."
)


class RunLogger:
    def __init__(
        self, config: RunConfig, brain: BrainDQN, envs: TrainingEnvs, teacher: float | None = None
    ) -> None:
        self._training, self._games, self._brain = config.training, config.script.games, brain
        self._folder = brain.checkpointer.folder
        self.tries_proofs = bool(config.script.prove and config.training.proof_states)
        self._step = -1  # the last one that was looked at
        self._evaluated: tuple[int, str] | None = None  # the last whole evaluation's step and test
        self._latest: Grade | None = None  # of the last evaluation of any size
        self._random_play: Grade | None = None  # in the same test
        every, first = config.training.eval_every, config.training.log_every
        self._glances = [every >> n for n in range(1, 30) if every >> n >= first]
        self._glances += [] if self._games.is_costly else [0]  # it would hold up the start
        self.best = BestNetwork(config, brain, envs, teacher)
        brain.attach("logger", self)
        self._events = None
        if importlib.util.find_spec("tensorboard"):
            from runner.training.events import Events

            self._events = Events(self._folder.path / "tensorboard", brain.timeStep)

    @property
    def proved(self) -> bool:
        return self.tries_proofs and bool((best := self.best.grade) and best.is_proved)

    def catch_up(self, meanwhile: Meanwhile) -> None:
        """Do what has fallen due since the last call. If `meanwhile` raises, it stays due."""
        training, before, step = self._training, self._step, self._brain.timeStep
        if step == before:
            return
        grade = None
        if is_due(training.eval_every, before, step):
            grade = self._evaluate(meanwhile, prove=self.tries_proofs and not self.proved)
        elif any(before < mark <= step for mark in self._glances):
            grade = self._note(self.best.glance(meanwhile), meanwhile)
        with self._folder.saving():
            if any(before < mark <= step for mark in EARLY_STEPS[: training.early_networks]):
                self._brain.saved_network().write(self._folder.path / "early" / str(step))
            if grade or not step or is_due(training.log_every, before, step):
                row = self._brain.logs.add_row(**grade.columns(self._games) if grade else {})
                saved_network.settle(self._folder.best)
                if self._events:
                    self._events.add(row)
        self._step = step
        self._brain.checkpointer.mark_unsaved()

    def conclude(self, meanwhile: Meanwhile) -> None:
        """Let the last network compete with the best, or all learned since then would go unused."""
        self.catch_up(meanwhile)
        if not (self._latest and self._is_evaluated()):
            self._evaluate(meanwhile, prove=False)  # a stop must not change what is learned
            self._brain.checkpointer.mark_unsaved()
        elif not self._random_play:
            self._note(self._latest, meanwhile)

    def _is_evaluated(self) -> bool:
        return self._evaluated == (self._brain.timeStep, self.best.test())

    def _evaluate(self, meanwhile: Meanwhile, prove: bool) -> Grade:
        grade = self._latest = self.best.challenge(meanwhile, prove)
        self._evaluated = self._brain.timeStep, self.best.test()
        return self._note(grade, lambda: None)

    def _note(self, grade: Grade, meanwhile: Meanwhile) -> Grade:
        if self._brain.timeStep:  # the first decision should not have to wait for it
            self._random_play = self.best.random_play(grade, meanwhile)
        self._latest = grade
        return grade

    def scores(self) -> str:
        """For the progress display."""
        grades = {"now": self._latest, "kept": self.best.grade, "random play": self._random_play}
        said = [
            f"{who} {g.in_short(self._games) if g else 'none yet'}" for who, g in grades.items()
        ]
        if (teacher := self.best.teacher) is not None:
            said.append(f"teacher {f'{teacher:.0%}' if self._games.can_win else figure(teacher)}")
        return f"{measure_of(self._games).name}: {'  '.join(said)}"

    def story(self) -> str:
        """How good the player is, beside random play."""
        if not (grade := self.best.grade or self._latest):
            return ""
        who = "The best network" if self.best.grade else "When it was last tried, the network"
        said = f"{who} {grade.in_words(self._games)}."
        if self._random_play:
            said += f" Random play {self._random_play.in_words(self._games)}."
        return said

    def doubts(self) -> list[str]:
        """About the player. It has had its chance once there has been a whole evaluation."""
        grade = self.best.grade
        if not (grade and self._random_play):
            return []
        found = {STUCK: grade.stuck >= 0.5, NO_BETTER: grade.beside(self._random_play) <= 0}
        return [doubt for doubt, holds in found.items() if holds]

    def end_tables(self) -> None:
        grade = self._latest if self._is_evaluated() else None
        with self._folder.saving():
            self._brain.logs.close(**grade.columns(self._games) if grade else {})
            saved_network.settle(self._folder.best)

    def close(self) -> None:
        if self._events:
            self._events.close()

    def export_state(self) -> dict[str, Any]:
        return {"step": self._step, "evaluated": self._evaluated, "latest": self._latest}

    def restore_state(self, state: dict[str, Any]) -> None:
        self._step, self._evaluated = state["step"], state["evaluated"]
        if self._evaluated and self._evaluated[1] == self.best.test():
            self._latest = Grade.from_json(state["latest"])
