"""One run of `compare`: what is asked of it, and what its folder says has been done."""

import json
import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from brain import UserError
from brain.checkpoint.files import free_name, replace_file
from brain.checkpoint.run_folder import RunFolder
from runner.config import RunConfig

# A run saves and stops once the file that this variable names exists. Windows has no kind signal.
STOP_FILE = "BRAIN_DQN_STOP_FILE"


@dataclass(frozen=True)
class Order:
    """What a run's process is told. It names no file, so it means the same on any computer."""

    settings: dict[str, Any]
    seed: int
    steps: int | None
    minutes: float | None
    device: str
    product: str | None = None  # the `product_digest` that another computer must have


@dataclass(frozen=True)
class Job:
    """A run trains, is evaluated, and leaves a result.json that names what was asked for."""

    folder: Path
    order: Order
    code: str

    def check_comparable(self, config: RunConfig) -> None:
        """A run that is here already must be this one, stopped on its way."""
        if not (metadata := RunFolder(self.folder).metadata()):
            return
        too_many_steps = metadata.step >= (self.order.steps or math.inf) + metadata.games
        too_long = self._note().get("minutes", 0) > (self.order.minutes or math.inf)
        if too_many_steps or too_long or RunConfig.saved(config.script, metadata, {}) != config:
            how = "with other settings or a larger budget"
        elif self._note().get("code") != self.code:
            how = "from before the code was edited"
        else:
            return
        raise UserError(
            f"{self.folder} holds a run {how}, so the comparison would not be equal. "
            "Use another --dir."
        )

    def result(self) -> dict[str, Any] | None:
        note = self._note()
        return note.get("report") if self._asked().items() <= note.items() else None

    def begin(self, on_cluster: bool) -> None:
        """Only a run of this computer can go on, and only here. Any other is put aside."""
        if (on_cluster or self._note().get("on_cluster")) and RunFolder(self.folder).holds_run():
            self.folder.rename(free_name(self.folder, ".earlier-"))
        self.folder.mkdir(parents=True, exist_ok=True)
        self._write(self._asked() | {"on_cluster": on_cluster})

    def finish(self, report: dict[str, Any]) -> None:
        self._write(self._note() | {"report": report})

    def _asked(self) -> dict[str, Any]:
        return {"steps": self.order.steps, "minutes": self.order.minutes or 0, "code": self.code}

    def _note(self) -> dict[str, Any]:
        try:
            return json.loads((self.folder / "result.json").read_bytes())
        except OSError, ValueError:
            return {}

    def _write(self, note: dict[str, Any]) -> None:
        replace_file(self.folder / "result.json", json.dumps(note).encode())
