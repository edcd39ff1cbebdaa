"""A network playing: in a window, or into a video file."""

import contextlib
import shutil
import tempfile
import time
from pathlib import Path

import imageio_ffmpeg
import pygame

from brain import UserError
from brain.backend.sight import Sight
from runner.networks import Choice
from runner.ui import console, window
from runner.ui.panels import Screen
from runner.ui.viewer import NetworkViewer

FPS, FOLLOW_SECONDS = 30, 2
KEYS = "Space pause    N one step    Up faster    Down slower    S saliency    Esc quit"
LONGEST_SECONDS = {".gif": 60, ".mp4": 3600}  # a GIF is held in memory until its palette is known
ONE_PALETTE = "split[a][b];[a]palettegen=64[p];[b][p]paletteuse=dither=none"
ENCODINGS = {
    ".gif": {"codec": "gif", "pix_fmt_out": "pal8", "output_params": ["-lavfi", ONE_PALETTE]},
    ".mp4": {"codec": "libx264", "output_params": ["-preset", "veryfast", "-crf", "20"]},
}


def _start(choice: Choice, seed: int | None) -> tuple[NetworkViewer, int]:
    network, config, player = choice.open()
    return NetworkViewer(config, seed, player), network.metadata.step


def watch(choice: Choice, seconds: float, seed: int | None) -> None:
    choice.read()  # "no run yet" is the more useful thing to hear first
    window.need_display("To get a video, add --record FILE.gif.")
    viewer, step = _start(choice, seed)
    screen, clock = Screen(viewer, [KEYS]), pygame.time.Clock()
    speed, paused, saliency = 1.0, False, False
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
                    viewer.sight = Sight(network.metadata.settings, network.eyes)
                    step = network.metadata.step

            pace = "paused" if paused else f"speed x{speed:g}"
            screen.draw_background(view.surface, f"Network of decision {step:,}, {pace}")
            screen.draw_game(view.surface)
            screen.draw_brain(view.surface, viewer, saliency)
            view.show()


def record(choice: Choice, out: Path, seconds: float, seed: int | None) -> None:
    if seconds > (longest := LONGEST_SECONDS[out.suffix]):
        raise UserError(f"A {out.suffix} can be {longest:,} seconds long at most. Lower --seconds.")
    viewer, step = _start(choice, seed)
    screen, count = Screen(viewer), max(1, round(seconds * FPS))
    canvas = pygame.Surface(screen.size)
    with tempfile.TemporaryDirectory() as scratch, console.progress_display("Recording") as report:
        draft = Path(scratch, "draft" + out.suffix)  # ffmpeg never sees the user's file name
        video = imageio_ffmpeg.write_frames(
            draft, screen.size, fps=FPS, quality=None, macro_block_size=1, **ENCODINGS[out.suffix]
        )
        with contextlib.closing(video):
            video.send(None)
            for number in range(count):
                screen.draw_background(canvas, f"Network of decision {step:,}")
                screen.draw_game(canvas)
                screen.draw_brain(canvas, viewer)
                video.send(pygame.image.tobytes(canvas, "RGB"))
                viewer.advance(1 / FPS)
                report(number / count, "")
        shutil.copyfile(draft, out)
    print(out)
