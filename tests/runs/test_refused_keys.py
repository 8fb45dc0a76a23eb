"""Keys that would change nothing, keys of other libraries, and YAML as people write it."""

import time
from pathlib import Path

import pytest

from sonic_agents.api.inputs import config_sources
from sonic_agents.config.documents import format_yaml, parse_yaml
from sonic_agents.config.layers import read_stored
from sonic_agents.errors import UserError
from sonic_agents.machine import bundled
from sonic_agents.runs.resolving import resolve
from support.configs import BASE, TEST, TRAIN, write

BONUS = "--set env_params.exp_type=[x] env_params.exp_const=[5]"
SCORE = "--state DuneZone.Act1 --steps 10"


def resolved(agent, *files, settings=(), **options):
    return resolve(agent, config_sources(agent, files, settings), **options)


@pytest.mark.parametrize(
    ("command", "message"),
    [
        (f"train alphazero {BONUS}", "not by PPO. Leave it out here, and give it to `evaluate`."),
        ("train ppo --set train_params.lstm_size=8", "train_params.policy is not lstm"),
        ("train ppo --set log.eval_interval=8", "there are no --eval-games"),
        ("train es --device cuda", "--device: train_params.device does nothing for es"),
        ("train rainbow --set train_params.epsilon_end=0.5", "train_params.noisy is true"),
        (f"evaluate jerk {SCORE} --set env_params.stack=2", "the game's own pictures"),
        (f"evaluate ppo {SCORE} --frozen --set train_params.lr=1", "a frozen agent does not learn"),
        (f"evaluate ppo {SCORE} --set train_params.n_envs=4", "give it to `train`"),
        ("record ppo --out a.gif --set train_params.lr=1", "a frozen agent does not learn"),
        ("record random --out a.gif --set env_params.budget=9", "play whole episodes"),
    ],
)
def test_a_setting_that_would_change_nothing_is_refused_with_the_reason(cli, command, message):
    code, out, err = cli(*command.split())
    assert (code, out, Path("runs").exists()) == (2, "", False)
    assert message in err, err


def test_a_setting_may_say_what_is_so_already():
    assert resolved("es", settings=["train_params.device=cpu", "env_params.reward_scale=0.01"])
    assert resolved("ppo", settings=["log.video=false"], test_time=True)


def test_a_files_key_is_refused_only_if_no_command_would_use_it(caplog):
    values = {"env_params": {"exp_type": "x", "exp_const": 5}, "train_params": {"ent_coef": 0.5}}
    shared = write("for_alphazero.yaml", values)
    assert resolved("alphazero", shared, test_time=True).env_params.bonuses == {"x": 5}
    assert resolved("alphazero", shared, purpose="showing") and not caplog.text
    assert resolved("alphazero", shared)
    assert "training alphazero does not use env_params.exp_type" in caplog.text

    useless = write("b.yaml", {"train_params": {"n_envs": 4}})
    for test_time in (False, True):
        with pytest.raises(UserError, match=r"b\.yaml: train_params\.n_envs does nothing"):
            resolved("alphazero", useless, test_time=test_time)


def test_a_later_layer_may_switch_off_what_a_file_is_for():
    lstm = write("a.yaml", {"train_params": {"policy": "lstm", "lstm_size": 8}})
    assert resolved("ppo", lstm, settings=["train_params.policy=cnn"])


def test_presets_stored_configs_and_2018s_files_are_never_refused():
    stored = resolved("ppo").changed("train_params", lstm_size=8).to_yaml()
    write("run/provenance.json", "{}")
    assert resolve("ppo", [read_stored(Path(write("run/config.yaml", stored)))])
    originals = [write(f"{n}.yaml", each) for n, each in enumerate((BASE, TRAIN, TEST))]
    for test_time in (False, True):
        options = {"test_time": test_time, "with_checkpoint": False}
        assert resolved("ppo", "run/config.yaml", **options)
        assert resolved("ppo", *originals, **options)
        assert resolved("alphazero", bundled.CONFIGS / "ppo_2018.yaml", **options)


def test_ones_own_play_may_read_any_key(own_code):
    write("parts.py", "def play(env, config, checkpoints): ...")
    settings = ["env_params.exp_const=[1]", "agent_params.lr=1e-4"]
    assert resolved("parts:play", settings=settings, test_time=True).agent_params == {"lr": 0.0001}


@pytest.mark.parametrize(
    ("agent", "key", "meant"),
    [
        ("ppo", "train_params.learning_rate", "train_params.lr"),
        ("ppo", "train_params.gae_lambda", "train_params.lam"),
        ("ppo", "train_params.n_timesteps", "train_params.max_steps"),
        ("ppo", "env_params.frame_stack", "env_params.stack"),
        ("ppo", "train_params.gama", "train_params.gamma"),
        ("rainbow", "train_params.train_freq", "train_params.steps_per_update"),
        ("rainbow", "train_params.gae_lambda", None),
        ("ppo", "train_params.learning_starts", None),
        ("ppo", "train_params.target_kl", None),
        ("ppo", "train_params.normalize_advantage", None),
        ("ppo", "train_params.policy_kwargs", None),
        ("jerk", "train_params.learning_rate", None),
    ],
)
def test_an_unknown_key_is_pointed_to_the_right_one_or_to_none(agent, key, meant):
    with pytest.raises(UserError, match=f"unknown key {key}") as error:
        resolved(agent, settings=[f"{key}=1"])
    assert str(error.value).partition("Did you mean ")[2] == (f"{meant}?" if meant else "")


def test_a_merge_key_is_read_within_the_limit_on_size():
    merged = write("a.yaml", "train_params:\n  <<: {n_envs: 4, lr: 0.001}\n  lr: 0.0001\n")
    params = resolved("ppo", merged).train_params
    assert (params.n_envs, params.lr) == (4, 0.0001)
    chain = parse_yaml("a: &a {x: 1}\nb: &b {<<: *a, x: 2}\nc: {<<: [*b, *a], y: 3}", "")
    assert chain["c"] == {"x": 2, "y": 3}

    doubling = [f"k{n + 1}: &k{n + 1} {{<<: [*k{n}, *k{n}]}}" for n in range(60)]
    started = time.process_time()
    with pytest.raises(UserError, match="expand to over 256 KiB"):
        parse_yaml("\n".join(["k0: &k0 {x: 1}", *doubling]), "")
    assert time.process_time() - started < 2


def test_a_rate_with_no_dot_is_a_number_and_text_like_it_stays_text():
    numbers = parse_yaml("[1e-4, 1E3, -2.5e3, +1e+2, -.5, {a: [3e-4]}]", "")
    assert numbers == [0.0001, 1000, -2500, 100, -0.5, {"a": [0.0003]}]
    texts = parse_yaml("['1e-4', 1e, e4, 1e4x]", "")
    assert texts == ["1e-4", "1e", "e4", "1e4x"] == parse_yaml(format_yaml(texts), "")
    # Earlier releases stored such text without quotes.
    assert read_stored(Path(write("a.yaml", "log: {wandb: 1e3}"))).values["log"]["wandb"] == "1e3"
