"""Sizes that no laptop could handle, refused before anything is allocated."""

import math

import psutil

from brain.errors import UserError
from brain.settings import Settings

MAX_WEIGHTS = 50_000_000  # ResNet-18 has 11 million
MAX_BATCH_BYTES = 1e9  # of one batch of states, as floats
MAX_ACTIVATION_BYTES = 4e9


def check_network(settings: Settings) -> None:
    if settings.architecture == "conv":
        first, second, third, units = settings.widths
        width, height, channels = settings.state_shape
        kernels = 64 * channels * first + 16 * first * second + 9 * second * third
        flat = math.ceil(width / 16) * math.ceil(height / 16) * third
        check_weights(kernels + flat * units, f" with widths = {list(settings.widths)}")
    if (size := 4 * settings.batch_size * math.prod(settings.state_shape)) > MAX_BATCH_BYTES:
        raise UserError(
            f"A batch of {settings.batch_size:,} states of shape {settings.state_shape} takes "
            f"{size / 1e9:,.1f} GB, and the limit is {MAX_BATCH_BYTES / 1e9:g} GB. "
            "Lower batch_size or stack_depth."
        )


def check_weights(count: int, cause: str = "") -> None:
    if count > MAX_WEIGHTS:
        raise UserError(
            f"The network is too large{cause}: {count:,} weights, and the limit is {MAX_WEIGHTS:,}."
        )


def check_activations(per_state: int, settings: Settings) -> None:
    if (size := 4 * per_state * settings.batch_size) > MAX_ACTIVATION_BYTES:
        raise UserError(
            f"The network's layers need {size / 1e9:,.1f} GB for one batch, and the limit is "
            f"{MAX_ACTIVATION_BYTES / 1e9:g} GB. Lower batch_size or widths."
        )


def check_all(settings: Settings, games: int) -> None:
    check_network(settings)
    frames = settings.replay_size + games * settings.stack_depth
    needed, present = frames * (settings.frame_bytes + 50), psutil.virtual_memory().total
    if needed > present:
        raise UserError(
            f"replay_size = {settings.replay_size} needs {needed / 1e9:,.1f} GB, and this "
            f"computer has {present / 1e9:.1f} GB of memory. Choose a smaller replay_size."
        )
