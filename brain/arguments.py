"""What a game loop hands to the brain, checked and given a leading axis for the games."""

import numpy as np
from numpy.typing import ArrayLike

from brain.errors import UserError
from brain.replay import Decision


def step(
    action: ArrayLike,
    reward: ArrayLike,
    terminal: ArrayLike,
    truncated: ArrayLike,
    actions: int,
    games: int | None,
) -> Decision:
    played = _action_numbers(action, actions, games)
    rewards = _column("reward", reward, np.float32, games)
    died = _column("terminal", terminal, bool, games)
    return Decision(played, rewards, died, _column("truncated", truncated, bool, games) & ~died)


def episode(
    screens: int, played: ArrayLike, rewards: ArrayLike, masks: ArrayLike | None, actions: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Its actions, rewards and legal moves. It may have one more screen, on which it ended."""
    steps = len(np.atleast_1d(played))
    if not steps or screens - steps not in (0, 1) or np.shape(rewards) != (steps,):
        raise UserError(
            "A demonstration needs a screen and a reward for each action, but it has "
            f"{screens} screens, {steps} actions and {np.size(rewards)} rewards."
        )
    allowed = legal(masks, actions, steps)
    allowed = np.ones((steps, actions), bool) if allowed is None else allowed
    numbers = _action_numbers(played, actions, steps)
    return numbers, _column("reward", rewards, np.float32, steps), allowed


def _action_numbers(action: ArrayLike, actions: int, games: int | None) -> np.ndarray:
    given = np.asarray(action)
    shape = (games, actions) if games else (actions,)
    if given.shape == shape[:-1] and given.dtype.kind in "iu":
        if given.min() >= 0 and given.max() < actions:
            return given.reshape(-1).astype(np.int64)
    elif given.shape == shape:
        rows = given.reshape(-1, actions)
        numbers = rows.argmax(axis=1)
        if (rows == one_hot(numbers, actions)).all():
            return numbers
    raise UserError(
        f"The action must be one-hot with shape {shape}, as getAction() gives it, or a number "
        f"from 0 to {actions - 1}, but {np.array2string(given, threshold=12)} arrived."
    )


def legal(given: ArrayLike | None, actions: int, games: int | None) -> np.ndarray | None:
    if given is None:
        return None
    mask, shape = np.asarray(given), (games, actions) if games else (actions,)
    if mask.shape != shape or not np.isin(mask, (0, 1)).all():
        raise UserError(
            f"legal must have one truth value for each action, in shape {shape}, "
            f"but {np.array2string(mask, threshold=12)} arrived."
        )
    if not mask.any(axis=-1).all():
        raise UserError("No action is legal. A game with no move left must report an ending.")
    return mask.astype(bool).reshape(-1, actions)


def one_hot(numbers: np.ndarray, actions: int) -> np.ndarray:
    return (numbers[:, None] == np.arange(actions)).astype(np.float32)


def _column(name: str, values: ArrayLike, kind: type, games: int | None) -> np.ndarray:
    given, count = np.asarray(values), games or 1
    if given.shape not in ((), (count,)) or given.dtype.kind not in "buif":
        raise UserError(
            f"{name} must be one number for each game ({count}), "
            f"but {given.dtype} of shape {given.shape} arrived."
        )
    if not (np.abs(given.astype(float)) < 1e30).all():  # NaN fails this too
        raise UserError(f"The game gave a {name} that is NaN or infinite: {given}.")
    return np.full(count, given, kind)
