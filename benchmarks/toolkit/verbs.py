"""Times every other verb, on a small input and a large one."""

import itertools
import os
import shutil
import subprocess
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

import projects
from timing import BUILDKIT, commit, interleaved, print_header, print_row, run, seconds

# Prints the peak memory of buildkit's own process, in kB.
_PEAK = """import atexit, resource, sys
atexit.register(lambda: print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss, file=sys.stderr))
from buildkit.cli import main
main()"""


class Bench:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.env = {"BUILDKIT_CACHE_DIR": f"{folder}-cache"}
        self._count = itertools.count()

    def timer(self, *words: str, before: Callable[[], None] | None = None) -> Callable[[], float]:
        return self.tool([*BUILDKIT, *words], before)

    def tool(
        self, command: Sequence[str], before: Callable[[], None] | None = None
    ) -> Callable[[], float]:
        def measure() -> float:
            if before:
                before()
            return seconds(lambda: run(command, self.folder, self.env))

        return measure

    def appender(self, path: str, line: str) -> Callable[[], None]:
        def append() -> None:
            with (self.folder / path).open("a") as file:
                file.write(line.format(next(self._count)))

        return append

    def peak_megabytes(self, *words: str) -> float:
        env = {**os.environ, **self.env}
        command = [sys.executable, "-c", _PEAK, *words]
        done = subprocess.run(command, cwd=self.folder, env=env, capture_output=True, check=True)
        return int(done.stderr.split()[-1]) / 1024


def time_verbs(home: Path, rounds: int) -> None:
    sizes = {"15 sources": 0, "and 20,000 other files": 20_000}
    columns = [_on_tree(home / f"tree{count}", count, rounds) for count in sizes.values()]
    print_header("Seconds", *sizes)
    for name in columns[0]:
        print_row(name, *(f"{column[name]:.2f}" for column in columns))
    print_header("`render` after an edit of the config", "Seconds")
    benches = {"nncore": Bench(projects.nncore(home / "nncore-config").folder)}
    for packages in (50, 100, 200):
        projects.large_config(folder := home / f"config{packages}", packages, packages * 10)
        benches[f"{packages} packages, {packages * 10} options"] = Bench(folder)
    timers = {
        name: bench.timer("render", before=bench.appender("buildkit.toml", "\n# {}"))
        for name, bench in benches.items()
    }
    for name, taken in interleaved(timers, rounds).items():
        print_row(name, f"{taken:.2f}")


def _on_tree(folder: Path, files: int, rounds: int) -> dict[str, float]:
    sample = projects.with_data_files(projects.generated(folder, 15), files)
    bench = Bench(folder)
    for verb in ("package", "test"):
        bench.timer(verb)()
    commit(folder)
    (build,) = map(str, folder.glob(".buildkit/*/build"))
    meson, ninja = (
        shutil.which(name, path=f"{build}/../bin") or name for name in ("meson", "ninja")
    )
    bench.env["NINJA"] = ninja
    edit = bench.appender(sample.edited, "__attribute__((used)) static void edit{}() {{}}\n")
    timers = {
        "`--help`": bench.timer("--help"),
        "`build`, nothing to do": bench.timer("build"),
        "bare `ninja`": bench.tool([ninja, "-C", build]),
        "`test`": bench.timer("test"),
        "bare `meson test`": bench.tool([meson, "test", "-C", build]),
        "`package`, one edit": bench.timer("package", before=edit),
        "`package`, no change": bench.timer("package"),
        "`build`, one edit": bench.timer("build"),  # the edit that `package` has just seen
        "`render --check`": bench.timer("render", "--check"),
        "`show`": bench.timer("show"),
        "`doctor`": bench.timer("doctor"),
        "`init --dry-run`": bench.timer("init", "--dry-run"),
        "`audit`": bench.timer("audit"),
    }
    results = interleaved(timers, rounds)
    results["`clean`"] = bench.timer("clean")()
    results["Own memory in `package`, MB"] = bench.peak_megabytes("package", "--no-cache")
    return results
