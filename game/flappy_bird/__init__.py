"""Flappy Bird. Action 0 glides and action 1 flaps."""

from game.flappy_bird.games import Games, GameState, Options

__all__ = ["GameState", "Games", "Options"]
