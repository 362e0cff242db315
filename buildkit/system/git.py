"""Which files git tracks."""

import os
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from buildkit.errors import Failure, MissingTool
from buildkit.system import process


class Files(NamedTuple):
    tracked: list[str]
    untracked: list[str]  # without the ignored ones


def ask(folder: str | Path, *arguments: str) -> str:
    """Empty outside a repository. Any other refusal is an error: it must not pass for that."""
    has_own = os.path.lexists(f"{folder}/.git")
    if not shutil.which("git"):
        if has_own:
            raise MissingTool("git is not installed", "run: buildkit doctor --install")
        return ""
    env = {**os.environ, "LC_ALL": "C"}
    done = process.capture(["git", *arguments], cwd=Path(folder), env=env, check=False)
    if done.returncode and (has_own or "not a git repository (or any" not in done.stderr):
        raise Failure(f"git refuses to work in {folder}", detail=done.stderr)
    return done.stdout


def files(folder: str | Path, options: Sequence[str] = ()) -> Files:
    listing = ("ls-files", "-z", "-t", "--cached", "--others", "--exclude-standard")
    lines = ask(folder, *options, *listing).split("\0")[:-1]
    return Files(
        [line[2:] for line in lines if line[0] != "?"],
        [line[2:].rstrip("/") for line in lines if line[0] == "?"],
    )


def top(folder: str | Path) -> str:
    return ask(folder, "rev-parse", "--show-toplevel").rstrip("\n")
