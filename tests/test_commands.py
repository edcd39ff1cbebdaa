import dataclasses
import json
import re
import shutil
import sys
import zipfile
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from helpers import (
    FLAPPY,
    PACMAN,
    PROGRAMS,
    ROOT,
    SCRIPTS,
    TINY,
    TINY_BRAIN,
    TINY_RUN,
    command,
    fingerprint,
    finish,
    newest_step,
    report,
    start,
    whole_state,
)

from brain.checkpoint.run_folder import RunFolder
from brain.eyes.sight import Sight
from brain.logs.run_logs import read_metrics
from brain.logs.stopwatch import Stopwatch
from brain.network import build_network
from runner import recipes
from runner.asking import asked_for
from runner.config import RunConfig
from runner.evaluation import EPISODE, Player, Results, evaluate, figure, random_player
from runner.script import typed_command
from runner.training.envs import TrainingEnvs
from runner.training.grades import Grade


def test_eval_reports_as_json_and_writes_nothing(trained, capsys):
    program, folder = trained
    before, reports = fingerprint(folder), []
    for flags in ([], [], ["--latest"], ["--step", 7]):
        assert command(program, "eval", "--dir", folder, "--games", 5, "--json", *flags) == 0
        reports.append(json.loads(capsys.readouterr().out))
    best, again, latest, early = reports
    assert best == again
    assert best["step"] == RunFolder(folder).network().metadata.step
    assert (latest["step"], early["step"]) == (280, 0)
    assert (best["games"], best["mean"]) == (5, np.mean(best["scores"]))
    endings = ["deaths"] if program is FLAPPY else ["wins", "losses"]
    assert sum(best[name] for name in [*endings, "capped"]) == 5
    assert fingerprint(folder) == before


def test_evaluation_tells_wins_losses_and_caps_apart():
    def outcome(maze, **caps):
        config = RunConfig.new(PACMAN, {"layout": {"name": "m", "rows": [maze]}})
        results = evaluate(
            config,
            Player(Sight(config.settings), lambda stacks: np.eye(4)[[1] * len(stacks)]),
            2,
            0,
            **caps,
        )
        return [results.as_json(0)[name] for name in ("wins", "losses", "capped", "mean")]

    assert outcome("P..") == [2, 0, 0, 4]
    assert outcome(".PG") == [0, 2, 0, 0]
    assert (
        outcome(".P.") == outcome("P..", max_steps=1) == outcome("P..", max_score=2) == [0, 0, 2, 2]
    )
    for scores, capped in (([10, 20], [True, True]), ([40, 10, 10], [True, False, False])):
        episodes = np.zeros(len(scores), EPISODE)
        episodes["score"], episodes["capped"] = scores, capped
        results = Results(RunConfig.new(FLAPPY, {}), episodes)
        assert FLAPPY.headline(results.as_json(0)) == ("pipes per death", 30)


def test_evaluation_changes_nothing_in_training():
    for folder, every in (("often", 40), ("never", 10**6)):
        assert (
            command(FLAPPY, "--dir", folder, *TINY, f"--set=eval_every={every}", "--steps", 200)
            == 0
        )
    often, never = whole_state("often"), whole_state("never")
    del (
        often["brain"]["logs"]["last"],
        never["brain"]["logs"]["last"],
    )  # its score
    np.testing.assert_equal(often, never)


def scoring(monkeypatch, *scores, luck=0):
    """Each whole evaluation gives the next of these scores."""
    grades = (Grade((0, score, score), (0, luck, luck)) for score in scores)
    monkeypatch.setattr("runner.training.best.BestNetwork._play", lambda *_: next(grades))
    for other, score in (("glance", 99), ("random_play", 0)):
        known = Grade((0, score, score))
        monkeypatch.setattr(f"runner.training.best.BestNetwork.{other}", lambda *_, g=known: g)


