"""Our speed of learning beside that of Stable-Baselines3's DQN, which you install yourself:

pip install stable-baselines3
python benchmarks/peer.py flappy pacman --layout smallClassic.lay
python benchmarks/peer.py pong

Each side runs alone, in a new process whose start-up counts. Its clock stands still while one
evaluator scores it, and it ends at the goal or after --minutes. Ours is the real `train`
command, so its own evaluations and saves count too. Rows are added to --out, which the table
and the plot are made from.
"""

import csv
import dataclasses
import itertools
import json
import multiprocessing
import statistics
import sys
import tempfile
import time
from pathlib import Path

import click
import psutil
from runs import print_table

import AnyGameDQN
import FlappyBirdDQN
import PacmanDQN
from runner.config import RunConfig
from runner.evaluation import Player, evaluate
from runner.seeds import Use, seed_for

PROGRAMS = {
    "flappy": lambda: FlappyBirdDQN.program,
    "pacman": lambda: PacmanDQN.program,
    "pong": lambda: AnyGameDQN.program_for("ALE/Pong-v5"),
}
GOALS = {
    "flappy": (1000, "Pipes per death"),
    "pacman": (50, "% of games won"),
    "pong": (0, "Score"),
}
TESTS = {
    "flappy": {"count": 50, "max_score": 100},
    "pacman": {"count": 200, "max_steps": 500},
    "pong": {"count": 8},
}
FIRST_TESTS = {"flappy": 4.0, "pacman": 4.0, "pong": 60.0}  # seconds
SIDES = {"ours": "BrainDQN", "tuned": "SB3, tuned", "atari": "SB3, Atari settings"}
GROWTH = 1.15  # of the time, from test to test: every side is timed to within the same share


class Referee:
    """Keeps one side's clock, and scores it now and then."""

    def __init__(self, game, config, side, seed, minutes, out):
        self._config, self._name, self._out = config.plain(), (game, side, seed), out
        self._started = psutil.Process().create_time()
        self._due, self._last = FIRST_TESTS[game], minutes * 60

    def check_in(self, player, samples):
        seconds, game = time.time() - self._started, self._name[0]
        if seconds < min(self._due, self._last):
            return True
        results = evaluate(
            dataclasses.replace(self._config, settings=player.sight.settings),
            player,
            seed=seed_for(Use.REPORTING, 0),
            **TESTS[game],
        )
        score = self._config.script.headline(results.as_json(0))[1]
        with self._out.open("a", newline="") as file:
            csv.writer(file).writerow([*self._name, f"{seconds:.1f}", samples, f"{score:g}"])
        self._started, self._due = time.time() - seconds, self._due * GROWTH
        return score < GOALS[game][0] and seconds < self._last


def ours(config, seed, flags, check_in):
    def loop(brain, session):
        agent, running, batch = brain.agent, session.running, brain.settings.batch_size
        session.running = lambda: (
            check_in(Player(brain.sight, agent.average), agent.updates * batch) and running()
        )
        config.script.loop(brain, session)

    with tempfile.TemporaryDirectory() as folder:
        words = [f"--{name}={value}" for name, value in flags.items()]
        words += ["--headless", "--device=cpu", f"--seed={seed}", f"--dir={folder}"]
        dataclasses.replace(config.script, loop=loop).main([*words, f"--steps={10**12}"])


def run(game, flags, side, seed, changes, minutes, out):
    config = RunConfig.new(PROGRAMS[game](), flags)
    check_in = Referee(game, config, side, seed, minutes, out).check_in
    if side == "ours":
        ours(config, seed, flags, check_in)
    else:
        sys.modules["tensorflow"] = None  # or SB3's TensorBoard would spend its time loading it
        import peer_sb3

        peer_sb3.train(game, config, seed, side, changes, check_in)


def read(out):
    """Rows of (seconds, samples, score) by game, side and seed."""
    curves = {}
    for game, side, seed, *figures in csv.reader(out.read_text().splitlines()):
        curve = curves.setdefault(game, {}).setdefault(side, {}).setdefault(int(seed), [])
        if curve and float(figures[0]) < curve[-1][0]:
            curve.clear()  # that seed was run again
        curve.append(tuple(map(float, figures)))
    return curves


def tabulate(game, sides):
    (goal, measure), medians, rows = GOALS[game], {}, []
    for side, runs in sides.items():
        ends = [curve[-1] for curve in runs.values()]
        times = [
            f"{s:.1f}" if score >= goal else f"over {s:.0f} ({score:.1f})" for s, _, score in ends
        ]
        medians[side] = statistics.median(end[0] for end in ends)
        rate = statistics.median(map(samples_per_second, runs.values()))
        seeds = "; ".join(map(str, runs))
        rows.append([SIDES[side], seeds, "; ".join(times), f"{medians[side]:.1f}", f"{rate:,.0f}"])
    heads = "Seeds", f"Seconds to {goal:,} ({measure.lower()})", "Median", "Samples a second"
    print_table([game, *heads], *rows)
    if (us := medians.pop("ours", None)) and medians:
        print(f"\nBrainDQN is there {min(medians.values()) / us:.1f} times as soon.\n")


def samples_per_second(curve):
    """Once learning is under way, so that neither start-up nor warm-up counts."""
    learning = [row for row in curve if row[1]]
    if len(learning) < 2:
        return 0
    return (learning[-1][1] - learning[0][1]) / (learning[-1][0] - learning[0][0])


def plot(curves, out):
    from matplotlib.figure import Figure  # not in the timed processes

    figure = Figure(figsize=(10, 3.6), layout="constrained")
    for place, (game, sides) in enumerate(curves.items(), 1):
        goal, measure = GOALS[game]
        axes = figure.add_subplot(1, len(curves), place, xlabel="Seconds", ylabel=measure)
        axes.set(title=game, yscale="symlog" if game == "flappy" else "linear")
        axes.axhline(goal, color="grey", linestyle=":")
        for colour, (side, label) in enumerate(SIDES.items()):
            for number, curve in enumerate(sides.get(side, {}).values()):
                seconds, _, scores = zip(*curve, strict=True)
                axes.plot(seconds, scores, f"C{colour}.-", label="_" * number + label)
        axes.set(xlim=(0, None), ylim=(None if game == "pong" else 0, None))
        axes.legend()
    figure.savefig(out, dpi=100)


@click.command(help=__doc__, context_settings={"show_default": True})
@click.argument("games", type=click.Choice(PROGRAMS), nargs=-1, required=True)
@click.option("--layout", help="Pac-Man's maze.")
@click.option("--side", "sides", type=click.Choice(SIDES), multiple=True, default=["ours", "tuned"])
@click.option("--seed", "seeds", type=int, multiple=True, default=[1, 2, 3, 4, 5])
@click.option("--minutes", default=8.0)
@click.option("--change", default="{}", help="Other settings for SB3, as JSON.")
@click.option("--out", type=click.Path(path_type=Path), default="peer.csv")
def main(games, layout, sides, seeds, minutes, change, out):
    for game, seed, side in itertools.product(games, seeds, sides):
        flags = {"layout": layout} if layout and game == "pacman" else {}
        job = game, flags, side, seed, json.loads(change), minutes, out
        process = multiprocessing.get_context("spawn").Process(target=run, args=job)
        process.start()
        process.join()
        if process.exitcode:
            raise click.ClickException(f"{SIDES[side]} failed.")
    curves = read(out)
    for game in games:
        tabulate(game, curves[game])
    plot(curves, out.with_suffix(".png"))


if __name__ == "__main__":
    main()
