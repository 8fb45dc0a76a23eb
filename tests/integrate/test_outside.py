"""The tables of games that others wrote, on a cartridge of our own."""

import json
import re
from pathlib import Path

import pytest

from experiments import outside
from experiments.agreement import check_agreement
from sonic_agents.games.catalog import Catalog
from support.hoppers import HOPPERS, build


@pytest.mark.slow
def test_a_folder_of_roms_becomes_two_tables_and_a_second_run_repeats_no_work(monkeypatch):
    monkeypatch.setattr(outside, "AGENTS", {"`simple`": {"agent": "simple"}})
    rom, (_, x, death) = build("Column"), HOPPERS["Column"]
    rom.with_suffix(".json").write_text(json.dumps({"goal": 1040, "x": x, "death": death}))
    flags = [".", "--frames", "4000", "--steps", "300", "--seeds", "2", "--page", "page.txt"]
    outside.main(flags)
    page = Path("page.txt").read_text()
    assert re.search(r"Column-Genesis .* 100.0% of [\d,]+ +\| ([1-9]\d*) of \1 +\| +0 ", page), page
    assert re.search(r"`simple` \|\n.*\n\| Column-Genesis +\| +\d,\d{3} \|", page), page

    monkeypatch.setattr(outside, "integrate", None)
    outside.main(flags)
    assert Path("page.txt").read_text() == page

    wrong = check_agreement(Catalog().game("Column-Genesis"), "0xFF0087", "0xFF0021 == 99", 4000, 0)
    assert wrong.right_steps < wrong.steps / 2 and wrong.false_ends > 0
