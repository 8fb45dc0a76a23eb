"""Numbers in made-up RAM: which bytes they have, their scale, and how they are written."""

from types import SimpleNamespace
from unittest.mock import Mock

import numpy as np
import pytest

from sonic_agents.errors import UserError
from sonic_agents.games.button_trials import Jump
from sonic_agents.games.catalog import known_consoles
from sonic_agents.integrate import files, position
from sonic_agents.integrate.clips import Clip
from sonic_agents.integrate.counters import Counter, counter_from
from sonic_agents.integrate.findings import Anatomy
from sonic_agents.integrate.formulas import Term, read_formula, written

ADDRESSES = np.arange(32)
RIG = Mock(addresses=ADDRESSES, index_of=int, pad=lambda _: 0)


def clip(numbers):
    """RAM that holds, at each address, a little-endian number of some type in each frame."""
    ram = np.zeros((65, len(ADDRESSES)), np.uint8)
    for address, (kind, values) in numbers.items():
        parts = values.astype(kind)[:, None].view(np.uint8)
        ram[:, address : address + parts.shape[1]] = parts
    return Clip.of(ram)


def jump(ground):
    """y is at 4, in 64ths of a pixel, and at 16 in pixels. A jump is 40 pixels high."""
    y = np.round(64 * (ground - 40 + 40 * np.linspace(-1, 1, 65) ** 2)).astype(int)
    return clip({4: ("<i4", y), 16: ("<i2", y // 64), 20: ("u1", y // 64 + 16)})


@pytest.mark.parametrize("lag", [0, 1])
def test_an_x_that_crosses_zero_takes_no_byte_from_its_copy(lag):
    walks = [start + 5 * np.arange(65) for start in (-100, 200, 500)]
    clips = [clip({4: ("<i2", x), 16: ("<i4", x - 5 * lag)}) for x in walks]
    assert written(counter_from(4, clips, ADDRESSES).terms(RIG, clips)) == "0x4:<i2"


def test_a_high_byte_that_lies_apart_is_kept_when_x_crosses_zero():
    walks = [64 * start + 90 * np.arange(65) for start in (-40, 1000, 2000)]
    clips = [clip({4: ("<u2", x), 16: ("u1", x >> 16)}) for x in walks]
    assert counter_from(4, clips, ADDRESSES).indices == (4, 5, 16)


@pytest.mark.parametrize("grounds", [(96, 80, 64), (96, 80, 30)])
def test_a_y_whose_low_byte_is_too_fast_to_follow(monkeypatch, grounds):
    clips = [jump(ground) for ground in grounds]
    survey = SimpleNamespace(clips=clips, some_states=range)
    monkeypatch.setattr(position, "find_jumps", lambda *_: [Jump("A", {5: -10, 16: -40, 20: -40})])
    monkeypatch.setattr(position, "_stays_moved", lambda _, counters, *__: 5 in counters[0].indices)
    found = position.find_y(RIG, survey, "A", Counter((0, 1, 2), (256,) * 3, 1 / 64))
    expected = "0x4:<i4 / 64" if min(grounds) < 40 else "0x4:<u2 / 64"
    assert (written(found.counters[0].terms(RIG, clips)), found.is_in_pixels) == (expected, True)
    # With no x to go by, the scale is wrong, and the sprite's row shows that.
    assert not position.find_y(RIG, survey, "A", None).is_in_pixels


@pytest.mark.parametrize(
    ("weight", "factor"),
    [
        (2.0**24, "* 16777216"),
        (2.0**37, "* 137438953472"),
        (1234567, "* 1234567"),
        (1 / 1234567, "/ 1234567"),
        (1 / 49, "/ 49"),
        (7.5, "* 7.5"),
        (15 / 256, "* 0.05859375"),
    ],
)
def test_a_factor_is_printed_stored_and_read_back_exactly(tmp_path, weight, factor):
    formula = [Term(1, "|u1", -weight), Term(2, "|i1", weight)]
    assert written(formula) == f"- 0x1 {factor} + 0x2:|i1 {factor}"
    assert read_formula(written(formula), RIG, "--x") == formula
    files.write_game(tmp_path, known_consoles()["Nes"], b"", Anatomy(formula), "Level1")
    assert f"+ data.x_part2 {factor}\n" in (tmp_path / "script.lua").read_text()


@pytest.mark.parametrize("factor", ["/ 0", "* 0.0", "/ 0.0 + 2", "* 1.", "* 1e7"])
def test_a_factor_is_a_plain_decimal_above_zero(factor):
    with pytest.raises(UserError, match="not a sum"):
        read_formula(f"1 {factor}", RIG, "--x")
