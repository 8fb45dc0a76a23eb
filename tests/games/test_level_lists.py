import re
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from sonic_agents.errors import UserError
from sonic_agents.games.level_lists import read_levels
from sonic_agents.machine import bundled

ONE, TWO = "SonicTheHedgehog-Genesis", "SonicTheHedgehog2-Genesis"
HILL, WING = "GreenHillZone.Act1", "WingFortressZone"
CLEAN = f"game,state\n{ONE},{HILL}\n{TWO},{WING}\n"
BODY = CLEAN.partition("\n")[2]

SAVED_AS = {
    "clean": CLEAN,
    "bom": CLEAN.encode("utf-8-sig"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "semicolons": CLEAN.replace(",", ";"),
    "sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    "utf-16 tabs": CLEAN.replace(",", "\t").encode("utf-16"),
    "utf-16 without a mark": CLEAN.encode("utf-16-be"),
    "windows-1252 title": ("Niveaux d\u2019été\n" + CLEAN).encode("cp1252"),
    "terminal colours in a comment": f"# \x1b[1mmine\x1b[0m\n{CLEAN}",
    "padded by a power cut": ("Été\n" + CLEAN).encode("cp1252") + bytes(500),
    "windows-1252 spaces": CLEAN.replace(",", ",\xa0").encode("cp1252"),
    "joined by copy": CLEAN + "\x1a",
    "upper case": CLEAN.upper(),
    "spaces": CLEAN.replace(",", " ,\xa0 "),
    "empty rows": "\n,\n" + CLEAN.replace("\n", "\n,,\n\n"),
    "title": "My levels, spring 2018\n" + CLEAN,
    "title and no header": "My levels,\n" + BODY,
    "no header": BODY,
    "v0": CLEAN.replace("-Genesis", "-Genesis-v0"),
    "file names": CLEAN.replace("Act1", "Act1.state"),
    "quoted": f'"game","state"\n"{ONE}","{HILL}"\n"{TWO}", "{WING}"',
    "extra columns": f',Game,note,State\n0,{ONE},"easy; short,\nfun",{HILL}\n1,{TWO},,{WING}\n',
    "swapped": f"state,game\n{HILL},{ONE}\n{WING},{TWO}\n",
    "swapped, extra, no header": f"1;{HILL};{ONE}\n2;{WING};{TWO}\n",
    "other headings": f"Spiel;Stufe\n{ONE};{HILL}\n{TWO};{WING}\n",
    "two files joined": f"game,state\n{ONE},{HILL}\n\ufeffgame,state\n{TWO},{WING}\n",
    "comments": f"# mine\n{CLEAN}# {ONE},MarbleZone.Act1\n",
}


def read(content):
    Path("list.csv").write_bytes(content.encode() if isinstance(content, str) else content)
    return read_levels("list.csv")


@pytest.mark.parametrize("form", SAVED_AS)
def test_a_saved_list_reads_as_a_clean_one(form):
    assert read(SAVED_AS[form]) == [(ONE, HILL), (TWO, WING)]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (f"{CLEAN}\n{ONE},GrenHillZone.Act2", "line 5: .* Did you mean GreenHillZone.Act2"),
        (f"SonicTheHedghog-Genesis,{HILL}\n{BODY}", f"line 1: .* Did you mean {ONE}"),
        (f"Sonic,{HILL}\n{BODY}", "line 1: There is no game 'Sonic'"),
        (f"Sonic2,{WING}\n{ONE},{HILL}", "line 1: There is no game 'Sonic2'"),
        (f"SonicTheHedgehog2,{WING}", f"Did you mean {TWO}"),
        (f"{ONE};GreenHil", "line 1: .* Did you mean GreenHillZone"),
        (f"GreenHil;{ONE}", "line 1: .* Did you mean GreenHillZone"),
        (f"{CLEAN}{ONE}\n", "line 4: the state is missing"),
        (f"{CLEAN},{HILL}\n", "line 4: the game is missing"),
        (f'game,state,note\n{ONE},{HILL},"oops\n{TWO},{WING},x\n', "line 2: a quotation mark"),
        ("game,state\n", "lists no levels"),
        ("", "lists no levels"),
        (b"PK\x03\x04", "Save it as CSV"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "not a text file"),
    ],
)
def test_a_bad_list_is_refused_with_the_cause(content, message):
    with pytest.raises(UserError, match=message):
        read(content)


def test_a_huge_list_is_refused():
    with pytest.raises(UserError, match="over the limit"):
        read(BODY * 60000)


