"""DIAYN (Eysenbach et al. 2019) and DADS (Sharma et al. 2020), which differ only in `models.py`.

torch is imported only when it is needed, since pathfinder asks for these specs without it.
"""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from sonic_agents.agent import AgentSpec, Figures, MemoryNeeds, Player, Setup
from sonic_agents.algorithms.skills.config import DadsConfig, DiaynConfig, SkillConfig
from sonic_agents.envs.pool import EnvPool
from sonic_agents.loops.training import run_trainer
from sonic_agents.ppo.agent import rollout_memory
from sonic_agents.runs.run import Run

if TYPE_CHECKING:
    from sonic_agents.algorithms.skills.learner import SkillLearner


def make(config: SkillConfig, setup: Setup) -> Player:
    from sonic_agents.algorithms.skills.player import SkillPlayer

    return SkillPlayer(config, setup)


@dataclass
class SkillTrainer:
    config: SkillConfig
    run: Run
    state: "SkillLearner"

    def update(self) -> Figures:
        return self.state.update(self.config.rollout_steps(self.run.steps_left), self.run.progress)


def train(config: SkillConfig, run: Run) -> None:
    from sonic_agents.algorithms.skills.learner import SkillLearner
    from sonic_agents.vector.pool_vec_env import PoolVecEnv

    size = config.train_params.n_envs
    with EnvPool(run.levels, config.env_params, size, {"variables": True}) as pool:
        learner = SkillLearner(PoolVecEnv(pool, run.advance), config, run.seed)
        learner.ppo.between_chunks = run.stop_request.check
        learner.ppo.reset_envs()
        run_trainer(run, SkillTrainer(config, run, learner))


def memory(config: SkillConfig, training: bool) -> MemoryNeeds:
    return rollout_memory(config, config.train_params.n_envs) if training else MemoryNeeds()


def each_skill(config: SkillConfig) -> dict[str, SkillConfig]:
    params = config.train_params
    numbers = range(params.skills) if params.skill is None else ()
    return {f"skill {n}": config.changed("train_params", skill=n) for n in numbers}


DIAYN = AgentSpec(
    make,
    DiaynConfig,
    train=train,
    memory=memory,
    family="skills",
    variants=each_skill,
    kind="learner",
)
DADS = replace(DIAYN, config=DadsConfig)
