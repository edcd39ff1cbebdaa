"""How long the default bird takes until it is proved never to die, start-up and proofs included.

python benchmarks/proved_bird.py [SEED ...]
"""

import math
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import FlappyBirdDQN
from brain.checkpoint.logs import read_metrics


def main(*seeds):
    times = []
    for seed in seeds or range(1, 11):
        with tempfile.TemporaryDirectory() as folder:
            started = time.perf_counter()
            line = [sys.executable, FlappyBirdDQN.__file__, "--headless", f"--seed={seed}"]
            subprocess.run([*line, f"--dir={folder}"], check=True, capture_output=True)
            times.append(time.perf_counter() - started)
            metrics = read_metrics(Path(folder))
        rows = zip(metrics["step"], metrics["eval_score"], strict=True)
        curve = [f"{step:,.0f}: {score:,.0f}" for step, score in rows if not math.isnan(score)]
        verdict = "proved" if metrics["eval_score"][-1] == math.inf else "NOT proved"
        print(f"Seed {seed}: {verdict} after {times[-1]:.0f} s.", "; ".join(curve), flush=True)
    print(f"Median: {statistics.median(times):.0f} s")


if __name__ == "__main__":
    main(*sys.argv[1:])