@pytest.mark.parametrize(("last_score", "chosen"), [(4, 120), (5, 200), (6, 200)])
def test_the_last_network_of_a_run_competes_with_the_best(last_score, chosen, monkeypatch, capsys):
    scoring(monkeypatch, 5, last_score)
    for _ in ("trained", "found to be finished"):
        assert command(FLAPPY, "--dir", "run", *TINY, "--steps", 200) == 0
        assert f"makes about {max(5, last_score):.1f} pipes per death" in capsys.readouterr().err
        assert RunFolder("run").network().metadata.step == chosen
    assert read_metrics(Path("run"))["eval_score"][-1] == last_score

    def one_step_and_ctrl_c(brain, session):
        action = brain.getAction()
        frame, *outcome = session.step(action)
        brain.setPerception(frame, action, *outcome)
        session.wants_to_stop = lambda: True

    dataclasses.replace(FLAPPY, loop=one_step_and_ctrl_c).run("--dir=run", "--steps=999")
    assert (newest_step("run"), RunFolder("run").network().metadata.step) == (204, chosen)


def test_a_newer_network_within_luck_of_the_record_is_kept_and_the_bar_stays(monkeypatch):
    scoring(monkeypatch, 10, 8, 6, luck=1.5)
    for steps in (240, 360):
        FLAPPY.run("--dir=run", *TINY, f"--steps={steps}")
        best = RunFolder("run").network().metadata
        assert (best.step, best.rank[1]) == (240, 8)


@pytest.mark.parametrize(("old_again", "chosen"), [(1, 240), (3, 120)])
def test_only_scores_of_the_same_test_compete(old_again, chosen, monkeypatch):
    scoring(monkeypatch, 50, old_again, 2)
    FLAPPY.run("--dir=run", *TINY, "--steps=120")
    FLAPPY.run("--dir=run", "--set=eval_steps=2", "--steps=240")
    best = RunFolder("run").network().metadata
    assert (best.step, best.rank[1]) == (chosen, max(old_again, 2))


def test_evaluations_begin_at_decision_0_and_a_run_ends_with_its_story(capsys):
    PACMAN.run("--dir=run", *TINY, "--set=eval_every=160", "--steps=200")
    metrics = read_metrics(Path("run"))
    assert metrics["step"][~np.isnan(metrics["eval_wins"])].tolist() == [0, 40, 80, 160, 200]
    said = capsys.readouterr().err
    assert re.search(r"best network wins 0% of its games and scores .* Random play wins 0%", said)
    assert json.loads(Path("run/measure.json").read_text())["column"] == "eval_wins"


def test_fresh_sets_the_old_run_aside_and_nothing_else(capsys):
    FLAPPY.run("--dir=run", "--fresh", *TINY, "--steps=40")
    Path("run/essay.txt").write_text("mine")
    before = fingerprint("run")
    assert command(FLAPPY, "--dir=run", "--fresh", "--set=gamma=7") == 2
    assert fingerprint("run") == before
    for steps in (8, 4):
        FLAPPY.run("--dir=run", "--fresh", *TINY, "--set=stack_depth=2", f"--steps={steps}")
    assert [newest_step(name) for name in ("run-old-1", "run-old-2", "run")] == [40, 8, 4]
    assert set(before.values()) - set(fingerprint("run-old-1").values()) == {
        before[Path("run/essay.txt")]
    }
    assert ("run-old-1" in capsys.readouterr().err, Path("run/essay.txt").exists()) == (True, True)


def test_a_tilde_is_the_home_folder_in_every_flag(monkeypatch, tmp_path, capsys):
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path / "home"))
    Path("home").mkdir()
    Path("home/my.toml").write_text("gamma = 0.5")
    for words in (
        [*TINY, "--config=~/my.toml", "--steps=8"],
        ["--steps=12"],
        ["eval", "--games=1"],
        ["plot", "--out=~/a.png"],
        ["export", "--out=~/a.keras"],
    ):
        assert command(FLAPPY, *words, "--dir=~/run") == 0
    assert command(FLAPPY, "--dir=~/run", "--init-from=~/a.keras") == 2
    assert "holds one already" in capsys.readouterr().err
    assert RunFolder("home/run").metadata().settings.gamma == 0.5
    assert (newest_step("home/run"), list(Path().iterdir())) == (12, [Path("home")])


