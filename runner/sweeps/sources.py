"""Which files a comparison's code is in, and digests that tell when they differ."""

import hashlib
import os
import sys
from collections.abc import Iterable
from pathlib import Path

from runner.script import Script

ROOT = Path(__file__).resolve().parents[2]
PACKAGES = "brain", "game", "runner"


def interpreter_arguments() -> list[str]:
    """What Python was given to start this program. The last is the script, or a module's name."""
    return sys.orig_argv[1 : len(sys.orig_argv) - len(sys.argv) + 1]


def script_file() -> Path | None:
    """None after `python -m`, and at Python's prompt."""
    name = "".join(interpreter_arguments()[-1:])
    return Path(name).resolve() if os.path.isfile(name) else None  # noqa: PTH113 (-c is too long)


def script_folder() -> Path:
    return file.parent if (file := script_file()) else Path.cwd().resolve()


def own_folders(script: Script) -> set[Path]:
    """Where the user's own modules are imported from."""
    game_file = script.games.source_file
    return {script_folder(), game_file.parent} if game_file else {script_folder()}


def own_files(script: Script) -> set[Path]:
    """The script, the game's file, and the modules and packages that they import beside them."""
    files, folders = {script_file(), script.games.source_file}, own_folders(script)
    for name, module in list(sys.modules.items()):
        if not (module and (file := vars(module).get("__file__"))):
            continue
        path, spec = Path(file).resolve(), vars(module).get("__spec__")
        package = (spec.name if spec else name).partition(".")[0]
        beside = path.parent in folders
        inside = any(path.is_relative_to(folder / package) for folder in folders)
        if beside or (inside and package not in PACKAGES):
            files.add(path)
    # A game's own game.py is imported, but is not left among the modules.
    files.update(folder / f"{name}.py" for folder in folders for name in PACKAGES)
    return {path for path in files if path and path.is_file()}


def our_scripts() -> set[Path]:
    """Those that are in use. A command such as `pacman-dqn` only imports its script."""
    return {path for path in ROOT.glob("*DQN.py") if path.stem in sys.modules}


def code_digest(script: Script) -> str:
    """Changes with any edit to the brain, the games, or the user's own files."""
    return _digest(_files_of("brain", "game") | own_files(script) | our_scripts())


def product_digest() -> str:
    """The same on two computers only if they have the same brain-dqn."""
    return _digest(_files_of(*PACKAGES))


def _files_of(*packages: str) -> set[Path]:
    found = (path.relative_to(ROOT) for name in packages for path in (ROOT / name).rglob("*.py"))
    # Jupyter and macOS leave hidden copies.
    return {ROOT / path for path in found if not any(part[0] == "." for part in path.parts)}


def _digest(files: Iterable[Path]) -> str:
    # Git changes the ends of lines on Windows.
    texts = sorted(path.read_bytes().replace(b"\r\n", b"\n") for path in files)
    return hashlib.sha256(b"".join(texts)).hexdigest()
