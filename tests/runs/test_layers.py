import re
import shutil
from pathlib import Path

import pytest
import yaml

from sonic_agents import registry
from sonic_agents.machine import bundled
from support.configs import BASE, TEST, TRAIN, write


@pytest.fixture
def config(cli):
    def run(*arguments):
        code, out, err = cli("config", "ppo", *arguments)
        assert code == 0, err
        return yaml.safe_load(out)

    return run


def test_2018s_files_give_the_2018_run_whatever_the_default_says(config):
    base, train, test = write("a.yaml", BASE), write("b.yaml", TRAIN), write("c.yaml", TEST)
    recipe = config("--config", "ppo_2018.yaml")
    assert recipe["env_params"]["game_states"] == "train_large.csv"
    assert config("--config", base, train, "--games", "train_large.csv") == recipe
    assert config("--config", train, "--games", "train_large.csv") == recipe
    for files in ([base], [base, test], [test]):
        found = config("--config", *files)
        params, env = found["train_params"], found["env_params"]
        assert (env["frame_size"], env["reward_scale"], len(env["actions"])) == ([84, 84], 0.01, 7)
        assert (params["batch_size"], params["lr_schedule"], params["clip_value"]) == (
            4500,
            "constant",
            True,
        )
        assert params["cnn"] == ("nature" if test in files else "openai1")


def test_layers_apply_in_order_over_the_default(config):
    first = write("a.yaml", "train_params: {lr: 1e-3, gamma: 0.5, lam: 0.5, seed: 1}\nlog:\n")
    second = write("b.yaml", "train_params: {gamma: 0.6, lam: 0.6}")
    expected = config()
    expected["train_params"] |= {
        "lr": 0.001,
        "gamma": 0.6,
        "lam": 0.7,
        "seed": 3,
        "max_steps": 1500,
    }
    sets = ("--set", "train_params.lam=0.7", "--set", "train_params.seed=2")
    assert config("--seed", 3, *sets, "--config", first, second, "--steps", "1.5k") == expected


def test_a_resolved_config_reads_back_the_same(config, cli):
    text = cli("config", "ppo", "--set", "env_params.actions=[NOOP, RIGHT+B]")[1]
    assert config("--config", write("a.yaml", text)) == yaml.safe_load(text)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_file_from_a_windows_editor(config, encoding):
    text = "# réglages\r\nenv_params:\r\n\texp_type: x\r\n\texp_const: 5e-3\r\n"
    found = config("--config", write("a.yaml", text.encode(encoding)))["env_params"]
    assert (found["exp_type"], found["exp_const"]) == (["x"], [0.005])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32"])
@pytest.mark.parametrize("text", ["{}", "# é\n", "# 🙂\n"])
def test_a_file_of_a_few_characters(config, text, encoding):
    assert config("--config", write("a.yaml", text.encode(encoding))) == config()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_two_files_that_were_joined(config, encoding, ending):
    text = "train_params:\n  lr: 0.5\n\ufeffenv_params:\n  stack: 3\n\x1a".replace("\n", ending)
    found = config("--config", write("a.yaml", text.encode(encoding)))
    assert (found["train_params"]["lr"], found["env_params"]["stack"]) == (0.5, 3)


