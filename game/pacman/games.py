"""Pac-Man for many games, and for one."""

import os
from collections.abc import Collection, Mapping
from typing import Any, ClassVar, Literal

import cv2
import numpy as np
from pydantic import Field, field_validator, model_validator

from game.base import BaseGames, BaseGameState, GameOptions
from game.chance import uniform
from game.pacman import camera, generator, maze, rules
from game.pacman.maze import Maze

DEFAULT_LAYOUT = "medium"
PIXELS_A_CELL = {"colour": 6, "screen": 4}  # in the views that are the colour picture, shrunk
REWARD_SETS = {
    "default": rules.Rewards(0.1, 0.1, ghost=0, win=1, death=-2, wall=-0.03, idle=0),
    "bold": rules.Rewards(0.1, 0.1, ghost=0, win=1, death=-1, wall=-0.1, idle=0),
    "classic": rules.Rewards(2, 3, ghost=6, win=10, death=-15, wall=0, idle=-2),
}


class Options(GameOptions):
    FLAGS = ("layout", "ghosts", "view")
    TRAINING_ONLY = (
        "varied_starts",
        "chase_share",
        "ghostless_share",
        "sparse_share",
        "winding_share",
    )
    OF_THE_NETWORK = ("facing",)

    layout: Maze = Field(DEFAULT_LAYOUT, validate_default=True)
    """small, medium, large, random (a new maze for each game) or a .lay file."""
    ghosts: Literal["random", "chase"] = "random"
    """random, or chase: ghosts mostly head for Pac-Man."""
    view: Literal["camera", "planes", "colour", "screen"] = "camera"
    """What the brain sees: camera, planes, colour or screen. The recipes set it."""
    facing: bool = False
    """The camera shows which way Pac-Man faces, so that he can learn not to turn back."""
    varied_starts: float = Field(0.0, ge=0, le=1)
    """The share of games that begin somewhere else, with part of the food gone."""
    chase_share: float = Field(0.0, ge=0, le=1)
    """The share of environments whose ghosts chase, whatever --ghosts says."""
    ghostless_share: float = Field(0.0, ge=0, le=1)
    """The share of games without any ghost."""
    sparse_share: float = Field(0.0, ge=0, le=1)
    """The share of games with only a few pellets, far apart."""
    winding_share: float = Field(0.0, ge=0, le=1)
    """The share of `random` mazes that are labyrinths, with no loop and no ghost."""
    rewards: Literal["default", "bold", "classic"] = "default"
    """A named set of the rewards below."""
    pellet_reward: float
    """For a pellet."""
    capsule_reward: float
    """For a capsule."""
    ghost_reward: float
    """For eating a ghost."""
    win_reward: float
    """For clearing the maze."""
    death_reward: float
    """For being caught."""
    wall_reward: float
    """For walking into a wall."""
    idle_reward: float
    """For a step that scores nothing, and that he survives."""
    reverse_reward: float = 0.0
    """For turning back the way that he came."""

    @classmethod
    def spelt_out(cls, values: Mapping[str, Any]) -> dict[str, Any]:
        named = REWARD_SETS.get(str(values.get("rewards")))
        members = named._asdict() if named else {}
        return {f"{name}_reward": value for name, value in members.items()} | dict(values)

    @classmethod
    def as_edited(cls, values: Mapping[str, Any]) -> dict[str, Any]:
        """`settings` lists a set's name and all its rewards. A new name must win over those."""
        names = [f"{name}_reward" for name in rules.Rewards._fields]
        if "rewards" not in values or not all(name in values for name in names):
            return dict(values)
        unedited = [
            [name for name, reward in zip(names, rewards, strict=True) if values[name] == reward]
            for rewards in REWARD_SETS.values()
        ]
        listed = max(unedited, key=len)  # of the set that the file was written with
        return {name: value for name, value in values.items() if name not in listed}

    @model_validator(mode="before")
    @classmethod
    def _with_rewards(cls, values: Mapping[str, Any]) -> dict[str, Any]:
        return cls.spelt_out({"rewards": "default", **values})

    @field_validator("layout", mode="before")
    @classmethod
    def _read(cls, layout: Any) -> Any:
        if isinstance(layout, dict) and layout.get("rows"):  # as a run carries it
            return maze.parse("\n".join(layout["rows"]), layout["name"])
        return maze.load(layout) if isinstance(layout, str | os.PathLike) else layout

    def variant(self) -> str:
        return "" if self.layout == maze.load(DEFAULT_LAYOUT) else self.layout.name


def _by_chance(share: float, rng: np.ndarray) -> bool:
    return bool(share) and uniform(rng) < share


