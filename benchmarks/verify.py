"""Prints the table of docs/releasing.md. Run it on an idle machine: python benchmarks/verify.py"""

import argparse
import shutil
import tempfile
import time
from pathlib import Path
from typing import Any
from unittest import mock

from toolkit import projects
from toolkit.timing import BUILDKIT, interleaved, print_header, print_row, run, seconds

from buildkit.cli.flags import Choice
from buildkit.pipeline.plan import Plan, Request
from buildkit.roots import host
from buildkit.system import process
from buildkit.system.inputs import Inputs
from buildkit.verify.runner import choose_checks, run_checks
from buildkit.verify.subject import Candidate
from buildkit.workspace.workspace import compile_workspace

SAMPLES = {"15": lambda folder: projects.generated(folder, 15), "nncore": projects.nncore}


def tools_in_turn(folder: Path, previous: Path) -> float:
    """The commands that verify runs, one after another, without the time between them."""
    workspace, spent = compile_workspace(Inputs(folder)), list[float]()

    def timed(*arguments: Any, **options: Any) -> Any:
        start = time.perf_counter()
        done = process.capture(*arguments, **options)
        spent.append(time.perf_counter() - start)
        return done

    variants = Choice().variants(workspace.project)
    builds = [Candidate(Plan(workspace, v, Request("package"))) for v in variants]
    with mock.patch.object(host, "capture", timed):
        results = run_checks(builds, choose_checks((), (), False), previous, jobs=1)
    assert all(result.status == "passed" for result in results), results
    return sum(spent)


def compare(name: str, home: Path, rounds: int) -> None:
    folder, previous = SAMPLES[name](home / "sample").folder, home / "previous"
    run([*BUILDKIT, "verify", "--only", "install"], folder)  # packages, and makes the root
    shutil.copytree(folder / "dist", previous)

    def verify(*options: str) -> float:
        command = [*BUILDKIT, "verify", "--no-build", "--against", previous, *options]
        return seconds(lambda: run(command, folder))

    timers = {
        "tools": lambda: tools_in_turn(folder, previous),
        "verify": verify,
        "lintian": lambda: verify("--only", "lintian"),
    }
    tools, ours, lintian = interleaved(timers, rounds).values()
    print_row(name, f"{tools:.1f}", f"{ours:.1f}", f"{ours / tools:.2f}", f"{lintian:.1f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("projects", nargs="*", help=f"of {', '.join(SAMPLES)}; default: all")
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    if unknown := {*arguments.projects} - {*SAMPLES}:
        parser.error(f"there is no project {unknown.pop()}")
    print_header("Project", "Tools in turn, s", "verify, s", "Ratio", "lintian alone, s")
    with tempfile.TemporaryDirectory() as temporary:
        for name in arguments.projects or SAMPLES:
            compare(name, Path(temporary, name), arguments.rounds)


main()
