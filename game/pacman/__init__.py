"""Pac-Man. The actions are 0 left, 1 right, 2 up and 3 down."""

from game.pacman.games import Games, GameState, Options

__all__ = ["GameState", "Games", "Options"]
