"""One update of ours against the same update in plain Keras under tf.function.

python benchmarks/update_speed.py

Both sides get the same batches, the same model, the same loss and the same optimizer, and are
timed in turns. Plain Keras gets TensorFlow's default threads, in a process of its own, and its
pixels are unpacked before the clock starts. Ours is timed from the packed frames.
"""

import contextlib
import itertools
import multiprocessing
import os
import statistics
import time

import numpy as np

import FlappyBirdDQN
import PacmanDQN
from brain import frames, schedules
from brain.actor import Actor
from brain.checkpoint.metadata import Metadata
from brain.replay import Batch, Decision, Replay
from runner.config import RunConfig
from runner.training.envs import TrainingEnvs

TURNS, UPDATES = 7, 20


def batches(config, dense):
    """Batches from the shipped network's games, with some random moves; or pure noise."""
    from brain.building import load_q_function
    from brain.checkpoint.run_folder import RunFolder

    rng, count, settings = np.random.default_rng(0), config.training.games, config.settings
    shipped = RunFolder(config.script.pretrained_folder).network()
    envs, choices = TrainingEnvs(config.starting_from(shipped, {}), 0), shipped.metadata.actions
    replay = Replay(settings, count, choices)
    q_values = load_q_function(shipped)
    actor = Actor(q_values, settings)
    actor.begin(packed := frames.pack(envs.games.frames(), settings))
    replay.start(packed)
    for step in range(150):
        random = schedules.random_actions(0, step * count, 0.03, (count, choices))
        actions = np.where(random == schedules.NOT_RANDOM, actor.best_actions(), random)
        outcome, _ = envs.step(actions)
        actor.see(packed := frames.pack(envs.games.frames(), settings), outcome.terminal)
        stored = rng.integers(256, size=packed.shape, dtype=np.uint8) if dense else packed
        replay.store(Decision(actions, *outcome[:3], greedy=True), stored)
    return [replay.sample(rng) for _ in range(UPDATES)]


def ours(metadata, samples):
    from brain.building import build_model
    from brain.dqn import Agent

    agent = Agent(lambda: build_model(metadata), metadata.settings)
    stream = itertools.cycle(samples)
    agent.replay.sample, agent.replay.update_priorities = (lambda *_: next(stream)), lambda *_: None
    return lambda: [agent.update() for _ in samples]


def plain_keras(metadata, samples):
    from brain.backend.tensorflow import tf
    from brain.loss import q_learning_loss
    from brain.network import build_network
    from brain.optimizer import Optimizer, hidden_kernels
    from brain.values import stretched

    online, target = (build_network(metadata.actions, metadata.settings) for _ in range(2))
    optimizer = Optimizer(online, metadata.settings, hidden_kernels(online, metadata.actions))

    @tf.function
    def update(states, next_states, actions, rewards, discounts, weights):
        batch = Batch(states, actions, rewards, discounts, next_states, True, weights, None, None)
        next_q = stretched(target(next_states))
        with tf.GradientTape() as tape:
            q_values = stretched(online(states, training=True))
            loss, _ = q_learning_loss(q_values, next_q, next_q, batch, stretched=True)
        optimizer.apply(tape.gradient(loss, online.trainable_weights), tf.constant(1e-4))

    def pixels(stacks):
        return tf.constant(frames.unpack(stacks, metadata.settings), tf.float32)

    inputs = [
        (pixels(b.states), pixels(b.next_states), b.actions, b.rewards, b.discounts, b.weights)
        for b in samples
    ]
    return lambda: [update(*each) for each in inputs]


def serve(side, pipe):
    os.environ["TF_NUM_INTRAOP_THREADS"] = "1" if side is ours else "0"
    with contextlib.suppress(EOFError):
        while True:
            if job := pipe.recv():
                run = side(*job)
            started = time.perf_counter()
            run()
            pipe.send((time.perf_counter() - started) / UPDATES * 1000)


def main():
    context, pipes = multiprocessing.get_context("spawn"), []
    for side in (ours, plain_keras):
        near, far = context.Pipe()
        context.Process(target=serve, args=(side, far), daemon=True).start()
        pipes.append(near)
    for program in (FlappyBirdDQN.program, PacmanDQN.program):
        config = RunConfig.new(program, {})
        metadata = Metadata(actions=len(program.games.action_names), settings=config.settings)
        for dense in (False, True):
            jobs = [(metadata, batches(config, dense))] + [None] * TURNS
            times = [[pipe.send(job) or pipe.recv() for pipe in pipes] for job in jobs][1:]
            fast, plain = map(statistics.median, zip(*times, strict=True))
            name = f"{program.name}, {'random' if dense else 'real'} frames:"
            print(f"{name:23} ours {fast:5.1f} ms, plain {plain:5.1f} ms, {plain / fast:.2f}x")


if __name__ == "__main__":
    main()
