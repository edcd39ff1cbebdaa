"""Somebody else's game: finding it, and running it as it is written."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from game.outside.games import games_of, load_games

__all__ = ["games_of", "load_games"]


def __getattr__(name: str) -> Any:
    # A game's own process imports this package too, and must not pay for Numba or OpenCV.
    if name in __all__:
        from game.outside import games

        return getattr(games, name)
    raise AttributeError(f"module 'game.outside' has no attribute {name!r}")
