"""Telling keys, secrets and ROMs from the other files in a folder, by name and by content."""

import gzip
import os
import re
import zipfile
import zlib
from fnmatch import fnmatchcase
from pathlib import Path, PurePath

from sonic_agents.games import dumps

SECRET, ROM = "a key or a secret", "a ROM"
ARCHIVE = "an archive that cannot be checked for keys and ROMs"

_HEAD_BYTES = 1 << 16  # Of each file, that are read.
_SECRET_NAMES = (
    *(".env", ".env.*", ".envrc", "*.env", ".netrc", "_netrc", ".npmrc", ".pypirc", ".pgpass"),
    *(".htpasswd", ".boto", ".s3cfg", ".dockercfg", ".gitconfig", ".*history", "kubeconfig"),
    *("id_rsa*", "id_dsa*", "id_ecdsa*", "id_ed25519*", "kaggle.json", "*.tfstate", "*.tfvars"),
    *("*.pem", "*.key", "*.p12", "*.pfx", "*.ppk", "*.jks", "*.keystore", "*.kdbx", "*.gpg"),
)
# As a whole word of a file's name. So wandb_token.txt is a secret, and tokens.txt a vocabulary.
_SECRET_WORD = re.compile(
    r"(?<![a-z])(secrets?|credentials?|passwords?|passwd|token|api.?keys?)(?![a-z])"
)
_SECRET_TEXT = re.compile(
    rb"-----BEGIN [A-Z ]*PRIVATE KEY|PuTTY-User-Key-File-"
    rb"|\b(AKIA[A-Z0-9]{16}|gh[pousr]_\w{36}|github_pat_\w{40,}|hf_[A-Za-z]{34})\b"
    rb"|\b(sk-|glpat-|xox[abp]-)[\w-]{32,}"
    rb"|\b[A-Z_]*(SECRET|TOKEN|PASSWORD|_KEY)['\"]? *[=:] *['\"]?(?=[A-Za-z]*\d)[A-Za-z0-9/+]{16,}"
)
_SECRET_FILE_VARIABLES = ("SONIC_AGENTS_SECRET_FILE", "SONIC_AGENTS_TLS_KEY")
_ROM_NAMES = (
    *("rom.md", "rom.bin", "*.gen", "*.smd", "*.32x", "*.sms", "*.gg", "*.nes", "*.fds", "*.sfc"),
    *("*.smc", "*.gb", "*.gbc", "*.gba", "*.nds", "*.n64", "*.z64", "*.pce", "*.a26", "*.chd"),
    *("*.iso", "*.rom"),
)
_ARCHIVE_NAMES = ("*.7z", "*.rar", "*.tar", "*.tar.*", "*.tgz", "*.bz2", "*.xz", "*.zst")


def what_is_private(path: Path) -> str | None:
    """`SECRET`, `ROM` or `ARCHIVE`, or None for a file that may go into an image."""
    for variable in _SECRET_FILE_VARIABLES:
        if (name := os.environ.get(variable)) and Path(name).resolve() == path.resolve():
            return SECRET
    with path.open("rb") as file:
        if kind := _kind(path.name, file.read(_HEAD_BYTES)):
            return kind
    try:
        return _kind_inside(path)
    except (zipfile.BadZipFile, gzip.BadGzipFile, zlib.error, EOFError, RuntimeError):
        return ARCHIVE


def _kind_inside(path: Path) -> str | None:
    """Zips are read, and not left out, because stable-baselines3 saves its models as zips."""
    if path.suffix.lower() == ".gz":
        with gzip.open(path) as file:
            return _kind(path.stem, file.read(_HEAD_BYTES))
    if path.suffix.lower() == ".zip":
        with zipfile.ZipFile(path) as archive:
            for name in archive.namelist():
                with archive.open(name) as member:
                    if kind := _kind(PurePath(name).name, member.read(_HEAD_BYTES)):
                        return kind
    return None


def _kind(name: str, head: bytes) -> str | None:
    name = name.lower()

    def is_named(patterns: tuple[str, ...]) -> bool:
        return any(fnmatchcase(name, pattern) for pattern in patterns)

    is_cartridge = b"\0" in head and (
        dumps.is_genesis(dumps.linear(head)) or head[:4] == b"NES\x1a"
    )
    if is_cartridge or is_named(_ROM_NAMES):
        return ROM
    has_secret_word = not name.endswith(".py") and _SECRET_WORD.search(name)
    if is_named(_SECRET_NAMES) or has_secret_word or _SECRET_TEXT.search(head):
        return SECRET
    return ARCHIVE if is_named(_ARCHIVE_NAMES) else None
