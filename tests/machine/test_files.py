from pathlib import Path

import pytest

from sonic_agents.machine.files import read_text

MARKS = "1\xa0024,Seed0\u20139\n"
LETTERS = "données,日本\n"  # Outside Unicode, a letter's encoding can only be guessed.


@pytest.mark.parametrize(
    ("encoding", "last"),
    [("cp1252", MARKS), *((name, MARKS + LETTERS) for name in ("utf-8", "utf-8-sig", "utf-16"))],
)
@pytest.mark.parametrize("rows_above", [0, 100_000])
def test_what_is_not_ascii_is_read_however_far_down_it_is(encoding, last, rows_above):
    text = "1,2\n" * rows_above + last
    Path("saved.txt").write_text(text, encoding)
    assert read_text(Path("saved.txt"), 1 << 20)[-40:] == text[-40:]
