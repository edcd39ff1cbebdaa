"""Every setting of the brain. The defaults are those for one game that the brain has never met."""

import difflib
import math
from collections.abc import Collection, Mapping
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, PositiveInt, StringConstraints, ValidationError

from brain.errors import UserError

MAX_PLANES = 4
Colour = Annotated[str, StringConstraints(pattern=r"^#[0-9a-fA-F]{6}$")]


class EyeSettings(BaseModel):
    """Each `auto` is a choice that the survey makes."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, use_attribute_docstrings=True
    )

    survey: int = Field(2000, ge=1)
    """Decisions of random play that set up the eyes, counted in the first 32 games at most."""
    planes: int = Field(4, ge=1, le=MAX_PLANES)
    """Bits for each pixel of a frame. Four tell a dozen kinds of thing apart; one tells none."""
    background: Literal["auto"] | Colour = "auto"
    """The colour that is left dark, such as "#000000". `auto` takes the commonest."""
    scenery: bool = True
    """Draw large scenery, such as walls and hills, in outline. If false, it is filled."""
    colours: Literal["auto"] | Annotated[tuple[Colour, ...], Field(max_length=12)] = "auto"
    """The colours to tell apart, the most important first. `auto` takes those that move."""
    follow: Literal["auto", "none"] | Colour = "auto"
    """The colour of the thing to centre the view on. `auto` looks for one that obeys actions."""
    zoom: Literal["auto"] | Annotated[float, Field(ge=1, le=100)] = "auto"
    """How many times larger things look where the action is than at the rim. 1 shrinks evenly."""
    least_size: int = Field(5, ge=1, le=16)
    """Small things that move are enlarged to this many cells each way; 1 enlarges nothing."""


class Settings(EyeSettings):
    """A *decision* is one action chosen in one game. An *update* is one step of the optimizer."""

    # What the brain sees
    eyes: Literal["auto", "on", "off"] = "auto"
    """Whether screens go through the eyes. `auto`: unless they are binary frames already."""
    frame_shape: tuple[PositiveInt, ...] = Field((80, 80), min_length=2, max_length=3)
    """Width, height and any channels of a frame that does not go through the eyes."""
    frame_type: Literal["binary", "uint8"] = "binary"
    """`binary` frames are stored at one bit a pixel; `uint8` frames hold 0 to 255."""
    stack_depth: int = Field(4, ge=1, le=64)
    """Frames in a state: those of the last decisions."""
    frames_per_action: int = Field(1, ge=1, le=30)
    """Decide on every k-th frame."""
    repeat_action: bool = True
    """In the frames between, repeat the action. If false, play action 0."""

    # The network
    architecture: Literal["conv", "planes", "cells", "resnet18"] = "conv"
    """Which of the built-in networks."""
    widths: tuple[PositiveInt, PositiveInt, PositiveInt, PositiveInt] = (16, 32, 32, 128)
    """Channels of the three convolutions of `conv` or `cells`, and units of the dense layer."""
    normalize: bool = True
    """RMS normalisation before the dense layer's ReLU."""
    dueling: bool = True
    """Learn a state's value and each action's advantage apart."""
    pixel_scale: float = Field(1.0, gt=0)
    """What a lit pixel is worth to the first layer."""
    initial_weights: Literal["he", "normal", "truncated_normal"] = "he"
    """He initialisation, or either normal distribution with a deviation of 0.01."""
    history_gain: float = Field(0.3, ge=0)
    """Scales `conv`'s first weights on the older frames. Lower it if one frame tells nearly all."""
    initial_bias: float = 0.0
    """The first value of every bias."""

    # The target of learning
    gamma: float = Field(0.95, ge=0, le=1)
    """What a reward is worth when it comes one decision later."""
    n_steps: int = Field(3, ge=1, le=100)
    """Real rewards in a return, at most, before the network's estimate takes over."""
    rewards_ahead: float = Field(0, ge=0)
    """Where rewards come often, lower gamma and n_steps to look this many ahead; 0 never does."""
    double: bool = False
    """Double DQN: the online network picks the next action, the target network values it."""
    scale_rewards: bool = True
    """Learn in a unit that suits the game's common rewards. If false, the unit is 1."""
    stretch_values: bool = True
    """Reach very large Q-values by stretching the outputs, and cut down freak rewards."""
    target_network: bool = True
    """Value next states by a slow copy of the network."""
    target_every: int = Field(4, ge=1)
    """Updates between two moves of the target network."""
    target_rate: float = Field(0.2, gt=0, le=1)
    """How far it then moves towards the online network; 1 is a copy."""
    average_rate: float = Field(0.002, gt=0, le=1)
    """How far the average of the weights follows them per update; 1 means no average."""

    # The optimizer
    optimizer: Literal["adam", "muon"] = "muon"
    """`muon` evens out the steps of the hidden layers' kernels: slower, and it learns more."""
    learning_rate: float = Field(3e-3, gt=0)
    """The optimizer's rate, before its ramp and decay."""
    ramp_updates: int = Field(100, ge=0)
    """Updates over which the rate grows from nothing."""
    decay_updates: int = Field(2000, ge=0)
    """After u updates the rate is divided by 1 + u / this; 0 keeps it constant."""
    adam_epsilon: float = Field(1e-6, gt=0)
    """Adam's guard against division by zero."""
    batch_size: int = Field(32, ge=1, le=8192)
    """Transitions in one update."""
    update_every: int = Field(8, ge=1)
    """Decisions, summed over all games, per update."""

    # Memory
    replay_size: int = Field(100_000, ge=1)
    """Transitions remembered."""
    warmup: int = Field(500, ge=0)
    """Decisions before the first update."""
    prioritized: bool = True
    """Replay surprising transitions more often (proportional priorities)."""
    priority_exponent: float = Field(0.6, ge=0, le=1)
    """Alpha: a transition's priority is the size of its error to this power."""
    importance_exponent: float = Field(0.4, ge=0, le=1)
    """Beta, at the start: how much of the sampling bias importance weights undo."""
    importance_updates: int = Field(50_000, ge=1)
    """Updates over which beta grows to 1."""
    teacher_share: float = Field(0.25, ge=0, le=0.9)
    """The share of a batch that comes from a teacher's episodes, until the brain's are as good."""

    # Exploration
    epsilon_start: float = Field(1.0, ge=0, le=1)
    """Chance of a random action at first."""
    epsilon_end: float = Field(0.06, ge=0, le=1)
    """Chance of a random action in the end."""
    epsilon_decisions: int = Field(3000, ge=1)
    """Decisions over which it moves from the one to the other."""
    longest_hold: int = Field(1, ge=1, le=1024)
    """A random action is held for 1, 4, 16... decisions, up to this many: some prizes lie far."""

    # Housekeeping
    save_seconds: float = Field(30.0, gt=0)
    """Seconds between two checkpoints."""
    keep_checkpoints: int = Field(3, ge=2)
    """Checkpoints kept."""
    eager: bool = False
    """Run slowly, line by line, so that print() and breakpoint() in loss.py show real numbers."""

    def model_post_init(self, context: Any) -> None:
        if self.eyes == "on" and (self.frame_shape, self.frame_type) != ((80, 80), "binary"):
            raise ValueError(
                "The eyes give binary 80x80 frames: leave out frame_shape and frame_type."
            )

    @property
    def seen_shape(self) -> tuple[int, ...]:
        """The shape of a frame as the network sees it."""
        return (80, 80, self.planes) if self.eyes == "on" else self.frame_shape

    @property
    def frame_bytes(self) -> int:
        """The size of one stored frame."""
        values = math.prod(self.seen_shape)
        return math.ceil(values / 8) if self.frame_type == "binary" else values

    @property
    def state_shape(self) -> tuple[int, int, int]:
        """The network's input: the stacked frames' channels lie side by side, oldest first."""
        width, height, *channels = self.seen_shape
        return width, height, math.prod(channels) * self.stack_depth


