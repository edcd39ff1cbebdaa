"""The folder of a script that names none.

The first such script takes saved_networks/brain. Any other gets saved_networks/brain-NAME.
"""

import hashlib
import os
import sys
from pathlib import Path

from brain.checkpoint.run_folder import RunFolder
from brain.errors import UserError

FIRST = Path("saved_networks", "brain")


def running_script() -> str:
    """A name for the running script or notebook, which holds if the project is moved."""
    main = vars(sys.modules["__main__"])
    names = ("__file__", "__vsc_ipynb_file__", "__session__")  # Python, VS Code, Jupyter
    return portable_name(Path(next(filter(None, map(main.get, names)), "interactive")).resolve())


def portable_name(path: Path) -> str:
    """It gives away no folder outside the working one."""
    if path.is_relative_to(here := Path.cwd().resolve()):
        return Path(os.path.normcase(path.relative_to(here))).as_posix()
    return f"{short_digest(str(path.parent))}/{path.name}"


def folder_for(script: str, actions: int, learn: bool) -> Path:
    plain = FIRST.with_name(f"{FIRST.name}-{Path(script).stem}")
    folders = [FIRST, plain, plain.with_name(f"{plain.name}-{short_digest(script)}")]
    runs = [RunFolder(folder).metadata() for folder in folders]
    for folder, run in zip(folders, runs, strict=True):
        if run and run.script == script:
            return folder
    if not learn:  # a script that only plays uses another's run, if there is no doubt which
        if others := sorted(FIRST.parent.glob(f"{FIRST.name}-*")):
            names = ", ".join(map(str, [FIRST, *others]))
            raise UserError(f"There are several runs: {names}. Choose one with directory=...")
        return FIRST
    for folder, run in zip(folders, runs, strict=True):
        unclaimed = run and run.script is None and run.actions == actions
        if run is None or unclaimed:
            return folder
    raise UserError(f"{folders[-1]} holds another script's run. Choose a folder with directory=...")


def short_digest(text: str) -> str:
    return hashlib.sha256(os.fsencode(text)).hexdigest()[:8]
