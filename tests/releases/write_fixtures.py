"""Have a release write the folders that the tests here open. This wrote 0.4.0/, from 5f3dbe8.

Run it in a new, empty folder, with a checkout of that release:

    PYTHONPATH=CHECKOUT/agents:CHECKOUT/tests python PATH/TO/write_fixtures.py
"""

import json
import os
import shutil
import sys
from pathlib import Path

import sonic_agents
from sonic_agents.cli.main import main
from sonic_agents.games.catalog import Level
from sonic_agents.games.hosted import open_emulator
from sonic_agents.games.store import put_state
from support.cartridges import put, treadmill
from support.own_code import BANDIT, PARTS

SONIC = "SonicTheHedgehog-Genesis"
SHORT = {"max_episode_steps": 12, "frame_size": [20, 20], "color": False, "stack": 1}
EVOLVING = {"workers": 1, "population": 4, "behaviour_times": [4, 8]}
REPLAY = {"batch_size": 4, "learning_starts": 16, "buffer_size": 48}
MODEL = {**REPLAY, "units": 4, "layers": 1, "decoder_channels": 1, "horizon": 2}
MODEL |= {"imagined_starts": 4, "sequence_length": 3, "decisions_per_update": 12}
PPO = {"n_steps": 8, "batch_size": 8, "n_opt_epochs": 1}
# An agent of each family, with the `train_params` that make it small. Most get a user's encoder,
# which has a hundredth of the weights of our smallest.
AGENTS = {
    "ppo": {**PPO, "cnn": "tiny", "n_envs": 2},
    "rainbow": {**REPLAY, "cnn": "tiny", "n_envs": 2, "atoms": 3},
    "actor-critic": {},
    "a3c": {"workers": 1, "n_steps": 4, "round_gradients": 4},
    "ga": {**EVOLVING, "cnn": "tiny", "virtual_batch": 4, "n_parents": 2, "elite_episodes": 1},
    "es": {**EVOLVING, "virtual_batch": 4},
    "cerl": {**EVOLVING, "gammas": [0.9], "rollouts": 1, **REPLAY},
    "reward-evolution": {**EVOLVING, **PPO, "population": 2, "rollouts": 1},
    "diayn": {"n_envs": 2, "skills": 2, **PPO},
    "dreamer": {**MODEL, "recurrent_size": 4, "latents": 2, "classes": 2},
    "mb-mpo": {**MODEL, "models": 2, "features": 4},
}


def run(*arguments):
    assert main([str(each) for each in arguments]) == 0, arguments


def settings(section, **values):
    pairs = (f"{section}.{key}={json.dumps(value)}" for key, value in values.items())
    return [word for pair in pairs for word in ("--set", pair)]


def write_runs():
    Path("parts.py").write_text(PARTS)
    # Over 1,000 levels are stored as a range, which takes a checkpoint of format 2.
    lists = {"ppo": "Dasher-Genesis/MeadowZone.Seed0-1000"}
    for agent, values in AGENTS.items():
        run(
            *("train", agent, "--games", lists.get(agent, "practice_easy.csv"), "--steps", 64),
            *("--run-dir", f"runs/{agent}", "--device", "cpu"),
            *settings("log", video=False, keep_checkpoints=0),
            *settings("env_params", **SHORT),
            *settings("train_params", **{"cnn": "parts:Plain", **values}),
        )


def write_sweep():
    Path("bandit.py").write_text(BANDIT)
    run(
        *("sweep", "bandit:SPEC", "--grid", "train_params.greed=0.2,0.9", "--run-dir", "sweep"),
        *("--games", "practice_easy.csv", "--eval-games", "Dasher-Genesis/DuneZone.Act3"),
        *("--steps", 30, "--eval-steps", 22, "--jobs", 1),
        *settings("env_params", max_episode_steps=10),
    )


def write_map():
    run(
        *("evaluate", "pathfinder", "--games", "practice_easy.csv", "--steps", 600),
        *("--run-dir", "mapped", *settings("env_params", max_episode_steps=200)),
    )


def write_store():
    """The start is saved from power-on, since Sonic's own states hold Sega's bytes."""
    three_lives, vertical_blank_on = put(0xFFFE12, 3), put(0xC00004, 0x8164, "w")
    allow_interrupts, wait = b"\x46\xfc\x20\x00", b"\x60\xfe"
    boot = three_lives + vertical_blank_on + allow_interrupts + wait
    Path("stand-in.md").write_bytes((treadmill(SONIC)[:0x300] + boot).ljust(0x400, b"\0"))
    run("roms", "import", "stand-in.md", "--as", SONIC)
    Path("stand-in.md").unlink()
    emulator = open_emulator(Level(SONIC, "PowerOn"))
    emulator.advance([0] * 10)
    put_state(SONIC, "Saved1", emulator.console_state())
    emulator.close()


def tidy():
    """Remove the pictures, which nothing reads back, and what describes the machine."""
    for pattern in ("*.html", "*.png", "*.mp4"):
        for path in Path().rglob(pattern):
            path.unlink()
    shutil.rmtree("__pycache__", ignore_errors=True)
    for path in (*Path().rglob("provenance.json"), *Path().rglob("evaluation.json")):
        record = json.loads(path.read_text().replace(f"{Path.cwd()}/", ""))
        record |= {name: "" for name in ("cpu", "platform") if name in record}
        path.write_text(json.dumps(record, indent=2) + "\n")


if __name__ == "__main__":
    print("Writing with", sonic_agents.__file__, file=sys.stderr)
    os.environ["SONIC_AGENTS_ROMS"] = "store"
    for write in (write_store, write_runs, write_sweep, write_map, tidy):
        write()