def test_a_resume_takes_the_scripts_edits_or_says_why_not(capsys):
    tiny = dataclasses.replace(FLAPPY, settings=FLAPPY.settings | TINY_BRAIN | TINY_RUN)
    tiny.run("--set=n_steps=5", "--steps=8")
    edits = {"gamma": 0.5, "death_reward": -3, "n_steps": 1, "widths": (8, 8, 8, 8)}
    dataclasses.replace(tiny, settings=tiny.settings | edits).run("--steps=12")
    said, run = capsys.readouterr().err, RunFolder("saved_networks/flappy").metadata()
    assert (run.settings.gamma, run.notes["options"]["death_reward"]) == (0.5, -3)
    assert "gamma changes from 0.9 to 0.5" in said
    assert re.search("keeps its own widths = .4, 4, 4, 16.*n_steps = 5", said)


def test_a_set_of_rewards_can_be_named_in_a_file_that_settings_wrote(capsys):
    PACMAN.run("settings")
    text = capsys.readouterr().out.replace('rewards = "bold"', 'rewards = "classic"')
    Path("my.toml").write_text(text)
    options = RunConfig.new(PACMAN, asked_for(PACMAN, file=Path("my.toml"))).options
    assert (options.win_reward, options.death_reward, options.wall_reward) == (10, -15, 0)


@pytest.mark.parametrize(
    ("typed", "name", "value"),
    [
        ("replay_size=1e4", "replay_size", 10_000),
        ("widths=8,8,8,8", "widths", (8, 8, 8, 8)),
        ("Widths = (8, 8, 8, 8)", "widths", (8, 8, 8, 8)),
        ("double=True", "double", True),
        ("gamma=.5", "gamma", 0.5),
        ("optimizer='adam'", "optimizer", "adam"),
        ("difficulty=Hard", "difficulty", "hard"),
        ("gaps=100", "gaps", (100,)),
        ("gaps=[100,170]", "gaps", (100, 170)),
        ("frame_type=uint8", "frame_type", "uint8"),
    ],
)
def test_values_as_people_type_them(typed, name, value):
    assert RunConfig.new(FLAPPY, asked_for(FLAPPY, assignments=[typed])).values()[name] == value


def test_small_scores_keep_their_digits():
    shown = [figure(value) for value in (0, 0.04, -0.0012345, 0.9549, 5, 12.34, 10_000)]
    assert shown == ["0.0", "0.04", "-0.00123", "0.955", "5.0", "12.3", "10,000.0"]


def test_the_printed_command_is_quoted_for_the_shell_in_use(monkeypatch):
    monkeypatch.setattr(sys, "argv", ["Bird.py"])
    for platform, quoted in (("win32", r'a\b "my run&1"'), ("linux", r"'a\b' 'my run&1'")):
        with monkeypatch.context() as patch:
            patch.setattr(sys, "platform", platform)
            assert typed_command(r"a\b", "my run&1") == f"python Bird.py {quoted}"


def test_any_letter_can_be_printed_to_a_pipe(trained, monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "cp1252")
    done = finish(start(SCRIPTS[trained[0].name], "plot", trained[1], "--out", "鳥.png"))
    assert (done.returncode, Path("鳥.png").exists()) == (0, True), done.stderr


def test_time_asleep_does_not_count(monkeypatch):
    clocks = SimpleNamespace(wall=0.0, work=0.0)
    fake = SimpleNamespace(monotonic=lambda: clocks.wall, process_time=lambda: clocks.work)
    monkeypatch.setattr("brain.logs.stopwatch.time", fake)
    stopwatch, readings = Stopwatch(1), []
    for wall, work in ((1, 0), (60, 30), (3600, 0.5)):  # a wait, long work, and sleep
        clocks.wall, clocks.work = clocks.wall + wall, clocks.work + work
        readings.append(stopwatch.seconds)
    assert readings == [2, 62, 62.5]


