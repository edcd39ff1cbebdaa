"""Which of some run folders are seeds of one experiment, and what to call each experiment."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from brain import UserError
from brain.checkpoint.run_folder import RunFolder
from brain.logs.run_logs import read_metrics


class Summary(BaseModel):
    """The part of run.json that tells experiments apart, in every format."""

    seed: int | None = None
    settings: dict[str, Any] = {}
    notes: dict[str, Any] = {}

    @classmethod
    def of_run(cls, run: Path) -> Summary:
        """Without a whole run.json a run has no seed, and is drawn by itself."""
        try:
            return cls.model_validate_json(RunFolder(run).summary_file.read_bytes())
        except OSError, ValidationError:
            return cls()


def grouped(folders: Sequence[Path]) -> dict[str, list[Path]]:
    """By label. A folder of `compare`, or of one of its variants, stands for the runs in it."""
    experiments: list[tuple[object, dict[object, Path]]] = []
    for run in dict.fromkeys(run.resolve() for folder in folders for run in _runs_in(folder)):
        summary = Summary.of_run(run)
        seed, kind = summary.seed, (_variant(run), summary.settings, summary.notes)
        for other_kind, seeds in experiments:
            if other_kind == kind and seed not in seeds:
                seeds[seed] = run
                break
        else:
            experiments.append((kind, {seed: run}))

    groups = [list(seeds.values()) for _, seeds in experiments]
    homes = [dict.fromkeys(_variant(run) or run for run in runs) for runs in groups]
    for labels in (
        [", ".join(home.name for home in each) for each in homes],
        [", ".join(f"{home.parent.name}/{home.name}" for home in each) for each in homes],
        [", ".join(map(str, runs)) for runs in groups],
    ):
        if len(set(labels)) == len(labels):
            break
    return dict(zip(labels, groups, strict=True))


def _runs_in(folder: Path) -> list[Path]:
    candidates = [folder, *sorted(folder.glob("seed-*")), *sorted(folder.glob("*/seed-*"))]
    if runs := [run for run in candidates if len(read_metrics(run)["step"])]:
        return runs
    raise UserError(f"There is nothing to plot in {folder} yet. Train there first.")


def _variant(run: Path) -> Path | None:
    return run.parent if run.name.startswith("seed-") else None
