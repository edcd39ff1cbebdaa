"""Flappy Bird for many games, and for one."""

from typing import Any, ClassVar, Literal

import numpy as np
from pydantic import Field, field_validator

from game.base import BaseGames, BaseGameState, GameOptions
from game.flappy_bird import drawing, rules

# The speed that a flap gives, and where the top of a gap can be.
DIFFICULTIES = {"normal": (-7, range(100, 171, 10)), "hard": (-9, range(80, 222))}


class Options(GameOptions):
    FLAGS = ("difficulty", "gaps")
    TRAINING_ONLY = ("wobble",)

    difficulty: Literal["normal", "hard"] = "normal"
    """normal, or hard: a stronger flap, and gaps at any height."""
    gaps: tuple[int, ...] = ()
    """The tops of each game's first gaps, such as 100,170,100."""
    wobble: int = Field(0, ge=0, le=4)
    """Redraw the bird's outline up to this many pixels off in each frame. Collisions ignore it."""
    alive_reward: float = 0.1
    """For a frame in which nothing happens."""
    point_reward: float = 1.0
    """For passing a pipe."""
    death_reward: float = -1.0
    """For dying."""

    @field_validator("gaps", mode="before")
    @classmethod
    def _split(cls, gaps: Any) -> Any:
        return gaps.split(",") if isinstance(gaps, str) else gaps

    def model_post_init(self, context: Any) -> None:
        tops = DIFFICULTIES[self.difficulty][1]
        if wrong := [top for top in self.gaps if top not in tops]:
            raise ValueError(
                f"gaps: the top of a {self.difficulty} gap is from {tops[0]} to {tops[-1]} "
                f"in steps of {tops.step}, not {wrong[0]}."
            )


class Games(BaseGames):
    Options = Options
    action_names = ("glide", "flap")
    keys: ClassVar = {"space": 1, "up": 1, "w": 1}
    score_unit = "pipes"
    can_rewind = True
    repeats_action = False  # one flap, and then it glides

    def _set_up(self) -> None:
        chosen = self.options
        flap, gap_tops = DIFFICULTIES[chosen.difficulty]
        rewards = chosen.alive_reward, chosen.point_reward, chosen.death_reward
        first_gaps = np.array(chosen.gaps, np.int64)
        self.rules = rules.Rules(flap, np.array(gap_tops, np.int64), first_gaps, *rewards)
        self.state["game"] = np.zeros(self.n, rules.GAME)
        self.reset()

    def _play_frame(self, actions: np.ndarray, outcomes: np.ndarray) -> None:
        rules.step(self.state["game"], self.state["rng"], actions, self.rules, outcomes)

    def _reset(self, which: np.ndarray) -> None:
        rules.reset(self.state["game"], self.state["rng"], which, self.rules)

    def _boxes(self) -> np.ndarray:
        return drawing.boxes(self.state["game"], self.state["rng"], self.options.wobble)

    def frames(self) -> np.ndarray:
        return drawing.paint_frames(self._boxes())

    def screen(self, index: int = 0) -> np.ndarray:
        return drawing.paint_screen(self._boxes()[index])

    def picture(self, index: int = 0, progress: float = 1.0) -> np.ndarray:
        from game.flappy_bird import scenery  # training does without pygame

        return scenery.picture(self.state["game"][index], self._boxes()[index])


class GameState(BaseGameState):
    Games = Games
