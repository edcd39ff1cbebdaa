"""The eyes, on small games that are drawn here."""

import io

import numpy as np
import pygame
import pytest

from brain.errors import UserError
from brain.eyes import Eyes, EyeSettings, Survey, as_rgb

GRASS, WALL, HERO, FOE = (90, 160, 60), (120, 120, 120), (255, 255, 0), (255, 0, 0)
MOVES = np.array([(-1, 0), (1, 0), (0, -1), (0, 1)])


class Field:
    """A hero who obeys, a foe who wanders, a wall, and an icon that looks just like the hero."""

    def __init__(self, seed, obeys=True, moves=MOVES, slides=False):
        self.rng, self.obeys, self.moves, self.slides = (
            np.random.default_rng(seed),
            obeys,
            moves,
            slides,
        )
        self.hero, self.foe, self.speed = np.array([60, 80]), np.array([30, 30]), 0

    def step(self, action):
        move = self.moves[action if self.obeys else self.rng.integers(len(self.moves))]
        self.speed = np.clip(self.speed + move, -4, 4) if self.slides else 4 * move
        self.hero = np.clip(self.hero + self.speed, 20, (110, 150))
        self.foe = np.clip(self.foe + 4 * self.rng.choice(MOVES), 20, (110, 150))

    def screen(self):
        screen = np.full((120, 160, 3), GRASS, np.uint8)
        screen[:16] = WALL
        for (y, x), colour in (((4, 4), HERO), (self.foe, FOE), (self.hero, HERO)):
            screen[y : y + 8, x : x + 8] = colour
        return screen


def screens_of(games):
    return np.array(as_rgb([game.screen() for game in games], len(games)))


def play(survey, games, actions):
    for game, action in zip(games, actions, strict=True):
        game.step(action)
    survey.add(screens_of(games), actions, np.zeros(len(games), bool))


def surveyed(count=4, settings=(), **rules):
    games, rng = [Field(seed, **rules) for seed in range(count)], np.random.default_rng(99)
    choices = len(games[0].moves)
    survey = Survey(EyeSettings(survey=400, **dict(settings)), choices, screens_of(games))
    while not survey.done:
        play(survey, games, rng.integers(choices, size=count))
    return survey.eyes()


def first_sight(screen, **settings):
    return Survey(EyeSettings(**settings), 2, screen[None]).eyes()


def seen(eyes, screen):
    """The frame, with each cell's planes as one number."""
    bits = np.unpackbits(eyes(screen[None])).reshape(80, 80, eyes.planes)
    return bits @ (1 << np.arange(eyes.planes))


def field_with(hero, foe=(100, 20)):
    game = Field(0)
    game.hero, game.foe = hero, foe
    return game.screen()


@pytest.fixture(scope="module")
def eyes():
    return surveyed()


RGB = np.random.default_rng(0).integers(256, size=(12, 10, 3), dtype=np.uint8)


def surface(depth, flags=0):
    made = pygame.Surface((10, 12), flags, depth)
    made.blit(pygame.surfarray.make_surface(RGB.swapaxes(0, 1)), (0, 0))
    return made


@pytest.mark.parametrize(
    "screen",
    [
        RGB,
        np.dstack([RGB, RGB[..., 0]]),
        RGB.transpose(2, 0, 1),
        RGB / 255,
        RGB.astype(np.float32),
        RGB.tolist(),
        surface(32),
        surface(32, pygame.SRCALPHA),
        surface(24),
    ],
)
def test_every_layout_gives_the_same_picture(screen):
    np.testing.assert_array_equal(as_rgb(screen, None), RGB[None], strict=True)
    np.testing.assert_array_equal(as_rgb([screen] * 2, 2), np.array([RGB] * 2), strict=True)


