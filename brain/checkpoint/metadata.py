"""What a run or a saved network says about itself."""

from typing import Any

from pydantic import BaseModel, ConfigDict, Field

from brain.errors import UserError
from brain.settings import Settings

FORMAT = 3


class Metadata(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", ser_json_inf_nan="constants")

    format: int = FORMAT
    actions: int = Field(ge=1, le=10_000)
    games: int = Field(1, ge=1, le=10_000)
    seed: int = Field(0, ge=0)
    own_network: bool = False
    script: str | None = ""  # whose run it is, if that script named no folder; None is anybody's
    settings: Settings = Settings()
    notes: dict[str, Any] = {}  # the caller's own, such as which game this is

    step: int = 0
    rank: tuple[float, ...] = ()  # how it did, if it was evaluated; greater is better
    reward_unit: float = Field(1.0, gt=0, allow_inf_nan=False)
    structure: list[dict[str, Any]] | None = Field(None, max_length=2000)
    muon_weights: tuple[int, ...] | None = None  # by their places among the model's weights

    def of_the_network(self) -> dict[str, Any]:
        """What a new run takes over with the weights."""
        return self.model_dump(include={"structure", "reward_unit", "own_network"})

    def summary(self) -> dict[str, Any]:
        """What run.json holds: the part that people read."""
        left_out = {"step", "rank", "reward_unit", "structure", "muon_weights"}
        return self.model_dump(mode="json", exclude=left_out)


def check_format(version: int) -> None:
    if version > FORMAT:
        raise UserError(
            f"This was saved in a newer format (version {version}; this program reads up to "
            f"{FORMAT}). Upgrade the program to open it."
        )
