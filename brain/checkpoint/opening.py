"""Lay what a caller asks for over what a folder holds."""

import logging
import os
import secrets
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from brain import limits
from brain.checkpoint.checkpointer import take_over
from brain.checkpoint.metadata import FORMAT, Metadata
from brain.checkpoint.own_folder import folder_for, running_script
from brain.checkpoint.run_folder import RunFolder
from brain.checkpoint.saved_network import SavedNetwork
from brain.errors import UserError
from brain.settings import FIXED, Settings, changes, validated

log = logging.getLogger(__name__)
Config = Settings | Mapping[str, Any] | None
Folder = str | os.PathLike[str]


def open_network(directory: Folder | None, config: Config, actions: int) -> SavedNetwork:
    if directory is None:
        directory = folder_for(running_script(), actions, learn=False)
    saved = RunFolder(directory).network()
    return saved._replace(metadata=_merged(saved.metadata, config, {"actions": actions}))


def open_run(
    directory: Folder | None, config: Config, seed: int | None, facts: dict[str, Any]
) -> tuple[Path, Metadata, bool]:
    """The run's folder, what the run is from now on, and whether it is resumed."""
    if directory is None:
        facts = facts | {"script": running_script()}
        directory = folder_for(facts["script"], facts["actions"], learn=True)
    folder = RunFolder(directory)
    take_over(folder.path)
    if earlier := folder.metadata():
        if seed not in (None, earlier.seed):
            log.warning("This run keeps its seed, %d: a seed is for a new run.", earlier.seed)
        facts = facts | {"own_network": earlier.own_network}
    else:
        facts = facts | {"seed": secrets.randbits(31) if seed is None else seed}
    metadata = _merged(earlier, config, facts)
    limits.check_all(metadata.settings, metadata.games)
    return folder.path, metadata, earlier is not None


def _merged(saved: Metadata | None, config: Config, facts: dict[str, Any]) -> Metadata:
    asked = config.model_dump(exclude_unset=True) if isinstance(config, Settings) else config
    if not isinstance(asked, Mapping | None):
        raise UserError(f"config must be a Settings object or a dict, not {type(asked).__name__}.")
    # `auto` leaves the choice to the run, which may have made it.
    asked = {
        name: value for name, value in (asked or {}).items() if (name, value) != ("eyes", "auto")
    }
    settings = validated(Settings, dict(saved.settings if saved else {}) | asked)
    metadata = validated(
        Metadata, dict(saved or {}) | facts | {"settings": settings, "format": FORMAT}
    )
    if saved:
        changes(saved, metadata, fixed={"actions", "games"})
        for change in changes(saved.settings, settings, FIXED):
            log.info(change)
    return metadata
