"""The steps of DQN's history, as values of the settings. `default` is the script's own."""

from typing import Any

Values = dict[str, Any]

# Q-learning with a replay, and none of the later additions.
PLAIN: Values = {
    "n_steps": 1,
    "target_network": False,
    "double": False,
    "dueling": False,
    "prioritized": False,
    "normalize": False,
    "average_rate": 1,
    "optimizer": "adam",
    "history_gain": 1,
    "longest_hold": 1,
    "rewards_ahead": 0,
    "stretch_values": False,
    "rewind_share": 0,
    "caution": 1,
}
TARGET_NETWORK: Values = {"target_network": True, "target_every": 100, "target_rate": 1}

# What the two well-known tutorials have in common.
TUTORIAL: Values = PLAIN | {
    "games": 1,
    "frames_per_action": 1,
    "update_every": 1,
    "batch_size": 32,
    "ramp_updates": 0,
    "decay_updates": 0,
    "adam_epsilon": 1e-8,
    "scale_rewards": False,
    "eval_every": 5000,
    "eval_games": 10,
    "eval_steps": 500,
    "log_every": 500,
    "proof_states": 0,
}
NIPS: Values = TUTORIAL | {
    "widths": (32, 64, 64, 512),
    "gamma": 0.99,
    "warmup": 100,
    "epsilon_start": 0.9,
    "epsilon_end": 0,
    "epsilon_decisions": 150_000,
    "replay_size": 50_000,
    "learning_rate": 1e-6,
    "pixel_scale": 255,
    "initial_weights": "truncated_normal",
    "initial_bias": 0.01,
    "budget": 1_000_000,
}

NATURE = NIPS | TARGET_NETWORK
BASIC = PLAIN | TARGET_NETWORK
RECIPES: dict[str, Values] = {
    "default": {},
    "nips": NIPS,
    "nature": NATURE,
    "basic": BASIC,
    "double": BASIC | {"double": True},
    "dueling": BASIC | {"dueling": True},
    "prioritized": BASIC | {"prioritized": True},
}
