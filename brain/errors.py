"""The errors that a user can do something about."""


class UserError(ValueError):
    """A mistake in a setting, a frame or a folder. The message names the cause and the cure."""


class DivergedError(FloatingPointError):
    """The loss or the weights are no longer finite numbers."""
