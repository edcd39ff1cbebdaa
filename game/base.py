"""What every game offers: many games side by side, and one game with a full screen."""

import abc
import inspect
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from pydantic import BaseModel, ConfigDict

from game import chance, files
from game.errors import GameError

OUTCOME = np.dtype(
    [("reward", "f8"), ("terminal", "?"), ("truncated", "?"), ("score", "f8"), ("won", "?")]
)


class Outcome(NamedTuple):
    """What one step did to each game. `score` is the game's score so far."""

    reward: np.ndarray
    terminal: np.ndarray
    truncated: np.ndarray
    score: np.ndarray
    won: np.ndarray


class GameOptions(BaseModel):
    """A game's own flags and rewards."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, use_attribute_docstrings=True
    )
    FLAGS: ClassVar[tuple[str, ...]] = ()  # these have a flag, and a run cannot change them
    TRAINING_ONLY: ClassVar[tuple[str, ...]] = ()  # evaluation puts these back to their defaults
    OF_THE_NETWORK: ClassVar[tuple[str, ...]] = ()  # how frames look: a network keeps its own

    @classmethod
    def spelt_out(cls, values: Mapping[str, Any]) -> dict[str, Any]:
        """`values`, with any name for a set of them replaced by its members."""
        return dict(values)

    @classmethod
    def as_edited(cls, values: Mapping[str, Any]) -> dict[str, Any]:
        """A settings file's `values`, without those that an edit to another has left behind."""
        return dict(values)

    def as_learned(self, rewards: Any) -> Any:
        """What training makes of the rewards of the game as it really is."""
        return rewards

    def variant(self) -> str:
        """A name for these options' run folder, if they should have their own."""
        return ""


