"""Runs the build system's tests without the skipped ones, then the project's own test commands.

Other arguments go to the build system's test command. What was skipped and run is recorded beside
its logs.
"""

from __future__ import annotations

import argparse
import contextlib
import fcntl
import fnmatch
import json
import os
import re
import signal
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from meson_suite import Suite

SETTINGS: dict[str, Any] = {}


def case_patterns(args: argparse.Namespace) -> dict[str, str]:
    """Each glob over gtest cases, with the argument that gave it."""
    patterns = {pattern: f"--skip-case={pattern}" for pattern in args.skip_case}
    for path in args.skip_list:
        for line in Path(path).read_text(encoding="utf-8-sig").splitlines():
            if line.partition("#")[0].strip():
                patterns[line.partition("#")[0].strip()] = f"--skip-list={path}"
    return patterns


def filtered_cases(suite: Suite, env: dict[str, str]) -> list[tuple[str, str]]:
    """gtest does not mention what its filter leaves out, so ask each program for its list."""
    ran = suite.outputs()
    programs = [name for name, output in ran.items() if "[==========]" in output]
    cases = []
    for test, listing in suite.listings(programs, env).items() if programs else ():
        group = ""
        started = set(re.findall(r"\[ RUN +\] (\S+)", ran[test]))
        for line in listing.splitlines():
            word = line.partition("#")[0].strip()
            if not line.startswith(" "):
                group = word
            elif group.endswith(".") and group + word not in started:
                cases.append((test, group + word))
    return cases


def run_command(command: dict[str, Any], env: dict[str, str], factor: float) -> dict[str, Any]:
    started = time.time()
    child = subprocess.Popen(
        [command["shell"], "-ec", command["run"]],
        cwd=command["folder"],
        env={**env, **expanded(command["env"], env)},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        start_new_session=True,
    )
    try:
        output = child.communicate(timeout=command["timeout"] * factor)[0]
        result = {0: "OK", 77: "SKIP"}.get(child.returncode, "FAIL")
    except subprocess.TimeoutExpired:
        os.killpg(child.pid, signal.SIGKILL)
        output, result = child.communicate()[0], "TIMEOUT"
    sys.stdout.buffer.write(output + f"{command['name']}: {result}\n".encode())
    sys.stdout.flush()
    return {
        "name": command["name"],
        "result": result,
        "stdout": output.decode(errors="replace"),
        "starttime": started,
        "duration": time.time() - started,
    }


@contextlib.contextmanager
def linked(build: Path, names: list[str]) -> Iterator[None]:
    """Gives the build folder the names by which the project's scripts know it."""
    with contextlib.ExitStack() as stack:
        if names:  # other builds of these sources would want the same links
            lock = os.open(__file__, os.O_RDONLY)
            stack.callback(os.close, lock)
            fcntl.flock(lock, fcntl.LOCK_EX)
        for link in map(Path, names):
            if link.is_symlink() and link.resolve() == build:  # left by a run that was killed
                link.unlink()
            if os.path.lexists(link):
                sys.exit(f"ERROR: {link} is in the way of the link to the build folder; move it")
            link.symlink_to(build)
            stack.callback(link.unlink)
        yield


def expanded(variables: dict[str, str], env: dict[str, str]) -> dict[str, str]:
    return {
        name: value.replace("{builddir}", env["BUILD_DIR"]).replace(
            "{sourcedir}", env["SOURCE_DIR"]
        )
        for name, value in variables.items()
    }


def main(stack: contextlib.ExitStack) -> int:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("-C", dest="build", type=Path, required=True)
    parser.add_argument("--timeout-multiplier", type=float, default=1)
    for flag in (
        "--skip-test",
        "--skip-case",
        "--skip-list",
        "--only-test",
        "--only-case",
        "--command",
    ):
        parser.add_argument(flag, action="append", default=[])
    args, others = parser.parse_known_args()
    build = args.build.resolve()
    env = {name: value for name, value in os.environ.items() if not name.startswith("GTEST_")}
    env.update(BUILD_DIR=str(build), SOURCE_DIR=os.path.abspath(SETTINGS["source"]))
    env.update(expanded(SETTINGS["env"], env))

    stack.enter_context(linked(build, SETTINGS["build_links"]))

    # Building first brings the list of tests up to date, and the commands need it anyway.
    if subprocess.call(["ninja", "-C", str(build)]):
        return 1
    suite, patterns = Suite(build), case_patterns(args)
    names = suite.names
    skipped = [
        {"test": name, "case": "", "pattern": pattern, "by": f"--skip-test={pattern}"}
        for name in names + args.command
        for pattern in args.skip_test
        if fnmatch.fnmatchcase(name, pattern)
    ]
    skipped += [
        {"test": name, "case": case, "pattern": pattern, "by": patterns[pattern]}
        for name in names
        for pattern in patterns
        if (case := suite.own_case(name)) and fnmatch.fnmatchcase(case, pattern)
    ]
    left_out = {skip["test"] for skip in skipped}
    wanted = [name for name in names if name not in left_out and name in (args.only_test or names)]
    case_filter = ":".join(args.only_case)
    if patterns:
        case_filter += "-" + ":".join(patterns)
    filtered = {**env, "GTEST_FILTER": case_filter} if case_filter else env

    # Given no name, meson would run them all.
    failed = bool(wanted) and not suite.run(wanted, others, args.timeout_multiplier, filtered)
    if wanted and patterns:
        skipped += [
            {"test": test, "case": case, "pattern": pattern, "by": patterns[pattern]}
            for test, case in filtered_cases(suite, env)
            for pattern in patterns
            if fnmatch.fnmatchcase(case, pattern)
        ]
    chosen = [SETTINGS["commands"][name] for name in args.command if name not in left_out]
    commands = [run_command(one, filtered, args.timeout_multiplier) for one in chosen]

    used = {skip["pattern"] for skip in skipped}
    unmatched = [pattern for pattern in [*args.skip_test, *patterns] if pattern not in used]
    record = {"skipped": skipped, "unmatched": unmatched, "runs": suite.runs + commands}
    (suite.logs / "run-tests.json").write_text(json.dumps({**record, "declared": len(names)}))
    print(f"Skipped by the skip list: {len({(skip['test'], skip['case']) for skip in skipped})}")
    for pattern in unmatched:
        print(f"Skip entry that matches nothing: {pattern!a}")
    return int(failed or any(command["result"] in ("FAIL", "TIMEOUT") for command in commands))


if __name__ == "__main__":
    with contextlib.ExitStack() as cleanup:
        sys.exit(main(cleanup))
