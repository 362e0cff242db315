"""Runs and times commands."""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from statistics import median

from buildkit.roots.host import distro_path

BUILDKIT = (sys.executable, "-m", "buildkit")
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed copy has its bytecode
JOBS = len(os.sched_getaffinity(0))


def run(command: Sequence[str | Path], cwd: Path, env: Mapping[str, str] | None = None) -> None:
    env = {**os.environ, "PATH": distro_path(), **(env or {})}
    done = subprocess.run(command, cwd=cwd, env=env, capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"{command} failed in {cwd}:\n{done.stdout[-2000:]}{done.stderr[-2000:]}")


def commit(folder: Path) -> None:
    who = ["-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.org"]
    for arguments in (["init"], ["add", "--all"], [*who, "commit", "--message=Sample"]):
        run(["git", *arguments], folder)


def seconds(work: Callable[[], None]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def interleaved(contenders: Mapping[str, Callable[[], float]], rounds: int) -> dict[str, float]:
    """Each contender's median, taking turns so that the machine's drift hits all alike."""
    results = [{name: measure() for name, measure in contenders.items()} for _ in range(rounds)]
    return {name: median(result[name] for result in results) for name in contenders}


def print_row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def print_header(*titles: str) -> None:
    print()
    print_row(*titles)
    print("|---" * len(titles) + "|")