def test_a_rewound_game_goes_on_from_before_its_loss_and_is_not_counted_again():
    envs = TrainingEnvs(
        RunConfig.new(FLAPPY, {"games": 50, "rewind_share": 0.99, "rewind_steps": 4}), 0
    )
    finished = [game for _ in range(7) for game in envs.step(np.zeros(50, int))[1]]
    assert finished == [(0, 7, False)] * 50  # gliding dies on frame 19, in the seventh decision
    assert set(envs.games.state["game"]["frame"]) - {0} == {9, 12}
    assert not [game for _ in range(4) for game in envs.step(np.zeros(50, int))[1]]


def test_caution_makes_a_loss_cost_more_from_its_decision_on():
    asked = {"games": 1, "rewind_share": 0, "caution": 2.5, "caution_from": 100}
    for maze, rewards in ((".PG", [-1, -2.5]), ("P.", [1.1, 1.1])):
        config = RunConfig.new(PACMAN, asked | {"layout": {"name": "m", "rows": [maze]}})
        envs = TrainingEnvs(config, 0)
        assert [envs.step(np.array([1]), step)[0].reward[0] for step in (99, 100)] == rewards


def test_minutes_stop_a_run_whatever_its_budget(monkeypatch):
    stopwatch = SimpleNamespace(seconds=0)
    monkeypatch.setattr("runner.program.Stopwatch", lambda _: stopwatch)

    def a_minute_a_step(brain, session):
        while session.running():
            action = brain.getAction()
            frame, *outcome = session.step(action)
            brain.setPerception(frame, action, *outcome)
            stopwatch.seconds += 60

    dataclasses.replace(FLAPPY, loop=a_minute_a_step).run(*TINY, "--set=budget=4", "--minutes", 9.5)
    assert newest_step("saved_networks/flappy") == 10 * 4


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("--set gama=0.9", "Did you mean gamma?"),
        ("--set gamma=2", "gamma = 2"),
        ("--set gamma=nan", "gamma"),
        ("--set gamma", "key=value"),
        ("--set widths=1,2", "widths"),
        ("--set replay_size=99999999999999", "memory"),
        ("--set widths=[16,32,32,1000000]", "too large"),
        ("--set batch_size=8192 --set stack_depth=64", "batch_size"),
        ("--set frame_shape=40,40", "frame_shape"),
        ("--init-from pretrained --set normalize=false", "normalize"),
        ("--init-from pretrained --set pixel_scale=255", "pixel_scale"),
        ("eval --pretrained --set stack_depth=1", "keeps its own"),
        ("--set death_rewrd=1", "Did you mean death_reward?"),
        ("--config broken.toml", "line 1"),
        ("--config missing.toml", "missing.toml"),
        ("--recipe rainbow", "nature"),
        ("--minutes 0", "--minutes"),
        ("--minutes nan", "--minutes"),
        ("--minuts 1", "--minutes"),
        ("--init-from nothing", "--init-from"),
        ("--dir broken.toml", "is a file"),
        ("trian", "trian"),
        ("eval", "--pretrained"),
        ("eval --games 0", "--games"),
        ("watch", "Train one"),
        ("watch --pretrained", "display"),
        ("watch --pretrained --record no/such.gif", "written to"),
        ("watch --pretrained --record a.avi", ".mp4"),
        ("watch --pretrained --record a.gif --seconds 999", "at most"),
        ("play", "display"),
        ("plot", "nothing to plot"),
        ("export --pretrained --out a.h5", ".weights.h5"),
        ("compare --set gamma=0.9,2", "gamma"),
        ("compare --seeds 0", "--seeds"),
        ("compare", "from the command line"),
    ],
)
@pytest.mark.parametrize("program", [FLAPPY, PACMAN], ids=PROGRAMS)
def test_a_mistake_is_a_short_message_and_leaves_nothing(program, words, cause, capsys):
    Path("broken.toml").write_text("gamma = = 1")
    assert command(program, *words.split()) == 2
    out, err = capsys.readouterr()
    assert (out, cause in err, err.count("\n")) == ("", True, 1), err
    assert list(Path().iterdir()) == [Path("broken.toml")]


