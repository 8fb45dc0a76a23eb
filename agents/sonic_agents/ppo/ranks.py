"""PPO under `torchrun`: each rank has its own emulators, and all average their gradients.

Rank 0 alone has the run folder. The others get all that they need from it, as JSON and safetensors,
so they share no disk with it and nothing is pickled.
"""

import hashlib
import json
import logging
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta
from typing import Any

import numpy as np
import safetensors.numpy
import torch
from torch import distributed, nn

from sonic_agents.agent import Figures
from sonic_agents.envs.pool import EnvPool, Episode
from sonic_agents.errors import RunError
from sonic_agents.games.catalog import Level
from sonic_agents.loops.training import run_trainer
from sonic_agents.machine.gpus import rank_device
from sonic_agents.networks import state
from sonic_agents.ppo.config import JointConfig, PPOConfig
from sonic_agents.ppo.model import make_learner
from sonic_agents.ppo.starts import make_curriculum, resume_curriculum, routes_of
from sonic_agents.runs.checkpoints import flatten, to_bytes, unflatten
from sonic_agents.runs.run import Run
from sonic_agents.vector.pool_vec_env import PoolVecEnv
from sonic_agents.workers.needs import needs_of, shortfall

logger = logging.getLogger(__name__)

_PATIENCE = timedelta(hours=2)  # The others wait while rank 0 scores held-out levels.


def lead(config: PPOConfig, run: Run) -> None:
    """Rank 0's `train`."""
    job = {
        "config": config.model_dump(mode="json"),
        "levels": run.levels,
        "seed": run.seed,
        "routes": routes_of(run),
        "needs": needs_of(
            level.game for level in [*run.levels, *(each.movie.level for each in run.recordings)]
        ),
    }
    try:
        with _joined(), _Rank(_share(job)) as rank:
            rank.learner.between_chunks = run.stop_request.check
            resume_curriculum(rank.pool.curriculum, run)
            run_trainer(run, _Leader(config, run, rank), rank.pool.exploration)
            _share(None)
            rank.compare_weights()
    except RunError:
        run.stop_request.check()  # The others left because all were asked to stop.
        raise


def follow() -> None:
    """What every other rank does."""
    with _joined(), _Rank(_share(None)) as rank:
        while order := _share(None):
            rank.update(*order)
        rank.compare_weights()


class _Rank:
    def __init__(self, job: dict[str, Any]) -> None:
        self._number = distributed.get_rank()
        for number, reason in enumerate(_gather(shortfall(job["needs"]))):
            if reason:
                raise RunError(f"Rank {number} cannot train: {reason}.")
        config = JointConfig.model_validate(job["config"])
        levels, params = [Level(*level) for level in job["levels"]], config.train_params
        device, card = rank_device(params.device, int(os.environ["LOCAL_RANK"]))
        params, cards = params.model_copy(update={"device": device}), _gather(card)
        by_nccl = all(cards) and len(set(cards)) == len(cards)  # It refuses ranks that share a GPU.
        self._taken: list[tuple[int, Sequence[Episode]]] = []
        self._is_in_step = False
        seed = int(np.random.SeedSequence([job["seed"], self._number]).generate_state(1)[0])
        curriculum = make_curriculum(params, len(levels), job["routes"], seed)
        self.pool = EnvPool(levels, config.env_params, params.n_envs, curriculum=curriculum)
        env = PoolVecEnv(self.pool, lambda steps, ended: self._taken.append((steps, ended)))
        self.learner = make_learner(env, params, seed)
        self.learner.before_step = lambda: average_gradients(self.learner.policy, by_nccl)
        self.learner.reset_envs()

    def __enter__(self) -> "_Rank":
        return self

    def __exit__(self, *_: object) -> None:
        self.pool.close()

    def update(self, steps: int, progress: float) -> tuple[int, list[Episode]]:
        """Collect and train with the others. Returns all the ranks' steps, and their episodes."""
        if not self._is_in_step:
            self._copy_rank_0()
        self.learner.set_progress(progress)
        self.learner.collect(steps)
        self.learner.train()
        taken, self._taken = [step for part in _gather(self._taken) for step in part], []
        ended = [Episode(Level(*level), *rest) for _, some in taken for level, *rest in some]
        return sum(count for count, _ in taken), ended

    def compare_weights(self) -> None:
        if not self._is_in_step:
            return
        policy = self.learner.policy
        buffers = state.stored_buffers(policy)  # Each rank has its own batch statistics.
        weights = {name: w for name, w in state.get_weights(policy).items() if name not in buffers}
        digest = hashlib.sha256(to_bytes(weights)).hexdigest()
        logger.info("Rank %d ends with weights %s.", self._number, digest[:16])
        if len(set(_gather(digest))) > 1 and not self._number:
            logger.warning("The ranks' weights differ, as they may on unlike hardware.")

    def _copy_rank_0(self) -> None:
        groups = {**self.learner.get_state(), "counts": self.pool.exploration.get_state()}
        theirs = unflatten(safetensors.numpy.load(_broadcast(to_bytes(flatten(groups)))))
        self.learner.set_state(theirs)
        self.pool.exploration.set_state(theirs.get("counts", {}))
        self._is_in_step = True


class _Leader:
    """Rank 0's `Trainer`, which tells the others what each update is."""

    def __init__(self, config: PPOConfig, run: Run, rank: _Rank) -> None:
        self._config, self._run, self._rank, self.state = config, run, rank, rank.learner

    def update(self) -> Figures:
        steps = self._config.rollout_steps(self._run.steps_left, distributed.get_world_size())
        self._run.advance(*self._rank.update(*_share([steps, self._run.progress])))
        return self.state.statistics


def average_gradients(network: nn.Module, by_nccl: bool = False) -> None:
    """Without NCCL, the gradients travel through the main memory."""
    gradients = [p.grad for p in network.parameters() if p.grad is not None]
    flat = torch.cat([gradient.flatten() for gradient in gradients])
    total = flat if by_nccl else flat.cpu()
    with _together():
        distributed.all_reduce(total)
    flat = total.to(flat.device) / distributed.get_world_size()
    for gradient, mean in zip(gradients, flat.split([g.numel() for g in gradients]), strict=True):
        gradient.copy_(mean.view(gradient.shape))


@contextmanager
def _joined() -> Iterator[None]:
    nccl = torch.cuda.is_available() and distributed.is_nccl_available()
    with _together():
        distributed.init_process_group("cpu:gloo,cuda:nccl" if nccl else "gloo", timeout=_PATIENCE)
    try:
        yield
    finally:
        distributed.destroy_process_group()


@contextmanager
def _together() -> Iterator[None]:
    try:
        yield
    except RuntimeError as error:
        raise RunError(f"Lost touch with another rank: {str(error).splitlines()[0]}") from None


def _broadcast(data: bytes, source: int = 0) -> bytes:
    """The bytes that rank `source` passed."""
    size = torch.tensor([len(data)])
    with _together():
        distributed.broadcast(size, source)
        buffer = bytearray(data if distributed.get_rank() == source else int(size))
        distributed.broadcast(torch.frombuffer(buffer, dtype=torch.uint8), source)
    return bytes(buffer)


def _share(value: Any, source: int = 0) -> Any:
    return json.loads(_broadcast(json.dumps(value).encode(), source))


def _gather(value: Any) -> Sequence[Any]:
    return [_share(value, source) for source in range(distributed.get_world_size())]
