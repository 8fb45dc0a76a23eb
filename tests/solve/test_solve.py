import re
import signal
from contextlib import closing
from pathlib import Path

import psutil
import pytest

from sonic_agents.games.catalog import Level
from sonic_agents.games.emulator import Emulator
from sonic_agents.games.movies import read_bk2
from sonic_agents.games.route_notes import read_note
from sonic_agents.solve.explorer import Explorer
from sonic_agents.solve.rewinder import Rewinder, pads_of
from support.consoles import lua_game
from support.movies import LEFT, RIGHT, B
from support.runs import is_gone, start, wait_for

MEADOW = Level("Dasher-Genesis", "MeadowZone.Act1")


@pytest.mark.parametrize("max_bytes", [0, 400_000, 10**8])
def test_going_back_to_a_route_is_the_same_as_playing_it(max_bytes):
    pads, routes = (
        [RIGHT, RIGHT | B, LEFT],
        [b"\0" * 9, b"\0" * 9 + b"\1\2", b"\1", b"\0" * 9, b"\1\1"],
    )
    with closing(Emulator(MEADOW)) as emulator:
        rewinder, expected = Rewinder(emulator, pads, max_bytes), []
        for route in routes:
            emulator.start(MEADOW)
            emulator.advance(pads_of(route, pads))
            expected.append((emulator.advance([RIGHT] * 8), emulator.variables()))
        for route, result in zip(routes, expected, strict=True):
            rewinder.go_to(route)
            assert (emulator.advance([RIGHT] * 8), emulator.variables()) == result
            assert rewinder.bytes <= max_bytes


@pytest.mark.parametrize(
    "state", ["MeadowZone.Act1", pytest.param("DuneZone.Act3", marks=pytest.mark.slow, id="gated")]
)
def test_it_finishes_a_level_and_the_movie_replays_on_the_plain_path(cli, state):
    code, out, err = cli("solve", "--state", state, "--out", "a.bk2", "--memory", 400)
    assert (code, "(finished" in out) == (0, True), err
    score = read_bk2(Path("a.bk2")).plain_score()
    assert score > 9700 and f"score {score:,.1f}" in out


def test_a_list_on_the_sonic_scripts_is_solved_once_and_alike_each_time(cli, stand_ins):
    Path("list.csv").write_text("SonicAndKnuckles3-Genesis,HiddenPalaceZone")
    solve = ("solve", "--games", "list.csv", "--workers", 1, "--out")
    assert "(finished" in cli(*solve, "a")[1] and "(finished" in cli(*solve, "b")[1]
    first, second = (read_bk2(next(Path(name).glob("*.bk2"))) for name in "ab")
    assert first.pads == second.pads
    code, out, err = cli(*solve, "a")
    assert (code, out, "already has 1 of the 1" in err) == (0, "", True)
    assert "give another --out" in err


def test_a_game_with_no_position_is_searched_by_its_pictures():
    level = Level("Airstriker-Genesis", "Level1")
    with closing(Emulator(level)) as emulator:
        explorer = Explorer(emulator, level, [LEFT, RIGHT, LEFT | B, RIGHT | B], 10**8, [0])
        explorer.explore(600)
        emulator.start(level)
        replayed, _ = emulator.advance(
            pads_of(explorer.best.route, [LEFT, RIGHT, LEFT | B, RIGHT | B])
        )
    assert len(explorer.archive) > 50 and not explorer.best.is_finished
    assert replayed == explorer.best.score > 0


def test_when_time_runs_out_it_writes_its_best(cli):
    code, out, err = cli("solve", "--actions", "LEFT", "RIGHT", "--seconds", 0.1, "--out", "a.bk2")
    assert (code, "the best so far" in out, "is not finished" in err) == (0, True, True)
    assert 0 < read_bk2(Path("a.bk2")).plain_score() < 9000


