"""The package's version, and the configs, level lists and checkpoint that ship with it."""

from pathlib import Path

from sonic_agents.errors import UserError, suggestion

VERSION = "0.5.0"
PACKAGE = Path(__file__).resolve().parents[1]
# A wheel carries the folders inside the package; a checkout has them at its root.
_ROOT = PACKAGE / "_bundled" if (PACKAGE / "_bundled").is_dir() else PACKAGE.parents[1]
CONFIGS = _ROOT / "configs"
GAME_LISTS = _ROOT / "game_lists"
# The lists of levels that are for scoring alone.
TEST_LISTS = (
    "practice_validation.csv",
    "looper_validation.csv",
    "looper_test.csv",
    "validation.csv",
    "test.csv",
    "leaderboard.csv",
)
PRACTICE_CHECKPOINT = _ROOT / "checkpoints" / "practice.safetensors"


def checkpoint(name: str) -> Path:
    """The user's file or run folder `name`, or else for `practice` the trained PPO that ships."""
    path = in_run_folder(Path(name).expanduser())
    return PRACTICE_CHECKPOINT if name == PRACTICE_CHECKPOINT.stem and not path.is_file() else path


def in_run_folder(path: Path) -> Path:
    """A run folder stands for its best checkpoint, or its last if it chose none."""
    names = (path / "checkpoints" / f"{name}.safetensors" for name in ("best", "last"))
    return next(filter(Path.is_file, names), path)


def find(name: str | Path, folder: Path) -> Path:
    """The user's file `name` if there is one, else the file of that name or stem in `folder`."""
    path = Path(name).expanduser()
    if path.exists() and not path.is_dir():
        return path
    shipped = {file.name: file for file in sorted(folder.iterdir())}
    for file in shipped.values():
        if str(name) in (file.name, file.stem, f"{folder.name}/{file.name}"):
            return file
    problem = "is a folder, not a file" if path.is_dir() else "is neither a file nor a bundled name"
    raise UserError(f"{name} {problem}. {suggestion(path.name, shipped)}")
