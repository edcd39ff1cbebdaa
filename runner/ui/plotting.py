"""Learning curves, from metrics.csv."""

import textwrap
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import EngFormatter

from brain import UserError
from brain.checkpoint.logs import read_metrics

TITLES = {
    "eval_wins": "Share won in evaluation",
    "eval_score": "Evaluation score",
    "train_score": "Training score",
    "loss": "Loss",
    "mean_q": "Mean Q",
    "epsilon": "Epsilon",
}
LEGEND_LETTERS = 100  # about what fits across the figure


def plot_runs(folders: Sequence[Path], out: Path) -> None:
    for folder in folders:
        if not len(read_metrics(folder)["step"]):
            raise UserError(f"There is nothing to plot in {folder} yet. Train there first.")
    names = [folder.resolve().name for folder in folders]
    labels = names if len(set(names)) == len(names) else map(str, folders)
    plot({label: [folder] for label, folder in zip(labels, folders, strict=True)}, out)


@matplotlib.rc_context({"text.parse_math": False, "axes.grid": True, "grid.alpha": 0.3})
def plot(
    groups: Mapping[str, Sequence[Path]], out: Path, columns: Sequence[str] = tuple(TITLES)
) -> None:
    """A row for each column that has figures, and a colour for each group of runs."""
    runs = [(n, read_metrics(f)) for n, folders in enumerate(groups.values()) for f in folders]
    filled = [c for c in columns if any(np.isfinite(run[c]).any() for _, run in runs)]
    shown = filled or columns[-1:]
    labels = [textwrap.fill(label, LEGEND_LETTERS) for label in groups]
    across = max(1, LEGEND_LETTERS // (max(map(len, labels)) + 6))
    legend_lines = sum(label.count("\n") + 1 for label in labels) / across
    figure = Figure(figsize=(10, 1 + 0.22 * legend_lines + 2.1 * len(shown)), layout="constrained")
    axes = figure.subplots(len(shown), 2, sharex="col", sharey="row", squeeze=False)
    for column, (by_steps, by_minutes) in zip(shown, axes, strict=True):
        by_steps.set_ylabel(TITLES[column])
        by_steps.update_datalim([(0, 0)])
        for group, run in runs:
            known = np.isfinite(run[column])
            style = _look(group) | {"marker": "." if column.startswith("eval") else ""}
            by_steps.plot(run["step"][known], run[column][known], **style)
            by_minutes.plot(run["seconds"][known] / 60, run[column][known], **style)
    axes[-1, 0].set_xlabel("Decisions")
    axes[-1, 0].xaxis.set_major_formatter(EngFormatter(sep=""))
    axes[-1, 1].set_xlabel("Minutes")
    handles = [Line2D([], [], **_look(group)) for group in range(len(groups))]
    figure.legend(handles, labels, loc="outside upper center", ncols=across)
    figure.savefig(out, dpi=100)


def _look(group: int) -> dict[str, Any]:
    """There are ten colours, so later groups are dashed or dotted."""
    return {"color": f"C{group}", "linestyle": ("-", "--", ":", "-.")[group // 10 % 4]}
