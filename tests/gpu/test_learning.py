"""Each agent learns on a GPU what it learns on a CPU, and its checkpoints move between the two."""

import numpy as np
import pytest
import torch

from sonic_agents import registry
from sonic_agents.config.architectures import ARCHITECTURES
from sonic_agents.machine.device import place
from sonic_agents.networks.encoders import Encoder
from sonic_agents.runs.checkpoints import flatten, load_checkpoint
from support.runs import rows
from support.tiny_runs import TinyRuns

GPU = "cuda"
AGENTS = [
    *("ppo", "imitation", "alphazero", "rainbow", "actor-critic", "maml", "reptile", "cerl"),
    *("reward-evolution", "a3c", "diayn", "dads", "dreamer", "mb-mpo"),
]
OPTIONS = [
    ("ppo", {"policy": "lstm"}),
    ("ppo", {"nmixup": 1}),
    ("ppo", {"muon_gain": 3}),
    ("maml", {"policy": "lstm"}),
    ("rainbow", {"mixup_share": 0.5, "distributional": False, "noisy": False}),
]
CASES = [*((agent, {}) for agent in AGENTS), *OPTIONS]
each_case = pytest.mark.parametrize(("agent", "values"), CASES, ids=str)


@pytest.fixture
def runs(monkeypatch, no_workers, one_thread):
    return TinyRuns(monkeypatch)


@pytest.fixture
def same_draws(monkeypatch):
    """A GPU has random numbers of its own. Here it takes the CPU's."""
    multinomial, randn = torch.multinomial, torch.randn
    for owner in (torch, torch.Tensor):
        monkeypatch.setattr(
            owner, "multinomial", lambda x, *more: multinomial(x.cpu(), *more).to(x.device)
        )
    monkeypatch.setattr(torch, "randn", lambda *shape, device=None: randn(*shape).to(device))
    monkeypatch.setattr(torch, "rand_like", lambda x: torch.rand(x.shape).to(x.device))


def last(folder):
    return load_checkpoint(folder / "checkpoints/last.safetensors")


def allocations():
    return torch.cuda.memory_stats().get("allocation.all.allocated", 0)


def joined(folder, part):
    """As one vector, the last checkpoint's arrays whose names hold `part`."""
    arrays = sorted(flatten(last(folder).groups).items())
    return np.concatenate([[], *(array.ravel() for name, array in arrays if part in name)])


def test_every_agent_that_takes_a_device_is_here():
    trainers = [name for name in registry.SPECS if registry.find_agent(name).trains]
    ignoring = {"es", "ars", "ga", "random-search", "ns-es", "nsr-es"}
    assert set(trainers) - ignoring == set(AGENTS)


@each_case
def test_a_run_moves_between_devices_and_plays_on_both(runs, agent, values, caplog):
    small = runs.small(agent, **values) | {"train_params.precision": "auto"}
    steps, before = small["train_params.max_steps"], allocations()
    folder = runs.train(agent, small, device=GPU)
    assert allocations() > before
    for device in ("cpu", GPU):
        target = last(folder).description.steps + steps
        runs.train(agent, {}, device=device, steps=target, resume=True, run_dir=folder)
        assert last(folder).description.steps >= target
    for frozen in (False, True):
        playing = runs.small(agent, False, frozen=frozen, weights_path=str(folder))
        for device in ("auto", "cpu"):
            runs.play(agent, playing | {"train_params.device": device})
    assert "made no update" not in caplog.text


@each_case
def test_both_devices_make_the_same_updates(runs, agent, values, same_draws, monkeypatch):
    monkeypatch.setattr(torch.backends.cudnn, "allow_tf32", False)
    small = runs.small(agent, **values)
    cpu, gpu = (runs.train(agent, small, device=device) for device in ("cpu", GPU))
    # Adam's moments are the gradients' own. Its step magnifies the error of one that is near 0.
    for part, tolerance in (("exp_avg", 1e-3), ("weights/", 1e-2)):
        found, expected = joined(gpu, part), joined(cpu, part)
        assert np.linalg.norm(found - expected) <= tolerance * np.linalg.norm(expected), part
    found, expected = (rows(folder / "progress.csv")[-1] for folder in (gpu, cpu))
    losses = [name for name in expected if name.endswith("loss") and expected[name]]
    for name in losses:
        assert float(found[name]) == pytest.approx(float(expected[name]), rel=1e-3, abs=1e-5), name


@pytest.mark.parametrize("name", ARCHITECTURES)
@pytest.mark.parametrize(("bfloat16", "tolerance"), [(False, 2e-3), (True, 3e-2)])
def test_an_encoder_gives_the_cpus_features(name, bfloat16, tolerance):
    """With torch's defaults, by which a GPU's float32 convolutions round their inputs to TF32."""
    torch.manual_seed(0)
    frames = torch.randint(256, (64, 84, 84, 6), dtype=torch.uint8)
    cpu, gpu = (Encoder(name, frames.shape[1:], half) for half in (False, bfloat16))
    gpu.load_state_dict(cpu.state_dict())
    place(gpu, torch.device(GPU))
    found, expected = gpu(frames.to(GPU)).cpu(), cpu(frames)
    assert (found - expected).norm() < tolerance * expected.norm()
