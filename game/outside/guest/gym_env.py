"""A game with the interface of Gymnasium, or that of the older Gym."""

import itertools
import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from game.env import Status
from game.errors import GameError
from game.outside.guest import controls, pixels
from game.outside.guest.class_env import ClassEnv, unpacked
from game.outside.guest.loading import parameters_of, takes

MOST_COMBINATIONS = 256


class GymEnv(ClassEnv):
    def _begin(self, seed: int | None) -> None:
        self.env = self._make(seed or 0)
        self.layers = [self.env]  # the wrappers, the outermost first, and then the game
        while getattr(self.layers[-1], "unwrapped", self.layers[-1]) is not self.layers[-1]:
            self.layers.append(self.layers[-1].env)
        self.game, self.moves = self.layers[-1], _moves_of(self.env.action_space)
        self._how_to_render = self._find_how_to_render() if self.source.can_render else None
        space, renders = self.env.observation_space, self._how_to_render is not None
        self._picture_in = pixels.observation_reader(space, renders)
        self.restart(seed)
        self._watch_score()

    def _find_how_to_render(self) -> dict[str, str] | None:
        mode, render = (
            getattr(self.env, "render_mode", None),
            getattr(type(self.game), "render", None),
        )
        if mode is None and render and not render.__module__.endswith(".core"):  # it has its own
            if "mode" in parameters_of(render):
                return {"mode": "rgb_array"}
            mode = self.game.render_mode = "rgb_array"  # it draws, but did not take the keyword
        return {} if mode == "rgb_array" else None

    def stop_rendering(self) -> None:
        """From now on the screen is a picture in the observation."""
        self.source.can_render, self._make = False, lambda _: self.env
        self._begin(0)

    def action_names(self) -> tuple[str, ...]:
        numbered = ["-".join(map(str, np.ravel(move))) for move in self.moves]
        if np.ndim(self.moves[0]) == 0:
            numbered = [str(number) for number in range(len(self.moves))]
        names = self.source.action_names or controls.action_names(self.layers, len(self.moves))
        return controls.checked_names(names or numbered, len(self.moves))

    def restart(self, seed: int | None = None) -> None:
        if seed is not None and takes(self.game.reset, "seed"):
            result = self.env.reset(seed=seed)
        else:
            if seed is not None and callable(getattr(self.env, "seed", None)):
                self.env.seed(seed)
            result = self.env.reset()
        has_info = isinstance(result, tuple) and len(result) == 2 and isinstance(result[1], dict)
        self._observe(*(result if has_info else (result, {})))
        self.score = self._rewards = 0.0

    def play(self, action: int) -> float:
        result = self._call_step(self.env.step, self.moves[action])
        if isinstance(result, tuple) and len(result) == 4:  # Gym's has one flag for both endings
            observation, reward, done, info = result
            timed_out = info.get("TimeLimit.truncated", False)
            result = observation, reward, done and not timed_out, timed_out, info
        fields = "observation, reward, terminated, truncated, info"
        observation, reward, terminal, truncated, info = unpacked(result, "step", fields)
        self._observe(observation, info)
        self.terminal, self.truncated = bool(terminal), bool(truncated and not terminal)
        self._note_score(float(reward), info)
        return float(reward)

    def _observe(self, observation: Any, info: Mapping[str, Any]) -> None:
        self.screen, self.legal = None, controls.legal_moves(self.layers, len(self.moves), info)
        if self._picture_in:
            self.screen = pixels.checked(self._picture_in(observation), self.source)

    def draw(self) -> Any:
        return pixels.checked(self.env.render(**self._how_to_render or {}), self.source)

    def export_state(self) -> dict[str, Any] | None:
        if not (state := super().export_state()) or not hasattr(self.game, "np_random"):
            return None
        steps = [limit._elapsed_steps for limit in self._time_limits()]
        return state | {"gym": [self.game.np_random.bit_generator.state, steps]}

    def restore_state(self, state: Mapping[str, Any]) -> Status:
        self.game.np_random.bit_generator.state, steps = state["gym"]
        for limit, elapsed in zip(self._time_limits(), steps, strict=True):
            limit._elapsed_steps = elapsed
        return super().restore_state(state)

    def _time_limits(self) -> list[Any]:
        return [layer for layer in self.layers if type(layer).__name__ == "TimeLimit"]


def _moves_of(space: Any) -> list[Any]:
    """What to give `step` for each of our actions. Several sticks or buttons make combinations."""
    start = getattr(space, "start", 0)
    if hasattr(space, "nvec"):
        sizes = np.array(space.nvec)
    elif type(space).__name__ == "MultiBinary":
        sizes = np.full(space.shape, 2)
    elif hasattr(space, "n"):
        return [int(start) + number for number in range(space.n)]
    else:
        kind = "continuous" if hasattr(space, "low") else f"a {type(space).__name__}"
        raise GameError(f"A DQN needs a few discrete actions, and this game's are {kind}.")
    if (count := math.prod(sizes.ravel().tolist())) > MOST_COMBINATIONS:
        raise GameError(
            f"The game's actions make {count:,} combinations, and the limit is "
            f"{MOST_COMBINATIONS}. Pick the useful ones with a gymnasium.ActionWrapper."
        )
    combinations = itertools.product(*map(range, sizes.ravel()))
    return [(start + np.reshape(each, sizes.shape)).astype(space.dtype) for each in combinations]
