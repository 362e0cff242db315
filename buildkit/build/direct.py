"""`build` and `test`: meson and ninja on the sources themselves, in a folder that stays warm."""

import json
import os
import re
import time
from collections.abc import Mapping
from pathlib import Path

from buildkit.build import mesondir, testlog
from buildkit.build.coverage import report_coverage
from buildkit.build.diagnosis import DISK_FULL, diagnose
from buildkit.build.environment import base_environment
from buildkit.build.fingerprint import system_parts
from buildkit.build.job import Job
from buildkit.build.retry import retry_skipped
from buildkit.build.rooting import cross_file, enter_root, timeout_argument
from buildkit.build.state import save_state, take_state
from buildkit.errors import UsageError, nearest
from buildkit.facts import meson
from buildkit.facts.folders import MESON_FOLDERS
from buildkit.model.conditions import holding
from buildkit.model.paths import Layout
from buildkit.model.project import meson_argument
from buildkit.render.view import TEST_RUNNER, meson_test_arguments
from buildkit.roots.host import require_tools
from buildkit.roots.sandbox import EMULATOR
from buildkit.system import process
from buildkit.system.files import digest, remove, write_atomically
from buildkit.workspace.staging import Snapshot, stage


def build_and_test(job: Job) -> None:
    build, project = job.work / "build", job.project
    with job.lock():
        job.stage("check", quiet=True)
        enter_root(job, {"build": job.work, "source": job.workspace.folder})
        if not job.root.isolated:
            require_tools("build")
        if unpacking := holding(project.unpacking_commands, job.variant):
            job.sources = job.work / "sources"  # the user's own tree is not ours to write to
        setup = _setup_command(job, build)
        if job.request.dry_run:
            job.notes.append(f"would run: {process.quote(setup)}")
            return
        job.stage("wait", quiet=True)
        with job.run.budget.share(job.variant.id) as job.jobs:
            env = _environment(job)
            if unpacking:
                _copy_and_unpack(job, [item.value for item in unpacking], env)
            _compile(job, build, setup, env)
            if job.runs_tests:
                _test(job, build, env)


def _setup_command(job: Job, build: Path) -> list[str]:
    project, defines = job.project, _defines(job)
    options = {n: meson_argument(n, s.value) for n, s in project.options_for(job.variant).items()}
    layout = Layout.of(job.variant)
    options |= {name: f"--{name}={path.on(layout)}" for name, path in project.moved_folders.items()}
    # As in a package: no optimisation from meson, which then leaves NDEBUG to the same rule.
    plain = ["--buildtype=plain"] * (not _sets_optimisation(job))
    cross = [f"--cross-file={job.root.path(job.work / 'cross.ini')}"] * job.is_cross
    source = job.sources / project.source
    folders = (str(job.root.path(folder)) for folder in (build, source))
    return ["meson", "setup", *folders, *plain, *cross, *(options | defines).values()]


def _defines(job: Job) -> dict[str, str]:
    own = {*job.project.options, *meson.OPTIMISATION_OPTIONS, *meson.FIXED_OPTIONS, *MESON_FOLDERS}
    defines = {}
    for define in job.request.defines:
        name, equals, _ = define.partition("=")
        if not equals:
            raise UsageError(f"-D{define} has no value", f"write -D{name}=VALUE")
        if name not in own and not meson.is_builtin(name):
            raise UsageError(f"-D{name} is not a declared option", nearest(name, own))
        defines[name] = f"-D{define}"
    return defines


def _sets_optimisation(job: Job) -> bool:
    return bool(_defines(job).keys() & {"buildtype", "optimization", "debug"})


def _environment(job: Job) -> dict[str, str]:
    env = base_environment(job, f"{_own_tools(job)}:{os.environ.get('PATH', '')}")
    profile = job.project.profiles[job.variant.profile]
    start = [] if _sets_optimisation(job) else ["-g", "-O2"]
    for name in ("CFLAGS", "CXXFLAGS"):
        env[name] = " ".join([*start, env.get(name, ""), *profile.cflags]).strip()
    env["LDFLAGS"] = " ".join([env.get("LDFLAGS", ""), *profile.ldflags]).strip()
    return env | ({"EXE_WRAPPER": EMULATOR} if job.is_cross else {})