def test_a_missing_gpu_is_a_mistake(monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "-1")
    done = finish(start(SCRIPTS["flappy"], "--device", "gpu"))
    assert (done.returncode, done.stderr.count("\n"), "no GPU" in done.stderr) == (2, 1, True)
    assert not list(Path().iterdir())


def test_keras_loads_no_plotting_library_and_leaves_it_to_be_imported():
    code = (
        "import sys, brain.brain; assert 'matplotlib' not in sys.modules; import matplotlib.pyplot"
    )
    done = finish(start("-c", code))
    assert done.returncode == 0, done.stderr


def test_help_and_mistakes_do_not_wait_for_tensorflow():
    code = """
import sys, PacmanDQN
for words in "--help,train -h,play,--set gama=1,--layout x,eval,watch --pretrained".split(","):
    PacmanDQN.program.status_of(words.split())
assert "tensorflow" not in sys.modules
"""
    done = finish(start("-c", code))
    assert done.returncode == 0, done.stderr


def test_loading_tensorflow_leaves_the_garbage_collector_at_work():
    Path("mine.py").write_text("log = open('log.txt', 'w')\ndef note(x): log.write(str(x))")
    code = "import gc, mine, brain.backend.tensorflow; mine.note(gc.isenabled())"
    assert finish(start("-c", code)).returncode == 0
    assert Path("log.txt").read_text() == "True"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_later_settings_win_and_a_file_may_be_saved_as_on_windows(encoding):
    text = "# mine\r\n\r\nGamma = 0.5\r\nwarmup = 7\r\nwin_reward = 3\r\nrewards = 'classic'"
    Path("my.toml").write_bytes(text.encode(encoding))
    config = RunConfig.new(PACMAN, asked_for(PACMAN, "nips", Path("my.toml"), ["warmup=9"]))
    assert (config.settings.learning_rate, config.settings.gamma, config.settings.warmup) == (
        1e-6,
        0.5,
        9,
    )
    assert (config.options.win_reward, config.options.death_reward) == (3, -15)


@pytest.mark.parametrize("program", [FLAPPY, PACMAN], ids=PROGRAMS)
def test_the_printed_settings_can_be_read_back(program, capsys):
    program.run("settings", "--recipe", "nips")
    Path("nips.toml").write_text(capsys.readouterr().out)
    from_file = RunConfig.new(program, asked_for(program, file=Path("nips.toml")))
    assert from_file == RunConfig.new(program, asked_for(program, "nips"))


def test_each_step_of_the_family_changes_one_thing():
    def differences(first, second):
        ours, theirs = (
            RunConfig.new(FLAPPY, FLAPPY.all_recipes[n]).values() for n in (first, second)
        )
        return {name for name in ours if ours[name] != theirs[name]}

    assert differences("nips", "nature") == set(recipes.TARGET_NETWORK)
    for name in ("double", "dueling", "prioritized"):
        assert differences("basic", name) == {name}


@pytest.mark.parametrize(
    "recipe",
    ["nips", "prioritized", "screen", "planes", pytest.param("resnet18", marks=pytest.mark.slow)],
)
def test_recipes_train_resume_evaluate_and_export(recipe, capsys):
    small = ["warmup=4", "replay_size=20", "batch_size=2", "games=1", "update_every=1"]
    small += ["eval_games=1", "eval_steps=2"]
    flags = ["--recipe", recipe, "--layout", "small", *(f"--set={each}" for each in small)]
    for words in ([*flags, "--steps", 6], ["--steps", 8], ["eval", "--games", 1, "--max-steps", 2]):
        assert command(PACMAN, *words, "--dir", "run") == 0
    assert command(PACMAN, "export", "--dir", "run", "--out", "a.keras") == 0
    if recipe in ("screen", "planes", "resnet18"):
        assert command(PACMAN, "eval", "--dir", "run", "--layout", "medium") == 2
        assert "board of its own size" in capsys.readouterr().err
    shutil.rmtree("run")  # ResNet-18's is large


