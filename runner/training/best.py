"""Evaluates the network during training, and keeps the best one."""

import logging
from collections.abc import Callable

from brain import BrainDQN
from brain.checkpoint.saved_network import SavedNetwork
from runner import evaluation
from runner.config import RunConfig
from runner.evaluation import Player, Results
from runner.script import Proof
from runner.seeds import Use, seed_for
from runner.training.scoring import Rank, Scoring

log = logging.getLogger(__name__)
Meanwhile = Callable[[], None]  # called after each step of an evaluation; it may raise
FEWEST_GAMES = 4


class BestNetwork:
    def __init__(self, config: RunConfig, brain: BrainDQN) -> None:
        self._config, self._brain, self._folder = config.plain(), brain, brain.checkpointer.folder
        self.scoring = Scoring(config.script, self._play(evaluation.random_player(config)).rank)
        with self._folder.saving():
            self.scoring.write(self._folder.path)
        best = self._folder.best_network()
        self.rank: Rank = best.metadata.rank if best else ()
        # The highest rank so far. The best network may lie below it, by no more than luck.
        self._record: Rank = tuple(best.metadata.notes.get("record", self.rank)) if best else ()
        self._from_another_test: SavedNetwork | None = None
        if best and not self._had_this_test(best):
            self._from_another_test, self.rank, self._record = best, (), ()

    def glance(self, meanwhile: Meanwhile) -> Rank:
        """A quarter of an evaluation, for the curve alone."""
        games = self._config.training.eval_games
        results = self._play(self._player(), meanwhile, max(games // 4, min(games, FEWEST_GAMES)))
        if self._config.script.games.score_unit and not results.losses:  # too few to count deaths
            results = self._play(self._player(), meanwhile)
        return results.rank

    def challenge(self, meanwhile: Meanwhile, prove: bool) -> tuple[Rank, Proof | None]:
        """Evaluate the present network, and keep it unless an earlier one did clearly better."""
        brain, config, proof = self._brain, self._config, None
        if best := self._from_another_test:  # only scores of the same test can compete
            self._keep(best, self._play(Player.load(best, config.script), meanwhile).rank)
            self._from_another_test = None
        results = self._play(self._player(), meanwhile)
        rank = results.rank
        if prove and config.script.prove and not results.losses:
            log.info("Decision %s: no loss in play, so it tries the proof.", f"{brain.timeStep:,}")
            proof = config.script.prove(config, self._player(), meanwhile)
        if proof:
            rank = rank[0], proof.score
            log.info("Decision %s: %s", f"{brain.timeStep:,}", proof.verdict)
        verdict = ""
        # In a few episodes an earlier network is often lucky, though the newer one plays better.
        if (rank[0], rank[1] + results.luck) >= self._record:
            self._keep(brain.saved_network(), rank)
            verdict = ", the best so far"
        log.debug(
            "Decision %d evaluates at %s%s.", brain.timeStep, self.scoring.told(rank), verdict
        )
        return rank, proof

    def _player(self) -> Player:
        return Player(self._brain.sight, self._brain.learner.average)

    def _keep(self, network: SavedNetwork, rank: Rank) -> None:
        notes = self._brain.metadata.notes | {"measure": self.scoring.name}
        notes |= {"record": list(self._record)} if rank < self._record else {}
        with self._folder.saving():
            network.saying(rank=rank, notes=notes).write(self._folder.best)
        self.rank, self._record = rank, max(rank, self._record)

    def _play(self, player: Player, meanwhile: Meanwhile = lambda: None, games: int = 0) -> Results:
        games, steps = games or self._config.training.eval_games, self._config.training.eval_steps
        seed = seed_for(Use.CHOOSING_BEST, self._brain.metadata.seed)
        return evaluation.evaluate(
            self._config, player, games, seed, steps, after_step=lambda _: meanwhile()
        )

    def _had_this_test(self, network: SavedNetwork) -> bool:
        theirs = RunConfig.saved(self._config.script, network.metadata, {})
        same_measure = network.metadata.notes.get("measure") == self.scoring.name
        return same_measure and _test(theirs) == _test(self._config)


def _test(config: RunConfig) -> tuple[object, ...]:
    """All that an evaluation's score depends on, besides the network."""
    games, steps = config.training.eval_games, config.training.eval_steps
    return games, steps, config.plain().options, config.settings.repeat_action
