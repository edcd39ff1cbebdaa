"""How long the default bird takes until it is proved never to die, start-up and proofs included.

python benchmarks/proved_bird.py
"""

import math
import statistics

from runs import Run, benchmark, print_table

from brain.logs.run_logs import read_metrics


@benchmark
def main(bench):
    runs = [Run("bird", "FlappyBirdDQN.py", "", seed, test=None) for seed in range(1, 11)]
    results = bench.make(runs)["bird"]
    proved = [read_metrics(result["folder"])["eval_score"][-1] == math.inf for result in results]
    print_table(
        ["Seed", *(result["seed"] for result in results)],
        ["Thousands of decisions", *(result["decisions"] // 1000 for result in results)],
        ["Seconds", *(f"{result['seconds']:.0f}" for result in results)],
    )
    median = statistics.median(result["seconds"] for result in results)
    print(f"\n{sum(proved)} of {len(results)} are proved. The median is {median:.0f} seconds.")


if __name__ == "__main__":
    main()
