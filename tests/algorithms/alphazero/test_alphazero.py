from pathlib import Path

import numpy as np
import pytest

import sonic_agents
from sonic_agents.algorithms.alphazero.agent import Buffer
from sonic_agents.algorithms.alphazero.self_play import EmulatorModel
from sonic_agents.algorithms.alphazero.tree import Node, Search, lambda_returns, softmax
from sonic_agents.config.env import EnvParams
from sonic_agents.envs.wrappers import wrap
from sonic_agents.ppo.student import Examples
from sonic_agents.runs.checkpoints import load_checkpoint
from support.runs import rows, same, settings

pytestmark = pytest.mark.usefixtures("one_thread")


def search_on(rewards, actions, simulations, considered=9, value_scale=0.1):
    """A search, the root of a tree that pays `rewards[path]`, and the list of its expansions."""
    expanded = []

    def expand(node, action):
        expanded.append(path := (*node.state, action))
        return Node(path, np.zeros(actions), 0.0, rewards.get(path, 0.0), len(path) == 2)

    root = Node((), np.zeros(actions), 0.0)
    return Search(expand, 0.5, simulations, considered, value_scale), root, expanded


def test_values_and_the_improved_policy_by_hand():
    node = Node(None, np.log([0.6, 0.2, 0.2]), value=1.0)
    node.visits[:], node.totals[:] = [2, 1, 0], [8, 0, 0]
    # The tried actions' means are 4 and 0, which the prior weighs to 3. So (1 + 3 * 3) / (1 + 3).
    assert node.q_values == pytest.approx([4, 0, 2.5])
    search = search_on({}, 3, 2, value_scale=1 / 52)[0]
    weights = np.array([0.6, 0.2, 0.2]) * np.exp([1, 0, 2.5 / 4])
    assert search.improved_policy(node) == pytest.approx(weights / weights.sum())
    # G_1 = 2 + 0.5 * 8, and G_0 = 1 + 0.5 * (0.75 * 2 + 0.25 * 6).
    assert lambda_returns([1, 2], [2, 8], gamma=0.5, lam=0.25).tolist() == [2.5, 6]


@pytest.mark.parametrize(
    ("simulations", "considered", "visits"),
    [(16, 4, [2, 2, 6, 6]), (6, 2, [0, 0, 3, 3]), (3, 4, [0, 1, 1, 1])],
)
def test_sequential_halving_spends_its_simulations_on_the_better_half(
    simulations, considered, visits
):
    search, root, _ = search_on(
        {(0,): 1.0, (1,): 2.0, (2,): 3.0, (3,): 4.0}, 4, simulations, considered, 9
    )
    action = search.choose(root, np.random.default_rng(0)).action
    assert sorted(root.visits) == visits and action == root.visits.nonzero()[0].max()


def test_enough_simulations_find_a_reward_that_lies_two_actions_deep():
    rewards, chosen = {(0,): 1.0, (1, 1): 20.0}, {}
    for simulations in (2, 12):
        trees = [search_on(rewards, 2, simulations, value_scale=1) for _ in range(10)]
        choices = [
            search.choose(root, np.random.default_rng(n))
            for n, (search, root, _) in enumerate(trees)
        ]
        chosen[simulations] = {(choice.action, choice.policy.argmax()) for choice in choices}
        assert all(len(set(expanded)) == len(expanded) for *_, expanded in trees)
    assert chosen == {2: {(0, 0)}, 12: {(1, 1)}}


def test_a_branch_of_the_model_is_the_game_as_it_would_have_gone():
    params, path = EnvParams(frame_size=(36, 36), action_repeat=2), [1, 1, 0, 1]
    with wrap(sonic_agents.make_env("Dasher-Genesis"), params) as env:
        env.reset(seed=3)
        expected = [env.step(action)[:2] for action in path]
        model = EmulatorModel(env, lambda _: (softmax(np.zeros(7)), 0.0))
        node = model.root(3)
        for action, (observation, reward) in zip(path, expected, strict=True):
            model.expand(model.expand(node, 6), 1)
            node = model.expand(node, action)
            assert (node.state.observation == observation).all() and node.reward == reward
    assert model.steps == 3 * 2 * len(path)


def test_the_buffer_keeps_the_latest():
    buffer = Buffer(3, (1,), 1)
    for first, kept in ((0, [0, 1]), (2, [1, 2, 3])):
        numbers = np.arange(first, first + 2)
        buffer.add(Examples(numbers[:, None], numbers[:, None], numbers))
        assert all(sorted(column.ravel()) == kept for column in buffer.examples)


SMALL = [
    *("--games", "practice_easy", "--device", "cpu", "--set", "log.video=false"),
    *settings(
        "env_params", max_episode_steps=12, frame_size="[36,36]", actions="[LEFT,DOWN,RIGHT]"
    ),
    *settings("env_params", reward_scale=0.1),
    *settings(batch_size=16, lr=0.002),
]


@pytest.mark.usefixtures("no_workers")
def test_the_network_alone_learns_to_run_right(cli):
    assert cli("train", "alphazero", *SMALL, "--steps", 1200, "--run-dir", "run")[0] == 0
    agent, pressed = sonic_agents.load_agent("run"), []
    with sonic_agents.make_env("Dasher-Genesis", max_episode_steps=12) as env:
        for _ in range(8):
            frame, _ = env.reset()
            agent.reset()
            for _ in range(12):
                frame = env.step(buttons := agent.act(frame))[0]
                pressed.append(buttons[7])
    assert np.mean(pressed) > 0.7  # By chance, a third.
    played = sum(int(row["length"]) for row in rows(Path("run/episodes.csv")))
    assert 1200 <= load_checkpoint(Path("run")).description.steps > 3 * played


def test_workers_change_nothing_and_it_resumes_and_plays(cli, request):
    train = ("train", "alphazero", *SMALL, "--steps", 1)
    assert cli(*train, "--workers", 2, "--run-dir", "a")[0] == 0
    request.getfixturevalue("no_workers")
    assert cli(*train, "--run-dir", "b")[0] == 0
    assert cli(*train, *settings(replay_ratio=1), "--run-dir", "c")[0] == 0
    a, b, c = (load_checkpoint(Path(name)) for name in "abc")
    assert same(a.group("weights"), b.group("weights"))
    assert [int(each.group("adam")["value_net.bias/step"]) for each in (b, c)] == [6, 1]
    assert (
        cli("train", "alphazero", "--resume", "--run-dir", "b", "--steps", b.description.steps + 1)[
            0
        ]
        == 0
    )
    assert len(rows(Path("b/episodes.csv"))) == 4
    code, out, _ = cli(
        "record", "--checkpoint", "b", "--set", "env_params.max_episode_steps=8", "-o", "a.bk2"
    )
    assert (code, "MeadowZone.Act1, 0.5 s" in out) == (0, True)
