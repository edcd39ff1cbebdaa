import contextlib
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from game.pacman import Games, maze

CLEAN = "%%%%%%\n%P.o %\n% %G.%\n%%%%%%\n"


def loaded(data):
    Path("my.lay").write_bytes(data.encode() if isinstance(data, str) else data)
    return maze.load("my.lay")


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        ("Château\n" + CLEAN).encode("cp1252"),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", "  \t\n"),
        CLEAN.replace("\n", "\n\n"),
        CLEAN.replace(" ", "\xa0"),
        CLEAN.swapcase(),
        CLEAN.replace("G", "3"),
        CLEAN.rstrip(),
        f"\n \n{CLEAN}\n\n",
        "".join(f"    {line}\n" for line in CLEAN.splitlines()),
        "".join(f"\t{line}\n" for line in CLEAN.splitlines()),
        *(
            f"{title}\n{CLEAN}"
            for title in (
                "My maze, 100% fun.",
                "Level 1\n=======\n",
                "# v2",
                "迷宫",
                "Pogo",
                "2024",
            )
        ),
        "Go\n" + CLEAN,
    ],
)
def test_a_maze_as_people_save_it_is_the_same_maze(saved):
    assert loaded(saved) == loaded(CLEAN)


@pytest.mark.parametrize(
    ("saved", "message"),
    [
        ("", "holds no maze"),
        (CLEAN.replace("P", " "), "no Pac-Man"),
        (CLEAN.replace("G", "p"), "line 3, column 4: a second Pac-Man"),
        ("%P G%", "nothing to eat"),
        ("Title\n\n  %P.%.%", "line 3, column 7: Pac-Man cannot reach"),
        (CLEAN.replace("o", "x"), "line 2, column 4: unknown character 'x'"),
        ("%%#%%%" + CLEAN[6:], "line 1, column 3: unknown character '#'"),
        ("%%xyz%" + CLEAN[6:], "line 1, column 3: unknown character 'x'"),
        (CLEAN.replace(" ", "\x1b"), r"'\\x1b'"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\x81\x8d", "not a text file"),
        ("P" + "." * 128, "too large: 129x1"),
        ("%\n" * 100_000, "too large"),
        ("P." + "G" * 33, "too many ghosts"),
    ],
    ids=lambda value: repr(value)[:20],
)
def test_a_bad_maze_names_its_fault(saved, message):
    with pytest.raises(ValueError, match=message):
        loaded(saved)


def test_a_missing_file_lists_the_built_in_mazes():
    with pytest.raises(ValueError, match="large, medium, small, random"):
        maze.load("meduim")


@pytest.mark.parametrize(("name", "ghosts"), [("small", 1), ("Medium", 2), ("large", 4)])
def test_built_in_mazes(name, ghosts):
    assert Games(1, layout=name).state["game"]["ghosts"] == ghosts


@pytest.mark.parametrize(
    ("saved", "size", "food", "ghosts"),
    [
        ("%%%%%%\n%P.Go%\n%%%%%%%\n", (7, 3), 2, 1),  # the last row is too long
        ("%%%%%%%\n%G.P.G%  \n%.%%% % \n%%%%%%%", (7, 4), 3, 2),  # uneven spaces after the rows
        ("%%%%%\n%P..\n%1%2%\n%%%%%", (5, 4), 2, 2),  # a row without its last wall
    ],
)
def test_a_maze_with_uneven_rows_loads(saved, size, food, ghosts):
    game = Games(1, layout=loaded(saved)).state["game"][0]
    assert game[["width", "height", "food", "ghosts"]].item() == (*size, food, ghosts)


@settings(max_examples=400)
@given(st.text("%%%...  oPGg1x\t\n\n\r", max_size=40) | st.text(max_size=20))
def test_any_text_is_refused_or_is_playable_and_survives_being_saved(text):
    found = None
    with contextlib.suppress(ValueError):
        found = maze.parse(text)
    if found:
        games = Games(1, 0, layout=found)
        for action in range(4):
            games.step([action])
        assert games.frames().any()
        assert Games(1, **games.options.model_dump(mode="json")).options == games.options
