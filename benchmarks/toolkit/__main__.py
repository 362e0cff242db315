"""Prints the tables of docs/speed.md. Run it on an idle machine: python benchmarks/toolkit"""

import argparse
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import projects
from contenders import (
    Buildkit,
    BuildkitWithCMake,
    Contender,
    CPack,
    DistroTools,
    RenderedFiles,
    lintian_errors,
)
from timing import interleaved, print_header, print_row, seconds
from verbs import time_verbs

SAMPLES: dict[str, Callable[[Path], projects.Sample]] = {
    "15": lambda folder: projects.generated(folder, 15),
    "150": lambda folder: projects.generated(folder, 150),
    "nncore": projects.nncore,
}
# In this order, each case finds the caches that it needs.
CASES = {
    "Cold": Contender.forget_everything,
    "Source edited": Contender.edit,
    "Text edited": Contender.edit_text,
    "Source added": Contender.add_source,
    "No change": Contender.change_nothing,
    "Fresh checkout": lambda contender: contender.check_out(),
}
# Each column gives how many times as long as buildkit that contender takes.
PEERS = {"DistroTools": "Distro tools", "RenderedFiles": "Rendered files"}


def time_case(prepare: Callable[[Contender], None], contender: Contender) -> float:
    prepare(contender)
    return seconds(contender.package)


def compare(name: str, home: Path, rounds: int, cold_rounds: int) -> None:
    sample = SAMPLES[name](home / "sample")
    kinds: list[type[Contender]] = [DistroTools, RenderedFiles, Buildkit]
    contenders = {kind.__name__: kind(sample, home / kind.__name__) for kind in kinds}
    for case, prepare in CASES.items():
        timers = {kind: partial(time_case, prepare, one) for kind, one in contenders.items()}
        taken = interleaved(timers, cold_rounds if case == "Cold" else rounds)
        ours = taken["Buildkit"]
        ratios = (f"{taken[kind] / ours:.1f}" if kind in taken else "" for kind in PEERS)
        print_row(name, case, f"{ours:.2f}", *ratios)


def compare_with_cpack(home: Path, rounds: int, cold_rounds: int) -> None:
    """Both on one CMake project."""
    sample = SAMPLES["15"](home / "sample")
    ours, theirs = BuildkitWithCMake(sample, home / "buildkit"), CPack(sample, home / "cpack")
    print_header("Case", "buildkit, s", "CPack, s")
    for case, prepare in CASES.items():
        timers = {one.home.name: partial(time_case, prepare, one) for one in (ours, theirs)}
        taken = interleaved(timers, cold_rounds if case == "Cold" else rounds)
        print_row(case, *(f"{time:.2f}" for time in taken.values()))
    print_row("lintian errors", lintian_errors(ours.debs()), lintian_errors(theirs.debs()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "parts", nargs="*", help=f"of {', '.join(SAMPLES)}, cpack, verbs; default: all"
    )
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--cold-rounds", type=int, default=1)
    arguments = parser.parse_args()
    parts = arguments.parts or [*SAMPLES, "cpack", "verbs"]
    if unknown := {*parts} - {*SAMPLES, "cpack", "verbs"}:
        parser.error(f"there is no part {unknown.pop()}")
    with tempfile.TemporaryDirectory() as temporary:
        if names := [name for name in SAMPLES if name in parts]:
            print_header("Project", "Case", "buildkit, s", *PEERS.values())
        for name in names:
            compare(name, Path(temporary, name), arguments.rounds, arguments.cold_rounds)
        if "cpack" in parts:
            compare_with_cpack(Path(temporary, "cpack"), arguments.rounds, arguments.cold_rounds)
        if "verbs" in parts:
            time_verbs(Path(temporary), arguments.rounds)


main()
