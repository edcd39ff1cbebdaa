import signal
import sys

import pytest
from hypothesis import settings

from brain.checkpoint.signals import STOPS

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40)
settings.load_profile("seeded")
pytest.register_assert_rewrite("helpers")

from helpers import BOTH_GAMES, PROGRAMS, TINY, command  # noqa: E402


@pytest.fixture(autouse=True, scope="session")
def _children_heed_signals():
    """Under `nohup` or `&` some signals are ignored. A child inherits that, but not a handler."""
    for number in STOPS:
        if signal.getsignal(number) == signal.SIG_IGN:
            signal.signal(number, lambda *_: None)


@pytest.fixture(autouse=True, scope="session")
def _no_display():
    with pytest.MonkeyPatch.context() as patch:
        for name in ("DISPLAY", "WAYLAND_DISPLAY"):
            patch.delenv(name, raising=False)
        patch.setenv("SDL_VIDEODRIVER", "dummy")
        yield


@pytest.fixture(autouse=True)
def _elsewhere(tmp_path, monkeypatch):
    """Every test works in a folder of its own."""
    monkeypatch.chdir(tmp_path)
    yield
    checkpointer = sys.modules.get("brain.checkpoint.checkpointer")
    for left_open in list(checkpointer._open.values()) if checkpointer else ():
        left_open.close(save=False)


@pytest.fixture(scope="session", params=BOTH_GAMES)
def trained(request, tmp_path_factory):
    program, folder = PROGRAMS[request.param], tmp_path_factory.mktemp("trained") / "run"
    for steps in (160, 280):
        assert command(program, "train", "--dir", folder, *TINY, "--steps", steps) == 0
    return program, folder
