"""DIAYN (Eysenbach et al. 2019) and DADS (Sharma et al. 2020), which differ only in `models.py`.

torch is imported only when it is needed, since pathfinder asks for these specs without it.
"""

from dataclasses import replace

from sonic_agents.agent import Agent, AgentSpec, MemoryNeeds, Setup
from sonic_agents.envs.pool import EnvPool
from sonic_agents.loops.training import train_until_done
from sonic_agents.ppo.agent import rollout_memory
from sonic_agents.runs.run import Run
from sonic_agents.skills.config import DadsConfig, DiaynConfig, SkillConfig


def make(config: SkillConfig, setup: Setup) -> Agent:
    from sonic_agents.skills.player import SkillPlayer

    return SkillPlayer(config, setup)


def train(config: SkillConfig, run: Run) -> None:
    from sonic_agents.ppo.vec_env import PoolVecEnv
    from sonic_agents.skills.learner import SkillLearner

    size = config.train_params.n_envs
    with EnvPool(run.levels, config.env_params, size, {"variables": True}) as pool:
        learner = SkillLearner(PoolVecEnv(pool, run.advance), config, run.seed)
        learner.ppo.between_chunks = run.stop_request.check
        learner.ppo.reset_envs()
        train_until_done(
            run, lambda: learner.update(config.rollout_steps(run.steps_left), run.progress), learner
        )


def memory(config: SkillConfig, training: bool) -> MemoryNeeds:
    return rollout_memory(config, config.train_params.n_envs) if training else MemoryNeeds()


def each_skill(config: SkillConfig) -> dict[str, SkillConfig]:
    params = config.train_params
    numbers = range(params.skills) if params.skill is None else ()
    return {f"skill {n}": config.changed("train_params", skill=n) for n in numbers}


DIAYN = AgentSpec(
    make, DiaynConfig, train=train, memory=memory, family="skills", variants=each_skill
)
DADS = replace(DIAYN, config=DadsConfig)
