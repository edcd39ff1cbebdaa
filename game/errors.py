"""The errors for a game that cannot be played as it is."""


class GameError(ValueError):
    """Its message is one line, which says what is wrong with the game or with its name."""


class GameCrashedError(GameError):
    """The game's own code raised an error, or hangs. The message shows where."""


class ScriptNeedsFlagsError(GameError):
    """A plain script came without its keys or its score. These are what it seems to have."""

    def __init__(self, playing: list[str], keys: list[str], scores: list[str], endings: list[str]):
        super().__init__("A plain script needs --keys and --score.")
        self.playing_keys, self.keys, self.scores, self.endings = playing, keys, scores, endings
