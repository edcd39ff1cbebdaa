"""Evaluates the network during training, and keeps the best one."""

import json
import logging
from collections.abc import Callable

from brain import BrainDQN
from brain.checkpoint.saved_network import SavedNetwork
from runner import evaluation
from runner.config import RunConfig
from runner.evaluation import Player
from runner.seeds import Use, seed_for
from runner.training.envs import TrainingEnvs
from runner.training.grades import Grade, measure_of

log = logging.getLogger(__name__)
Meanwhile = Callable[[], None]  # called after each step of an evaluation; it may raise
FEWEST_GAMES = 4
SHORT_STEPS = 500  # of a costly game's episode, where a whole one cannot be afforded or never ends
BUDGET_SHARE = 0.4  # an evaluation's decisions, against those of training since the last


class BestNetwork:
    def __init__(
        self, config: RunConfig, brain: BrainDQN, envs: TrainingEnvs, teacher: float | None = None
    ) -> None:
        self.teacher = teacher  # the score to beat
        self._config, self._brain, self._folder = config.plain(), brain, brain.checkpointer.folder
        self._envs, self._games = envs, config.script.games
        self._random_play: dict[int, Grade] = {}  # by the cap
        self._best, self._test, self._grade = self._folder.best_network(), "", None
        if self._best and (noted := self._best.metadata.notes.get("evaluation")):
            self._test = noted["test"]
            self._grade, self._record = (Grade.from_json(noted[n]) for n in ("grade", "record"))
        with self._folder.saving():
            measure_of(self._games, None, teacher).write(self._folder.path)

    @property
    def grade(self) -> Grade | None:
        """That of the best network, unless it was earned in another game or test."""
        return self._grade if self._test == self.test() else None

    def test(self) -> str:
        """All that a grade depends on, besides the network."""
        config = self._config
        options = config.options.model_dump(mode="json")
        counts = config.training.eval_games, self._cap(), config.settings.repeat_action
        return json.dumps(
            [config.script.game_digest, config.script.game_flags, options, *counts], sort_keys=True
        )

    def _cap(self, is_glance: bool = False) -> int:
        training = self._config.training
        is_early = is_glance or self._brain.timeStep < training.eval_every
        if self._games.is_costly and (is_early or not self._envs.ended):
            return min(training.eval_steps, SHORT_STEPS)
        return training.eval_steps

    def random_play(self, beside: Grade, meanwhile: Meanwhile = lambda: None) -> Grade:
        """In the same test as that grade. Where no episode of it is cut off, any cap will do."""
        for cap, known in self._random_play.items():
            if cap == beside.cap or (cap < beside.cap and not known.cut_off):
                return known
        grade = self._play(evaluation.random_player(self._config), meanwhile, beside.cap)
        self._random_play[beside.cap] = grade
        with self._folder.saving():
            measure_of(self._games, grade, self.teacher).write(self._folder.path)
        return grade

    def glance(self, meanwhile: Meanwhile) -> Grade:
        """A quarter of an evaluation, for the curve alone."""
        games, cap = self._config.training.eval_games, self._cap(is_glance=True)
        grade = self._play(
            self._player(), meanwhile, cap, max(games // 4, min(games, FEWEST_GAMES))
        )
        if self._games.score_unit and grade.cut_off == 1:  # too few to count deaths
            grade = self._play(self._player(), meanwhile, cap)
        return grade

    def renew(self, meanwhile: Meanwhile) -> None:
        """Only grades of the same test can compete, so the best network takes any new one."""
        if self._best and not self.grade:
            player = Player.load(self._best, self._config.script)
            was_proved = self._best.metadata.rank[1:2] == (float("inf"),)
            grade = self._grade_of(player, self._best.metadata.step, meanwhile, was_proved)
            self._keep(self._best, grade, grade)

    def challenge(self, meanwhile: Meanwhile, prove: bool) -> Grade:
        """Evaluate the present network, and keep it unless an earlier one did clearly better."""
        self.renew(meanwhile)
        step, verdict = self._brain.timeStep, "It is kept, as the best so far"
        grade = self._grade_of(self._player(), step, meanwhile, prove)
        record = self._record if self.grade else grade
        if grade.beside(record) < 0:
            verdict = "An earlier network did clearly better"
        else:
            self._keep(self._brain.saved_network(), grade, record.raised_by(grade))
            if grade.rank < record.rank:
                verdict = "It is kept, since an earlier network led by no more than luck"
        log.debug("Decision %d evaluates at %s. %s.", step, grade.in_short(self._games), verdict)
        return grade

    def _grade_of(self, player: Player, step: int, meanwhile: Meanwhile, prove: bool) -> Grade:
        grade, script = self._play(player, meanwhile, self._cap()), self._config.script
        if prove and script.prove and grade.cut_off == 1:
            log.info("Decision %s: no loss in play, so it tries the proof.", f"{step:,}")
            if proof := script.prove(self._config, player, meanwhile):
                log.info("Decision %s: %s", f"{step:,}", proof.verdict)
                self._envs.weak_spots = proof.practice
                return Grade((grade.rank[0], proof.score, grade.rank[2]), cap=grade.cap)
        return grade

    def _player(self) -> Player:
        return Player(self._brain.sight, self._brain.agent.average)

    def _keep(self, network: SavedNetwork, grade: Grade, record: Grade) -> None:
        self._test, self._grade, self._record = self.test(), grade, record
        noted = {"test": self._test, "grade": grade, "record": record}
        notes = self._brain.metadata.notes | {"evaluation": noted}
        self._best = network.saying(rank=grade.rank, notes=notes)
        with self._folder.saving():
            self._best.write(self._folder.best)

    def _play(self, player: Player, meanwhile: Meanwhile, cap: int, games: int = 0) -> Grade:
        training, seed = (
            self._config.training,
            seed_for(Use.CHOOSING_BEST, self._brain.metadata.seed),
        )
        results = evaluation.evaluate(
            self._config,
            player,
            games or training.eval_games,
            seed,
            cap,
            after_step=lambda _: meanwhile(),
            budget=BUDGET_SHARE * training.eval_every,
        )
        return Grade.of(results, cap)
