"""Find the saved network that a command means, and the game to play it on."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from brain import UserError
from brain.actor import Actor
from brain.checkpoint.run_folder import RunFolder
from brain.checkpoint.saved_network import NETWORK_FILE, SavedNetwork
from brain.settings import check_names, validated
from runner.config import RunConfig
from runner.script import Script, typed_command


def usual_folder(script: Script, asked: Mapping[str, Any]) -> Path:
    """Where a run with these flags goes when there is no --dir."""
    options = script.games.Options
    flags = {name: value for name, value in asked.items() if name in options.FLAGS}
    return script.default_folder(validated(options, flags))


@dataclass(frozen=True)
class Choice:
    """The flags that pick a network, and the game's options to try it with."""

    script: Script
    asked: Mapping[str, Any]
    folder: Path | None = None
    pretrained: bool = False
    latest: bool = False
    step: int | None = None
    device: str = "auto"

    def run_folder(self) -> RunFolder:
        if self.pretrained:
            if self.folder or self.latest or self.step is not None:
                raise UserError("--pretrained goes with none of --dir, --latest and --step.")
            return RunFolder(self.script.pretrained_folder)
        if self.folder:
            return RunFolder(self.folder)
        own = usual_folder(self.script, self.asked)
        return RunFolder(own if own.exists() else self.script.default_folder())

    def read(self) -> SavedNetwork:
        run = self.run_folder()
        if not (run.path / NETWORK_FILE).exists() and not run.holds_run():
            train = typed_command(*(("--dir", self.folder) if self.folder else ()))
            shipped = ", or add --pretrained" if self.script.pretrained_folder.exists() else ""
            raise UserError(
                f"There is no run in {run.path} yet. Train one with `{train}`{shipped}."
            )
        if self.step is None:
            return run.network(latest=self.latest)
        if not (kept := run.early_networks()):
            raise UserError(f"{run.path} has kept no early networks. Leave out --step.")
        return SavedNetwork.read(kept[min(kept, key=lambda step: abs(step - (self.step or 0)))])

    def config(self, network: SavedNetwork) -> RunConfig:
        check_names(self.asked, self.script.games.Options.model_fields)
        config = RunConfig.saved(self.script, network.metadata, self.asked).plain(
            but=list(self.asked)
        )
        if (shape := config.make_games(1).frames().shape[1:]) != config.settings.frame_shape:
            raise UserError(
                f"This network takes frames of shape {config.settings.frame_shape}, and this game "
                f"gives {shape}. It can only play a board of the size and view it was trained on."
            )
        return config

    def open(self) -> tuple[SavedNetwork, RunConfig, Actor]:
        """The network, its game, and an actor that plays by it. This loads TensorFlow."""
        network = self.read()
        config = self.config(network)
        from brain.backend.q_function import QFunction
        from brain.backend.tensorflow import choose_device

        choose_device(self.device)
        return network, config, Actor(QFunction.load(network, self.script.network), config.settings)

    def flags(self) -> list[object]:
        """What to type to choose this network again."""
        if self.pretrained:
            return ["--pretrained"]
        flags: list[object] = ["--dir", self.run_folder().path]
        if self.step is not None:
            return [*flags, "--step", self.step]
        return [*flags, "--latest"] if self.latest else flags


def find_start(script: Script, init_from: str) -> SavedNetwork | Path:
    """What --init-from names: a saved network, or a Keras file."""
    path = script.pretrained_folder if init_from == "pretrained" else Path(init_from).expanduser()
    if path.is_dir():
        return RunFolder(path).network()
    if not (path.is_file() and path.name.endswith((".keras", ".weights.h5"))):
        raise UserError(
            f"--init-from {init_from}: name a run's folder, an existing .keras or .weights.h5 "
            "file, or pretrained."
        )
    return path