def test_grey_screens_and_boards_of_numbers():
    grey = RGB[..., 0]
    np.testing.assert_array_equal(as_rgb(grey[None], 1)[0], np.dstack([grey] * 3))
    for lit in (grey > 99, (grey > 99).astype(np.uint8)):
        np.testing.assert_array_equal(as_rgb(lit, None)[0][..., 1], 255 * (grey > 99))
    board = as_rgb(np.arange(16).reshape(2, 8), None)[0]
    assert len(np.unique(board.reshape(-1, 3) // 16, axis=0)) == 16


def test_rgb_is_not_copied():
    assert np.shares_memory(as_rgb(RGB, None)[0], RGB)
    assert np.shares_memory(as_rgb(RGB[None], 1)[0], RGB)
    assert all(np.shares_memory(each, RGB) for each in as_rgb([RGB, RGB], 2))


@pytest.mark.parametrize(
    ("screens", "games", "words"),
    [
        (None, None, "but None arrived"),
        ({"image": RGB}, None, "but a dict arrived"),
        (np.zeros(4), None, "of shape (4,)"),
        ([[1], [2, 3]], None, "a list of 2"),
        (np.zeros((9, 9, 7)), None, "grey, RGB or RGBA"),
        (np.zeros((0, 9)), None, "from 1 to 4096"),
        (np.zeros((1, 2, 5000, 3), np.uint8), 1, "not 5000x2"),
        (np.full((9, 9), np.nan), None, "not from nan"),
        (np.full((9, 9), -20), None, "from 0 to 255"),
        ([RGB], 2, "2 games need 2 screens"),
        ([RGB, RGB[1:]], 2, "differ in size"),
    ],
)
def test_what_is_no_screen_is_refused_in_one_line(screens, games, words):
    with pytest.raises(UserError) as refusal:
        as_rgb(screens, games)
    assert words in str(refusal.value)
    assert "\n" not in str(refusal.value)


def test_an_even_view_of_80x80_keeps_every_pixel_in_its_place():
    lit = np.random.default_rng(0).random((80, 80)) < 0.3
    eyes = first_sight(np.zeros((80, 80, 3), np.uint8), planes=1)
    np.testing.assert_array_equal(seen(eyes, as_rgb(lit, None)[0])[:-1], lit[:-1])  # but the key


@pytest.mark.parametrize("planes", [1, 2, 3, 4])
@pytest.mark.parametrize(("shape", "ball"), [((1080, 1920), 2), ((480, 640), 4), ((10, 10), 1)])
def test_a_small_ball_shows_wherever_it_is(shape, ball, planes):
    empty = np.full((*shape, 3), GRASS, np.uint8)
    empty[: shape[0] // 3] = WALL
    eyes, rng = first_sight(empty, planes=planes), np.random.default_rng(0)
    blank = eyes(empty[None])
    assert blank.shape == (1, 800 * planes)
    for y, x in [
        (0, 0),
        np.subtract(shape, ball),
        *rng.integers(np.subtract(shape, ball), size=(6, 2)),
    ]:
        for colour in (FOE, GRASS if y + ball <= shape[0] // 3 else WALL):
            screen = empty.copy()
            screen[y : y + ball, x : x + ball] = colour
            assert (eyes(screen[None]) != blank).any()


def test_a_speck_of_a_new_colour_shows_anywhere_in_a_view_that_follows(eyes):
    empty, rng = field_with((100, 140)), np.random.default_rng(0)
    for y, x in [(0, 0), (119, 159), (103, 23), *rng.integers((120, 160), size=(50, 2))]:
        screen = empty.copy()
        screen[y, x] = (0, 0, 255)
        assert set(seen(eyes, screen)[2:, 2:].flat) > set(seen(eyes, empty)[2:, 2:].flat)


def test_a_speck_shows_on_a_background_that_has_changed_colour(eyes):
    night = field_with((100, 140), foe=(200, 200))
    night[(night == GRASS).all(axis=2)] = (0, 0, 60)
    empty = seen(eyes, night)
    night[20, 3] = FOE
    assert set(seen(eyes, night).flat) > set(empty.flat)


def test_the_gauges_tell_where_the_player_is(eyes):
    frames = [seen(eyes, field_with((56, x))) for x in (36, 37, 116)]
    across, down = (
        [np.unpackbits(edge.astype(np.uint8)).sum() for edge in edges]
        for edges in ([f[:2] for f in frames], [f[2:, :2] for f in frames])
    )
    assert across == [640 * x // 160 for x in (40, 41, 120)]
    assert len(set(down)) == 1


def test_a_small_thing_that_never_moves_stands_out_from_the_scenery():
    screen = np.full((480, 640, 3), GRASS, np.uint8)
    screen[:100], screen[50:54, 50:54] = WALL, FOE
    assert len(np.unique(seen(first_sight(screen), screen))) == 3


def test_a_lone_speck_is_enlarged_but_pellets_only_stand_out():
    def screen(ball, eaten=0):
        pixels = np.zeros((160, 160, 3), np.uint8)
        pixels[:10] = WALL
        for x in range(8 * eaten, 160, 8):
            pixels[40:42, x : x + 4] = WALL
        pixels[100:102, ball : ball + 2] = HERO
        return pixels[None]

    survey = Survey(EyeSettings(least_size=5, zoom=1, follow="none"), 1, screen(0))
    for step in range(1, 60):
        survey.add(screen(2 * step, eaten=step % 4), np.zeros(1, int), np.zeros(1, bool))
    frame = np.unpackbits(survey.eyes()(screen(80))).reshape(80, 80, 4) @ [1, 2, 4, 8]
    wall, pellets, ball = frame[:5], frame[15:25], frame[45:]
    assert (np.count_nonzero(ball), np.count_nonzero(pellets)) == (25, 40)
    assert len({wall.max(), pellets.max(), ball.max()}) == len(np.unique(frame)) - 1 == 3


@pytest.mark.parametrize("count", [1, 4, 256])
def test_the_view_follows_the_thing_that_obeys(count):
    eyes = surveyed(count)
    assert "#ffff00 thing of 8x8" in eyes.choices()[2]
    for hero in ((24, 24), (60, 80), (108, 148)):
        assert (seen(eyes, field_with(hero))[38:42, 38:42] == 1).all()


def test_near_things_look_alike_wherever_the_player_is(eyes):
    here, there = (seen(eyes, field_with(at, np.add(at, 10))) for at in ((50, 50), (70, 100)))
    np.testing.assert_array_equal(here[30:55, 30:55], there[30:55, 30:55])
    assert len(np.unique(here[30:55, 30:55])) == 3  # grass, hero and foe


def test_a_thing_whose_speed_obeys_is_followed_along_its_own_axis():
    choices = surveyed(moves=MOVES[2:], slides=True).choices()
    assert "#ffff00" in choices[2]
    assert "it moves left and right" in choices[3]


def test_the_player_is_found_in_front_of_a_photograph(monkeypatch):
    photograph = np.random.default_rng(0).integers(200, size=(120, 160, 3), dtype=np.uint8)
    plain = Field.screen

    def screen(game):
        return np.where((plain(game) == GRASS).all(axis=2, keepdims=True), photograph, plain(game))

    monkeypatch.setattr(Field, "screen", screen)
    frame = seen(surveyed(), field_with((24, 24)))
    assert (frame[38:42, 38:42] == 1).all()
    assert set(frame[2:, 2:].flat) == {0, 1, 2, 8}  # the photograph is the background


def test_faint_noise_is_not_seen(eyes):
    screen = field_with((60, 80))
    noisy = screen.copy()
    noisy[:50:2, 20:] += 7
    noisy[1:50:2, 20:] -= 7
    np.testing.assert_array_equal(eyes(noisy[None]), eyes(screen[None]))


def test_a_paddle_gets_a_still_view_with_all_its_scenery():
    eyes = surveyed(moves=np.array([(0, -4), (0, 4)]))
    assert (eyes.player, "darts along one line" in eyes.choices()[2]) == (None, True)
    frame = np.unpackbits(eyes(screens_of([Field(0)]))).reshape(80, 80, 4)
    assert frame[:20, 20:-1, 3].all(axis=1).sum() == 2  # the top and the bottom of the wall


def test_nothing_is_followed_where_nothing_obeys():
    assert surveyed(obeys=False).choices()[2].startswith("Follow: nothing")


def test_a_missing_player_leaves_the_rest_in_view(eyes):
    screen = field_with((60, 80))
    screen[(screen == HERO).all(axis=2)] = GRASS
    assert len(np.unique(seen(eyes, screen)[2:, 2:])) == 3  # grass, wall and foe


def test_settings_override_the_choices():
    screen = field_with((100, 140), foe=(40, 40))
    still = seen(surveyed(settings={"follow": "none", "zoom": 1, "colours": ["#ff0000"]}), screen)
    assert (still[0, -1], still[28, 22], still[40, 40]) == (8, 1, 0)
    settings = {"follow": "#ff0000", "background": "#787878", "scenery": False}
    other = seen(surveyed(settings=settings), screen)
    assert other[40, 40] == 1
    assert other[50, 50] == 8  # the grass is scenery now, and filled


def test_a_frame_depends_on_its_own_screen_alone(eyes):
    screens = np.array([field_with((24, 24)), field_with((90, 70))])
    np.testing.assert_array_equal(eyes(screens)[::-1], eyes(screens[::-1]))
    x_first = np.ascontiguousarray(screens.swapaxes(1, 2))
    np.testing.assert_array_equal(eyes(x_first.swapaxes(1, 2)), eyes(screens))


def test_a_screen_of_another_size_is_refused(eyes):
    with pytest.raises(UserError, match="160x120, but one of 10x12"):
        eyes(RGB[None])
    with pytest.raises(UserError, match="must keep its size"):
        Survey(EyeSettings(), 2, RGB[None]).add(RGB[None, 1:], np.zeros(1), np.zeros(1))


def test_noise_can_be_surveyed():
    screens = np.random.default_rng(0).integers(256, size=(9, 1, 60, 60, 3), dtype=np.uint8)
    survey = Survey(EyeSettings(), 2, screens[0])
    for screen in screens[1:]:
        survey.add(screen, np.zeros(1, int), np.zeros(1, bool))
    assert len(np.unique(survey.eyes()(screens[:, 0]), axis=0)) == 9


def through_a_file(state):
    file = io.BytesIO()
    np.savez(file, **state)
    return dict(np.load(io.BytesIO(file.getvalue()), allow_pickle=False))


def test_a_survey_resumes_exactly():
    games, actions = [Field(0), Field(1)], np.random.default_rng(9).integers(4, size=(150, 2))
    settings = EyeSettings(survey=300)
    whole = Survey(settings, 4, screens_of(games))
    for step in actions[:70]:
        play(whole, games, step)
    resumed = Survey(settings, 4, screens_of(games))
    resumed.restore_state(through_a_file(whole.export_state()))
    for step in actions[70:]:
        assert not resumed.done
        play(whole, games, step)
        resumed.add(screens_of(games), step, np.zeros(2, bool))
    assert resumed.done
    np.testing.assert_equal(resumed.export_state(), whole.export_state())
    np.testing.assert_equal(resumed.eyes().export_state(), whole.eyes().export_state())


def test_saved_eyes_see_the_same(eyes):
    loaded, screen = Eyes.from_state(through_a_file(eyes.export_state())), field_with((24, 90))
    np.testing.assert_array_equal(loaded(screen[None]), eyes(screen[None]))
    assert loaded.choices() == eyes.choices()


@pytest.mark.parametrize(
    ("name", "damage"),
    [
        ("planes", lambda _: np.array(9)),
        ("shape", lambda shape: shape + 1),
        ("backdrop", lambda runs: runs[:, 1:]),
        ("backdrop", lambda runs: runs + np.array([[1 << 15], [0]])),
        ("inks", lambda runs: runs.ravel()),
        ("inks", lambda _: None),
        ("x_ruler", lambda ruler: ruler[:50]),
        ("x_ruler", lambda ruler: ruler[::-1]),
        ("y_ruler", lambda ruler: ruler * 2),
        ("player_haunt", lambda haunt: haunt * np.nan),
        ("player_size", lambda size: size * 0),
        ("remarks", lambda _: np.array(["\x1b[2J"])),
    ],
)
def test_damaged_eyes_are_refused(eyes, name, damage):
    state = eyes.export_state()
    with pytest.raises(UserError, match="damaged"):
        Eyes.from_state(state | {name: damage(state[name])})