def test_a_worse_route_never_replaces_a_better_one(cli):
    names, quick = ("a.bk2", "a.mp4"), ("--workers", 1, "--seconds", 0.01)
    good, bad = ("--actions", "RIGHT", "RIGHT+B"), ("--actions", "LEFT", "DOWN")
    assert cli("solve", *quick, *good, "--out", *names)[0] == 0
    before = [Path(name).read_bytes() for name in names]
    code, out, _ = cli("solve", *quick, *bad, "--out", *names)
    assert (code, out.count("kept, with score")) == (0, 2), out
    assert [Path(name).read_bytes() for name in names] == before
    # What the file holds is unknown here, so a route that falls short goes beside it.
    assert "a-2.bk2" in cli("solve", *quick, *bad, "--state", "DuneZone.Act1", "-o", "a.bk2")[1]
    assert Path("a.bk2").read_bytes() == before[0]


def test_a_route_with_a_note_of_a_later_format_is_left_alone(cli):
    Path("a.mp4").write_text(later := 'sonic-agents route {"format": 2, "points": 9000}')
    code, _, err = cli("solve", "--workers", 1, "--seconds", 0.01, "--out", "a.mp4")
    assert (code, "from a newer sonic-agents" in err, Path("a.mp4").read_text()) == (2, True, later)


def test_a_route_that_falls_short_is_searched_again_and_never_imitated(cli):
    solve = ("solve", "--games", "practice_easy", "--workers", 1, "--out", "routes")
    assert "is not finished" in cli(*solve, "--seconds", 0.01, "--actions", "LEFT", "DOWN")[2]
    code, _, err = cli("train", "imitation", "--movies", "routes")
    assert (code, "never finishes its level" in err) == (2, True), err
    assert "(finished" in cli(*solve)[1]
    (path,) = Path("routes").glob("*.bk2")
    assert read_bk2(path).plain_score() > 9000


def test_with_no_goal_more_time_searches_again_and_other_rules_score_a_route_again(cli, own_games):
    game = lua_game(own_games, "return 100", frames=40)
    solve = ("solve", "--games", "Mine-Genesis/Level1", "--workers", 1, "--out", "routes")
    assert cli(*solve, "--seconds", 0.01)[0] == 0
    assert "already has 1" in cli(*solve, "--seconds", 0.01)[2]
    (path,) = Path("routes").glob("*.bk2")
    assert "already has" not in cli(*solve, "--seconds", read_note(path).seconds + 0.1)[2]
    (game / "pay.lua").write_text((game / "pay.lua").read_text().replace("100", "1"))
    out = cli("solve", "--game", game.name, "--seconds", 0.01, "--workers", 1, "--out", path)[1]
    assert f"score {read_bk2(path).plain_score():,.1f}" in out


def test_ctrl_c_writes_its_best_and_leaves_no_worker():
    arguments = ("--actions", "LEFT", "RIGHT", "--workers", 2, "--memory", 340, "--out", "a.bk2")
    with start("solve", *arguments) as process:
        parent = psutil.Process(process.pid)
        wait_for(lambda: sum(child.cpu_times().user > 2 for child in parent.children()) == 2)
        workers = parent.children()
        used = sum(each.memory_full_info().pss for each in (parent, *workers))
        process.send_signal(signal.SIGINT)
        out, _ = process.communicate(timeout=60)
    assert process.returncode == 130 and re.search("score [1-9].*the best so far", out)
    assert used < 340 << 20 and Path("a.bk2").exists() and all(map(is_gone, workers))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("--out", "a.txt"), "ends in .mp4"),
        (("--out", "file/a.bk2"), "not a folder"),
        (("--out", "a.bk2", "--workers", 2, "--memory", 200), "--memory 340 or more"),
        (("--out", "a.bk2", "--actions", "RIGHT", "FIRE"), "no button FIRE"),
        (("--out", "a.bk2", "--actions", "RIGHT"), "--actions takes 2 to 256"),
        (("--out", "a.bk2", "--games", "practice_small"), "one folder"),
        (("--out", "a.bk2", "--game", "SonicTheHedgehog-Genesis"), "No ROM"),
    ],
)
def test_mistakes_are_refused_before_the_search(cli, arguments, message):
    Path("file").touch()
    code, _, err = cli("solve", *arguments)
    assert (code, message in err) == (2, True), err
