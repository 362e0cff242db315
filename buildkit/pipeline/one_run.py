"""Packages in one run of the format's tool, from a fresh tree.

This is how to build when the tool's steps are not known or cannot be observed, and the
independent oracle of `--no-cache`.
"""

from buildkit.cache import ccache
from buildkit.cache.outside import Outside, default_include_path
from buildkit.model.ownership import split_install
from buildkit.model.results import TestResult
from buildkit.pipeline.checks import check_version
from buildkit.pipeline.configuring import watched
from buildkit.pipeline.contents.check import check_packages, checked_install
from buildkit.pipeline.diagnosis import build_failure, diagnose
from buildkit.pipeline.root import require_build_dependencies
from buildkit.pipeline.stages import Made, Packaging
from buildkit.pipeline.testing import passing_results, require_executed
from buildkit.roots.shell import Environment
from buildkit.system.files import remove
from buildkit.workspace.stand_ins import refuse_installed_pointers


def build_in_one_run(packaging: Packaging) -> Made:
    plan, driver, area = packaging.plan, packaging.driver, packaging.driver.area
    packaging.run.slots.has_compiled(packaging.run.journal.name)
    require_build_dependencies(plan, area.root)
    check_version(plan, plan.system.stated_version(plan.workspace.folder, plan.project))
    succeeded = _run_tool(packaging, packaging.env)
    packaging.check_configured()
    outside: dict[str, str] = {}
    if area.root.transparent and plan.system.is_configured(driver.build):
        outside, has_assembler_includes = _evidence(packaging)
        if has_assembler_includes and plan.request.cache:
            succeeded = _run_tool(packaging, {**packaging.env, **ccache.OFF})
    tests: list[TestResult] | None = None
    if plan.runs_tests:
        tests = passing_results(plan, area.shell, driver.build)
    if not succeeded and (failure := build_failure(plan.system, area.shell)):
        raise failure
    # The formats' tools miss a file that two packages claim, and word the other faults poorly.
    paths = driver.paths_to_split(driver.destdir())
    split = split_install(plan.project, plan.variant, paths) if paths or succeeded else {}
    if not succeeded:
        raise diagnose(plan.system, area.shell, "packaging failed")
    if tests is not None:
        require_executed(plan, driver.build, tests)
    check_version(plan, plan.system.version(driver.build))
    refuse_installed_pointers(packaging.sources, driver.destdir())
    install = checked_install(plan, driver, driver.destdir(), split)
    check_packages(plan, driver, packaging.sources, install)
    return Made(packaging.collect(), tests, outside)


def _run_tool(packaging: Packaging, env: Environment) -> bool:
    area = packaging.driver.area
    area.shell.journal.stage("stage")
    with packaging.build_tree().opened(packaging.setup, afresh=True):
        packaging.clear_area()
        for path in (area.programs, packaging.kept / "packing"):
            remove(path)
        with watched(area):
            return packaging.driver.run(env)


def _evidence(packaging: Packaging) -> tuple[dict[str, str], bool]:
    """What the build read outside the project, and whether an object may be stale."""
    area, build, env = packaging.driver.area, packaging.driver.build, packaging.env
    ninja = area.system.backend(area.shell, build, env)
    graph = ninja.graph()
    compiled = {file for files in ninja.inputs(graph).values() for file in files}
    mentioned = ninja.mentioned_files(area.system.descriptions(build))
    outside = Outside(packaging.run.hashes, [area.folder], packaging.run.started)
    folders = [*graph.include_folders, *default_include_path(area.root, env, area.variant.arch)]
    read = outside.include_path(folders) | outside.inputs(
        compiled, mentioned, graph.include_folders
    )
    return read, bool(ccache.assembler_includes(compiled))
