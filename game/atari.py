"""Atari games, by the protocol of Gymnasium's `ALE/*-v5`. Needs the `atari` extra.

That is: sticky actions, four frames a decision, the minimal action set, and a score that is the
raw sum over all lives (Machado et al. 2018, Revisiting the Arcade Learning Environment).
"""

import atexit
import collections
import weakref
from collections.abc import Collection, Mapping
from typing import Any, ClassVar

import ale_py
import numpy as np
from ale_py import ALEInterface, ALEState, LoggerMode, roms
from pydantic import Field

from game.base import GameOptions
from game.compiling import compiled
from game.env import Env, Status
from game.env_games import EnvGames, Nearby
from game.errors import GameError

FRAMES_PER_DECISION, MOST_FRAMES = 4, 108_000  # 30 minutes of play
NOOP = 0
JOYSTICK = {"up": "up", "down": "down", "left": "left", "right": "right", "space": "fire"}

# Loading a ROM is slow, so the emulators of finished games wait here, with their first state.
_spare: dict[str, list[tuple[ALEInterface, ALEState]]] = collections.defaultdict(list)
_envs: weakref.WeakSet[AtariEnv] = weakref.WeakSet()


@atexit.register
def _drop_emulators() -> None:
    """ale-py prints a page of complaints about any that are still there when Python ends."""
    _spare.clear()
    for env in _envs:
        vars(env).pop("ale", None)
        vars(env).pop("_power_on", None)


class Options(GameOptions):
    TRAINING_ONLY = ("reward_power", "life_ends")
    OF_THE_NETWORK = ("both_frames",)

    both_frames: bool = True
    """Show what is on either of a decision's last two frames. Many games draw things by turns."""
    sticky: float = Field(0.25, ge=0, le=1)
    """The chance, in each frame, that the joystick stays as it was. 0 is the older protocol."""
    reward_power: float = Field(1.0, ge=0, le=1)
    """Learn from this power of each reward's size; 0 clips it to its sign. The score is raw."""
    life_ends: bool = False
    """Learn from a lost life as from an ending. The game itself goes on."""

    def as_learned(self, rewards: Any) -> Any:
        return np.sign(rewards) * abs(rewards) ** self.reward_power


class AtariEnv(Env):
    def __init__(self, rom: str, seed: int, options: Options) -> None:
        self._rom, self._options, self._rng = rom, options, np.random.default_rng(seed)
        self.ale, self._power_on = _spare[rom].pop() if _spare[rom] else _emulator(rom)
        _envs.add(self)
        self.ale.restoreState(self._power_on)
        self.actions = self.ale.getMinimalActionSet()
        self._codes = [action.value for action in self.actions]
        self.restart()

    @property
    def lost_only_a_life(self) -> bool:
        return self.terminal and not self.ale.game_over()

    def restart(self) -> None:
        if not self.lost_only_a_life:
            self.ale.reset_game()
            self.screen, self.score, self._joystick = None, 0.0, NOOP
            self._frame_before: np.ndarray | None = None

    def play(self, action: int) -> float:
        ale, lives, reward = self.ale, self.ale.lives(), 0
        # The emulator could do the sticking, but its saved states leave the joystick out.
        for frame, chance in enumerate(self._rng.random(FRAMES_PER_DECISION).tolist(), 1):
            if frame == FRAMES_PER_DECISION and self._options.both_frames:
                self._frame_before = ale.getScreenRGB()
            if chance >= self._options.sticky:
                self._joystick = self._codes[action]
            reward += ale.act(self._joystick)
        self.screen = None
        self.score += reward
        lost_life = self._options.life_ends and 0 < ale.lives() < lives
        self.terminal = ale.game_over(with_truncation=False) or lost_life
        self.truncated = ale.game_truncated() and not self.terminal
        return self._options.as_learned(float(reward))

    def draw(self) -> np.ndarray:
        screen = self.ale.getScreenRGB()
        if self._frame_before is not None:
            _add_missing(screen.reshape(-1, 3), self._frame_before.reshape(-1, 3))
        return screen

    def export_state(self) -> dict[str, Any]:
        emulator = np.frombuffer(self.ale.cloneState(include_rng=True).serialize(), np.uint8)
        sticking = [self._joystick, self._rng.bit_generator.state]
        return (super().export_state() or {}) | {"emulator": emulator, "sticking": sticking}

    def restore_state(self, state: Mapping[str, Any]) -> Status:
        self.ale.restoreState(ALEState(state["emulator"].tobytes()))
        self._joystick, self._rng.bit_generator.state = state["sticking"]
        return super().restore_state(state)

    def shut_down(self) -> None:
        _spare[self._rom].append((self.ale, self._power_on))


