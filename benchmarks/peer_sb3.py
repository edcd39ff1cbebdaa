"""Stable-Baselines3's DQN on our Gymnasium environments, and on Pong. peer.py runs it."""

import cv2
import gymnasium
import numpy as np
import torch
from stable_baselines3 import DQN
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from stable_baselines3.common.vec_env import DummyVecEnv
from torch import nn
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn

from brain import Settings
from brain.eyes.sight import Sight
from runner.evaluation import Player

ENVIRONMENTS = {
    "flappy": "game.gym:BrainDQN/FlappyBird-v0",
    "pacman": "game.gym:BrainDQN/Pacman-v0",
}
STEPS = 10_000_000  # no run gets this far: it is what SB3's schedules are shares of

# Lower-case names go to DQN as they are. The others are applied below.
ATARI = {  # RL Baselines3 Zoo's
    "Games": 1,
    "Rate": 1e-4,
    "buffer_size": 100_000,
    "learning_starts": 100_000,
    "batch_size": 32,
    "train_freq": 4,
    "target_update_interval": 1000,
    "exploration_fraction": 0.1,
    "exploration_final_eps": 0.01,
}
TUNED = {
    "Rate": 1e-3,
    "Normalize": True,
    "buffer_size": 50_000,
    "learning_starts": 2000,
    "train_freq": 1,
    "gamma": 0.95,
    "tau": 0.2,
}
SETTINGS = {
    ("atari", "flappy"): ATARI,
    ("atari", "pacman"): ATARI,
    ("atari", "pong"): ATARI | {"Body": "nature"},
    ("tuned", "pong"): TUNED
    | {
        "Games": 32,
        "Rate": 2e-3,
        "Decay": 128_000,
        "Average": 0.01,
        "History": 0.3,
        "batch_size": 128,
        "buffer_size": 100_000,
        "gamma": 0.98,
        "n_steps": 7,
        "target_update_interval": 128,
        "exploration_fraction": 20_000 / STEPS,
        "exploration_final_eps": 0.01,
    },
    ("tuned", "flappy"): TUNED
    | {
        "Games": 32,
        "Decay": 64_000,
        "Average": 0.005,
        "batch_size": 32,
        "n_steps": 3,
        "target_update_interval": 128,
        "tau": 0.08,
        "exploration_fraction": 10_000 / STEPS,
        "exploration_initial_eps": 0.3,
        "exploration_final_eps": 0.12,
    },
    ("tuned", "pacman"): TUNED
    | {
        "Games": 64,
        "Decay": 250_000,
        "Average": 0.02,
        "History": 0.1,
        "batch_size": 64,
        "n_steps": 2,
        "target_update_interval": 256,
        "exploration_fraction": 20_000 / STEPS,
        "exploration_final_eps": 0.03,
    },
}


class Body(BaseFeaturesExtractor):
    """The layers of brain/network.py. SB3 adds the last."""

    def __init__(self, space, widths, normalize, history_gain):
        first, second, third, units = widths
        super().__init__(space, units)
        self.layers = nn.Sequential(
            *(nn.Conv2d(4, first, 8, 4, padding=2), nn.MaxPool2d(2), nn.ReLU()),
            *(nn.Conv2d(first, second, 4, 2, padding=1), nn.ReLU()),
            *(nn.Conv2d(second, third, 3, padding=1), nn.ReLU()),
            *(nn.Flatten(), nn.Linear(25 * third, units)),
            nn.RMSNorm(units, 1e-6, elementwise_affine=False) if normalize else nn.Identity(),
            nn.ReLU(),
        )
        for layer in self.layers:
            if hasattr(layer, "bias"):
                nn.init.kaiming_normal_(layer.weight)
                nn.init.zeros_(layer.bias)
        gains = torch.tensor([history_gain] * 3 + [1.0])
        self.layers[0].weight.data *= (gains / gains.square().mean().sqrt())[:, None, None]
        self.to(memory_format=torch.channels_last)

    def forward(self, pixels):
        return self.layers(pixels)


def as_bits(frame):
    """Pixels of 0/1 spare SB3 a division of every batch by 255."""
    return frame & 1


class Grey(Sight):
    """The papers' view of Atari: 84x84, in grey."""

    def __init__(self):
        super().__init__(Settings(eyes="off", frame_shape=(84, 84), frame_type="uint8"))

    def frame(self, screen):
        grey = cv2.cvtColor(screen, cv2.COLOR_RGB2GRAY)
        return cv2.resize(grey, (84, 84), interpolation=cv2.INTER_AREA)

    def pack(self, given, games):
        return np.array([self.frame(screen).ravel() for screen in given])


class Court(Sight):
    """A favour to SB3: Pong's court alone, at 80x80, lit where it is not the background."""

    def __init__(self):
        super().__init__(Settings(eyes="off"))

    def frame(self, screen):
        return (screen[34:194:2, ::2, 0] != 144).astype(np.uint8)

    def pack(self, given, games):
        return np.array([np.packbits(self.frame(screen)) for screen in given])


def train(game, config, seed, name, changes, check_in):
    """Calls `check_in(player, samples)` after every step, until it returns False."""
    settings = SETTINGS[name, game] | changes
    rate, decay = settings["Rate"], settings.get("Decay", np.inf)
    is_nature = settings.get("Body") == "nature"
    sight = Sight(config.settings) if game != "pong" else Grey() if is_nature else Court()
    side = sight.settings.frame_shape[0]

    def environment():
        if game == "pong":
            one, frame = gymnasium.make("ale_py:ALE/Pong-v5"), sight.frame
        else:
            skip = {"frames_per_action": config.settings.frames_per_action}
            options = dict(config.plain().options) | skip
            one = gymnasium.make(ENVIRONMENTS[game], disable_env_checker=True, **options)
            frame = as_bits
        pixels = gymnasium.spaces.Box(0, 255 if is_nature else 1, (side, side), np.uint8)
        one = gymnasium.wrappers.TransformObservation(one, frame, pixels)
        return gymnasium.wrappers.FrameStackObservation(one, config.settings.stack_depth)

    our_body = {
        "net_arch": [],
        "normalize_images": False,
        "features_extractor_class": Body,
        "features_extractor_kwargs": {
            "widths": config.settings.widths,
            "normalize": settings.get("Normalize", False),
            "history_gain": settings.get("History", 1.0),
        },
    }
    torch.set_flush_denormal(True)
    model = DQN(
        "CnnPolicy",
        DummyVecEnv([environment] * settings["Games"]),
        lambda left: rate / (1 + (1 - left) * STEPS / decay),
        policy_kwargs=({} if is_nature else our_body) | {"optimizer_kwargs": {"fused": True}},
        seed=seed,
        device="cpu",
        **{key: value for key, value in settings.items() if key.islower()},
    )
    # SB3 has no average of the weights, but a callback can keep one.
    follow = get_ema_multi_avg_fn(1 - settings.get("Average", 1))
    average = AveragedModel(model.q_net, multi_avg_fn=follow)

    def q_values(stacks):
        pixels = stacks if is_nature else np.unpackbits(stacks, axis=2)
        pixels = pixels.reshape(*stacks.shape[:2], side, side)
        with torch.no_grad():
            return average(torch.from_numpy(pixels)).numpy()

    def callback(*_):
        while average.n_averaged < model._n_updates:
            average.update_parameters(model.q_net)
        return check_in(Player(sight, q_values), model._n_updates * model.batch_size)

    model.learn(STEPS, callback, log_interval=None)
