import itertools
from statistics import fmean

import numpy as np
import pytest
from stable_baselines3.common.vec_env import DummyVecEnv

from sonic_agents import registry
from sonic_agents.agent import Transition
from sonic_agents.algorithms.skills.learner import SkillLearner
from sonic_agents.envs.wrappers import wrap
from sonic_agents.loops.agent_factory import make_agent
from sonic_agents.loops.episode import play_episode
from support.configs import configured
from support.runs import same
from support.toys import Plane

pytestmark = pytest.mark.usefixtures("one_thread")
ENV = {"frame_size": [16, 16], "color": False, "stack": 1, "action_repeat": 1}
ENV |= {"actions": ["LEFT", "RIGHT", "UP", "DOWN"]}
SMALL = {"cnn": "openai1", "skills": 3, "n_envs": 8, "n_steps": 16, "batch_size": 64}
SMALL |= {"skill_decisions": 16, "turn_decisions": 4, "gamma": 0.7, "precision": "float32"}


def trained(name, updates, seed=0, pay=0, **params):
    config = configured(name, ENV, **SMALL | params)
    envs = DummyVecEnv([lambda: wrap(Plane(pay), config.env_params)] * config.train_params.n_envs)
    learner = SkillLearner(envs, config, seed)
    learner.ppo.reset_envs()
    return learner, [learner.update() for _ in range(updates)]


def player(name, learner, pay=0, **params):
    config = configured(name, ENV, **SMALL | params)
    agent = make_agent(registry.find_agent(name), config, seed=0)
    agent.set_state(learner.get_state())
    return agent, wrap(Plane(pay), config.env_params)


def ends(name, learner):
    """Each skill's mean last place."""
    places = np.zeros((3, 2))
    for skill in range(3):
        agent, env = player(name, learner, skill=skill)
        for _ in range(5):
            play_episode(agent, env)
            places[skill] += np.divide([env.unwrapped.x, env.unwrapped.y], 5)
    return places


def before_and_after_choosing(name, learner, **params):
    agent, env = player(name, learner, pay=-10, **params)
    before = fmean(play_episode(agent, env).score for _ in range(3))
    scores = [play_episode(agent, env, observe=agent.observe).score for _ in range(8)]
    return before, fmean(scores[-4:])


def least_distance(places):
    return min(np.linalg.norm(a - b) for a, b in itertools.combinations(places, 2))


@pytest.mark.parametrize("name", ["diayn", "dads"])
@pytest.mark.parametrize("seeds", [1, pytest.param(3, marks=pytest.mark.slow)])
def test_skills_end_far_apart_and_the_reward_then_chooses_among_them(name, seeds):
    distances, figures, greedy = [], [], []
    for seed in range(seeds):
        learner, history = trained(name, 25, seed)
        places = ends(name, learner)
        distances.append(least_distance(places))
        figures.append(history[-1])
        assert places[player(name, learner)[0].order[0], 0] > places[:, 0].max() - 4

        # Where going left pays, it learns to leave the skill that it starts with.
        before, learnt = before_and_after_choosing(name, learner, greedy=False)
        assert before < learnt > -10 * places[:, 0].min() - 40
        # A skill that goes left by mixing two actions may stay put when it takes only one.
        before, learnt = before_and_after_choosing(name, learner)
        assert before < learnt >= 0
        greedy.append(learnt)
    if seeds > 1:  # Standing still earns 0, and always going left 160.
        assert fmean(greedy) > 40
    # A random walk ends 4 from its start, and the mean of five such ends less than 2.
    assert fmean(distances) > 10 and least_distance(ends(name, trained(name, 0)[0])) < 4
    if name == "diayn":
        assert fmean(each["accuracy"] for each in figures) > 0.7  # By chance, a third.
    else:
        assert all(each["model_error"] < each["no_change_error"] / 2 for each in figures)


@pytest.mark.parametrize("name", ["diayn", "dads"])
def test_the_games_reward_changes_nothing_and_each_option_does(name):
    def weights(**change):
        return trained(name, 2, **{"n_envs": 2, "batch_size": 32, **change})[0].get_state()[
            "weights"
        ]

    plain = weights()
    assert same(plain, weights(pay=100))
    changes = {"skill_decisions": 3, "turn_decisions": 2, "position": "x", "model_lr": 0}
    for key, value in changes.items():
        assert not same(plain, weights(**{key: value})), key


def test_a_game_without_the_variables_gets_one_warning(caplog):
    trained("diayn", 1, position=["x", "altitude"])
    assert caplog.text.count("no variable altitude") == 1


@pytest.mark.parametrize(("width", "places"), [(1000, 1), (1, 4)])
def test_a_place_is_a_stretch_of_the_reward_and_a_turn_is_so_many_decisions(width, places):
    agent, env = player(
        "dads", trained("dads", 0)[0], pay=10, place_width=width, choice_decisions=4
    )
    agent.policy.action_net.bias.data[1] = 99
    play_episode(agent, env, observe=agent.observe)
    state = agent.get_state()["chooser"]
    assert (len(state) - 1, state["skills"].sum(1).tolist()) == (places, [4, 160])


def test_a_choice_answers_for_a_death_only_within_its_goal():
    def first_value(goal):
        agent, env = player("dads", learner, goal_reward=goal, choice_decisions=1)
        frame = env.reset()[0]
        for dies in (False, False, True):
            agent.observe(Transition(frame, agent.act(frame), 100.0, frame, dies, False))
        return agent.chooser.values(0)[agent.order[0]]

    learner = trained("dads", 0)[0]
    assert [first_value(200), first_value(400)] == pytest.approx([0.95**2, 0.95**4 / 2])


def test_it_takes_the_likeliest_action_until_it_is_stuck():
    def kinds_of_action(**params):
        agent, env = player("dads", learner, **params)
        agent.policy.action_net.bias.data[1] = 0.5
        frame, actions = env.reset()[0], []
        for _ in range(64):
            actions.append(agent.act(frame))
            agent.observe(Transition(frame, actions[-1], 0.0, frame, False, False))
        return len(set(actions[:32])), len(set(actions[32:]))

    learner = trained("dads", 0)[0]
    assert kinds_of_action() == (1, 4)
    for change in ({"greedy": False}, {"frozen": True}, {"skill": 0}):
        assert kinds_of_action(**change) == (4, 4)
