import json
import re
from pathlib import Path

import psutil
import pytest
import yaml

from sonic_agents.algorithms.evolution.agent import SeedBreeder
from sonic_agents.games.level_lists import read_levels
from sonic_agents.runs.checkpoints import load_checkpoint
from sonic_agents.runs.generations import Generations
from support.configs import configured, write
from support.fleet import Relay, free_port
from support.runs import EVOLVE, rows, same, settings, start, wait_for

pytestmark = pytest.mark.usefixtures("one_thread")


def last(name):
    return load_checkpoint(Path(name, "checkpoints/last.safetensors"))


def generations(name):
    records = Generations(Path(name))
    return [records.read(number) for number in records.numbers()]


@pytest.mark.parametrize("agent", ["ars", "ga", "nsr-es", "reward-evolution"])
@pytest.mark.usefixtures("no_workers")
def test_a_resume_changes_nothing(cli, agent):
    train = ("train", agent, *EVOLVE[agent], "--run-dir")
    assert cli(*train, "rough", "--steps", 250)[0] == 0
    steps = generations("rough")[-1].steps + 100
    assert cli("train", agent, "--resume", "--run-dir", "rough", "--steps", steps)[0] == 0
    assert cli(*train, "calm", "--steps", steps)[0] == 0
    assert_same_runs("rough", "calm")


def assert_same_runs(first, second):
    for group in ("weights", "search"):
        assert same(last(first).group(group), last(second).group(group))
    assert generations(first) == generations(second)
    assert Path(first, "episodes.csv").read_text() == Path(second, "episodes.csv").read_text()


@pytest.mark.torch_in_children
def test_losing_a_worker_and_being_killed_change_nothing(cli, request):
    agent = "es"  # Every evolutionary agent has the same loop and the same pool.
    train = ("train", agent, *EVOLVE[agent], "--run-dir")
    with start(*train, "rough", "--steps", "1M", "--workers", 1, *settings(save_interval=2)) as run:
        wait_for(lambda: len(generations("rough")) >= 1)
        psutil.Process(run.pid).children()[0].kill()
        wait_for(lambda: len(generations("rough")) >= 4)
        run.kill()
        assert "ended by a signal" in run.communicate()[1]
    steps = generations("rough")[-1].steps + 100
    assert cli(*train, "calm", "--steps", steps, "--workers", 2)[0] == 0
    request.getfixturevalue("no_workers")
    assert cli("train", agent, "--resume", "--run-dir", "rough", "--steps", steps)[0] == 0
    assert_same_runs("rough", "calm")


@pytest.mark.parametrize(
    ("agent", "forbidden"),
    [
        ("ns-es", {"n_parents": 5}),
        ("random-search", {"cnn": "small"}),
        ("cerl", {"gammas": "[0.1]"}),
        ("reward-evolution", {"term_limits": "{x: 1}"}),
    ],
)
@pytest.mark.usefixtures("no_workers", "no_jobs")
def test_train_resume_evaluate_and_record(cli, agent, forbidden):
    second = ("--eval-games", "Dasher-Genesis/DuneZone.Act3")
    code, _, err = cli("train", agent, *EVOLVE[agent], *second, "--steps", 200, "--run-dir", "run")
    assert code == 0, err
    before = len(generations("run"))
    assert cli("train", agent, "--resume", "--run-dir", "run", *settings(**forbidden))[0] == 2
    assert cli("train", agent, "--resume", "--steps", 500, "--run-dir", "run")[0] == 0
    history = generations("run")
    assert [g.number for g in history] == list(range(len(history))) and len(history) > before
    assert history[-1].steps == last("run").description.steps
    assert len({i.level for g in history for i in g.individuals}) > 1

    index, best = max(enumerate(history[-1].individuals), key=lambda pair: pair[1].score)
    which = f"{history[-1].number}:{index}"
    out = cli("record", "--run-dir", "run", "--individual", which, "--out", "one.bk2")[1]
    assert best.score > 1 and f"{best.level}," in out and f"score {best.score:,.1f}\n" in out

    saved = ("--checkpoint", "run/checkpoints/last.safetensors")
    short = settings("env_params", max_episode_steps=8)
    code, _, err = cli(
        "evaluate",
        agent,
        *saved,
        *short,
        "--games",
        "practice_easy",
        "--steps",
        40,
        "--run-dir",
        "out",
    )
    assert (code, rows(Path("out/scores.csv"))[0]["episodes"]) == (0, "4"), err
    assert cli("record", *saved, *short, "--out", "a.bk2")[0] == 0


