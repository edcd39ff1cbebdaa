"""Lay what a caller asks for over what a folder holds."""

import logging
import os
import secrets
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from brain.checkpoint.checkpointer import take_over
from brain.checkpoint.run_folder import RunFolder
from brain.checkpoint.saved_network import FORMAT, Metadata, SavedNetwork
from brain.errors import UserError
from brain.settings import FIXED, Settings, changes, check_memory, validated

log = logging.getLogger(__name__)
Config = Settings | Mapping[str, Any] | None
Folder = str | os.PathLike[str]


def open_network(directory: Folder, config: Config, facts: dict[str, Any]) -> SavedNetwork:
    saved = RunFolder(Path(directory).expanduser()).network()
    return saved._replace(metadata=_merged(saved.metadata, config, facts))


def open_run(
    directory: Folder,
    config: Config,
    facts: dict[str, Any],
    games: int | None,
    seed: int | None,
    notes: Mapping[str, Any] | None,
) -> tuple[Path, Metadata, bool]:
    """The run's folder, what the run is from now on, and whether it is resumed."""
    folder = RunFolder(Path(directory).expanduser())
    take_over(folder.path)
    earlier = folder.metadata()
    facts = facts | {"games": 1 if games is None else games} | ({"notes": notes} if notes else {})
    if earlier is None:
        facts["seed"] = secrets.randbits(31) if seed is None else seed
    elif seed not in (None, earlier.seed):
        log.warning("This run keeps its seed, %d: a seed is for a new run.", earlier.seed)
    metadata = _merged(earlier, config, facts)
    check_memory(metadata.settings)
    return folder.path, metadata, earlier is not None


def _merged(saved: Metadata | None, config: Config, facts: dict[str, Any]) -> Metadata:
    asked = config.model_dump(exclude_unset=True) if isinstance(config, Settings) else config
    if not isinstance(asked, Mapping | None):
        raise UserError(f"config must be a Settings object or a dict, not {type(asked).__name__}.")
    settings = validated(Settings, dict(saved.settings if saved else {}) | dict(asked or {}))
    metadata = validated(
        Metadata, dict(saved or {}) | facts | {"settings": settings, "format": FORMAT}
    )
    if saved:
        changes(saved, metadata, fixed={"actions", "games", "own_network"})
        for change in changes(saved.settings, settings, FIXED):
            log.info(change)
    return metadata
