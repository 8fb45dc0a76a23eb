"""What a report says: a section for each set of rows that played under the same conditions."""

from collections.abc import Callable, Collection, Mapping, Sequence

import pandas as pd

from sonic_agents.games.catalog import Level
from sonic_agents.games.rules import MAX_EPISODE_STEPS
from sonic_agents.games.seed_ranges import count_levels
from sonic_agents.reports import comparison, imagination, levels, maps
from sonic_agents.reports.document import Document, Line
from sonic_agents.reports.folders import training_episodes
from sonic_agents.reports.ranking import add_rankings
from sonic_agents.reports.references import Lines, References, pays_for_distance
from sonic_agents.reports.rows import Conditions, Row, played_levels
from sonic_agents.reports.statistics import finishes, level_scores, trial_scores
from sonic_agents.reports.videos import Video, last_part

_MAX_LISTED_LEVELS = 6

Film = Callable[[Row], list[Video]]


def by_conditions(rows: Sequence[Row]) -> list[list[Row]]:
    """Of the rows that have episodes."""
    sets: dict[Conditions, list[Row]] = {}
    for row in rows:
        if len(row.episodes):
            sets.setdefault(row.conditions, []).append(row)
    return list(sets.values())


class Sections:
    def __init__(self, page: Document, rows: Sequence[Row]) -> None:
        self._page, self._rows = page, rows
        self._colours = {row.label: row.colour for row in rows}
        measured = {
            Level(*pair): score
            for row in rows
            if row.agent == "random" and row.conditions.is_standard
            for pair, score in level_scores(row.episodes).items()
        }
        self._references = References(measured)

    def add_evaluations(self, rows: Sequence[Row], film: Film) -> None:
        page, terms = self._page, rows[0].conditions
        each = "each of " * (len(terms.levels) > 1)
        page.heading(f"Evaluation: {terms.budget:,} steps on {each}{_count(terms.levels)}", 2)
        page.text(self._describe(terms), "A level's score is the mean of all its episodes.")
        page.heading("Scores")
        rows = self._add_scores("", rows, {row.label: row.episodes for row in rows})
        page.heading("Adaptation")
        curves = {row.label: comparison.adaptation_curves(row.episodes) for row in rows}
        about = "How the score changes while an agent spends its steps on a level."
        self._add_curves("adaptation", about, curves, "steps on the level", self._lines(terms))
        for number, row in enumerate(rows, 1):
            if drawings := maps.read_maps(row.group):
                page.heading(f"Maps: {row.label}")
                page.text(f"As the agent measured them, for up to {maps.MAX_MAPS} levels.")
                figure = maps.plot_maps(drawings, row.colour)
                page.plot(f"maps_{number}", figure, "The agent's map of each level")
        page.videos([clip for row in rows for clip in film(row)])

    def add_training(self, rows: Sequence[Row], film: Film) -> None:
        page, terms = self._page, rows[0].conditions
        page.heading(f"Training on {_count(terms.levels)}", 2)
        page.text(self._describe(terms), "These scores say nothing about unseen levels.")
        page.heading("Learning")
        curves = {row.label: comparison.learning_curves(row.episodes) for row in rows}
        about = "The score of the training episodes."
        self._add_curves("learning", about, curves, "training steps", self._lines(terms))
        self._add_held_out(rows)
        page.heading("Scores in the last quarter of training")
        tables = {row.label: last_part(row.episodes) for row in rows}
        rows = self._add_scores("training_", rows, tables)
        page.videos([clip for row in rows for clip in film(row)])

    def add_forecasts(self, row: Row, forecasts: imagination.Forecasts) -> None:
        page, errors = self._page, forecasts.errors()
        page.heading(f"What it imagines: {row.label}")
        page.text(
            f"The last checkpoint played new episodes on {forecasts.level.state}.",
            f"For each of {len(forecasts.happened)} stretches of them, its model saw",
            f"{imagination.SEEN} observations. It then imagined the next {imagination.AHEAD} from",
            "the actions alone.",
        )
        page.plot("imagined", imagination.plot_pictures(forecasts), "Imagined and real pictures")
        overall = errors.pow(2).mean().pow(0.5)
        means = ", ".join(f"{error:.1f} for “{name}”" for name, error in overall.items())
        page.text(
            f"Over all those decisions, the root mean square error of a pixel is {means}.",
            "“Nothing changes” repeats the last picture seen. The mean picture of these episodes",
            "shows how far a blur alone can beat that.",
        )
        figure = imagination.plot_errors(errors, row.colour)
        page.plot("imagined_errors", figure, "The error by decisions ahead", errors.reset_index())

    def add_folders(self) -> None:
        self._page.heading("What each row is", 2)
        lines = (
            Line(
                [
                    row.label,
                    "evaluation" if row.conditions.budget else "training",
                    row.group.name + " (no finished episode)" * row.episodes.empty,
                    ", ".join(f"{key}={value}" for key, value in row.differences.items()) or "none",
                ],
                row.colour,
            )
            for row in self._rows
        )
        self._page.table("rows", ["Agent", "Kind", "Folders", "Settings that differ"], lines)

    def _add_held_out(self, rows: Sequence[Row]) -> None:
        sets: dict[frozenset[Level], dict[str, pd.DataFrame]] = {}
        for row in rows:
            episodes = pd.concat(training_episodes(path, "eval") for path in row.group.folders)
            if len(episodes):
                curves = comparison.held_out_curves(episodes.astype({"score": float, "steps": int}))
                sets.setdefault(played_levels(episodes), {})[row.label] = curves
        for held_out, curves in sets.items():
            self._page.heading(f"Held-out score, on {_count(held_out)}")
            about = f"The frozen policy, on levels that it did not train on{_listed(held_out)}."
            lines = self._lines(rows[0].conditions, held_out)
            self._add_curves("held_out", about, curves, "training steps", lines)

    def _add_scores(self, prefix: str, rows: Sequence[Row], tables: levels.Tables) -> list[Row]:
        """Returns the rows in the order of the rankings."""
        page, terms = self._page, rows[0].conditions
        rows = add_rankings(page, f"{prefix}scores", rows, tables, self._lines(terms))
        tables = {row.label: tables[row.label] for row in rows}
        labels = levels.level_labels(tables)
        has_goal = all(pays_for_distance(level.game) for level in labels)

        page.heading("Each level")
        is_compact = len(labels) > levels.MAX_PANELS
        page.text(
            "A darker cell is a higher mean score. An empty one has no episode."
            if is_compact
            else "A bar is the mean score over seeds, and a dot is one seed."
        )
        figure = levels.plot_level_scores(
            tables, self._colours, lambda one: self._lines(terms, one)
        )
        numbers = pd.concat(_trials(label, table, has_goal) for label, table in tables.items())
        page.plot(f"{prefix}levels", figure, "The score on each level", numbers)
        means = [level_scores(table).to_dict() for table in tables.values()]
        lines = (
            Line([label, *(f"{mean[level]:,.0f}" if level in mean else "" for mean in means)])
            for level, label in labels.items()
        )
        page.table(f"{prefix}levels", ["Level", *tables], lines, folded_under="As a table")

        page.heading("Where episodes end")
        page.text(
            "How far through the level each episode got. A peak is an obstacle, and episodes past "
            "the dotted line finished the level."
            if has_goal
            else "How the episodes' scores are spread.",
            "Each row has its own scale.",
        )
        figure = levels.plot_endings(tables, self._colours)
        page.plot(f"{prefix}endings", figure, "Where episodes end", levels.endings(tables))
        return rows

    def _add_curves(
        self, name: str, about: str, curves: Mapping[str, pd.DataFrame], x_label: str, lines: Lines
    ) -> None:
        has_seeds = any(seeds.shape[1] > 1 for seeds in curves.values())
        has_bands = has_seeds and len(curves) <= comparison.MAX_BANDS
        self._page.text(
            about,
            "A line is the mean over seeds." * has_seeds,
            "Its band runs from the worst seed to the best." * has_bands,
        )
        numbers = pd.DataFrame(
            {"row": label, "seed": seed, "steps": steps, "score": score}
            for label, seeds in curves.items()
            for seed, curve in seeds.items()
            for steps, score in curve.dropna().items()
        )
        figure = comparison.plot_together(curves, x_label, self._colours, lines)
        self._page.plot(name, figure, f"Score by {x_label}", numbers)

    def _lines(self, terms: Conditions, played: Collection[Level] = ()) -> Lines:
        return self._references.lines(played or terms.levels) if terms.is_standard else {}

    def _describe(self, terms: Conditions) -> str:
        games = sorted({level.game for level in terms.levels})
        text = f"Scores on {', '.join(games)}{_listed(terms.levels)}."
        if any(game.startswith("Dasher-") for game in games):
            text += " Dasher is the practice game, so these are not Sonic scores."
        if terms.episode_limit != MAX_EPISODE_STEPS:
            text += f" Episodes ended after {terms.episode_limit:,} steps."
        if terms.seconds:
            text += f" Each level had at most {terms.seconds:,g} seconds."
        everyone = {rules for row in self._rows for rules in row.conditions.rules}
        for rules in terms.rules:
            if rules.is_changed:
                text += f" {rules.game} had a stand-in ROM or the user's own scenario."
            if sum(other.game == rules.game for other in everyone) > 1:
                scenario = rules.scenario[:8] or "that was not recorded"
                text += f" {rules.game} had the ROM {rules.rom[:8]} and the scenario {scenario}."
        return text


def _trials(label: str, episodes: pd.DataFrame, has_goal: bool) -> pd.DataFrame:
    trials = trial_scores(episodes).to_frame()
    if has_goal:
        trials["finished"] = trial_scores(finishes(episodes))
    return trials.reset_index().assign(row=label)[["row", "game", "state", "seed", *trials]]


def _count(played: Collection[Level]) -> str:
    count = count_levels(played)
    return f"{count:,} level{'s' * (count != 1)}"


def _listed(played: Collection[Level]) -> str:
    names = sorted(level.state for level in played)
    return f": {', '.join(names[:_MAX_LISTED_LEVELS])}" + " and others" * (
        len(names) > _MAX_LISTED_LEVELS
    )
