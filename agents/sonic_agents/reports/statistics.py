"""From a table of episodes to one figure for many levels and seeds, and how far to trust it."""

import pandas as pd

from sonic_agents.games.rules import is_finish
from sonic_agents.reports.intervals import Sample, Summary, estimate, shortfall

_HIGHEST_SCORE = 10_000.0  # Where there is a goal: the whole width, and the whole bonus for speed.


def seed_scores(episodes: pd.DataFrame) -> pd.Series:
    """The mean over trials, by game, state and independent seed."""
    keys = ["game", "state", "agent_seed"]
    trials = with_agent_seeds(episodes).groupby([*keys, "seed"], sort=False).score.mean()
    return trials.groupby(keys, sort=False).mean()


def level_scores(episodes: pd.DataFrame) -> pd.Series:
    """The mean over seeds, by game and state."""
    return seed_scores(episodes).groupby(["game", "state"], sort=False).mean()


def count_seeds(episodes: pd.DataFrame) -> int:
    """The independent seeds: a trained agent counts once, however often it was evaluated."""
    return with_agent_seeds(episodes).agent_seed.nunique()


def finishes(episodes: pd.DataFrame) -> pd.DataFrame:
    """The same episodes, with a score of 1 for each that reached the goal and 0 for the others."""
    return episodes.assign(score=episodes.score.map(is_finish).astype(float))


def finish_share(episodes: pd.DataFrame) -> float:
    """The share of episodes that reached the goal, with each level and seed weighted equally."""
    return float(level_scores(finishes(episodes)).mean())


def summarize(episodes: pd.DataFrame) -> Summary:
    """The contest's mean over levels, and the interquartile mean over all levels and seeds."""
    return estimate(_sample(episodes))


def why_no_interval(episodes: pd.DataFrame) -> str:
    """The reason and the remedy, to follow a row's name. Empty if `summarize` gives intervals."""
    return shortfall(_sample(episodes))


def _sample(episodes: pd.DataFrame) -> Sample:
    episodes = with_agent_seeds(episodes).astype({"score": float})
    scores = episodes.groupby(["game", "state", "agent_seed"]).score
    table = pd.DataFrame({"mean": seed_scores(episodes), "var": scores.var(), "n": scores.size()})
    table = table.unstack()
    lowest, highest = episodes.score.min(), episodes.score.max()
    if is_bounded := bool(episodes.has_goal.all()):
        lowest, highest = min(lowest, 0.0), max(highest, _HIGHEST_SCORE)
    arrays = (table["mean"].to_numpy(), table["var"].to_numpy(), table["n"].fillna(0).to_numpy())
    return Sample(*arrays, float(lowest), float(highest), is_bounded)


def with_agent_seeds(episodes: pd.DataFrame) -> pd.DataFrame:
    """Unless `agent_seed` names the trained agent, each `seed` is independent of the others."""
    if "agent_seed" in episodes:
        return episodes.assign(
            agent_seed=episodes.agent_seed.where(episodes.agent_seed.notna(), episodes.seed)
        )
    return episodes.assign(agent_seed=episodes.seed)
