"""Which files a program is made of, and a digest that tells when they have changed."""

import ast
import hashlib
import itertools
import re
import warnings
from collections.abc import Iterable
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
OUR_PACKAGES = "brain", "game", "runner"
LARGEST = 20e6  # bytes; a larger file beside a game is more likely a download than its data
OUR_OUTPUT = "saved_networks", "curves.png", "look.png"


def code_of(file: Path) -> set[Path]:
    """A Python file, and all that it imports from its own folder. Nothing is run."""
    found, ours = [file], OUR_PACKAGES if file.parent == ROOT else ()
    for each in found:  # the list grows on the way
        for name in _imports_of(each) - {*ours}:
            beside = [*file.parent.glob(f"{name}.py"), *(file.parent / name).rglob("*.py")]
            found += [path for path in beside if path not in found]
    return set(found)


def _imports_of(file: Path) -> set[str]:
    try:
        with warnings.catch_warnings(action="ignore"):  # running it will say what is wrong
            nodes = list(ast.walk(ast.parse(file.read_bytes())))
    except SyntaxError, OSError:
        return set()
    names = [each.name for node in nodes if isinstance(node, ast.Import) for each in node.names]
    names += [node.module for node in nodes if isinstance(node, ast.ImportFrom) and node.module]
    return {name.partition(".")[0] for name in names}


def text_of(code: Iterable[Path]) -> str:
    return "\n".join(path.read_text("utf-8", errors="replace") for path in sorted(code))


def quoted_in(text: str) -> set[str]:
    return set(re.findall(r"""(?<=["'])[^"'\n]{1,200}(?=["'])""", text))


def of_game(file: Path, whole_folder: bool = False) -> set[Path]:
    """Its code, and what lies beside it with a name or an ending that the code quotes."""
    code = set(file.parent.glob("*.py")) if whole_folder else code_of(file)
    text = text_of(code)
    words = {word for quoted in quoted_in(text) for word in re.split(r"[/\\]", quoted)}
    endings = {Path(word).suffix or word for word in words if "." in word} - {".py"}
    beside = {path for folder in {each.parent for each in code} for path in folder.glob("[!.]*")}
    named = [path for path in beside if path.name in words or path.suffix in endings]
    written = {*OUR_OUTPUT, *_written_by(text)}
    found = (each for path in named if path.name not in written for each in within(path))
    return code | {path for path in found if path.stat().st_size <= LARGEST}


def _written_by(text: str) -> set[str]:
    """The names of files such as a table of high scores, which change without any edit."""
    opened = re.findall(r"""open\(([^,()]+),\s*(?:mode=)?["'][wa]""", text)
    values = (re.findall(rf"(?m)^{re.escape(each)}\s*=(.*)", text) for each in opened)
    return quoted_in("\n".join([*opened, *itertools.chain(*values)]))


def within(path: Path) -> list[Path]:
    """A file itself, or those in a folder. Python, Jupyter and macOS leave hidden ones there."""
    inside = [each.relative_to(path) for each in path.rglob("*")]
    shown = [
        path / each for each in inside if not any(p.startswith((".", "__pyc")) for p in each.parts)
    ]
    return [each for each in (path, *shown) if each.is_file()]


def digest(files: Iterable[Path]) -> str:
    """It does not depend on where they are, or on the line endings that git gave them."""
    each = (hashlib.sha256(path.read_bytes().replace(b"\r\n", b"\n")).digest() for path in files)
    return hashlib.sha256(b"".join(sorted(each))).hexdigest()[:16]