def test_the_contests_lists_are_whole_and_apart():
    train, validation = read_levels("train_large"), read_levels("validation.csv")
    assert (len(set(train)), len(set(validation))) == (47, 11)
    assert sorted(read_levels("all.csv")) == sorted(train + validation)
    assert (len(read_levels("test.csv")), len(read_levels("leaderboard.csv"))) == (11, 5)


@pytest.mark.parametrize("path", sorted(bundled.GAME_LISTS.iterdir()), ids=lambda path: path.name)
def test_levels_prints_a_bundled_list_with_no_rom(cli, path):
    def spelt_out(match):
        return "".join(f"{match[1]}{seed}\n" for seed in range(int(match[2]), int(match[3]) + 1))

    expected = re.sub(r"(.*Seed)(\d+)-(\d+)\n", spelt_out, path.read_text())
    assert cli("levels", path.name) == (0, expected, "")


def test_a_users_file_wins_over_a_bundled_name_and_a_typo_gets_a_hint():
    Path("all.csv").write_text(CLEAN)
    assert len(read_levels("all.csv")) == 2
    with pytest.raises(UserError, match=r"Did you mean train_large\.csv"):
        read_levels("train_larg.csv")


def test_one_level_stands_for_a_list():
    assert read_levels("dasher-genesis/meadowzone.act1") == read_levels("practice_easy")
    with pytest.raises(UserError, match="Did you mean MeadowZone"):
        read_levels("Dasher-Genesis/MeadowZone.Act9")


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    levels=st.lists(st.sampled_from([(ONE, HILL), (TWO, WING)]), min_size=1, max_size=4),
    title=st.sampled_from(["", "Größe\n", "# \u65e5\u672c\n\n", "Niveaux d\u2019été\n"]),
    has_header=st.booleans(),
    delimiter=st.sampled_from([",", ";", "\t", " , ", "\xa0;"]),
    ending=st.sampled_from(["\n", "\r\n", "\r", "\n\n"]),
    encoding=st.sampled_from(
        ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
    ),
    case=st.sampled_from([str, str.upper, str.lower]),
)
def test_any_mixture_of_saved_forms_reads_as_a_clean_list(
    levels, title, has_header, delimiter, ending, encoding, case
):
    lines = [delimiter.join(row) for row in [("game", "state")] * has_header + levels]
    assert read((title + case(ending.join(lines))).encode(encoding, "replace")) == levels


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.integers(0, len(CLEAN)), st.integers(0, 9), st.binary(max_size=6))
def test_a_damaged_list_gives_known_levels_or_an_error_that_names_it(start, length, junk):
    try:
        levels = read(CLEAN[:start].encode() + junk + CLEAN[start + length :].encode())
    except UserError as error:
        assert "list.csv" in str(error)
    else:
        assert levels and set(levels) <= {(ONE, HILL), (TWO, WING)}


@pytest.mark.parametrize("header", ["", "game,state\n", "game,state,\n"])
@pytest.mark.parametrize(
    "state",
    [
        *("Seed0-10,000", "Seed0-9,20-29", "Seed1,500-2,500", "Seed1,2,3", "Seed1,Seed2"),
        *("Act1,Act2", "Act1,CavernZone.Act1", f"Act1,{ONE},{HILL}"),
    ],
)
def test_a_value_that_a_separator_cuts_short_is_refused(header, state):
    with pytest.raises(UserError, match=r"line \d: .*(more of it|a second level)"):
        read(f"{header}Dasher-Genesis,DuneZone.{state}\n")


@pytest.mark.parametrize(
    "text",
    [
        "Dasher-Genesis;DuneZone.Seed0-10,000",
        'Dasher-Genesis,"DuneZone.Seed0-10,000"',
        "Dasher-Genesis DuneZone.Seed0-10 000",
        "Dasher-Genesis DuneZone.Seed0 - 9",
        "game,state,note\nDasher-Genesis,DuneZone.Seed0-10,000",
        "game,state,note\nDasher-Genesis,DuneZone.Seed0-1,500,easy",
    ],
)
def test_a_thousands_mark_is_refused_in_any_layout(text):
    with pytest.raises(UserError, match="no thousands marks"):
        read(text)


def test_a_note_may_follow_a_seed():
    assert len(read("game,state,score\nDasher-Genesis,DuneZone.Seed0-9,500")) == 10
    assert len(read("Dasher-Genesis,DuneZone.Seed0-9,easy")) == 10