@pytest.mark.usefixtures("no_workers")
def test_over_pyro_a_generation_is_one_parent_and_seeds(cli, fleet):
    relay = Relay(port := free_port())
    fleet.worker("--port", port, "--nat-port", relay.port)
    train = ("train", "es", *EVOLVE["es"], "--steps", 300, "--run-dir")
    assert cli(*train, "remote", "--workers", fleet.url)[0] == cli(*train, "local")[0] == 0
    assert same(last("remote").group("weights"), last("local").group("weights"))
    history = generations("remote")
    for generation in history:
        parent = Generations(Path("remote")).arrays(generation.number)["parent"]
        assert relay.sent.count(parent.tobytes()) == 1
        places = [
            (each.level, each.seed) for each in generation.individuals if each.role == "offspring"
        ]
        assert places[::2] == places[1::2] and len(set(places)) == len(places) // 2
    assert len(history) > 2

    start = ("--checkpoint", "local/checkpoints/last.safetensors", "--steps", 1, "--run-dir", "ga")
    assert cli("train", "ga", *EVOLVE["ga"], *start)[0] == 0
    assert (
        Generations(Path("ga")).arrays(0)["parent"] == last("local").group("weights")["vector"]
    ).all()
    for which, message in {
        "0:99": "individuals 0 to",
        "9:0": "They are 0 to 0",
        "x": "as in 12:3",
    }.items():
        assert message in cli("record", "--run-dir", "ga", "--individual", which, "-o", "a.gif")[2]


def file_2018(config=(), **more):
    values = {
        "calc_obstat_prob": 0.0,
        "episodes_per_batch": 1000,
        "eval_prob": 0.1,
        "l2coeff": 0.004,
    }
    values |= {"noise_stdev": 0.02, "snapshot_freq": 10, "timesteps_per_batch": 10000}
    values |= {"return_proc_mode": "centered_rank", "episode_cutoff_mode": 5000, **dict(config)}
    document = {"config": values, "env_id": "GreenHillZone.Act2", **more}
    return write("old.json", json.dumps(document, indent="\t"))


NSR_2018 = {
    "algo_type": "nsr",
    "novelty_search": {
        "k": 9,
        "population_size": 4,
        "num_rollouts": 2,
        "selection_method": "round_robin",
    },
    "optimizer": {"args": {"stepsize": 0.03}, "type": "sgd"},
    "policy": {"args": {}, "type": "ESAtariPolicy"},
}
GA_2018 = {"population_size": 10, "num_elites": 2}
GA_2018["policy"] = {"args": {"nonlin_type": "elu"}, "type": "GAAtariPolicy"}


def test_2018s_files_mean_what_they_meant(cli):
    _, out, err = cli("config", "nsr-es", "--config", file_2018(**NSR_2018))
    train, env, _ = yaml.safe_load(out).values()
    expected = {
        "population": 1000,
        "eval_prob": 0.1,
        "weight_decay": 0.004,
        "sigma": 0.02,
        "lr": 0.03,
    }
    expected |= {
        "neighbours": 9,
        "n_parents": 4,
        "behaviour_episodes": 2,
        "selection": "round_robin",
    }
    expected |= {"optimizer": "sgd", "virtual_batch": 128, "stall_steps": 0, "save_interval": 10}
    assert {key: train[key] for key in expected} == expected
    assert ("come from evolution_2018.yaml" in err, err.count("\n")) == (True, 1)
    assert env["game_states"] == "SonicTheHedgehog-Genesis/GreenHillZone.Act2"
    assert (env["max_episode_steps"], env["frame_size"], env["stack"]) == (4500, [84, 84], 4)

    train = yaml.safe_load(cli("config", "ga", "--config", file_2018(**GA_2018))[1])["train_params"]
    assert [train[k] for k in ("n_parents", "elites", "activation", "virtual_batch")] == [
        10,
        2,
        "elu",
        0,
    ]
    for agent in ("es", "ars", "ns-es", "ga", "random-search"):
        code, _, err = cli("config", agent, "--config", file_2018(**NSR_2018))
        assert (code, f"the command line wins: {agent}" in err) == (0, True)


@pytest.mark.usefixtures("no_workers")
def test_a_2018_file_trains(cli, stand_ins):
    old = file_2018({"episodes_per_batch": 2, "episode_cutoff_mode": 40}, **NSR_2018)
    assert cli("train", "nsr-es", "--config", old, "--steps", 200, "--run-dir", "run")[0] == 0
    assert [(r["state"], r["length"]) for r in rows(Path("run/episodes.csv"))] == [
        ("GreenHillZone.Act2", "40")
    ] * 4


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (lambda: ["--config", file_2018({"noise_stdv": 1})], "old.json: .*mean config.noise_stdev"),
        (
            lambda: ["--config", file_2018({"calc_obstat_prob": 0.5})],
            "calc_obstat_prob should be 0",
        ),
        (lambda: ["--config", file_2018(algo_type=["ns"])], "should be ns or nsr"),
        (lambda: settings("env_params", death_cost=1), "takes no exp_type, weight or cost"),
        (lambda: settings(population=7), "mirrored pairs"),
        (lambda: settings(elites=1), "unknown key"),
        (lambda: settings("env_params", exp_type="x", exp_const=1), "takes no exp_type"),
        (
            lambda: [*settings(cnn="nature"), *settings("env_params", frame_size="[224,320]")],
            "at most",
        ),
    ],
)
def test_mistakes(cli, arguments, message):
    code, _, err = cli("train", "es", *arguments())
    assert (code, Path("runs").exists()) == (2, False) and re.search(message, err), err


def test_the_reference_episodes_count_the_games_steps_when_actions_repeat():
    config = configured("es", {"action_repeat": 4, "max_episode_steps": 8}, virtual_batch=20)
    breeder = SeedBreeder(config)
    assert breeder.find_reference(config, read_levels("practice_easy")) == 11 * 8
    assert len(breeder.reference) == 20
