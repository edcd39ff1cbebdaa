"""The window in which a person plays."""

from typing import Any

import pygame

from runner.config import RunConfig
from runner.ui import window
from runner.ui.panels import Screen
from runner.ui.viewer import Viewer


def play(
    config: RunConfig, seed: int | None, speed: float, recorder: Any, stops: list[int]
) -> None:
    window.need_display("Run it on a desktop.")
    viewer, clock, started = Viewer(config, seed), pygame.time.Clock(), False
    games, viewer.recorder = viewer.games, recorder
    go_on = viewer.take_turn if games.takes_turns else viewer.advance
    keys_for = {
        " / ".join(key.title() for key, meant in games.keys.items() if meant == action): name
        for action, name in enumerate(games.action_names)
        if action in games.keys.values()
    }
    screen = Screen(viewer, keys_for | {"R": "restart"} | window.KEYS, panel=False)
    with window.opened(config.script.name, screen.size) as view:
        while not (view.closed or stops):
            for key in view.pressed():
                if key == "r" or (viewer.has_lingered and (key in games.keys or key == "space")):
                    viewer.restart()
                    started = False
                elif key in games.keys:
                    viewer.wish, started = games.keys[key], True
                    go_on(0)  # or a quick second press would take the place of this turn
            viewer.held = view.held
            go_on(min(clock.tick(60) / 1000, 0.1) * speed * started)

            hint = "" if started else f"Press {next(iter(games.keys)).title()} to start"
            screen.draw_background(canvas := view.canvas())
            screen.draw_game(canvas, "Press R to play again" if viewer.ending else hint)
            view.show()
    print(f"Best score: {viewer.best:,g}")
