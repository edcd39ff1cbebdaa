"""Stable-Baselines3's DQN beside ours: same games, frames, network shape, cores and minutes.

pip install stable-baselines3      (it is no dependency of this project)
python benchmarks/peer.py flappy|pacman MINUTES [--layout FILE] [--seed S] [--sides ours,tuned]

The sides run one after another, each in a process of its own. Only training time counts:
start-up and the evaluations, which are the same code and games for every side, do not.
"""

import concurrent.futures
import multiprocessing
import tempfile
import time

import click
import numpy as np

import FlappyBirdDQN
import PacmanDQN
from brain import frames
from runner.arena import Arena
from runner.evaluation import evaluate, headline
from runner.plan import Plan
from runner.seeds import Use, seed_for

PROGRAMS = {"flappy": FlappyBirdDQN.program, "pacman": PacmanDQN.program}
# As RL Baselines3 Zoo has them for Atari, whose runs explore over their first million steps.
ATARI = {
    "envs": 1,
    "learning_rate": 1e-4,
    "buffer_size": 100_000,
    "learning_starts": 100_000,
    "batch_size": 32,
    "train_freq": 4,
    "target_update_interval": 1000,
    "exploration_final_eps": 0.01,
    "exploration_steps": 1_000_000,
}


def tuned(plan):
    """Our settings, as far as Stable-Baselines3 has them."""
    ours = plan.settings
    return {
        "envs": 64,
        "learning_rate": 1e-3,
        "buffer_size": 100_000,
        "learning_starts": ours.warmup,
        "batch_size": 64,
        "train_freq": 1,
        "gamma": ours.gamma,
        "n_steps": 3,
        "target_update_interval": 64 * 25,
        "exploration_initial_eps": ours.epsilon_start,
        "exploration_final_eps": 0.04,
        "exploration_steps": ours.epsilon_decisions,
    }


def our_side(plan, seed):
    """Returns `train(seconds) -> samples trained so far`, and the Q-function to evaluate."""
    from brain import BrainDQN

    arena, actions = Arena(plan, seed), len(plan.program.games.action_names)
    given = {"config": plan.settings, "games": plan.training.games, "seed": seed}
    brain = BrainDQN(actions, directory=tempfile.mkdtemp(), **given)
    brain.setInitState(arena.games.frames())

    def train(seconds):
        end = time.perf_counter() + seconds
        while time.perf_counter() < end:
            action = brain.getAction()
            outcome, _ = arena.step(action.argmax(1))
            brain.setPerception(arena.games.frames(), action, *outcome[:3])
        return brain.trainer.learner.updates * plan.settings.batch_size

    return train, brain.trainer.learner.average


def peer_side(plan, seed, settings):
    import gymnasium
    import torch
    from stable_baselines3 import DQN
    from stable_baselines3.common.env_util import make_vec_env
    from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
    from torch import nn

    first, second, third, units = plan.settings.widths

    class SameShape(BaseFeaturesExtractor):
        def __init__(self, space):
            super().__init__(space, units)
            self.layers = nn.Sequential(
                *(nn.Conv2d(4, first, 8, 4, 2), nn.ReLU(), nn.MaxPool2d(2)),
                *(nn.Conv2d(first, second, 4, 2, 1), nn.ReLU()),
                *(nn.Conv2d(second, third, 3, 1, 1), nn.ReLU()),
                *(nn.Flatten(), nn.Linear(25 * third, units), nn.ReLU()),
            )

        def forward(self, pixels):
            return self.layers(pixels)

    def make():
        name = {"flappy": "FlappyBird-v0", "pacman": "Pacman-v0"}[plan.program.name]
        options = dict(plan.plain().options) | {
            "frames_per_action": plan.settings.frames_per_action
        }
        env = gymnasium.make(f"game.gym:{name}", disable_env_checker=True, **options)
        return gymnasium.wrappers.FrameStackObservation(env, 4)

    settings, horizon = dict(settings), 10**9
    model = DQN(
        "CnnPolicy",
        make_vec_env(make, settings.pop("envs"), seed),
        exploration_fraction=settings.pop("exploration_steps") / horizon,
        policy_kwargs={"features_extractor_class": SameShape, "net_arch": []},
        seed=seed,
        device="cpu",
        **settings,
    )

    def train(seconds):
        end, left = time.perf_counter() + seconds, horizon - model.num_timesteps
        model.learn(left, lambda *_: time.perf_counter() < end, reset_num_timesteps=False)
        return model._n_updates * model.batch_size

    @torch.no_grad()
    def q_values(stacks):
        pixels = 255 * frames.unpack(stacks, plan.settings).transpose(0, 3, 1, 2)
        return model.q_net(torch.as_tensor(np.ascontiguousarray(pixels))).numpy()

    return train, q_values


def run_side(side, game, options, minutes, seed):
    plan = Plan.new(PROGRAMS[game], options)
    if side == "ours":
        train, q_values = our_side(plan, seed)
    else:
        train, q_values = peer_side(plan, seed, ATARI if side == "atari" else tuned(plan))
    count, cap = (40, {"max_score": 100}) if game == "flappy" else (100, {"max_steps": 500})
    marks = [s for s in (5, 10, 15, 30, 60, 90, 120, 180, 240, 300, 450) if s < minutes * 60]
    done, scores = 0, []
    for mark in (*marks, minutes * 60):
        samples, done = train(mark - done), mark
        results = evaluate(plan.plain(), q_values, count, seed_for(Use.REPORTING, 0), **cap)
        name, value = headline(results.as_json(0))
        scores.append(f"{mark:.0f} s: {value:,.0f}")
    print(
        f"{game} {side} seed {seed}: {samples / done:,.0f} samples/s; {name} at",
        ", ".join(scores),
        flush=True,
    )


@click.command()
@click.argument("game", type=click.Choice(PROGRAMS))
@click.argument("minutes", type=float)
@click.option("--layout")
@click.option("--seed", default=1)
@click.option("--sides", default="ours,tuned,atari")
def main(game, minutes, layout, seed, sides):
    for side in sides.split(","):
        with concurrent.futures.ProcessPoolExecutor(
            1, multiprocessing.get_context("spawn")
        ) as pool:
            pool.submit(
                run_side, side, game, {"layout": layout} if layout else {}, minutes, seed
            ).result()


if __name__ == "__main__":
    main()
