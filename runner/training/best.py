"""Evaluates the network during training, and keeps the best one."""

import logging
from collections.abc import Callable

from brain import BrainDQN
from brain.checkpoint.saved_network import SavedNetwork
from runner import evaluation
from runner.config import RunConfig
from runner.evaluation import Player
from runner.seeds import Use, seed_for

log = logging.getLogger(__name__)
Rank = tuple[float, ...]  # the share won, then the mean score
Meanwhile = Callable[[], None]  # called after each step of an evaluation; it may raise


class BestNetwork:
    def __init__(self, config: RunConfig, brain: BrainDQN) -> None:
        self._config, self._brain, self._folder = config.plain(), brain, brain.checkpointer.folder
        best = self._folder.best_network()
        self.rank: Rank = best.metadata.rank if best else ()
        self._from_another_test: SavedNetwork | None = None
        if best and _test(RunConfig.saved(config.script, best.metadata, {})) != _test(config):
            self._from_another_test = best
        self.random_score = self._evaluate(evaluation.random_player(config), lambda: None)[1]

    def challenge(self, meanwhile: Meanwhile) -> Rank:
        """Evaluate the present network, and keep it if it does at least as well as the best."""
        brain = self._brain
        if best := self._from_another_test:  # only scores of the same test can compete
            rank = self._evaluate(Player.load(best, self._config.script), meanwhile)
            self._keep(best.saying(notes=brain.metadata.notes), rank)
            self._from_another_test = None
        rank = self._evaluate(Player(brain.sight, brain.learner.average), meanwhile)
        verdict = ""
        if rank >= self.rank:
            self._keep(brain.saved_network(), rank)
            verdict = ", the best so far"
        log.debug("Decision %d evaluates at %s%s.", brain.timeStep, self.told(rank), verdict)
        return rank

    def told(self, rank: Rank) -> str:
        if not rank:
            return "none yet"
        wins = f" ({rank[0]:.0%} won)" if self._config.script.games.can_win else ""
        return evaluation.figure(rank[1]) + wins

    def _keep(self, network: SavedNetwork, rank: Rank) -> None:
        with self._folder.saving():
            network.saying(rank=rank).write(self._folder.best)
        self.rank = rank

    def _evaluate(self, player: Player, meanwhile: Meanwhile) -> Rank:
        games, steps = self._config.training.eval_games, self._config.training.eval_steps
        seed = seed_for(Use.CHOOSING_BEST, self._brain.metadata.seed)
        return evaluation.evaluate(
            self._config, player, games, seed, steps, after_step=lambda _: meanwhile()
        ).rank


def _test(config: RunConfig) -> tuple[object, ...]:
    """All that an evaluation's score depends on, besides the network."""
    games, steps = config.training.eval_games, config.training.eval_steps
    return games, steps, config.plain().options, config.settings.repeat_action
