"""The user's own files, packed for a computer that has only brain-dqn."""

import posixpath
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from brain import UserError
from runner.script import Script
from runner.sweeps import sources

MAX_BYTES = 50e6


@dataclass(frozen=True)
class UserFiles:
    """The files keep their places around the working folder, so relative paths still hold."""

    files: dict[str, bytes]
    cwd: str
    command: list[str]

    @classmethod
    def pack(
        cls, script: Script, extras: Sequence[Path], recordings: Sequence[Path] = ()
    ) -> UserFiles:
        paths = sources.own_files(script)
        for folder in {path.parent for path in paths if path.suffix == ".py"}:
            paths.update(folder.glob("*.py"))  # one may be imported by a name that is worked out
        for extra in map(Path.resolve, [*extras, *recordings]):
            paths.update([extra, *extra.rglob("*")])
        places = {path: path for path in paths if path.is_file()}
        places = {sources.script_folder() / p.name: p for p in sources.our_scripts()} | places
        if sum(path.stat().st_size for path in places.values()) > MAX_BYTES:
            raise UserError(f"The files for the workers are over {MAX_BYTES / 1e6:g} MB in all.")

        cwd = _portable(Path.cwd().resolve())

        def from_cwd(path: Path) -> str:
            return "./" + posixpath.relpath(f"/{_portable(path)}", f"/{cwd}")

        python, game = sources.interpreter_arguments(), script.game_words()
        if file := sources.script_file():
            python[-1] = from_cwd(file)
        if game and (file := script.games.source_file):
            game[1] = re.sub(r"(?i)^.+\.pyw?(?=:|$)", lambda _: from_cwd(file), game[1])
        game += [f"--learn-from={from_cwd(path.resolve())}" for path in recordings]
        files = {_portable(place): path.read_bytes() for place, path in places.items()}
        return cls(files, cwd, [*python, "compare", *game])

    def unpack(self, root: Path) -> Path:
        """Returns the folder to run `command` in."""
        for name, data in self.files.items():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_bytes(data)
        (root / self.cwd).mkdir(parents=True, exist_ok=True)
        return root / self.cwd


def _portable(path: Path) -> str:
    return path.relative_to(path.anchor).as_posix()
