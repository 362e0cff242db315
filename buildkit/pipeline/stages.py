"""Packages in stages that can be observed, so that the next run can skip what still holds.

The tests come last, so that nothing they write is packaged, and they find the tree as the build
left it.
"""

import os
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from buildkit.buildsystems.ninja import recorder
from buildkit.cache import ccache
from buildkit.cache.outside import Outside, default_include_path
from buildkit.cache.packing import Packed, hash_install, still_valid, take_packed
from buildkit.cache.tree import BuildTree, Place
from buildkit.formats.driver import Driver
from buildkit.model.manifest import Artifact
from buildkit.model.ownership import split_install
from buildkit.model.paths import Layout
from buildkit.model.results import TestResult
from buildkit.pipeline.checks import check_version
from buildkit.pipeline.configuring import RECORD, check_configured, watched
from buildkit.pipeline.contents.check import check_packages, checked_install
from buildkit.pipeline.diagnosis import diagnose
from buildkit.pipeline.matrix import Run
from buildkit.pipeline.plan import Plan
from buildkit.pipeline.root import require_build_dependencies
from buildkit.pipeline.testing import require_executed, run_tests
from buildkit.roots.shell import Environment
from buildkit.system.files import remove, write_atomically
from buildkit.system.reads import observing
from buildkit.system.records import save_record
from buildkit.workspace.packaging_folder import KEPT
from buildkit.workspace.sources import Sources
from buildkit.workspace.stand_ins import refuse_installed_pointers


class Made(NamedTuple):
    artifacts: Sequence[Artifact]
    tests: Sequence[TestResult] | None
    outside: Mapping[str, str]  # what the build read outside the project, with its hash


class Packaging(NamedTuple):
    """One variant's build, ready to start."""

    plan: Plan
    run: Run
    driver: Driver
    sources: Sources
    env: Environment
    setup: str  # stands for all that it depends on besides the sources

    @property
    def kept(self) -> Path:
        return self.driver.area.folder / KEPT

    @property
    def output(self) -> Path:
        return self.kept / "packages"

    def build_tree(self) -> BuildTree:
        area = self.driver.area
        place = Place(self.kept / "tree", area.tree, self.driver.build, [area.tree, area.home])
        outside = Outside(self.run.hashes, [area.folder], self.run.started)
        return BuildTree(place, self.sources, area.system, area.shell, outside)

    def clear_area(self) -> None:
        """Leaves the tree, and what is kept of the last run."""
        area = self.driver.area
        for child in area.folder.iterdir():
            if child not in (self.kept, area.tree, area.home, area.programs):
                remove(child)
        area.folder.chmod(area.folder.stat().st_mode & 0o777)  # or all below would inherit setgid
        area.home.mkdir(exist_ok=True)
        (area.folder / ".git").mkdir()  # keeps the checkout's history out
        if area.cross_file:
            write_atomically(area.cross_file, area.system.cross_file(area.variant.arch))

    def check_configured(self) -> None:
        area, build = self.driver.area, self.driver.build
        check_configured(self.plan, area.shell, build.parent, build, area.folder / RECORD, self.env)

    def collect(self) -> list[Artifact]:
        """Takes what the format's tool has made."""
        remove(self.output)
        self.output.mkdir(parents=True)
        made = self.driver.packages().items()
        return sorted(Artifact.of(Path(shutil.copy(f, self.output)), name) for f, name in made)


def build_in_stages(packaging: Packaging) -> Made:
    plan, area, journal = packaging.plan, packaging.driver.area, packaging.run.journal
    journal.stage("stage")
    tree = packaging.build_tree()
    with tree.opened(packaging.setup, afresh=False):
        packaging.clear_area()
        if not tree.built:
            _configure(packaging, tree)
        _compile(packaging, tree)
        artifacts = _install_and_pack(packaging, tree)
        tests = None
        if plan.runs_tests:
            env = tree.environment(packaging.env)
            tests = run_tests(plan, area.shell, area.tree, tree.place.build, env)
            require_executed(plan, tree.place.build, tests)
        assert tree.built
        return Made(artifacts, tests, {**tree.built.include_path, **tree.built.outside})


