"""Starting and resuming a run. Every check comes before the first write and the first process."""

import logging
import re
import uuid
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sonic_agents.config.layers import Source, read_stored
from sonic_agents.config.sections import Config
from sonic_agents.envs.pads import check_pad
from sonic_agents.errors import UserError
from sonic_agents.games.catalog import Game, Level
from sonic_agents.games.importing import require_levels
from sonic_agents.games.level_lists import format_levels, read_levels
from sonic_agents.games.origins import warn_of_changes
from sonic_agents.games.seed_ranges import covered, shortened
from sonic_agents.machine import bundled
from sonic_agents.machine.files import require_inside, write_whole
from sonic_agents.runs import fingerprints, history, provenance
from sonic_agents.runs.checkpoints import Checkpoint, Description, load_checkpoint
from sonic_agents.runs.dashboards import require_dashboards
from sonic_agents.runs.folder import RunFolder
from sonic_agents.runs.logs import check_logs
from sonic_agents.runs.resolving import check_fits, resolve
from sonic_agents.runs.run import Run

if TYPE_CHECKING:
    from sonic_agents.games.recordings import Recording

logger = logging.getLogger(__name__)


MAX_HELD_OUT_EPISODES = 1000  # In one score. They are played one after another.

Check = (
    Callable[[Config], None] | None
)  # A further check of the config, before anything is written.


def start_run(
    agent: str,
    config: Config,
    path: Path | None = None,
    name: str | None = None,
    check: Check = None,
) -> Run:
    """Begin a run in `path`, or in a new folder under `log.log_dir` that is named after `name`."""
    checked_name(name)
    if config.env_params.game_states is None and not config.needs_movies:
        raise UserError("Training needs a level list: give --games LIST.")
    levels = read_levels(config.env_params.game_states) if config.env_params.game_states else []
    eval_levels = read_levels(config.log.eval_games) if config.log.eval_games else []
    recordings = _recordings(config, levels, eval_levels)
    if config.needs_movies:
        levels = list(dict.fromkeys(each.movie.level for each in recordings))
    games = _check(config, levels, eval_levels, recordings, check)
    initial = _initial_checkpoint(agent, config)
    record = provenance.describe(config.train_params.seed, games) | {
        "made_by": fingerprints.of_inputs(agent, config, levels),
        "checkpoints": (digests := fingerprints.of_checkpoints(config)),
        # Runs that begin from the seeds of one recipe are themselves seeds of one recipe.
        "began_from": initial
        and [initial.description.recipe or digests, initial.description.steps],
        "not_held_out": _not_held_out(eval_levels, levels, initial),
    }
    folder = (
        RunFolder(path) if path else RunFolder.fresh(log_dir(config), name or folder_stem(agent))
    )
    folder.claim()
    try:
        folder.write_provenance({"agent": agent, "id": uuid.uuid4().hex, **record, "resumes": []})
        _write_inputs(folder, config, levels, eval_levels)
        return Run(agent, config, folder, levels, eval_levels, None, initial, recordings)
    except BaseException:
        folder.unlock()
        raise


def resume_run(
    agent: str, folder: RunFolder, changes: Sequence[Source] = (), check: Check = None
) -> Run:
    """Go on from the folder's last checkpoint, with `changes` layered over its config."""
    if not folder.is_run:
        raise UserError(f"{folder.path} holds no run to resume. Leave out --resume to start one.")
    folder.check_links()
    require_inside(folder.checkpoints, folder.path)
    folder.lock()
    try:
        return _resume(agent, folder, changes, check)
    except BaseException:
        folder.unlock()
        raise


def checked_name(name: str | None) -> str | None:
    if name and not re.fullmatch(r"\w[\w .+=,@-]{0,99}", name):
        raise UserError(f"--exp_name {name!r} should be a plain name. For a path, use --run-dir.")
    return name


def folder_stem(agent: str) -> str:
    """Some file systems, and Docker's volume flags, refuse a colon."""
    return agent.replace(":", "-")


def log_dir(config: Config) -> Path:
    return Path(config.log.log_dir or "runs").expanduser()