def test_a_list_beside_the_config_is_found(config):
    name = write("there/a.yaml", "env_params: {game_states: mine.csv}")
    shutil.copy(bundled.GAME_LISTS / "all.csv", "there/mine.csv")
    assert config("--config", name)["env_params"]["game_states"] == "there/mine.csv"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("train_params: {n_stpes: 1}", "a.yaml: unknown key .* Did you mean train_params.n_steps"),
        ("train_params: {stack: 1}", "Did you mean env_params.stack"),
        ("train_param: {lr: 1}", "Did you mean train_params"),
        ("lr: 1", "Did you mean train_params.lr"),
        ("train_params: {lr: -1}", "a.yaml: train_params.lr is -1: should be greater"),
        ("train_params: {lr: .nan}", "finite"),
        ("train_params: {n_envs: true}", "should be a number"),
        ("train_params: {n_envs: 1.5}", "integer"),
        (
            "train_params: {cnn: natrue}",
            "'nature', 'openai1', 'openai2', 'sharp', 'small' or 'tiny'",
        ),
        ("train_params: {device: gpu}", "auto, cpu, cuda"),
        ("train_params: {policy: lstm, nmixup: 1}", "needs nmixup: 0"),
        ("train_params: {n_steps: 1e12}", "GiB"),
        ("env_params: {frame_size: [8, 8]}", "too small for the compact network"),
        ("env_params: {exp_type: [x, obs], exp_const: 1}", "one constant for each"),
        ("env_params: {actions: [FIRE, B]}", "no button FIRE"),
        ("env_params: {socket_dir: tmp/sock}", "not for training"),
        ("train_params: {weights_path: none.pkl}", "no checkpoint file none.pkl"),
        ("train_params:\n  lr: 1\n  lr: 2", "line 3: .* lr is set twice"),
        ("train_params:\n  lr: [1\n", "line 3: not valid YAML"),
        ("train_params: !!python/object/apply:os.getcwd []", "not valid YAML"),
        ("train_params: 3", "should hold indented lines"),
        ("- a", "should hold the sections"),
        pytest.param("#" * 70000, "over the limit", id="huge"),
    ],
)
def test_a_bad_config_is_refused_before_anything_starts(cli, text, message):
    code, out, err = cli("train", "ppo", "--config", write("a.yaml", text), "--steps", 2)
    assert (code, out, Path("runs").exists()) == (2, "", False)
    assert re.search(message, err), err


def test_every_key_of_every_preset_is_some_agents():
    """A preset's keys that an agent lacks are passed over, which would hide a misspelling."""
    configs = [registry.find_agent(name).config for name in registry.SPECS]
    known = {
        (name, key)
        for config in configs
        for name, section in config.model_fields.items()
        for key in section.annotation.model_fields
    }
    for path in bundled.CONFIGS.iterdir():
        preset = yaml.safe_load(path.read_text())
        assert {(name, key) for name, keys in preset.items() for key in keys} <= known, path


@pytest.mark.parametrize(("agent", "place"), [("es", "env_id"), ("bandit:SPEC", "agent_params")])
def test_aliases_that_expand_without_bound_are_refused(cli, own_code, agent, place):
    lists = ["&a0 [x]", *(f"&a{n + 1} [{', '.join([f'*a{n}'] * 9)}]" for n in range(30))]
    for value in (f"[{', '.join(lists)}]", "&a [*a]"):
        text = f"config: {{}}\n{place}:\n  key: {value}\n"
        code, _, err = cli("config", agent, "--config", write("a.yaml", text))
        assert (code, "line 3" in err, "aliases expand" in err) == (2, True, True)


def test_a_plain_alias_is_read(config):
    text = "train_params: {gamma: &same 0.5, lam: *same}"
    assert config("--config", write("a.yaml", text))["train_params"]["lam"] == 0.5


def test_a_file_that_selects_another_preset_says_so(cli):
    for text in (TRAIN, BASE, TEST):
        assert (
            "come from ppo_2018.yaml" in cli("config", "ppo", "--config", write("a.yaml", text))[2]
        )
    whole = write("whole.yaml", cli("config", "ppo")[1])
    for name in (whole, "ppo_2018.yaml", write("b.yaml", "train_params: {cnn: nature}")):
        assert cli("config", "ppo", "--config", name)[2] == ""


@pytest.mark.parametrize(("limit", "steps"), [("5000", 4500), ("5000.0", 4500), ("3e2", 300)])
def test_json_is_read_as_json(cli, limit, steps):
    keys = f'"episode_cutoff_mode": {limit}, "calc_obstat_prob": 0E-01'
    text = '{"config": {' + keys + '}, "policy": {}}'
    code, out, err = cli("config", "es", "--config", write("a.json", text))
    assert (code, "evolution_2018.yaml" in err) == (0, True), err
    assert yaml.safe_load(out)["env_params"]["max_episode_steps"] == steps
