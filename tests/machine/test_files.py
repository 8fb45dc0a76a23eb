from pathlib import Path

import pytest

from sonic_agents.machine.files import read_text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("rows_above", [0, 100_000])
def test_an_accent_is_read_however_far_down_it_is(encoding, rows_above):
    text = "1,2\n" * rows_above + "Niveaux d\u2019été,données\n"
    Path("saved.txt").write_text(text, encoding)
    assert read_text(Path("saved.txt"), 1 << 20)[-40:] == text[-40:]
