from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from sonic_agents import registry
from sonic_agents.games.level_lists import read_levels
from sonic_agents.reports import imagination
from sonic_agents.reports.imagination import Forecasts
from support.configs import configured
from support.runs import rows, settings

pytestmark = pytest.mark.usefixtures("one_thread")


def train(cli, agent, name, episode_steps):
    code, _, err = cli(
        *("train", agent, "--steps", 2 * episode_steps, "--run-dir", name),
        *("--set", "log.video=false", *settings("env_params", max_episode_steps=episode_steps)),
    )
    assert code == 0, err


def test_the_errors_by_hand():
    seen, happened, imagined = (
        np.uint8(values).reshape(1, -1, 1, 1, 1) for values in ([10], [20, 40], [17, 44])
    )
    errors = Forecasts(None, seen, happened, imagined).errors()
    assert errors.to_dict("list") == {
        "the model": [3, 4],
        "nothing changes": [10, 30],
        "the mean picture": [10, 10],
    }


def test_each_imagined_picture_is_compared_with_what_its_action_led_to(cli, monkeypatch):
    train(cli, "mb-mpo", "run", 70)
    given = []

    def imagine(agent, observations, actions):
        given.append((observations, actions))
        return np.zeros((len(actions) - len(observations) + 1, *observations.shape[1:]), np.uint8)

    spec = replace(registry.find_agent("mb-mpo"), imagine=imagine)
    monkeypatch.setitem(registry.SPECS, "mb-mpo", spec)
    config = configured("mb-mpo", {"max_episode_steps": 70}, weights_path="run")
    found = imagination.forecast("mb-mpo", config, read_levels("practice_easy")[0])
    assert found.happened.shape == found.imagined.shape == (6, 15, 56, 80, 3)
    (first, actions), (second, later_actions) = given[:2]  # The second is 15 decisions later.
    assert (found.last_seen[0, 0] == first[-1, ..., 3:]).all()
    assert (found.happened[0, -5:] == second[..., 3:]).all()
    assert actions[15:] == later_actions[:4]


def test_a_report_shows_what_each_model_imagines(cli):
    train(cli, "dreamer", "dreamer", 40)
    train(cli, "mb-mpo", "mb-mpo", 40)
    train(cli, "dreamer", "short", 8)
    code, _, err = cli("report", "dreamer", "mb-mpo", "short", "--videos", 0, "--out", "out")
    assert (code, err.count("episodes are shorter than 19 decisions")) == (0, 1), err
    assert Path("out/report.html").read_text().count("What it imagines") == 2
    for name in ("imagined_errors", "imagined_errors_2"):
        errors = rows(Path(f"out/{name}_data.csv"))
        assert [row["decisions"] for row in errors] == [str(n) for n in range(1, 16)]
        assert float(errors[0]["the model"]) > float(errors[0]["nothing changes"])  # Untrained.