class BaseGames(abc.ABC):
    """`n` games side by side. All that changes is in `state`: arrays with one row per game."""

    Options: ClassVar[type[GameOptions]] = GameOptions
    title: ClassVar[str] = ""  # from `load_games`: a name for the run's folder
    kind: ClassVar[str] = ""  # "atari" or "script", if it is one
    source_file: ClassVar[Path | None] = None  # the user's file that the game is in
    suggested_settings: ClassVar[dict[str, Any]] = {}  # a script's own settings go over these
    action_names: ClassVar[tuple[str, ...]]
    keys: ClassVar[dict[str, int]] = {}  # pygame's names for keys, and the actions that they mean
    frames_per_second: ClassVar[float] = 30  # a person's speed
    takes_turns: ClassVar[bool] = False  # whether it waits for a person's key
    can_win: ClassVar[bool] = False
    score_unit: ClassVar[str] = ""  # "pipes" gives --max-pipes and pipes per death
    has_time_limit: ClassVar[bool] = False  # whether every episode is sure to end
    is_costly: ClassVar[bool] = False  # whether an evaluation must be sparing with environments
    gives_screens = False  # whether `frames` are whole screens, which the brain may need eyes for
    x_first = True  # whether frames are indexed [x, y], as pygame has it
    can_rewind: ClassVar[bool] = False
    repeats_action = True  # whether skipped frames play the action again, or action 0

    def __init__(
        self,
        n: int,
        seed: int | None = None,
        frames_per_action: int = 1,
        repeat_action: bool | None = None,
        **options: Any,
    ) -> None:
        self.n, self.frames_per_action = n, frames_per_action
        if repeat_action is not None:
            self.repeats_action = repeat_action
        self.options: Any = self.Options(**options)
        self.state: dict[str, np.ndarray] = {"rng": chance.generators(n, seed)}
        self._set_up()

    @classmethod
    def digest(cls) -> str:
        """Changes with any edit of the game's code, or of the data files beside it."""
        return files.digest(files.of_game(Path(inspect.getfile(cls)), whole_folder=True))

    @classmethod  # noqa: B027
    def stand_by(cls, n: int) -> None:
        """Have what `n` games need ready, and no more, if that is slow to start."""

    def step(self, actions: ArrayLike) -> Outcome:
        """Play each game's action number for `frames_per_action` frames.

        A game that has ended stays as it is until `reset`.
        """
        numbers, count = np.asarray(actions), len(self.action_names)
        whole = numbers.shape == (self.n,) and numbers.dtype.kind in "iub"
        if not whole or numbers.min() < 0 or numbers.max() >= count:
            raise ValueError(f"Give {self.n} action numbers from 0 to {count - 1}, not {numbers}.")
        numbers, outcomes = numbers.astype(np.int64), np.zeros(self.n, OUTCOME)
        self._play_decision(numbers, outcomes)
        return Outcome(*(outcomes[name] for name in Outcome._fields))

    def reset(self, mask: ArrayLike | None = None) -> None:
        """Start anew the games where `mask` is true, or all."""
        self._reset(np.flatnonzero(np.full(self.n, True if mask is None else mask)))

    @abc.abstractmethod
    def _set_up(self) -> None:
        """Fill `state`, and begin the first episodes."""

    def _play_decision(self, actions: np.ndarray, outcomes: np.ndarray) -> None:
        for _ in range(self.frames_per_action):
            self._play_frame(actions, outcomes)
            if not self.repeats_action:
                actions.fill(0)

    def _play_frame(self, actions: np.ndarray, outcomes: np.ndarray) -> None:
        """Add one frame's rewards to `outcomes`, and set its other fields."""
        raise NotImplementedError

    @abc.abstractmethod
    def _reset(self, which: np.ndarray) -> None: ...

    @abc.abstractmethod
    def frames(self) -> np.ndarray:
        """What the brain sees of each game. Our own draw `preprocess(screen(i))` at 80x80."""

    def sample_frame(self) -> np.ndarray:
        """One that shows what kind of frames this game gives."""
        return self.frames()[0]

    def legal(self) -> np.ndarray | None:
        """(n, actions): the moves that each game allows now. None means all of them, always."""
        return None

    def last_states(self, which: list[int]) -> dict[int, tuple[np.ndarray, np.ndarray | None]]:
        """Between `step` and `reset`: the frame and legal moves with which those games ended."""
        frames = self.frames()
        return {index: (frames[index], None) for index in which}

    @abc.abstractmethod
    def screen(self, index: int = 0) -> np.ndarray:
        """One game's full screen, as `preprocess` takes it."""

    @abc.abstractmethod
    def picture(self, index: int = 0, progress: float = 1.0) -> np.ndarray:
        """One game as people see it, RGB and x first, `progress` of the way through its step."""

    def seen_area(self, index: int = 0, progress: float = 1.0) -> tuple[float, ...] | None:
        """Left, top, width and height of the part of `picture` that a frame shows. None is all."""
        return None

    def legend(self) -> dict[str, np.ndarray]:
        """What the shapes in a frame mean, where one cannot tell: small frames, by name."""
        return {}

    def steer(self, wish: int | None, held: Collection[str] = ()) -> tuple[int, int | None]:
        """From a person's last key and those still down: the action, and the wish that remains."""
        if wish is None and self.repeats_action:
            wish = next((action for key, action in self.keys.items() if key in held), None)
        has_idle_action = 0 not in self.keys.values()  # if not, the last action goes on
        return wish or 0, None if has_idle_action else wish

    def advice(self, method: str) -> int:
        """The action that this method of somebody's class would play in the first game."""
        raise GameError("--by is for a class of your own, as in --game FILE.py:Class.")

    def lost_only_a_life(self) -> np.ndarray:
        """Between `step` and `reset`: the games whose ending is for learning only. They go on."""
        return np.zeros(self.n, bool)

    def rewind(self, index: int, earlier_state: Mapping[str, Any], row: int | None = None) -> None:
        """If `can_rewind`: put one game back to where it (or game `row`) was in a state."""
        for name, rows in self.state.items():
            if name != "rng":  # with the old luck, the same things would happen again
                rows[index] = earlier_state[name][index if row is None else row]

    def keep(self, mask: np.ndarray) -> None:
        """Drop the games where `mask` is false."""
        self.state = {name: rows[mask] for name, rows in self.state.items()}
        self.n = len(self.state["rng"])

    def close(self) -> None:  # noqa: B027
        """Let go of whatever the games hold. They cannot be played afterwards."""

    def export_state(self) -> dict[str, Any]:
        """Empty if these games cannot be saved."""
        return {name: rows.copy() for name, rows in self.state.items()}

    def restore_state(self, state: Mapping[str, Any]) -> None:
        for name, rows in self.state.items():
            if (state[name].shape, state[name].dtype) != (rows.shape, rows.dtype):
                raise ValueError(
                    f"That state is of another game, maze or number of games ({name})."
                )
        self.state = {name: state[name].copy() for name in self.state}


class BaseGameState:
    """One game, a frame at a time. It restarts by itself after an ending."""

    Games: ClassVar[type[BaseGames]]

    def __init__(self, seed: int | None = None, **options: Any) -> None:
        self.games = self.Games(1, seed, **options)
        self.score = 0  # of the game that the last step was part of
        self.won = self.truncated = False  # how that step ended the game, if it did

    def frame_step(self, action: ArrayLike) -> tuple[np.ndarray, float, bool]:
        """Play a one-hot action; return the screen, the reward and whether the game ended."""
        given, count = np.asarray(action).tolist(), len(self.games.action_names)
        if given not in np.eye(count).tolist():
            raise ValueError(f"The action must be one-hot, of length {count}, not {action!r}.")
        outcome = self.games.step([given.index(1)])
        self.score, self.won = int(outcome.score[0]), bool(outcome.won[0])
        self.truncated = bool(outcome.truncated[0])
        ended = bool(outcome.terminal[0]) or self.truncated
        if ended:
            self.games.reset()
        return self.games.screen(), float(outcome.reward[0]), ended

    def reset(self) -> np.ndarray:
        """Start a new game, and return its first screen."""
        self.games.reset()
        self.score, self.won, self.truncated = 0, False, False
        return self.games.screen()

    def export_state(self) -> dict[str, Any]:
        return {"games": self.games.export_state(), "last": [self.score, self.won, self.truncated]}

    def restore_state(self, state: Mapping[str, Any]) -> None:
        self.games.restore_state(state["games"])
        self.score, self.won, self.truncated = state["last"]