# These shape the saved network, optimizer or replay, so a run cannot change them.
OF_THE_NETWORK = frozenset(
    {"frame_shape", "frame_type", "stack_depth", "architecture", "widths", "normalize", "dueling"}
    | {"pixel_scale", "stretch_values", "eyes", *EyeSettings.model_fields}
)
FIXED = OF_THE_NETWORK | {"initial_weights", "initial_bias", "history_gain", "frames_per_action"}
FIXED |= {"optimizer", "replay_size", "prioritized"}


def check_names(names: Collection[str], known: Collection[str]) -> None:
    for name in names:
        if name not in known:
            nearest = difflib.get_close_matches(str(name).lower(), known, n=1)
            cure = f"Did you mean {nearest[0]}?" if nearest else "See docs/commands.md."
            raise UserError(f"There is no setting {name!r}. {cure}")


def validated[Model: BaseModel](model: type[Model], values: Mapping[str, Any]) -> Model:
    """`model(**values)`, with its first fault told in one line."""
    check_names(values, model.model_fields)
    try:
        return model.model_validate(values)
    except ValidationError as faults:
        fault = faults.errors()[0]
        if fault["type"] == "value_error":
            raise UserError(str(fault["ctx"]["error"])) from None
        name = str(fault["loc"][0])
        raise UserError(f"{name} = {values.get(name)!r}: {fault['msg']}.") from None


def changes(saved: BaseModel, wanted: BaseModel, fixed: Collection[str]) -> list[str]:
    """Say how `wanted` differs from a run's `saved` settings, and refuse what cannot change."""
    found = []
    for name, new in wanted:
        if new != (old := getattr(saved, name)):
            if name in fixed and str(old) == str(new):
                raise UserError(
                    f"The {name} {new} has been edited since this run began, and a run cannot "
                    "change it. Start a new run in another folder, or undo the edit."
                )
            if name in fixed:
                raise UserError(
                    f"This run has {name} = {old}, which cannot change (you asked for {new}). "
                    "Leave it out, or start a new run in another folder."
                )
            found.append(f"{name} changes from {old} to {new}.")
    return found
