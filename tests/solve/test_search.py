"""The search's parts, on cases worked by hand and on a corridor that needs no emulator."""

from contextlib import closing
from dataclasses import dataclass, replace

import numpy as np
import pytest

from sonic_agents.games.catalog import Level
from sonic_agents.games.emulator import Emulator, SavedGame
from sonic_agents.solve.archive import Archive, Way
from sonic_agents.solve.cells import Cell, cell_at
from sonic_agents.solve.doom import probably_alive, surely_alive
from sonic_agents.solve.explorer import Explorer, Found
from sonic_agents.solve.facts import Fact, LastingBytes
from sonic_agents.solve.moves import Moves
from sonic_agents.solve.rewinder import pads_of
from sonic_agents.solve.worlds import Worlds
from support.movies import LEFT, RIGHT, B

LEVEL = Level("Dasher-Genesis", "MeadowZone.Act1")  # Lends the corridor its kind of reward.
STRIDE, START_X, GOAL_X, FALL_ACTIONS = 16, 1000, 2000, 20


@dataclass
class Corridor:
    """One action moves the hero one stride. B presses a switch, or with RIGHT passes a hurdle."""

    switch: int | None = None
    door: int | None = None
    hurdle: int | None = None
    pit: int | None = None
    x: int = START_X
    fallen: int = 0
    is_open: bool = False
    clock: int = 0

    def start(self, level):
        self._saved = []

    def save(self):
        self._saved.append(replace(self))
        return SavedGame(LEVEL, "", b"", b"%d" % (len(self._saved) - 1), b"")

    def restore(self, saved):
        vars(self).update(vars(self._saved[int(saved.console)]))

    def variables(self):
        return {"x": self.x, "y": 50 * self.fallen}

    def ram(self):
        return np.array([self.clock % 256, self.x % 256, self.is_open, self.clock % 2], np.uint8)

    def advance(self, pads, draw=True):
        before = self.x
        for pad in pads[::8]:
            self._act(pad)
        done = self.fallen >= FALL_ACTIONS or self.x >= GOAL_X
        return 9000 * (self.x - before) / (GOAL_X - START_X), done

    def _act(self, pad):
        self.clock += 1
        self.fallen += self.fallen > 0 or (self.pit is not None and self.x >= self.pit)
        self.is_open |= self.switch is not None and self.x <= self.switch and pad == B
        x = max(0, self.x + STRIDE * (bool(pad & RIGHT) - bool(pad & LEFT)))
        walls = [self.door] * (not self.is_open) + [self.hurdle] * (pad != RIGHT | B)
        if not any(wall and self.x < wall <= x for wall in walls):
            self.x = x


def explored(corridor, actions, spare=(), max_bytes=10**8, seed=0):
    explorer = Explorer(corridor, LEVEL, [LEFT, RIGHT, B], max_bytes, [seed], spare)
    explorer.explore(actions)
    return explorer


def way(region, length, score=0.0, peak=None, detail=0):
    return Way(Cell(region, detail), bytes(length), score, score if peak is None else peak)


def shown(lasting, *values):
    """The facts that one byte gives as it takes these values."""
    rams = [np.array([value], np.uint8) for value in values]
    changes = map(lasting.compare, rams, rams[1:])
    return [fact.value for change in changes if change for fact in lasting.learn(change)]


@pytest.mark.parametrize("seed", range(3))
def test_it_opens_a_door_with_a_switch_that_is_far_behind(seed):
    assert explored(Corridor(switch=200, door=1800), 40_000, seed=seed).best.is_finished


def test_without_the_state_of_the_world_it_does_not(monkeypatch):
    monkeypatch.setattr(LastingBytes, "compare", lambda *_: None)
    assert not explored(Corridor(switch=200, door=1800), 40_000).best.is_finished


def test_a_hero_who_is_falling_to_his_death_is_no_cell():
    explorer = explored(Corridor(pit=1500), 5000)
    pit_score = 9000 * (1500 - START_X) / (GOAL_X - START_X)
    assert explorer.best.score > pit_score + 1000  # He steers as he falls.
    assert pit_score - 500 < max(way.score for way in explorer.archive.ways()) < pit_score


def test_no_cell_of_looper_holds_a_dying_hero():
    level, pads = Level("Looper-Genesis", "CanyonZone.Act1"), [LEFT, RIGHT, B]
    with closing(Emulator(level)) as emulator:
        explorer = Explorer(emulator, level, pads, 10**8, [0])
        advance, deaths = emulator.advance, []

        def watched(pads, draw=True):
            result = advance(pads, draw)
            deaths.append(emulator.variables()["dying"])
            return result

        emulator.advance = watched
        explorer.explore(3000)
        assert any(deaths)
        deaths.clear()
        routes = sorted(way.route for way in explorer.archive.ways())
        # A death lasts, so it is enough to play the routes that no other one continues.
        for route, after in zip(routes, [*routes[1:], b""], strict=True):
            if not after.startswith(route):
                emulator.start(level)
                emulator.advance(pads_of(route, pads), draw=False)
    assert deaths and not any(deaths)