def _configure(packaging: Packaging, tree: BuildTree) -> None:
    """By the format's tool, whose environment the later stages then have too."""
    plan, area, env = packaging.plan, packaging.driver.area, packaging.env
    require_build_dependencies(plan, area.root)
    area.shell.journal.stage("configure")
    remove(area.programs)
    record = area.folder / "environment"
    script = recorder(area.root.path(tree.place.build), area.root.path(record))
    with tree.configuring(env, default_include_path(area.root, env, plan.variant.arch)) as added:
        with area.in_place_of("ninja", script), watched(area):
            succeeded = packaging.driver.configure(env)
        packaging.check_configured()
        if not succeeded:
            raise diagnose(plan.system, area.shell, "the build could not be configured")
        check_version(plan, plan.system.version(tree.place.build))
        pairs = (os.fsdecode(pair).partition("=") for pair in record.read_bytes().split(b"\0")[:-1])
        added |= {
            name: value for name, _, value in pairs if env.get(name) != value and name != "PWD"
        }
        record.unlink()


def _compile(packaging: Packaging, tree: BuildTree) -> None:
    area, script = packaging.driver.area, packaging.driver.area.folder / "compile"
    write_atomically(script, ccache.AS_ASKED, 0o755)
    env = ccache.shared_between_trees(packaging.env, *map(area.root.path, (area.tree, script)))
    with packaging.run.compilers(tree.missing_objects()) as jobs:
        if not tree.compile(env, max(jobs, area.jobs), packaging.plan.runs_tests):
            raise diagnose(area.system, area.shell, "the build failed")


def _install_and_pack(packaging: Packaging, tree: BuildTree) -> list[Artifact]:
    plan, driver, hashes = packaging.plan, packaging.driver, packaging.run.hashes
    area, record = driver.area, packaging.kept / "packing"
    last, layout = (
        take_packed(record, packaging.setup, packaging.output, hashes),
        tree.sources.layout(),
    )
    same_layout = bool(last and last.layout == layout)
    if last and same_layout and last.install_reads and not hashes.first_change(last.install_reads):
        save_record(record, last)
        return list(last.artifacts)

    area.shell.journal.stage("install")
    env = {**tree.environment(packaging.env), "DESTDIR": str(area.root.path(area.destdir))}
    with observing(area.tree, tree.names()) as installed_from:
        top, build = area.root.path(area.tree), area.root.path(driver.build)
        command = plan.system.install_command(top, build, Layout.of(plan.variant))
        if not area.shell.run(command, driver.build, env):
            raise diagnose(plan.system, area.shell, "the install failed")
        area.destdir.mkdir(exist_ok=True)
        if plan.project.has_python and not driver.move_python(packaging.env):
            raise diagnose(plan.system, area.shell, "the Python modules could not be moved")
    split = split_install(plan.project, plan.variant, driver.paths_to_split(area.destdir))
    installed = hash_install(area.destdir, split)
    refuse_installed_pointers(packaging.sources, area.destdir)
    install = checked_install(plan, driver, area.destdir, split)

    hand_written = packaging.sources.entries.keys() - packaging.sources.texts.keys()
    separately = driver.packs_separately(hand_written)
    reused = still_valid(
        last if separately or same_layout else None, installed, packaging.output, separately
    )
    packed_from: set[str] = set()
    if last and {*reused.unchanged} == installed.packages.keys():
        artifacts, dependencies = list(last.artifacts), last.dependencies
    else:
        area.shell.journal.stage("pack")
        with observing(area.tree, tree.names()) as packed_from:
            if not driver.pack(packaging.env, reused):
                raise diagnose(plan.system, area.shell, "packaging failed")
        check_packages(plan, driver, packaging.sources, install, reused.unchanged)
        artifacts = packaging.collect()
        dependencies = {**(last.dependencies if last else {}), **driver.computed_dependencies()}

    # An install that changes the tree cannot be skipped: the tests would find another.
    install_reads = tree.hashes(installed_from) if tree.tidy() else {}
    pack_reads = {**(last.pack_reads if last else {}), **tree.hashes(packed_from)}
    packed = Packed(
        packaging.setup, layout, installed, install_reads, pack_reads, dependencies, artifacts
    )
    save_record(record, packed)
    return artifacts
