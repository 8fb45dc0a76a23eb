import gymnasium as gym
import numpy as np
import pytest
import stable_retro

from sonic_agents import make_env
from sonic_agents.games import emulator
from sonic_agents.games.catalog import Level
from sonic_agents.games.rules import BUTTONS

AIRSTRIKER = ("Airstriker-Genesis", "Level1")
RIGHT = np.array([button == "RIGHT" for button in BUTTONS], np.int8)
KNOWN = {  # Frames and total reward, with RIGHT held on a treadmill.
    Level("SonicTheHedgehog-Genesis", "GreenHillZone.Act1"): (1582, 9912.111),
    Level("SonicTheHedgehog2-Genesis", "EmeraldHillZone.Act1"): (1787, 9900.722),
    Level("SonicAndKnuckles3-Genesis", "HiddenPalaceZone"): (663, 9963.167),
}


def trace(env, steps, seed=3):
    """Random play, across episodes, as comparable values."""
    actions = np.random.default_rng(0).integers(2, size=(steps, 12))
    seen = [hash(env.reset(seed=seed)[0].tobytes())]
    for action in actions:
        frame, reward, terminated, truncated, _ = env.step(action)
        seen.append((hash(frame.tobytes()), reward, terminated, truncated))
        if terminated or truncated:
            seen.append(hash(env.reset()[0].tobytes()))
    return seen


def hold_right(env, **options):
    env.reset(**options)
    rewards, done = [], False
    while not done:
        _, reward, done, truncated, _ = env.step(RIGHT)
        assert not truncated
        rewards.append(reward)
    return len(rewards), sum(rewards)


@pytest.mark.parametrize("level", KNOWN, ids=str)
def test_sonics_states_and_reward_scripts_give_the_known_totals(stand_ins, level):
    frames, total = KNOWN[level]
    with make_env(*level) as env:
        assert env.observation_space == gym.spaces.Box(0, 255, (224, 320, 3), np.uint8)
        assert env.action_space == gym.spaces.MultiBinary(12)
        assert hold_right(env) == (-(-frames // 4), pytest.approx(total, abs=0.01))


def test_changing_level_restarts_the_reward_and_reopens_only_for_another_game(
    stand_ins, monkeypatch
):
    opened, new_core = [], stable_retro.RetroEmulator
    monkeypatch.setattr(
        stable_retro, "RetroEmulator", lambda rom: opened.append(rom) or new_core(rom)
    )
    first, _, last = KNOWN
    with make_env(*first) as env:
        env.reset(options={"level": (last.game, "IcecapZone.Act1")})
        assert env.step(RIGHT)[1] > 0
        for _ in range(2):
            assert hold_right(env, options={"level": last})[1] == pytest.approx(
                KNOWN[last][1], abs=0.01
            )
    assert len(opened) == 2


def test_a_quarter_of_first_frames_stick_but_never_an_episodes_first(monkeypatch):
    pads = []
    with make_env(*AIRSTRIKER, max_episode_steps=25) as env:
        monkeypatch.setattr(
            emulator.Emulator, "advance", lambda _, p: pads.append(p) or (0.0, False)
        )
        for episode in range(40):
            env.reset(seed=episode)
            for step in range(25):
                env.step(np.eye(12)[step % 3])
    episodes = np.array(pads).reshape(40, 25, 4)
    assert (episodes[:, :, 1:] == 1 << np.arange(25)[:, None] % 3).all()
    assert (episodes[:, 0, 0] == 1).all()
    assert (episodes[:, 1:, 0] == episodes[:, :-1, 1]).mean() == pytest.approx(0.25, abs=0.04)


def test_two_environments_in_one_process_are_independent():
    with make_env(*AIRSTRIKER) as first, make_env(*AIRSTRIKER) as second:
        expected = trace(first, 60)
        step = second.step
        second.step = lambda action: first.step(RIGHT) and step(action)
        assert trace(second, 60) == expected
        second.step = step
        first.close()
        assert trace(second, 60) == expected


def test_the_time_limit_truncates_and_misuse_is_an_error_not_a_crash():
    env = make_env(*AIRSTRIKER, max_episode_steps=2)
    env.reset()
    with pytest.raises(ValueError, match="12 buttons"):
        env.step(3)
    assert [env.step(RIGHT)[2:] for _ in range(2)] == [(False, False, {}), (False, True, {})]
    with pytest.raises(gym.error.ResetNeeded):
        env.step(RIGHT)
    env.close()
    with pytest.raises(gym.error.ClosedEnvironmentError):
        env.reset()


@pytest.mark.filterwarnings("ignore:.*alternative render modes")
def test_both_checkers_pass_and_sb3_evaluates_beside_training(one_thread):
    from gymnasium.utils.env_checker import check_env
    from stable_baselines3 import PPO
    from stable_baselines3.common import env_checker
    from stable_baselines3.common.callbacks import EvalCallback
    from stable_baselines3.common.monitor import Monitor

    from sonic_agents.config.env import EnvParams
    from sonic_agents.envs.wrappers import wrap

    with make_env(*AIRSTRIKER, render_mode="rgb_array") as env:
        check_env(env)
        env_checker.check_env(env)
        with make_env(*AIRSTRIKER, max_episode_steps=5) as other, pytest.warns(UserWarning):
            params = EnvParams(frame_size=(36, 36))
            callback = EvalCallback(Monitor(wrap(other, params)), eval_freq=8, verbose=0)
            PPO("CnnPolicy", wrap(env, params), n_steps=8, batch_size=8).learn(8, callback)
    assert np.isfinite(callback.last_mean_reward)