def _resume(agent: str, folder: RunFolder, changes: Sequence[Source], check: Check) -> Run:
    record = folder.read_provenance()
    if record["agent"] != agent:
        raise UserError(f"{folder.path} is a run of {record['agent']}, not of {agent}.")
    saved = read_stored(folder.config)
    before = resolve(agent, [saved], with_checkpoint=False)
    config = resolve(agent, [saved, *changes], with_checkpoint=False)
    if config.train_params.weights_path != before.train_params.weights_path:
        raise UserError("A resumed run goes on from its own weights: leave out --checkpoint.")
    for key in config.resume_keys:
        if (value := getattr(before.train_params, key)) != getattr(config.train_params, key):
            raise UserError(f"A resumed run keeps its train_params.{key}, which is {value}.")
    given = {key for source in changes for keys in source.values.values() for key in keys}
    levels = _same_levels(folder.levels, config.env_params.game_states, "game_states" in given)
    eval_levels = []
    if config.log.eval_games and folder.eval_levels.exists():
        eval_levels = _same_levels(folder.eval_levels, config.log.eval_games, "eval_games" in given)
    elif config.log.eval_games:
        eval_levels = read_levels(config.log.eval_games)
    recordings = _recordings(config, levels, eval_levels)
    games = _check(config, levels, eval_levels, recordings, check)

    resumed = None
    if folder.last.exists() or folder.numbered():
        try:
            resumed = load_checkpoint(folder.last, agent)
            _check_own(folder.last, resumed.description, record)
        except UserError as error:
            kept = folder.numbered()
            hint = (
                f"\nTo go on from another, copy one of {folder.checkpoints}/step-* over it."
                if kept
                else ""
            )
            raise UserError(f"{error}{hint}") from None
        check_fits(config, resumed.description.settings, folder.last)
        check_logs(folder.path)
    initial = None if resumed else _initial_checkpoint(agent, config)

    now = provenance.describe(config.train_params.seed, games)
    now["changes"] = _changed_files(record, now, fingerprints.of_inputs(agent, config, levels))
    record["not_held_out"] = _not_held_out(eval_levels, levels, resumed or initial)
    steps = resumed.description.steps if resumed else 0
    if resumed:
        now["changes"] |= _changed_settings(before, config, steps)
    folder.remove_partial_files()
    folder.set_aside_after(steps)
    if resumed is None:
        logger.warning("%s has no checkpoint, so it starts again from step 0.", folder.path)
    elif steps >= config.train_params.max_steps:
        logger.warning("This run has taken its %s steps. For more, give --steps.", f"{steps:,}")
    elif config.train_params.time_spent(resumed.description.run.get("seconds", 0)) >= 1:
        logger.warning("This run has had its time. For more, raise train_params.max_seconds.")
    else:
        logger.info("Going on from step %s.", f"{steps:,}")
    resumes = [*record["resumes"], {"steps": steps, **now}]
    folder.write_provenance({**record, "resumes": resumes})
    _write_inputs(folder, config, levels, eval_levels, is_resume=True)
    return Run(agent, config, folder, levels, eval_levels, resumed, initial, recordings)


def _changed_files(
    record: dict[str, Any], now: dict[str, Any], inputs: fingerprints.Digests
) -> fingerprints.Digests:
    """What has changed since the run began. A report then keeps it apart from the others."""
    for key, what in (("roms", "ROM"), ("scenarios", "scenario")):
        for game, entry in now[key].items():
            if record.get(key, {}).get(game, entry)["sha1"] != entry["sha1"]:
                logger.warning("The %s for %s is not the one that this run began with.", what, game)
    began = fingerprints.Fingerprint.model_validate(record)
    current = began.on_disk() | inputs
    changed = {name: current[name] for name in fingerprints.differing(began.made_by, current)}
    if changed:
        more = f" and {len(changed) - 1} more" * (len(changed) > 1)
        logger.info("Since this run began, %s%s changed.", next(iter(changed)), more)
    return changed


def _changed_settings(before: Config, config: Config, steps: int) -> dict[str, str]:
    """A longer run learns as an uninterrupted one would, unless a schedule spans its length."""
    old, new = (history.flat_settings(each.model_dump(mode="json")) for each in (before, config))
    is_constant = old.get("train_params.lr_schedule", "constant") == "constant"
    lengths = ("train_params.max_steps", "train_params.max_seconds") * is_constant
    step = min(steps, before.train_params.max_steps)  # Runs overshoot their limit unequally.
    return {
        key: f"{old.get(key)} until step {step}"
        for key in sorted((old.keys() | new.keys()) - {*lengths, *history.FILE_KEYS})
        if old.get(key) != new.get(key)
    }


