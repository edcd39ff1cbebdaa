"""Do different screens give different frames? Every Atari game, over 2,000 random decisions."""

import statistics
import zlib
from pathlib import Path

import ale_py
import click
import gymnasium
from runs import print_table

import AnyGameDQN
from runner.commands.look import play_at_random
from runner.config import RunConfig
from runner.ui import sheet

WORST = 10


def measure(name):
    """The share of the distinct screens that keep a frame of their own, and `look`'s sheet."""
    frames_by_screen = {}

    def note(screens, frames):
        frames_by_screen.update(zip(map(zlib.crc32, screens), map(zlib.crc32, frames), strict=True))

    moments = play_at_random(RunConfig.new(AnyGameDQN.program_for(name), {}), 0, note)[0]
    return len(set(frames_by_screen.values())) / len(frames_by_screen), sheet.draw(moments)


@click.command(help=__doc__)
@click.argument("names", nargs=-1)
@click.option("--sheets", type=click.Path(file_okay=False, exists=True, path_type=Path))
def main(names, sheets):
    gymnasium.register_envs(ale_py)
    names = names or [name for name in gymnasium.registry if name.startswith("ALE/")]
    found = {}
    for name in names:
        found[name] = measure(name)
        click.echo(f"{name}: {found[name][0]:.1%}", err=True)
    worst = sorted(found, key=lambda name: found[name][0])[:WORST]
    print_table(("Game", "Frames for each screen"), *((n, f"{found[n][0]:.2f}") for n in worst))
    median = statistics.median(share for share, _ in found.values())
    print(f"\nThe median of {len(found)} games is {median:.3f}.")
    for name in worst if sheets else ():
        sheet.write(found[name][1], sheets / f"{name.removeprefix('ALE/')}.png")


if __name__ == "__main__":
    main()
