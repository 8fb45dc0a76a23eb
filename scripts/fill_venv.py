"""Install what a make target needs, into the environment whose Python runs this script.

Each level holds those before it. `demo` has no torch, `package` is what `pip install .` gives, and
`dev` adds the test tools and every extra.
"""

import argparse
import fcntl
import hashlib
import runpy
import shlex
import subprocess
import sys
from contextlib import suppress
from importlib import metadata
from pathlib import Path

from pip._vendor.packaging.requirements import Requirement

ROOT = Path(__file__).resolve().parents[1]
LEVELS = ("demo", "package", "dev")
DEMO_GROUPS = ["play", "pathfinder", "emulator", "video"]
TORCH = "torch==2.13.0"
CPU_INDEX = "https://download.pytorch.org/whl/cpu"


def pip_install(*arguments: str, quietly: bool = False) -> None:
    command = [sys.executable, "-I", "-m", "pip", "install", "--quiet", *arguments]
    subprocess.run(command, check=True, capture_output=quietly, text=True)


def has_nvidia_gpu() -> bool:
    with suppress(OSError, subprocess.SubprocessError):
        return b"GPU" in subprocess.check_output(["nvidia-smi", "--list-gpus"], timeout=60)
    return False


def has_torch() -> bool:
    """Whether one is installed that the package accepts. pip would replace another with CUDA's."""
    (requirement,) = [line for line in requirements("torch") if line.startswith("torch")]
    found = [each.version for each in metadata.distributions(name="torch")]
    return bool(found) and Requirement(requirement).specifier.contains(found[0], prereleases=True)


def requirements(*groups: str) -> list[str]:
    listed = runpy.run_path(str(ROOT / "docker/install.py"))["requirements"]
    return listed(ROOT / "pyproject.toml", groups)


def install_cpu_torch() -> str | None:
    """Returns pip's reason if neither the configured indexes nor PyTorch's have the CPU build."""
    if sys.platform != "linux":  # PyPI's build for macOS holds no CUDA.
        pip_install(TORCH)
        return None
    for source in ([], ["--index-url", CPU_INDEX, "--retries", "2"]):
        try:  # Its dependencies come later, from the user's own indexes.
            pip_install("--no-deps", f"{TORCH}+cpu", *source, quietly=True)
            return None
        except subprocess.CalledProcessError as error:
            reason = str(error.stderr).strip().rpartition("\n")[2]
    return reason


def install_torch(chosen: str) -> None:
    """`chosen` is pip's arguments. Without it, any build that is installed already stays."""
    if chosen:  # To pip, torch==V is satisfied by an installed V+cpu.
        pip_install(*["--force-reinstall"] * has_torch(), *shlex.split(chosen))
    elif has_torch():
        return
    elif has_nvidia_gpu():
        say("There is an NVIDIA GPU, so torch comes with CUDA, which is several GB.")
        pip_install(TORCH)
    elif reason := install_cpu_torch():
        say(
            f"torch's CPU build could not be had from pip's indexes or {CPU_INDEX}:\n  {reason}\n"
            "Installing PyPI's build, which also runs on a CPU but brings several GB of CUDA. To "
            "use another, press Ctrl-C, and add TORCH=FILE.whl to the make command."
        )
        pip_install(TORCH)


def install(level: str, torch: str) -> None:
    """Stamps in the environment record what has been done, so that a second call does nothing."""
    stamps = {name: Path(sys.prefix, f".installed-{name}") for name in (*LEVELS, "torch")}
    groups = ROOT / "agents/sonic_agents/images/groups.json"
    inputs = [bytes(ROOT), (ROOT / "pyproject.toml").read_bytes(), groups.read_bytes()]
    digest = hashlib.sha256(b"\0".join(inputs)).hexdigest()
    is_new_torch = bool(torch) and not _holds(stamps["torch"], torch)
    if _holds(stamps[level], digest) and not is_new_torch:
        return
    say(f"Installing into {sys.prefix} ...")
    stamps[level].unlink(missing_ok=True)
    pip_install("pip>=23.2.1")  # That of a new Python 3.10 environment rejects PyTorch's index.
    if is_new_torch:
        install_torch(torch)
        stamps["torch"].write_text(torch)
    if level == "demo":
        pip_install(*requirements(*DEMO_GROUPS))
        pip_install("--no-deps", "--editable", str(ROOT))
    else:
        install_torch("")
        pip_install("--editable", f"{ROOT}[dev]" if level == "dev" else str(ROOT))
    for name in LEVELS[: LEVELS.index(level) + 1]:
        stamps[name].write_text(digest)


def say(text: str) -> None:
    print(text, file=sys.stderr)


def _holds(stamp: Path, text: str) -> bool:
    return stamp.exists() and stamp.read_text() == text


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("level", choices=LEVELS)
    parser.add_argument("--torch", default="", help="pip's arguments for installing torch")
    args = parser.parse_args()
    try:
        with Path(sys.prefix, "pyvenv.cfg").open() as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)  # Two make commands may run at once.
            install(args.level, args.torch)
    except subprocess.CalledProcessError as error:  # pip has said why.
        return error.returncode
    except KeyboardInterrupt:
        return 130
    return 0


if __name__ == "__main__":
    sys.exit(main())
