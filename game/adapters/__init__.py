"""The plumbing behind `game.outside`, which lets other people's games run as they are written."""
