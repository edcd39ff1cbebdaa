"""Set up .venv, and then `train`, `test` or `lint`. Any Python can run this file.

uv does the work: it fetches the Python of .python-version if need be, and the libraries.
"""

import argparse
import contextlib
import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
PROGRAMS = "Scripts" if sys.platform == "win32" else "bin"
VENV, UV_HOME = ROOT / ".venv", ROOT / ".uv"
PYTHON = VENV / PROGRAMS / "python"
TASKS = {  # what to install, and what to give Python
    "train": (".", [["FlappyBirdDQN.py"]]),
    "test": (".[dev]", [["-m", "pytest", "-n", "2", "--dist", "worksteal"]]),
    "lint": (
        ".[dev]",
        [
            ["-m", "ruff", "check", "."],
            ["-m", "ruff", "format", "--check", "."],
            ["-m", "mypy"],
            ["-c", "from importlinter.cli import lint_imports_command as lint; lint()"],
        ],
    ),
}


def run(*command: object) -> None:
    process = subprocess.Popen([str(word) for word in command])
    while process.returncode is None:
        with contextlib.suppress(KeyboardInterrupt):  # it gets Ctrl-C too, and needs time to save
            process.wait()
    if process.returncode:
        sys.exit(process.returncode)


def uv(*arguments: object) -> None:
    """It gets a folder of its own, since a system's Python may not be installed into."""
    if not shutil.which("uv", path=UV_HOME / PROGRAMS):
        venv.create(UV_HOME, clear=True, symlinks=sys.platform != "win32", with_pip=True)
        run(UV_HOME / PROGRAMS / "python", "-m", "pip", "install", "-q", "-cconstraints.txt", "uv")
    run(UV_HOME / PROGRAMS / "uv", *arguments)


def venv_has(version: str) -> bool:
    if not shutil.which(PYTHON.name, path=PYTHON.parent):
        return False
    said = subprocess.run([PYTHON, "--version"], capture_output=True, text=True).stdout
    return said.startswith(f"Python {version}.")


def set_up(target: str) -> None:
    version = Path(".python-version").read_text().strip()
    if not venv_has(version):
        uv("venv", "--clear", "--seed", "--python", version, VENV)
    wanted = Path("setup.cfg").read_bytes() + Path("constraints.txt").read_bytes()
    installed = VENV / f"installed{target[1:]}"
    if not installed.exists() or installed.read_bytes() != wanted:
        uv("pip", "install", "--python", VENV, "-c", "constraints.txt", "-e", target)
        installed.write_bytes(wanted)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("task", choices=TASKS)
    parser.add_argument("more", nargs=argparse.REMAINDER, help="passed on, as in: --minutes 1")
    given = parser.parse_args()
    os.chdir(ROOT)
    target, commands = TASKS[given.task]
    set_up(target)
    for command in commands:
        run(PYTHON, *command, *given.more)
