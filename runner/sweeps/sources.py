"""Which files a comparison's code is in, and digests that tell when they differ."""

import os
import sys
from collections.abc import Sequence
from pathlib import Path

from game import files
from runner.script import Script


def interpreter_arguments() -> list[str]:
    """What Python was given to start this program. The last is the script, or a module's name."""
    return sys.orig_argv[1 : len(sys.orig_argv) - len(sys.argv) + 1]


def script_file() -> Path | None:
    """None after `python -m`, and at Python's prompt."""
    name = "".join(interpreter_arguments()[-1:])
    return Path(name).resolve() if os.path.isfile(name) else None  # noqa: PTH113 (-c is too long)


def script_folder() -> Path:
    return file.parent if (file := script_file()) else Path.cwd().resolve()


def own_files(script: Script) -> set[Path]:
    """The script and the game, with the modules and the data files that they use beside them."""
    starts = {script_file(), script.games.source_file}
    found = (files.of_game(file) for file in starts if file and "site-packages" not in file.parts)
    return set().union(*found)


def our_scripts() -> set[Path]:
    """Those that are in use. A command such as `pacman-dqn` only imports its script."""
    return {path for path in files.ROOT.glob("*DQN.py") if path.stem in sys.modules}


def code_digest(script: Script, recordings: Sequence[Path] = ()) -> str:
    """Changes with any edit to the brain, the games, or the user's own files."""
    theirs = own_files(script) | {path.resolve() for path in recordings}
    return files.digest(_files_of("brain", "game") | theirs | our_scripts())


def product_digest() -> str:
    """The same on two computers only if they have the same brain-dqn."""
    return files.digest(_files_of(*files.OUR_PACKAGES))


def _files_of(*packages: str) -> set[Path]:
    found = (path for name in packages for path in files.within(files.ROOT / name))
    return {path for path in found if path.suffix == ".py"}
