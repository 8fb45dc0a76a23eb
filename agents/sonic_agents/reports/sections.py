"""What a report says: a section for each set of rows that played under the same conditions."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence

import pandas as pd

from sonic_agents.evaluation.scores import CHOSEN_ON, TRAINED_ON
from sonic_agents.games.catalog import PRACTICE_GAMES, Level
from sonic_agents.games.rules import MAX_EPISODE_STEPS
from sonic_agents.games.seed_ranges import count_levels
from sonic_agents.reports import comparison, imagination, levels, maps
from sonic_agents.reports.document import Document, Line
from sonic_agents.reports.folders import training_episodes
from sonic_agents.reports.ranking import add_rankings
from sonic_agents.reports.references import Lines, References
from sonic_agents.reports.rows import Conditions, Row, played_levels
from sonic_agents.reports.statistics import finishes, level_scores
from sonic_agents.reports.videos import Video, last_part
from sonic_agents.runs.fingerprints import differing, states_in
from sonic_agents.runs.folder import RunFolder
from sonic_agents.runs.history import not_held_out

_MAX_LISTED_LEVELS = 6

Film = Callable[[Row], list[Video]]


def by_conditions(rows: Sequence[Row]) -> list[list[Row]]:
    """Of the rows that have episodes."""
    sets: list[list[Row]] = []
    for row in (row for row in rows if len(row.episodes)):
        if equals := next((each for each in sets if all(_is_like(row, r) for r in each)), None):
            equals.append(row)
        else:
            sets.append([row])
    return sets


def _is_like(row: Row, other: Row) -> bool:
    starts = (states_in(each.group.made_by) for each in (row, other))
    return row.conditions == other.conditions and not differing(*starts)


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
        tables = {row.label: row.episodes for row in rows}
        rows = self._add_scores("", rows, tables)
        if common := _common_levels(tables):
            page.heading("Adaptation")
            curves = {
                row.label: comparison.adaptation_curves(_on(row.episodes, common)) for row in rows
            }
            about = "How the score changes while an agent spends its steps on a level."
            lines = self._lines(terms, common)
            self._add_curves("adaptation", about, curves, "steps on the level", lines)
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
            f"Its checkpoint played new episodes on {forecasts.level.state}.",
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
                    row.group.name + " (no episode has ended)" * row.episodes.empty,
                    ", ".join(f"{key}={value}" for key, value in row.differences.items()) or "none",
                ],
                row.colour,
            )
            for row in self._rows
        )
        self._page.table("rows", ["Agent", "Kind", "Folders", "Settings that differ"], lines)

    def _add_held_out(self, rows: Sequence[Row]) -> None:
        """A figure for each set of levels. Runs that also trained on some are shown apart."""
        sets: dict[tuple[frozenset[Level], int], dict[str, list[pd.DataFrame]]] = {}
        for row in rows:
            for path in row.group.folders:
                if len(episodes := training_episodes(path, "eval")):
                    key = played_levels(episodes), len(not_held_out(RunFolder(path)))
                    sets.setdefault(key, {}).setdefault(row.label, []).append(episodes)
        for (scored, seen), tables in sets.items():
            title, which = "Held-out score", "levels that it did not train on"
            if seen:
                title, which = "Frozen score", f"levels of which it trained on {seen}"
            self._page.heading(f"{title}, on {_count(scored)}")
            about = f"The frozen policy, on {which}{_listed(scored)}."
            curves = {
                label: comparison.held_out_curves(
                    pd.concat(seeds).astype({"score": float, "steps": int})
                )
                for label, seeds in tables.items()
            }
            lines = self._lines(rows[0].conditions, scored)
            name = "frozen" if seen else "held_out"
            self._add_curves(name, about, curves, "training steps", lines)

    def _add_scores(self, prefix: str, rows: Sequence[Row], tables: levels.Tables) -> list[Row]:
        """Returns the rows in the order of the rankings."""
        page, terms, common = self._page, rows[0].conditions, _common_levels(tables)
        page.text(_describe_gaps(terms, common), *_describe_flags(rows), is_note=False)
        compared = {label: _on(table, common) for label, table in tables.items()}
        if common:
            rows = add_rankings(page, f"{prefix}scores", rows, compared, self._lines(terms, common))
        tables = {row.label: tables[row.label] for row in rows}
        labels = levels.level_labels(tables)
        has_goal = all(table.has_goal.all() for table in tables.values())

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
        numbers = pd.concat(_trials(row, tables[row.label], has_goal) for row in rows)
        page.plot(f"{prefix}levels", figure, "The score on each level", numbers)
        means = [level_scores(table).to_dict() for table in tables.values()]
        lines = (
            Line([label, *(f"{mean[level]:,.0f}" if level in mean else "" for mean in means)])
            for level, label in labels.items()
        )
        page.table(f"{prefix}levels", ["Level", *tables], lines, folded_under="As a table")

        if not common:
            return list(rows)
        tables = {label: compared[label] for label in tables}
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
        return list(rows)

    def _add_curves(
        self, name: str, about: str, curves: Mapping[str, pd.DataFrame], x_label: str, lines: Lines
    ) -> None:
        has_seeds = any(seeds.shape[1] > 1 for seeds in curves.values())
        shows_seeds = has_seeds and len(curves) <= comparison.MAX_ROWS_WITH_SEEDS
        self._page.text(
            about,
            "A bold line is the mean over seeds." * has_seeds,
            "A faint line is one seed." * shows_seeds,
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
        if set(games) & set(PRACTICE_GAMES):
            text += " Scores on a practice game are not Sonic scores."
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


def _common_levels(tables: levels.Tables) -> frozenset[Level]:
    """Those on which an episode of every row ended. Means over unlike levels do not compare."""
    return frozenset.intersection(*map(played_levels, tables.values()))


def _on(episodes: pd.DataFrame, chosen: Collection[Level]) -> pd.DataFrame:
    return episodes[[level in chosen for level in map(Level, episodes.game, episodes.state)]]


def _describe_gaps(terms: Conditions, common: frozenset[Level]) -> str:
    if not (missing := terms.levels - common):
        return ""
    outcome = f"the means cover only the other {_count(common)}" if common else "none is ranked"
    return (
        f"A row has no episode that ended on {_count(missing)}{_listed(missing)}. "
        f"So {outcome}. More steps would fill the gaps."
    )


def _describe_flags(rows: Sequence[Row]) -> Iterator[str]:
    for row in rows:
        for flag, count in row.flags_on(row.conditions.levels).items():
            meaning = ", so its score is not a held-out one" * (flag in (TRAINED_ON, CHOSEN_ON))
            yield f"“{row.label}” is flagged “{flag}” on {count:,} of these levels{meaning}."


def _trials(row: Row, episodes: pd.DataFrame, has_goal: bool) -> pd.DataFrame:
    """`agent_seed` is there only where it differs from `seed`."""
    keys = ["game", "state", "seed", *["agent_seed"] * any(episodes.agent_seed != episodes.seed)]
    trials = episodes.groupby(keys, sort=False).score.mean().to_frame()
    if has_goal:
        trials["finished"] = finishes(episodes).groupby(keys, sort=False).score.mean()
    trials = trials.reset_index()
    trials.insert(0, "row", row.label)
    played = map(Level, trials.game, trials.state)
    return trials.assign(flags=["; ".join(row.group.flags.get(level, ())) for level in played])


def _count(played: Collection[Level]) -> str:
    count = count_levels(played)
    return f"{count:,} level{'s' * (count != 1)}"


def _listed(played: Collection[Level]) -> str:
    names = sorted(level.state for level in played)
    return f": {', '.join(names[:_MAX_LISTED_LEVELS])}" + " and others" * (
        len(names) > _MAX_LISTED_LEVELS
    )