def _own_tools(job: Job) -> Path:
    """The meson and ninja that came with buildkit, without its Python hiding the user's."""
    import ninja

    folder = job.work / "bin"
    folder.mkdir(exist_ok=True)
    for name in ("meson", "ninja"):
        program = Path(ninja.BIN_DIR, name)
        if (folder / name).resolve() != program.resolve():
            remove(folder / name)
            (folder / name).symlink_to(program)
    return folder


def _copy_and_unpack(job: Job, commands: list[str], env: Mapping[str, str]) -> None:
    record, entries = job.work / "sources-state", job.run.sources()
    old = take_state(record)
    extras = tuple(source.value.path for source in job.project.extra_sources)
    packed = {path: entry for path, entry in entries.items() if path.startswith(extras)}
    if old.get("packed") != packed:
        remove(job.work / "build")  # unpacked files keep their old times, so ninja would miss it
    staged, _ = stage(Snapshot(job.workspace.folder, entries, {}), job.sources, old.get("staged"))
    if not job.execute(["sh", "-ec", "\n".join(commands)], job.sources, env):
        raise diagnose(job, "the extra sources could not be put in place")
    save_state(record, {"staged": staged, "packed": packed})


def _compile(job: Job, build: Path, setup: list[str], env: Mapping[str, str]) -> None:
    state_file = job.work / "build-state"
    flags = [env[name] for name in ("CFLAGS", "CXXFLAGS", "LDFLAGS")]
    key = digest(json.dumps([setup, flags, system_parts(job, env["PATH"])]))
    state = take_state(state_file)
    if not state:
        process.end_leftovers(job.owner)
    # meson ignores changed flags and keeps a dropped option even across --wipe, so start afresh.
    if not job.request.cache or state.get("key") != key or _unseen_change(job, state):
        state = {}
        remove(build)
    started = time.time_ns()
    if not mesondir.is_configured(build):
        job.stage("configure")
        if job.is_cross:
            write_atomically(job.work / "cross.ini", cross_file(job))
        if not job.execute(setup, job.work, env):
            raise diagnose(job, "meson setup failed")
    job.stage("compile")
    succeeded = job.execute(["ninja", "-C", job.root.path(build), f"-j{job.jobs}"], job.work, env)
    if DISK_FULL not in job.log_text():
        if not state or "no work to do" not in job.log_text():
            state = {"key": key, "started": started, "inputs": _inputs(job, build, env)}
        save_state(state_file, state)
    if not succeeded:
        raise diagnose(job, "the build failed")


def _inputs(job: Job, build: Path, env: Mapping[str, str]) -> dict[str, str]:
    paths = mesondir.compiled_files(job, build, env) | mesondir.mentioned_files(job, build)
    if job.root.isolated:
        paths = {
            re.sub("^/source/", lambda _: f"{job.workspace.folder}/", p)
            for p in paths
            if p.startswith("/source/")
        }
    files = (p for p in paths if not p.startswith(f"{job.work}/") and os.path.isfile(p))
    return {path: job.run.hashes.of(path) for path in files}


def _unseen_change(job: Job, state: Mapping[str, object]) -> bool:
    """ninja goes by mtime, so it misses an edit that keeps it and a package that brings its own."""
    inputs, started = state["inputs"], state["started"]
    assert isinstance(inputs, dict) and isinstance(started, int)
    return any(
        not path.startswith(f"{job.workspace.folder}/") or os.stat(path).st_mtime_ns <= started
        for path, sha in inputs.items()
        if job.run.hashes.of(path) not in (sha, "")
    )


def _test(job: Job, build: Path, env: Mapping[str, str]) -> None:
    job.stage("test")
    project = job.project
    testlog.forget_results(build)
    coverage = project.profiles[job.variant.profile].coverage
    for counts in build.rglob("*.gcda") if coverage else ():
        counts.unlink()
    arguments = [
        "-C",
        str(job.root.path(build)),
        *meson_test_arguments(project),
        timeout_argument(job),
    ]
    command = ["meson", "test", *arguments]
    if project.tests.need_runner:
        selection = (item.value for item in holding(project.tests.runner_arguments, job.variant))
        command = ["python3", TEST_RUNNER, *arguments, *selection]
    succeeded = job.execute(command, job.sources, env)
    job.tests = testlog.read_results(job, build)
    testlog.raise_for_failures(job.tests)
    if not succeeded:
        raise diagnose(job, "the tests could not be run")
    if job.request.retry_skipped:
        retry_skipped(job, build, ["python3", TEST_RUNNER, *arguments], env)
    else:
        testlog.judge(job, build)
    if coverage:
        report_coverage(job, build, env)
