"""Learning curves, from metrics.csv."""

import math
import statistics
import textwrap
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, BinaryIO

import matplotlib
import numpy as np
from matplotlib import ticker
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from brain.logs.run_logs import read_metrics
from runner.measure import ENDLESS, Measure
from runner.ui.runs import Summary

Metrics = dict[str, np.ndarray]
STYLE: Any = {
    "text.parse_math": False,  # a label is a user's text
    "font.size": 11,
    "axes.grid": True,
    "grid.alpha": 0.3,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "pdf.fonttype": 42,  # publishers refuse the default
}
LEGEND_LETTERS = 66  # about what fits across the figure
RANDOM: Any = {"color": "0.3", "linestyle": (0, (4, 3)), "linewidth": 1.2}
TEACHER: Any = {"color": "darkgoldenrod", "linestyle": ":", "linewidth": 2}
STAR: Any = {"marker": "*", "markersize": 14, "linestyle": "", "markeredgecolor": "white"}
CUT_OFF: Any = {"marker": "^", "linestyle": "", "markerfacecolor": "white", "zorder": 3}
PLAIN_NUMBERS = "{x:,.10g}"


@matplotlib.rc_context(STYLE)
def plot(
    groups: Mapping[str, Sequence[Path]],
    out: Path | BinaryIO,
    columns: Sequence[str] = (),
    *,
    log_minutes: bool = False,
    dpi: int = 200,
) -> None:
    """The runs' measure against decisions, with a colour for each group of seeds.

    Given `columns`, it draws each that has figures, against both decisions and minutes.
    """
    runs = [[read_metrics(folder) for folder in folders] for folders in groups.values()]
    every_run = [run for seeds in runs for run in seeds]
    main = _main_measure([folder for folders in groups.values() for folder in folders], every_run)
    filled = [name for name in columns if any(_has(run, name) for run in every_run)]
    measures = [main if name == main.column else Measure.plain(name) for name in filled] or [main]
    by_minutes = [False, True] if columns else [log_minutes]

    legend = _legend(groups, measures, every_run)
    across = max(1, LEGEND_LETTERS // (max(len(label) for label, _ in legend) + 6))
    legend_lines = math.ceil(sum(label.count("\n") + 1 for label, _ in legend) / across)
    width, height = (10, 0.6 + 2.3 * len(measures)) if columns else (7, 4)
    figure = Figure(figsize=(width, height + 0.25 * legend_lines), layout="constrained")
    panels = figure.subplots(len(measures), len(by_minutes), sharex="col", squeeze=False)
    for measure, row in zip(measures, panels, strict=True):
        for minutes, axes in zip(by_minutes, row, strict=True):
            _set_up_x(axes, minutes, log=minutes and log_minutes)
            _draw(axes, measure, runs, minutes)
            axes.label_outer()
    labels, handles = zip(*legend, strict=True)
    figure.legend(handles, labels, loc="outside upper center", ncols=across)
    figure.savefig(out, dpi=dpi)


def _has(run: Metrics, column: str) -> bool:
    return not np.isnan(run[column]).all()


def _main_measure(folders: Sequence[Path], runs: Sequence[Metrics]) -> Measure:
    """The runs' own if they agree on one, or else the score that most of them have."""
    own = [measure for folder in folders if (measure := Measure.of_run(folder))]
    agreed = len(own) == len(folders) and len({(each.name, each.column) for each in own}) == 1
    if not (agreed and any(_has(run, own[0].column) for run in runs)):
        scores = "eval_score", "train_score"
        return Measure.plain(max(scores, key=lambda name: sum(_has(run, name) for run in runs)))
    one_game = len({str(Summary.of_run(folder).notes.get("game")) for folder in folders}) == 1
    lines = {}
    for name in ("random", "teacher"):
        known = [value for each in own if (value := getattr(each, name)) is not None and one_game]
        lines[name] = statistics.fmean(known) if known else None
    return own[0].model_copy(update=lines)


def _legend(
    groups: Mapping[str, Sequence[Path]], measures: Sequence[Measure], runs: Sequence[Metrics]
) -> list[tuple[str, Line2D]]:
    entries = []
    for group, (label, folders) in enumerate(groups.items()):
        seeds = f" ({len(folders)} seeds)" if len(folders) > 1 else ""
        entries.append((textwrap.fill(label + seeds, LEGEND_LETTERS - 6), _look(group)))
    if any(len(folders) > 1 for folders in groups.values()):
        band = {"color": "0.85", "linewidth": 9, "marker": "_", "markersize": 22}
        entries.append(("median and range", band | {"markeredgecolor": "0.3"}))
    if any(measure.random is not None for measure in measures):
        entries.append(("random play", RANDOM))
    if any(measure.teacher is not None for measure in measures):
        entries.append(("teacher", TEACHER))
    if any(np.isposinf(run[measure.column]).any() for measure in measures for run in runs):
        entries.append((ENDLESS, STAR | {"color": "0.3"}))
    if any(measure.cut_off(run).any() for measure in measures for run in runs):
        entries.append(("episodes were cut off", CUT_OFF | {"color": "0.3"}))
    return [(label, Line2D([], [], **look)) for label, look in entries]


def _look(group: int) -> dict[str, Any]:
    """There are ten colours, so later groups are dashed or dotted."""
    return {"color": f"C{group}", "linestyle": ("-", "--", ":", "-.")[group // 10 % 4]}


def _set_up_x(axes: Axes, minutes: bool, log: bool) -> None:
    axes.set_xlabel("Minutes" if minutes else "Decisions")
    if log:
        axes.set_xscale("log")
        axes.xaxis.set_major_locator(ticker.LogLocator(subs=(1, 2, 5)))
        axes.xaxis.set_minor_formatter(ticker.NullFormatter())
    else:
        axes.update_datalim([(0, 0)], updatey=False)
    axes.xaxis.set_major_formatter(PLAIN_NUMBERS if minutes else ticker.EngFormatter(sep=""))


def _draw(axes: Axes, measure: Measure, runs: Sequence[Sequence[Metrics]], minutes: bool) -> None:
    axes.set_ylabel(measure.title)
    if measure.log:
        axes.set_yscale("symlog", linthresh=1, linscale=0.5)
        axes.yaxis.set_minor_locator(ticker.NullLocator())
    axes.yaxis.set_major_formatter(
        ticker.PercentFormatter(1) if measure.is_share else PLAIN_NUMBERS
    )
    axes.update_datalim([(1, 0), (1, int(measure.is_share))], updatex=False)
    for level, look in ((measure.random, RANDOM), (measure.teacher, TEACHER)):
        if level is not None:
            axes.axhline(level, **look)

    scores = np.concatenate([run[measure.column] for seeds in runs for run in seeds])
    highest = scores[np.isfinite(scores)].max(initial=1)
    ceiling = highest * (3 if measure.log else 1.2)  # where infinity is drawn
    for group, seeds in enumerate(runs):
        curves = []
        for run in seeds:
            x, y = run["seconds"] / 60 if minutes else run["step"], run[measure.column]
            known = (y > -np.inf) & ((x > 0) | (axes.get_xscale() != "log"))
            if (cut_off := measure.cut_off(run) & known).any():
                axes.plot(x[cut_off], y[cut_off], color=_look(group)["color"], **CUT_OFF)
            if known.any():
                curves.append((x[known], y[known]))
        _draw_seeds(axes, curves, ceiling, _look(group))
    if np.isposinf(scores).any():  # no number may stand beside the stars
        ticks = [
            y for y in axes.get_yticks() if axes.get_ylim()[0] <= y <= (2 * highest + ceiling) / 3
        ]
        axes.set_yticks([*ticks, ceiling], [*(PLAIN_NUMBERS.format(x=y) for y in ticks), "∞"])


def _draw_seeds(
    axes: Axes, curves: Sequence[tuple[np.ndarray, np.ndarray]], ceiling: float, look: dict
) -> None:
    """Median and range where every seed has a figure, and thin lines where only some have."""
    if not curves:
        return
    grid = np.unique(np.concatenate([x for x, _ in curves]))
    along, up = axes.xaxis.get_transform(), axes.yaxis.get_transform()
    rows = []
    for x, y in curves:
        heights = up.transform(y.clip(max=ceiling))  # a line is straight on the axes' own scales
        later = heights[-1] if np.isinf(y[-1]) else np.nan  # one that never dies stays so
        row = np.interp(along.transform(grid), along.transform(x), heights, np.nan, later)
        rows.append(up.inverted().transform(row))
        if np.isinf(y).any():
            axes.plot(x[np.isinf(y)][0], ceiling, color=look["color"], zorder=3, **STAR)
    table = np.array(rows)
    median = np.median(table, axis=0)
    few_points = np.isfinite(median).sum() <= (40 if len(curves) == 1 else 1)
    axes.plot(grid, median, linewidth=2, marker="." if few_points else "", **look)
    if len(curves) > 1:
        low, high = table.min(axis=0), table.max(axis=0)
        axes.fill_between(grid, low, high, color=look["color"], alpha=0.18, linewidth=0)
        apart = np.convolve(np.isnan(median), np.ones(3))[1:-1] > 0  # and one more, to join up
        axes.plot(grid, np.where(apart, table, np.nan).T, linewidth=0.8, **look)