def test_spare_actions_are_used_only_where_the_usual_ones_fail():
    assert max(explored(Corridor(), 20_000, [RIGHT | B]).best.route) < 3
    assert not explored(Corridor(hurdle=1500), 9000, [RIGHT | B]).best.is_finished
    assert explored(Corridor(hurdle=1500), 20_000, [RIGHT | B]).best.is_finished


def test_a_seed_gives_one_route_and_a_worker_goes_on_from_anothers():
    first, again = (explored(Corridor(switch=200, door=1800), 40_000).best for _ in range(2))
    assert first == again
    other = explored(Corridor(switch=200, door=1800), 0, seed=1)
    other.adopt(Found(False, 8000.0, first.route[:-3]))
    other.explore(500)
    assert other.best.is_finished


def test_the_archives_keep_within_their_memory():
    explorer = explored(Corridor(switch=200, door=1800, hurdle=1900), 10_000, max_bytes=200_000)
    assert explorer.archive.bytes + explorer.worlds.shrink_to(10**9) <= 40_000


def test_a_byte_is_a_fact_until_it_goes_back_or_takes_many_values():
    assert shown(LastingBytes(1), 0, 0, 1, 1, 3) == [1, 3]
    flags = LastingBytes(1)  # Two switches may be pressed in either order.
    assert shown(flags, 0, 1, 3) + shown(flags, 0, 2, 3) == [1, 3, 2, 3]
    assert flags.changes(Fact(0, 3)) == 4
    assert shown(flags, 3, 0, 1) == [] and Fact(0, 1) not in flags
    assert shown(LastingBytes(1), *range(20)) == [1, 2, 3, 4, 5, 6, 7]


def test_the_world_to_try_is_near_the_front_and_not_carried_by_the_main_search():
    worlds, fronts = Worlds(LastingBytes(3)), list(range(100))
    door, far_coin, near_coin = (Fact(place, 1) for place in range(3))
    for fact, peak in ((door, 99), (far_coin, 10), (near_coin, 99)):
        worlds.enter(fact, way("a", 1, peak=peak))
    for _ in range(50):
        worlds.note_start(np.array([0, 0, 1], np.uint8), None)
    # The far coin's price is (15 + 89) / 15 times the door's, so it is due after 3 * 5.93 tries.
    for _ in range(18):
        world = worlds.choose(fronts)
        assert world.fact == door
        world.add_try([])
    assert worlds.choose(fronts).fact == far_coin


def test_a_try_is_believed_up_to_the_last_step_along_the_ground():
    walk, fall, stand = (cell_at(0, 0, 0, *motion) for motion in ((9, 0), (9, 30), (0, 0)))
    assert surely_alive([walk] * 5 + [fall] * 30, has_died=True) == 4  # The fifth may have killed.
    assert surely_alive([walk] * 5 + [stand] * 20, has_died=True) == 4
    assert surely_alive([stand] * 60, has_died=False) == 36
    assert surely_alive([fall] * 60, has_died=True) == 12
    assert [probably_alive([stand] * count, has_died=True) for count in (10, 60)] == [5, 36]


def test_the_archive_keeps_the_shortest_way_and_drops_one_that_always_dies():
    archive = Archive()
    for each in (way("a", 3), way("a", 4), way("a", 2), way("b", 9)):
        archive.offer(each)
    assert archive.ways() == [way("a", 2), way("b", 9)]
    for was_fatal in (True, True, True, False, True, True, True):
        archive.note_outcome(way("a", 2), was_fatal)
    assert len(archive) == 2
    archive.note_outcome(way("a", 2), True)
    archive.offer(way("a", 7))
    assert way("a", 7) in archive.ways()


def test_a_way_back_ranks_last_by_score_and_first_by_peak():
    def share(by_peak):
        archive, rng = Archive(), np.random.default_rng(0)
        for number in range(50):
            archive.offer(way(number, 1, score=number + 1))
        archive.offer(way("back", 1, score=0, peak=60))
        return sum(archive.choose(rng, by_peak).cell.region == "back" for _ in range(500))

    assert share(by_peak=False) <= 1 and share(by_peak=True) >= 25


def test_a_full_archive_forgets_the_ways_of_lowest_peak():
    archive = Archive()
    for number in range(10):
        archive.offer(way(number, 1, score=-number, peak=number))
    size = archive.bytes
    archive.forget_half()
    assert ([each.peak for each in archive.ways()], archive.bytes) == ([5, 6, 7, 8, 9], size // 2)


def test_moves_come_to_favour_what_gains_unless_they_are_blind():
    moves = Moves([LEFT, RIGHT, B, RIGHT | B], np.random.default_rng(0))
    for _ in range(100):
        moves.credit([float(action == 1) for action in moves.draw(80, 3, blind_share=0.2)])
    learned, blind = (moves.draw(4000, 3, share) for share in (0, 1))
    assert learned.count(1) > 2800 and blind.count(1) < 1800 and 3 not in learned + blind
