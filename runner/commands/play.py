"""The `play` command."""

import pygame

from runner.config import RunConfig
from runner.ui import window
from runner.ui.panels import Screen
from runner.ui.viewer import Viewer


def play(plan: RunConfig, seed: int | None) -> None:
    window.need_display("Run it on a desktop.")
    show, clock, started = Viewer(plan, seed), pygame.time.Clock(), False
    games = show.games
    keys_for = [
        f"{' / '.join(key.title() for key, meant in games.keys.items() if meant == action)}: {name}"
        for action, name in enumerate(games.action_names)
        if action in games.keys.values()
    ]
    screen = Screen(show, ["     ".join(keys_for), "R: restart     Esc: quit"], panel=False)
    with window.opened(plan.program.name, screen.size) as view:
        while not view.closed:
            for key in view.pressed():
                if key == "r" or (show.has_lingered and (key in games.keys or key == "space")):
                    show.restart()
                    started = False
                elif key in games.keys:
                    show.wish, started = games.keys[key], True
            show.advance(min(clock.tick(60) / 1000, 0.1) * started)

            hint = f"Press {next(iter(games.keys)).title()} to start" * (not started)
            screen.draw_background(view.surface)
            screen.draw_game(view.surface, "Press R to play again" if show.ending else hint)
            view.show()
    print(f"Best score: {show.best:,g}")