def test_exports_come_back_through_init_from(trained, capsys):
    program, folder = trained
    shutil.copy(folder / "best" / "network.npz", "friend.npz")
    for number, source in enumerate(("a.keras", "a.weights.h5", "friend.npz", folder)):
        if str(source).startswith("a."):
            assert command(program, "export", "--dir", folder, "--out", source) == 0
        flags = "--set=games=4", "--set=eval_games=1", "--init-from", source
        assert command(program, "--dir", number, *flags, "--steps", 4) == 0
        ours, theirs = RunFolder(str(number)).network(), RunFolder(folder).network()
        np.testing.assert_equal(ours.weights, theirs.weights)
        assert command(program, "--dir", "other", *flags, "--set=normalize=false") == 2
        assert "another network" in capsys.readouterr().err
    assert not Path("other").exists()
    assert report(capsys, program, "--dir=friend.npz") == report(capsys, program, "--dir", folder)


def test_a_file_that_keras_wrote_comes_back_if_it_fits_the_settings(capsys):
    settings = RunConfig.new(FLAPPY, TINY_BRAIN).settings
    (model := build_network(2, settings)).save("mine.keras")
    flags = *TINY, "--init-from=mine.keras", "--steps=4"
    for other in ("normalize=false", "pixel_scale=255", "widths=4,4,4,8"):
        assert command(FLAPPY, *flags, "--set", other) == 2
        assert "another network" in capsys.readouterr().err
    FLAPPY.run(*flags)
    np.testing.assert_equal(
        RunFolder("saved_networks/flappy").network().weights, model.get_weights()
    )


def test_the_shipped_pacman_can_be_trained_further():
    PACMAN.run("--dir=run", "--init-from=pretrained", "--steps=1", "--set=eval_games=10")
    assert RunFolder("run").network().metadata.rank[0] > 0.7


def test_a_network_keeps_the_look_of_its_frames(capsys):
    quick = "--steps=1", "--layout=small", "--set=eval_games=1", "--set=eval_steps=2"
    PACMAN.run("--dir=first", "--set=facing=true", *quick)
    PACMAN.run("--dir=second", "--init-from=first", *quick)
    assert RunFolder("second").metadata().notes["options"]["facing"]
    for words in ("train --dir=first", "eval --dir=first", "train --dir=third --init-from=first"):
        capsys.readouterr()
        assert command(PACMAN, *words.split(), "--set=facing=false") == 2
        assert "facing" in capsys.readouterr().err


def test_plain_keras_loads_an_export_without_our_package():
    FLAPPY.run("export", "--pretrained", "--out", "bird.keras")
    assert b"brain." not in zipfile.ZipFile("bird.keras").read("config.json")
    code = """
import sys
sys.modules["brain"] = None
import keras, numpy
print(keras.models.load_model("bird.keras")(numpy.zeros((1, 80, 80, 4))).shape)
"""
    assert finish(start("-c", code)).stdout == "(1, 2)\n"


@pytest.mark.slow
def test_the_gymnasium_example_runs():
    done = finish(start(ROOT / "examples" / "cartpole.py", 1100))
    assert (done.stdout.startswith("Step 1100"), "constant" in done.stderr) == (True, False)


def test_a_users_own_game_gets_the_whole_command_line():
    from examples.catch import program

    for words in (
        "--steps 1100",
        "--steps 1200",
        "eval",
        "watch --record a.gif --seconds 1",
        "plot",
    ):
        assert command(program, *words.split()) == 0
    assert newest_step("saved_networks/catch") == 1200
    config = RunConfig.new(program, {})
    chance = evaluate(config, random_player(config), 300, 0).episodes["score"].mean()
    assert chance == pytest.approx(0.1, abs=0.05)
