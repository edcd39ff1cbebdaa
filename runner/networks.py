"""Find the saved network that a command means, and the game to play it on."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from brain import Settings, UserError
from brain.checkpoint.own_folder import portable_name, short_digest
from brain.checkpoint.run_folder import RunFolder
from brain.checkpoint.saved_network import SavedNetwork
from brain.settings import validated
from game import files
from runner.config import RunConfig, Training
from runner.evaluation import Player
from runner.script import Script


def usual_folder(script: Script, asked: Mapping[str, Any]) -> Path:
    """Where a run with these flags goes when there is no --dir."""
    options = script.games.Options
    flags = {name: value for name, value in asked.items() if name in options.FLAGS}
    folder, file = script.default_folder(validated(options, flags)), script.games.source_file
    return _folder_of_file(folder, file) if script.game and file else folder


def _folder_of_file(usual: Path, file: Path) -> Path:
    """Another game in a file of the same name gets another folder. A moved game keeps its own."""
    name, run = portable_name(file), RunFolder(usual).metadata()
    other = usual.with_name(f"{usual.name}-{short_digest(name)}")
    if run and run.notes.get("file", name) != name and not other.exists():
        return usual if run.notes.get("digest") == files.digest(files.of_game(file)) else other
    return other if other.exists() else usual


def remembered_flags(game: str, folder: str | None) -> dict[str, str]:
    """--keys and its kin, as the game's run has them. They are needed before the game can load."""
    from game.outside.games import file_in, title_of

    usual, file = Path("saved_networks", title_of(game)), file_in(game)[0]
    run = RunFolder(folder or (_folder_of_file(usual, file) if file and file.is_file() else usual))
    about = run.network().metadata if run.is_one_network() else run.metadata()
    noted = about.notes.get("flags") if about and about.notes.get("game") == usual.name else None
    return {str(k): str(v) for k, v in noted.items()} if isinstance(noted, dict) else {}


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
        return RunFolder(own if own.exists() or self.script.game else self.script.default_folder())

    def read(self) -> SavedNetwork:
        run = self.run_folder()
        if not run.is_one_network() and not run.holds_run():
            train = self.script.typed(*(("--dir", self.folder) if self.folder else ()))
            shipped = ", or add --pretrained" if self.script.pretrained_folder.exists() else ""
            raise UserError(
                f"There is no run in {run.path} yet. Train one with `{train}`{shipped}."
            )
        if self.step is None:
            return run.network(latest=self.latest)
        return run.early_network(self.step)

    def config(self, network: SavedNetwork) -> RunConfig:
        of_its_frames = self.script.games.Options.OF_THE_NETWORK
        for name in self.asked:
            if name in (*Settings.model_fields, *Training.model_fields, *of_its_frames):
                raise UserError(
                    f"{name} is a setting of training, and a saved network keeps its own. "
                    "Here --set takes only the game's settings."
                )
        return RunConfig.to_play(self.script, network, self.asked)

    def open(self) -> tuple[SavedNetwork, RunConfig, Player]:
        """The network, its game, and a player that plays by it. This loads TensorFlow."""
        network = self.read()
        config = self.config(network)
        from brain.backend.tensorflow import choose_device

        choose_device(self.device)
        return network, config, Player.load(network, self.script)

    def flags(self) -> list[object]:
        """What to type to choose this network again."""
        if self.pretrained:
            return ["--pretrained"]
        flags: list[object] = ["--dir", self.run_folder().path]
        if self.step is not None:
            return [*flags, "--step", self.step]
        return [*flags, "--latest"] if self.latest else flags


def find_start(config: RunConfig, init_from: str) -> SavedNetwork:
    """The network that --init-from names."""
    shipped = config.script.pretrained_folder
    source = RunFolder(shipped if init_from == "pretrained" else init_from)
    if source.path.is_dir() or source.is_one_network():
        return source.network()
    if not (source.path.is_file() and source.path.name.endswith((".keras", ".weights.h5"))):
        raise UserError(
            f"--init-from {init_from}: name a run's folder, an existing .npz, .keras or "
            ".weights.h5 file, or pretrained."
        )
    from runner import keras_files

    return keras_files.read(source.path, config)
