"""`build` and `test`: the build system alone, on the checkout itself."""

import os
from pathlib import Path

from buildkit.buildsystems.base import Setup
from buildkit.buildsystems.offline import offline
from buildkit.cache.key import key_of
from buildkit.cache.outside import Outside, default_include_path
from buildkit.cache.tree import BuildTree, Place
from buildkit.errors import UsageError
from buildkit.model.conditions import holding
from buildkit.model.results import Product
from buildkit.pipeline.configuring import RECORD, check_configured
from buildkit.pipeline.coverage import report_coverage
from buildkit.pipeline.diagnosis import diagnose, tracing
from buildkit.pipeline.environment import base_environment, surroundings
from buildkit.pipeline.matrix import Run
from buildkit.pipeline.plan import Plan
from buildkit.pipeline.retry import retry_skipped
from buildkit.pipeline.root import enter_root
from buildkit.pipeline.testing import require_executed, run_tests
from buildkit.roots.bubblewrap import read_only, writable
from buildkit.roots.host import Root, host_arch
from buildkit.roots.shell import Environment, Shell
from buildkit.system import process
from buildkit.system.files import remove, write_atomically
from buildkit.workspace.patches import patched
from buildkit.workspace.pins import with_pins
from buildkit.workspace.workspace import toolkit_digest


def build_and_test(plan: Plan, run: Run) -> Product:
    distro, place = plan.variant.target.distro, _place(plan)
    if plan.request.clean_root and not distro.is_bootstrapped:
        name, tool = distro.name.title(), distro.clean_root
        hint = f"{tool} is {name}'s clean root, and it only packages: use buildkit package"
        raise UsageError(f"{plan.request.verb} cannot run in a {name} root", hint)
    with run.alone(plan):
        mounts = [writable(plan.work, "/build"), read_only(plan.workspace.folder, "/source")]
        is_bundled = plan.system.name in (program.name for program in plan.system.own_programs())
        shell = enter_root(
            plan, run, mounts, ["build"] if is_bundled else ["build", plan.system.name]
        )
        command = _configure_command(plan, shell.root, place)
        if plan.request.dry_run:
            run.journal.notes.append(f"would run: {process.quote(command)}")
            return Product()
        with run.jobs() as jobs:
            env, sources = _environment(plan, shell.root, jobs), run.sources.of(plan)
            sources = with_pins(sources, holding(plan.project.pins, plan.variant), run.hashes)
            sources = patched(plan.workspace, sources)
            parts = surroundings(plan, shell.root, env["PATH"], [plan.system.name], run.hashes)
            own = [*command, *_unpacking(plan), env["CFLAGS"], env["LDFLAGS"], toolkit_digest()]
            setup = key_of({**parts, "the variant": {"command": process.quote(own)}})
            outside = Outside(run.hashes, [plan.workspace.folder, plan.work], run.started)
            tree = BuildTree(place, sources, plan.system, shell, outside)
            with (
                tree.opened(setup, not plan.request.cache),
                tracing(plan.project, shell, env, sources),
            ):
                if not tree.built:
                    _configure(plan, tree, command, env)
                run.journal.stage("compile")
                if not tree.compile(env, jobs, with_tests=plan.project.tests.enabled):
                    raise diagnose(plan.system, shell, "the build failed")
                return (
                    _test(plan, shell, place, tree.environment(env))
                    if plan.runs_tests
                    else Product()
                )


def _unpacking(plan: Plan) -> list[str]:
    return [item.value for item in holding(plan.project.unpacking_commands, plan.variant)]


def _place(plan: Plan) -> Place:
    build, copy, record = plan.work / "build", plan.work / "sources", plan.work / "build-state"
    # The user's own tree is not ours to unpack into, or to patch.
    is_copied = _unpacking(plan) or holding(plan.project.pins, plan.variant) or plan.project.patches
    return Place(record, copy if is_copied else plan.workspace.folder, build, [build, copy])


def _cross_file(plan: Plan) -> Path | None:
    return None if plan.variant.arch == host_arch() else plan.work / "cross.ini"


def _configure_command(plan: Plan, root: Root, place: Place) -> list[str]:
    source, cross = root.path(place.source / plan.project.source), _cross_file(plan)
    setup = Setup(
        root.path(place.source),
        source,
        root.path(place.build),
        cross and root.path(cross),
        plan.request.defines,
    )
    return plan.system.configure_command(plan.project, plan.variant, setup)


def _environment(plan: Plan, root: Root, jobs: int) -> dict[str, str]:
    path = root.search_path(f"{_own_programs(plan)}:{os.environ.get('PATH', '')}")
    env = base_environment(plan, root, path, jobs)
    # No result of these is cached, so the user's tools may have their settings.
    env["HOME"] = "/tmp" if root.isolated else os.environ.get("HOME", "/nonexistent")
    profile = plan.project.profiles[plan.variant.profile]
    start = [] if plan.system.sets_optimisation(plan.request.defines) else ["-g", "-O2"]
    for name in ("CFLAGS", "CXXFLAGS"):
        env[name] = " ".join([*start, env.get(name, ""), *profile.cflags]).strip()
    env["LDFLAGS"] = " ".join([env.get("LDFLAGS", ""), *profile.ldflags]).strip()
    return env


def _own_programs(plan: Plan) -> Path:
    """Those that came with buildkit, without its Python hiding the user's."""
    folder = plan.work / "bin"
    folder.mkdir(exist_ok=True)
    for program in plan.system.own_programs():
        if (link := folder / program.name).resolve() != program.resolve():
            remove(link)
            link.symlink_to(program)
    return folder


def _configure(plan: Plan, tree: BuildTree, command: list[str], env: Environment) -> None:
    shell = tree.shell
    shell.journal.stage("configure")
    if cross := _cross_file(plan):
        write_atomically(cross, plan.system.cross_file(plan.variant.arch))
    with tree.configuring(env, default_include_path(shell.root, env, plan.variant.arch)):
        script = "\n".join(_unpacking(plan))
        if script and not shell.run(["sh", "-ec", script], tree.place.source, env):
            raise diagnose(plan.system, shell, "the extra sources could not be put in place")
        (record := plan.work / RECORD).unlink(missing_ok=True)
        watching = plan.system.watching_arguments(shell.root.path(record))
        succeeded = shell.run([*offline(shell.root), *command, *watching], plan.work, env)
        check_configured(plan, shell, tree.place.source, tree.place.build, record, env)
        if not succeeded:
            raise diagnose(plan.system, shell, "the build could not be configured")


def _test(plan: Plan, shell: Shell, place: Place, env: Environment) -> Product:
    tests = run_tests(plan, shell, place.source, place.build, env)
    if plan.request.retry_skipped:
        retry_skipped(plan, shell, place.source, place.build, env, tests)
    else:
        require_executed(plan, place.build, tests)
    if plan.project.profiles[plan.variant.profile].coverage:
        report_coverage(plan, shell, place.source, place.build, env)
    return Product(tests)
