"""What a scenario pays for, and what follows from that for backtracking and for a finish."""

import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest

from sonic_agents import make_env, make_vec_env
from sonic_agents.config.env import EnvParams
from sonic_agents.contest import server
from sonic_agents.contest.client import connect
from sonic_agents.contest.contestant import ContestantEnv
from sonic_agents.contest.referee import Budget, Referee
from sonic_agents.envs.wrappers import wrap
from sonic_agents.games.catalog import CONTEST_GAMES, Catalog
from sonic_agents.games.origins import describe_scenario
from sonic_agents.games.rules import RewardKind
from sonic_agents.runs.backtracking import KEY, settled
from support.consoles import copy_of

MINE, DASHER = "Mine-Genesis", "Dasher-Genesis"
CONTEST = RewardKind(is_distance=True, has_goal=True, has_penalty=False)
X, LIVES = {"x": {"reward": 1, "penalty": 1}}, {"lives": {"penalty": 500}}
CHARGING = {"reward": {"time": {"reward": -1}}}


def test_the_contests_games_pay_a_distance_with_a_rom_or_without(request):
    games = [*CONTEST_GAMES, DASHER, "SonicTheHedgehogCustomKevin-Genesis"]
    assert {Catalog().game(name).reward_kind() for name in games} == {CONTEST}
    request.getfixturevalue("stand_ins")
    assert {Catalog().game(name).reward_kind() for name in CONTEST_GAMES} == {CONTEST}


def test_the_name_of_the_scenarios_file_makes_no_difference(own_games):
    folder = copy_of(own_games, DASHER)
    assert describe_scenario(Catalog().game(MINE))["has_goal"] is True
    (folder / "contest.json").write_text(json.dumps({"reward": {"variables": LIVES}}))
    assert describe_scenario(Catalog().game(MINE))["has_goal"] is False


@pytest.mark.parametrize(
    ("reward", "kind"),
    [
        ({"variables": X}, (True, False, False)),
        ({"variables": X | LIVES}, (False, False, True)),
        ({"variables": X, "time": {"reward": -1}}, (False, False, True)),
        ({"variables": {"lives": X["x"]}}, (False, False, True)),
        ({"variables": {"lives": {"reward": 1}}}, (False, False, False)),
    ],
)
def test_rules_about_variables_are_a_distance_only_if_position_alone_pays(own_games, reward, kind):
    copy_of(own_games, DASHER, {"reward": reward})
    assert Catalog().game(MINE).reward_kind() == kind


@pytest.mark.parametrize(
    "charge", ["(data.lives < 3 and 500 or 0)", "0.01", "(data.y > 600 and 9 or 0)"]
)
def test_a_charge_added_to_the_contests_script_keeps_the_goal_but_is_no_distance(own_games, charge):
    script = copy_of(own_games, DASHER) / "script.lua"
    script.write_text(script.read_text().replace("return reward", f"return reward - {charge}"))
    assert Catalog().game(MINE).reward_kind() == (False, True, True)


def least_reward(game, **settings):
    """Of going right and then back."""
    with wrap(game, EnvParams(scale_rew=False, **settings)) as env:
        env.reset(seed=0)
        return min(env.step(action)[1] for action in [1] * 10 + [0] * 25)


def test_by_default_going_back_is_free_and_a_penalty_is_not(own_games):
    folder = copy_of(own_games, DASHER, CHARGING)
    assert least_reward(make_env(DASHER)) == 0 > least_reward(make_env(DASHER), backtracking=False)
    assert least_reward(make_env(MINE)) == -4
    assert least_reward(make_env(MINE), backtracking=True) == 0
    assert least_reward(make_env(DASHER, scenario=folder / "scenario.json")) == -4


def test_each_episode_of_a_mixed_list_follows_its_own_game(own_games):
    copy_of(own_games, DASHER, CHARGING)
    levels = [(game, "MeadowZone.Act1") for game in (DASHER, MINE)]
    with make_vec_env(levels, 1, scale_rew=False, action_repeat=1) as envs:
        for level, least in zip(levels * 2, (0, -4) * 2, strict=True):
            envs.reset(options={"level": level})
            assert min(envs.step([action])[1][0] for action in [1] * 10 + [0] * 25) == least


@pytest.mark.parametrize(("game", "least"), [(DASHER, 0), (MINE, -4)])
def test_a_referee_tells_its_contestant(own_games, game, least):
    copy_of(own_games, DASHER, CHARGING)
    with closing(Referee(make_env(game), Budget())) as referee:
        assert least_reward(ContestantEnv(referee)) == least
    with (
        closing(Referee(make_env(game), Budget())) as referee,
        server.listen(Path("sock")) as listener,
        ThreadPoolExecutor() as threads,
    ):
        threads.submit(server.serve, referee, listener, Path("sock"), 30)
        assert least_reward(connect("sock")) == least


def test_solve_sees_the_finish_with_the_rules_in_scenario_json(cli, own_games):
    script = copy_of(own_games, DASHER) / "script.lua"
    script.write_text(script.read_text().replace("(data.goal_x - data.start_x)", "200"))
    code, out, err = cli("solve", "--game", MINE, "--workers", 1, "--seconds", 20, "--out", "a.bk2")
    assert (code, "(finished" in out) == (0, True), err


@pytest.mark.parametrize(("game", "code"), [(DASHER, 0), (MINE, 2)])
def test_an_evaluation_with_true_is_the_same_as_one_with_auto_if_there_is_no_penalty(
    cli, tiny, own_games, game, code
):
    copy_of(own_games, DASHER, CHARGING)
    command = ("evaluate", "tiny:SPEC", "--game", game, "--steps", 4, "--run-dir", "out")
    short = ("--set", "env_params.max_episode_steps=3")
    assert cli(*command, *short, f"{KEY}=true")[0] == 0
    assert cli(*command, *short)[0] == code
    record = json.loads(Path("out/evaluation.json").read_text())
    assert settled({KEY: "auto"}, record) == {KEY: True if game == DASHER else "auto"}