class AtariGames(EnvGames):
    Options = Options
    suggested_settings: ClassVar = {"reward_power": 0.5, "life_ends": True}
    frames_per_second = 60 / FRAMES_PER_DECISION
    has_time_limit, kind = True, "atari"
    rom: ClassVar[str]

    @classmethod
    def digest(cls) -> str:
        return f"ale-py {ale_py.__version__}"

    def _link(self, seed: int) -> Nearby:
        link = Nearby(AtariEnv(self.rom, seed, self.options))
        link.ask("status")
        return link

    def _release(self, link: Nearby) -> None:
        link.ask("shut_down")

    def lost_only_a_life(self) -> np.ndarray:
        return np.array([link.env.lost_only_a_life for link in self.links])

    def steer(self, wish: int | None, held: Collection[str] = ()) -> tuple[int, int | None]:
        """Keys add up, as on a joystick: Up, Left and Space are the action "upleftfire"."""
        down = [key for key in JOYSTICK if key in held or self.keys.get(key, -1) == wish]
        name = "".join(JOYSTICK[key] for key in down)
        if name in self.action_names:
            return self.action_names.index(name), None
        return super().steer(wish, held)


def games_for(rom: str, title: str) -> type[AtariGames]:
    env = AtariEnv(rom, 0, Options())
    names = tuple(action.name.lower() for action in env.actions)
    env.shut_down()
    keys = {}
    for key, part in JOYSTICK.items():
        if having_it := [name for name in names if part in name]:
            keys[key] = names.index(min(having_it, key=len))
    attributes = {"rom": rom, "title": title, "action_names": names, "keys": keys}
    return type("Games", (AtariGames,), attributes)


def _emulator(rom: str) -> tuple[ALEInterface, ALEState]:
    path = roms.get_rom_path(rom)
    if path is None:
        raise GameError(f"This ale-py has no ROM for {rom}. Install it again, from PyPI.")
    ALEInterface.setLoggerMode(LoggerMode.Error)  # or it prints a banner
    ale = ALEInterface()
    ale.setInt("random_seed", 0)
    ale.setFloat("repeat_action_probability", 0.0)
    ale.setInt("max_num_frames_per_episode", MOST_FRAMES)
    ale.loadROM(path)
    return ale, ale.cloneState(include_rng=True)


@compiled()
def _add_missing(pixels: np.ndarray, before: np.ndarray) -> None:
    """Where two frames differ, keep the rarer colour.

    The usual maximum of the two would make up new colours, and lose dark things on a light ground.
    """
    counts = np.zeros(1 << 12, np.int32)
    for i in range(0, len(pixels), 7):
        counts[_number(pixels[i])] += 1
        counts[_number(before[i])] += 1
    words, words_before = pixels.ravel().view(np.uint64), before.ravel().view(np.uint64)
    for word in range(len(words)):  # few differ, and eight bytes are compared at once
        if words[word] != words_before[word]:
            for i in range(8 * word // 3, (8 * word + 7) // 3 + 1):
                if counts[_number(before[i])] < counts[_number(pixels[i])]:
                    pixels[i] = before[i]


@compiled()
def _number(pixel: np.ndarray) -> int:
    return (pixel[0] * 331 + pixel[1] * 37 + pixel[2]) >> 1 & (1 << 12) - 1
