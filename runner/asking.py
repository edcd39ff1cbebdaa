"""Settings as people type them: after --set, or in a --config file."""

import contextlib
import tomllib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, get_origin

from pydantic import BaseModel

from brain import Settings, UserError
from game.text_files import read_text
from runner.script import Script


def asked_for(
    script: Script,
    recipe: str | None = None,
    file: Path | None = None,
    assignments: Sequence[str] = (),
    flags: Mapping[str, Any] | None = None,
) -> dict[str, Any]:
    """What the command line asks for, the later over the earlier."""
    options = script.games.Options
    assigned = dict(_assignment(text, options.FLAGS) for text in assignments)
    from_file = options.as_edited(_lowered(_read(file), options)) if file else {}
    layers = [from_file, _lowered(assigned, options), _lowered(flags or {}, options)]
    spelt_out = options.spelt_out
    asked = {k: v for layer in layers for k, v in spelt_out(layer).items() if v is not None}
    if recipe:
        if recipe not in script.all_recipes:
            names = ", ".join(script.all_recipes)
            raise UserError(f"There is no recipe {recipe!r}. Choose from {names}.")
        return spelt_out({**script.settings_for(asked), **script.all_recipes[recipe]}) | asked
    return asked


def _assignment(text: str, flags: Sequence[str]) -> tuple[str, Any]:
    name, equals, value = (part.strip() for part in text.partition("="))
    if not equals:
        raise UserError(f"--set {text}: write it as key=value, such as --set gamma=0.9.")
    if _key(name) not in flags or value.startswith("["):  # a flag's value is text
        is_list = "," in value or value.startswith(("[", "("))
        written = f"[{value.strip('[]()')}]" if is_list else value
        with contextlib.suppress(tomllib.TOMLDecodeError):  # then it is a word
            return _key(name), tomllib.loads(f"value = {written}")["value"]
    return _key(name), value.strip("\"'")


def _lowered(values: Mapping[str, Any], options: type[BaseModel]) -> dict[str, Any]:
    """A word from a fixed list may be typed in any case."""
    fields = Settings.model_fields | options.model_fields
    words = {name for name, field in fields.items() if get_origin(field.annotation) is Literal}
    return {k: v.lower() if k in words and isinstance(v, str) else v for k, v in values.items()}


def _key(name: str) -> str:
    return name.lower().replace("-", "_")


def _read(path: Path) -> dict[str, Any]:
    try:
        table = tomllib.loads(read_text(path))
    except tomllib.TOMLDecodeError as error:
        raise UserError(
            f"{path} is not valid TOML: {error}. Write lines like gamma = 0.9."
        ) from None
    except ValueError as error:
        raise UserError(str(error)) from None
    for name, value in table.items():
        if isinstance(value, dict):
            raise UserError(
                f"{path}: remove the [{name}] heading; settings stand at the top level."
            )
    values = {_key(name): value for name, value in table.items()}
    if len(values) < len(table):
        raise UserError(f"{path} gives a setting twice, in different spellings. Keep one.")
    return values
