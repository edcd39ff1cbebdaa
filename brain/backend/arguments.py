"""What a game loop hands to the brain, checked and given a leading axis for the games."""

import numpy as np
from numpy.typing import ArrayLike

from brain.errors import UserError
from brain.replay import Decision
from brain.settings import Settings


def frames(given: ArrayLike, settings: Settings, games: int | None) -> np.ndarray:
    try:
        pixels = np.asarray(given)
    except ValueError:  # lists of unequal lengths
        pixels = np.asarray(None)
    shape = settings.frame_shape if games is None else (games, *settings.frame_shape)
    binary = settings.frame_type == "binary"
    if pixels.shape not in (shape, (*shape, 1)) or pixels.dtype.kind not in "buif":
        arrived = f"{pixels.dtype} of shape {pixels.shape}"
    elif not (_is_binary(pixels) if binary else pixels.dtype == np.uint8):
        arrived = f"{pixels.dtype} with values from {pixels.min()} to {pixels.max()}"
    else:
        return pixels if games else pixels[None]
    values = "0/255, 0/1 or bool" if binary else "uint8"
    raise UserError(
        f"A frame must have shape {shape} and values {values}, but {arrived} arrived. "
        'This run takes frames as they are. For whole screens, start a new run with eyes = "on".'
    )


def _is_binary(pixels: np.ndarray) -> bool:
    if pixels.dtype == np.uint8:
        signed = pixels.view(np.int8)  # 255 reads as -1, and two quick passes settle it
        return bool(signed.min() >= -1 and signed.max() <= 1)
    return bool(np.isin(pixels, (0, 1, 255)).all())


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
