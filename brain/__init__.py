"""A Deep Q-Network that learns a game from its pixels."""

from typing import TYPE_CHECKING, Any

from brain.errors import DivergedError, UserError
from brain.settings import Settings

if TYPE_CHECKING:
    from brain.brain import BrainDQN

__all__ = ["BrainDQN", "DivergedError", "Settings", "UserError"]


def __getattr__(name: str) -> Any:
    # TensorFlow takes seconds to load, so it waits until somebody asks for the brain itself.
    if name == "BrainDQN":
        from brain.brain import BrainDQN

        return BrainDQN
    raise AttributeError(f"module 'brain' has no attribute {name!r}")