def _not_held_out(
    eval_levels: Sequence[Level], levels: Sequence[Level], parent: Checkpoint | None
) -> list[Level]:
    """A game of one level has no other to score on, so such levels are marked and not refused."""
    trained_on = [*levels, *(parent.description.levels if parent else ())]
    if shared := sorted(covered(trained_on, eval_levels) if eval_levels else ()):
        logger.warning("%d of the levels to score on are trained on too.", len(shared))
    return shared


def _check_own(path: Path, last: Description, record: dict[str, Any]) -> None:
    """The logs are cut back to what this checkpoint counts, so it must be the run's own."""
    way_out = "To train on from its weights, start a new run with --checkpoint."
    if "rows" not in last.run:
        raise UserError(f"{path} is an export, which has too little to resume from. {way_out}")
    if last.run.get("id") != record.get("id") or last.agent != record["agent"]:
        raise UserError(f"{path} is a checkpoint of another run. {way_out}")


def _same_levels(copy: Path, name: str | None, is_given: bool) -> list[Level]:
    """The run's own copy of a list, which outlasts the file that it was read from."""
    levels = read_levels(copy)
    if name and is_given and read_levels(name) != levels:
        raise UserError(
            f"A resumed run keeps its levels ({copy}), and {name} lists others. "
            "To go on with other levels, start a new run with --checkpoint."
        )
    return levels


def _recordings(
    config: Config, levels: Sequence[Level], eval_levels: Sequence[Level]
) -> list["Recording"]:
    if not config.movies:
        if config.needs_movies:
            raise UserError(
                "Give --movies PATH to learn from. `solve` and `watch --out` write them."
            )
        return []
    from sonic_agents.games.recordings import read_recordings  # It loads the emulator.

    return read_recordings(
        config.movies, set(eval_levels), set(levels) if config.needs_movies else ()
    )


def _check(
    config: Config,
    levels: Sequence[Level],
    eval_levels: Sequence[Level],
    recordings: Sequence["Recording"],
    check: Check,
) -> list[Game]:
    if config.env_params.socket_dir:
        raise UserError("env_params.socket_dir is for playing against a referee, not for training.")
    if config.train_params.frozen:
        raise UserError("train_params.frozen is for scoring a checkpoint, not for training.")
    require_dashboards(config.log)
    if (episodes := len(eval_levels) * config.log.eval_episodes) > MAX_HELD_OUT_EPISODES:
        raise UserError(
            f"Each score on {config.log.eval_games} would take {episodes:,} episodes, over the "
            f"limit of {MAX_HELD_OUT_EPISODES:,}. Give --eval-games a shorter list."
        )
    if episodes:
        interval = f"{config.log.eval_interval:,}"
        logger.info("Every %s steps, it plays %d held-out episodes.", interval, episodes)
    filmed = [each.movie.level for each in recordings]
    games = require_levels([*levels, *eval_levels, *filmed])
    check_pad(config.env_params.actions, games)
    if check:
        check(config)
    for game in games:
        warn_of_changes(game)
    if held_out := set(levels) & set(read_levels(bundled.GAME_LISTS / "validation.csv")):
        logger.warning("This run trains on %d of the contest's validation levels.", len(held_out))
    return games


def _initial_checkpoint(agent: str, config: Config) -> Checkpoint | None:
    paths = config.train_params.checkpoints
    if len(paths) > 1:
        raise UserError(f"Training starts from one checkpoint, but weights_path has {len(paths)}.")
    return load_checkpoint(paths[0], agent) if paths else None


def _write_inputs(
    folder: RunFolder,
    config: Config,
    levels: Sequence[Level],
    eval_levels: Sequence[Level],
    is_resume: bool = False,
) -> None:
    for path, listed in ((folder.levels, levels), (folder.eval_levels, eval_levels)):
        if listed and not (is_resume and path.exists()):  # A resume has read its levels from it.
            write_whole(path, format_levels(shortened(listed)))
    write_whole(folder.config, config.to_yaml())
