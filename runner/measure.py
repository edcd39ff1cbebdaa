"""What a run's curve shows: a column of metrics.csv, as the run's measure.json describes it."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
from pydantic import BaseModel, ValidationError, field_validator

from brain import UserError
from brain.checkpoint.files import replace_file

TITLES = {
    "eval_wins": "share won in evaluation",
    "eval_score": "score in evaluation",
    "eval_reward": "rewards in evaluation",
    "train_score": "score in training",
    "loss": "loss",
    "mean_q": "mean Q",
    "epsilon": "epsilon",
}
ENDLESS = "never dies"  # what a score of infinity means


class Measure(BaseModel):
    name: str
    column: str
    random: float | None = None  # what random play gets
    teacher: float | None = None
    log: bool = False

    @field_validator("column")
    @classmethod
    def _known(cls, column: str) -> str:
        if column not in TITLES:
            raise ValueError(f"it must be one of {', '.join(TITLES)}")
        return column

    @classmethod
    def plain(cls, column: str) -> Measure:
        return cls(name=TITLES[column], column=column)

    @classmethod
    def of_run(cls, folder: Path) -> Measure | None:
        """A loop of one's own has none."""
        file = folder / "measure.json"
        try:
            return cls.model_validate_json(file.read_bytes()) if file.exists() else None
        except ValidationError as error:
            first = error.errors()[0]
            what = ": ".join([*map(str, first["loc"]), first["msg"]])
            raise UserError(f"{file} is damaged ({what}). Mend it or delete it.") from None

    def write(self, folder: Path) -> None:
        replace_file(folder / "measure.json", self.model_dump_json().encode())

    def cut_off(self, metrics: Mapping[str, np.ndarray]) -> np.ndarray:
        """Which rows' figures are too low, because episodes were stopped before their end."""
        share = metrics["eval_cut_off"] * self.column.startswith("eval")
        return share == 1 if self.log else share > 0  # a score per death needs only one death

    @property
    def title(self) -> str:
        return self.name[:1].upper() + self.name[1:]

    @property
    def is_share(self) -> bool:
        return self.column == "eval_wins"
