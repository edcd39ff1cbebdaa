"""A network playing: in a window, or into a video file."""

import contextlib
import shutil
import tempfile
import time
from pathlib import Path

import imageio_ffmpeg
import pygame

from brain import UserError
from brain.eyes.sight import Sight
from runner.networks import Choice
from runner.ui import console, notebook, window
from runner.ui.canvas import Canvas
from runner.ui.panels import Screen
from runner.ui.viewer import NetworkViewer

FPS, FOLLOW_SECONDS = 30, 2
KEYS = {"Space": "pause", "N": "step", "Up/Down": "speed", "S": "saliency"} | window.KEYS
LONGEST_SECONDS = {".gif": 60, ".mp4": 3600}  # a GIF is held in memory until its palette is known
ONE_PALETTE = "split[a][b];[a]palettegen=64[p];[b][p]paletteuse=dither=none"
ENCODINGS = {
    ".gif": {"codec": "gif", "pix_fmt_out": "pal8", "output_params": ["-lavfi", ONE_PALETTE]},
    ".mp4": {"codec": "libx264", "output_params": ["-preset", "veryfast", "-crf", "20"]},
}


def _start(choice: Choice, seed: int | None) -> tuple[NetworkViewer, int]:
    network, config, player = choice.open()
    return NetworkViewer(config, seed, player), network.metadata.step


def _draw(
    canvas: Canvas, screen: Screen, viewer: NetworkViewer, status: str, saliency: bool
) -> None:
    heat = viewer.heat() if saliency else None
    screen.draw_background(canvas, status)
    screen.draw_game(canvas, heat=heat)
    screen.draw_brain(canvas, viewer, heat)


def watch(choice: Choice, seconds: float, seed: int | None, saliency: bool) -> None:
    choice.read()  # "no run yet" is the more useful thing to hear first
    window.need_display("To get a video, add --record FILE.gif.")
    viewer, step = _start(choice, seed)
    screen, clock = Screen(viewer, KEYS, legend=True), pygame.time.Clock()
    speed, paused = 1.0, False
    started = looked_at = time.monotonic()
    with window.opened(choice.script.name, screen.size) as view:
        while not view.closed and time.monotonic() - started < seconds:
            for key in view.pressed():
                match key:
                    case "space" | "p":
                        paused = not paused
                    case "n" | "right":
                        paused, viewer.progress = True, 1
                        viewer.step()
                    case "up" | "+" | "=":
                        speed = min(speed * 2, 32)
                    case "down" | "-":
                        speed = max(speed / 2, 1 / 8)
                    case "s":
                        saliency = not saliency
            seconds_passed = min(clock.tick(FPS) / 1000, 0.1)
            viewer.advance(0 if paused else seconds_passed * speed)

            if time.monotonic() - looked_at > FOLLOW_SECONDS:  # a trainer may have a newer network
                looked_at = time.monotonic()
                with contextlib.suppress(UserError):  # or the folder may be gone
                    network = choice.read()
                    viewer.actor.q_function.set_weights(network.weights)
                    viewer.actor.q_function.reward_unit = network.metadata.reward_unit
                    viewer.actor.forget_q_values()
                    viewer.sight = Sight(network.metadata.settings, network.eyes)
                    step = network.metadata.step

            pace = "paused" if paused else f"speed x{speed:g}"
            _draw(view.canvas(), screen, viewer, f"Network of decision {step:,}, {pace}", saliency)
            view.show()


def record(
    choice: Choice, out: Path | None, seconds: float, seed: int | None, saliency: bool
) -> None:
    """Into the file `out`, or else into a notebook's cell."""
    suffix = out.suffix if out else ".mp4"
    if seconds > (longest := LONGEST_SECONDS[suffix]):
        raise UserError(f"A {suffix} can be {longest:,} seconds long at most. Lower --seconds.")
    viewer, step = _start(choice, seed)
    screen, count = Screen(viewer, {}, legend=True), max(1, round(seconds * FPS))
    canvas = Canvas(pygame.Surface(screen.size), screen.size)
    with tempfile.TemporaryDirectory() as scratch, console.progress_display("Recording") as report:
        draft = Path(scratch, "draft" + suffix)  # ffmpeg never sees the user's file name
        video = imageio_ffmpeg.write_frames(
            draft, screen.size, fps=FPS, quality=None, macro_block_size=1, **ENCODINGS[suffix]
        )
        with contextlib.closing(video):
            video.send(None)
            for number in range(count):
                _draw(canvas, screen, viewer, f"Network of decision {step:,}", saliency)
                video.send(pygame.image.tobytes(canvas.surface, "RGB"))
                viewer.advance(1 / FPS)
                report(number / count, "")
        if out:
            print(shutil.copyfile(draft, out))
        else:
            notebook.show_video(draft)
