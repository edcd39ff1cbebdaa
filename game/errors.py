"""The error for a game that cannot be played as it is."""


class GameError(ValueError):
    """Its message is one line, which says what is wrong with the game or with its name."""


RAISED_BY_THE_GAME = "This error came from the game's own code."  # a note on such an exception