class Games(BaseGames):
    Options = Options
    action_names = ("left", "right", "up", "down")
    keys: ClassVar = {"left": 0, "right": 1, "up": 2, "down": 3, "a": 0, "d": 1, "w": 2, "s": 3}
    frames_per_second = 6
    can_win = has_time_limit = can_rewind = True

    def _set_up(self) -> None:
        names = rules.Rewards._fields
        self._rewards = rules.Rewards(*(getattr(self.options, f"{name}_reward") for name in names))
        layout = self.options.layout
        self._cells = layout.cells() if layout.rows else None
        self._homes = np.array(layout.places("P") + layout.places("G"))
        shape = generator.LARGEST if self._cells is None else self._cells.shape
        actors = len(self._homes) if layout.rows else 1 + generator.MOST_GHOSTS
        self.state |= {
            "game": np.zeros(self.n, rules.GAME),
            "cells": np.zeros((self.n, *shape), np.uint8),
            "actors": np.zeros((self.n, actors), rules.ACTOR),
        }
        self.reset()

    def _arrays(self) -> tuple[np.ndarray, ...]:
        return tuple(self.state[name] for name in ("game", "cells", "actors", "rng"))

    def _play_frame(self, actions: np.ndarray, outcomes: np.ndarray) -> None:
        share = 1 if self.options.ghosts == "chase" else self.options.chase_share
        rewards = self._rewards, self.options.reverse_reward
        rules.step(self._arrays(), actions, round(share * self.n), *rewards, outcomes)

    def _reset(self, which: np.ndarray) -> None:
        for index in which:
            game, cells, actors, rng = (rows[index] for rows in self._arrays())
            if self._cells is None:
                winding = _by_chance(self.options.winding_share, rng)
                (generator.wind if winding else generator.generate)(game, cells, actors, rng)
            else:
                cells[:] = self._cells
                (game["width"], game["height"]), game["ghosts"] = cells.shape, len(actors) - 1
                actors["home_x"], actors["home_y"] = self._homes.T
            if _by_chance(self.options.ghostless_share, rng):
                game["ghosts"] = 0
            if _by_chance(self.options.varied_starts, rng):
                generator.vary_start(game, cells, actors, rng)
            if _by_chance(self.options.sparse_share, rng):
                generator.thin_out(cells, rng)
            rules.begin(game, cells, actors)

    def frames(self) -> np.ndarray:
        if self.options.view == "camera":
            return camera.frames(*self._arrays()[:3], self.options.facing)
        if self.options.view == "planes":
            return camera.planes(*self._arrays()[:3])
        from game.pacman import miniature  # it needs pygame

        games, cells, actors, _ = self._arrays()
        return miniature.pictures(games, cells, actors, PIXELS_A_CELL[self.options.view])

    def _actors(self, index: int) -> np.ndarray:
        return self.state["actors"][index, : 1 + self.state["game"][index]["ghosts"]]

    def screen(self, index: int = 0) -> np.ndarray:
        its = [rows[index : index + 1] for rows in self._arrays()[:3]]
        frame = camera.frames(*its, self.options.facing)[0]
        return cv2.cvtColor(frame, cv2.COLOR_GRAY2RGB)

    def picture(self, index: int = 0, progress: float = 1.0) -> np.ndarray:
        from game.pacman import scenery  # training does without pygame

        game, cells = self.state["game"][index], self.state["cells"][index]
        own = cells[: game["width"], : game["height"]]  # a random maze fills a part of its array
        return scenery.picture(own, self._actors(index), progress, cells.shape)

    def seen_area(self, index: int = 0, progress: float = 1.0) -> tuple[float, ...] | None:
        if self.options.view != "camera":
            return None
        from game.pacman.scenery import CELL

        game, pacman = self.state["game"][index], self.state["actors"][index, 0]
        margin = (np.array(self.state["cells"].shape[1:]) - (game["width"], game["height"])) / 2
        last, now = np.array([[pacman["last_x"], pacman["last_y"]], [pacman["x"], pacman["y"]]])
        corner = margin + last + progress * (now - last) - camera.CENTRE
        return *(CELL * corner).tolist(), CELL * camera.VIEW, CELL * camera.VIEW

    def legend(self) -> dict[str, np.ndarray]:
        return camera.LEGEND if self.options.view == "camera" else {}

    def steer(self, wish: int | None, held: Collection[str] = ()) -> tuple[int, int | None]:
        """He keeps going, and takes the turn that was asked for as soon as there is one."""
        cells, pacman = self.state["cells"][0], self.state["actors"][0, 0]
        heading = int(pacman["heading"])
        if wish is None:
            return (0 if heading == rules.NO_HEADING else heading), None
        can_turn = rules.is_open(cells, pacman["x"] + rules.DX[wish], pacman["y"] + rules.DY[wish])
        return (wish if can_turn or heading == rules.NO_HEADING else heading), wish


class GameState(BaseGameState):
    Games = Games
