"""`package`: from the cache, or by the format's tool in a staged copy."""

import time
from pathlib import Path

from buildkit.cache import store
from buildkit.cache.key import Parts, describe_changes, key_of
from buildkit.formats.driver import BuildArea
from buildkit.model.conditions import RELEASE, holding
from buildkit.model.results import Product
from buildkit.pipeline import dist
from buildkit.pipeline.checks import checked_manifest
from buildkit.pipeline.contents.siblings import check_bounds
from buildkit.pipeline.diagnosis import tracing
from buildkit.pipeline.environment import base_environment, surroundings
from buildkit.pipeline.matrix import Run
from buildkit.pipeline.one_run import build_in_one_run
from buildkit.pipeline.plan import Plan
from buildkit.pipeline.root import enter_root, with_root_contents
from buildkit.pipeline.stages import Packaging, build_in_stages
from buildkit.render.changelog import with_version
from buildkit.roots import apt
from buildkit.roots.bubblewrap import writable
from buildkit.roots.host import distro_path
from buildkit.system import process
from buildkit.system.records import read_record, save_record
from buildkit.workspace.packaging_folder import packaging_folder
from buildkit.workspace.patches import patched
from buildkit.workspace.pins import with_pins
from buildkit.workspace.sources import Sources
from buildkit.workspace.workspace import toolkit_digest

_DAY = 24 * 3600


def package(plan: Plan, run: Run) -> Product:
    with run.alone(plan):
        if plan.request.dry_run:
            commands = plan.format.driver(_build_area(plan, run)).commands()
            run.journal.notes += [f"would run: {process.quote(one)}" for one in commands]
            return Product()
        dist.withdraw(plan.workspace, plan.dist)
        area = _build_area(plan, run)
        check_bounds(plan.project, plan.variant, area.version)
        sources = _sources(plan, run, area)
        setup = _setup(plan, run, area)
        parts = {"sources": sources.entries, **setup}
        if plan.request.cache and area.root.transparent and (hit := _from_cache(plan, run, parts)):
            return hit
        store.evict(key_of(parts))
        with run.jobs() as jobs, area.root.exclusive():
            driver = plan.format.driver(area := area._replace(jobs=jobs))
            packaging = Packaging(
                plan, run, driver, sources, _environment(plan, area), key_of(setup)
            )
            is_observable = plan.request.cache and area.root.transparent and driver.is_as_rendered
            with tracing(plan.project, area.shell, packaging.env, sources):
                made = build_in_stages(packaging) if is_observable else build_in_one_run(packaging)
        manifest = checked_manifest(plan, driver, made.artifacts, made.tests)
        manifest = with_root_contents(manifest, area.root)
        dist.publish(plan.workspace, plan.dist, packaging.output, manifest)
        # What changed while the build ran may or may not be in its result.
        if (
            area.root.transparent
            and not plan.request.days_ahead
            and _setup(plan, run, area) == setup
        ):
            entry = store.Entry(manifest, made.tests, run.journal.notes, made.outside)
            _to_cache(run, key_of(parts), entry, packaging.output)
        return Product(made.tests, manifest)


def _tools(plan: Plan) -> list[str]:
    return ["build", plan.system.name, plan.format.name]


def _build_area(plan: Plan, run: Run) -> BuildArea:
    folder = packaging_folder(plan.work / "package")
    shell = enter_root(plan, run, [writable(folder, "/build")], _tools(plan))
    how = (plan.runs_tests, not plan.request.cache, run.slots.total)
    return BuildArea(plan.project, plan.variant, plan.system, shell, folder, *how)


def _sources(plan: Plan, run: Run, area: BuildArea) -> Sources:
    """The rendered files add the profile to the version, and the changelog must have the rest."""
    version = plan.project.version.built(RELEASE, area.on_host)
    changelog = with_version(plan.workspace.changelog, version.full)
    sources = with_pins(run.sources.of(plan), holding(plan.project.pins, plan.variant), run.hashes)
    sources = patched(plan.workspace, sources)
    return sources.for_target(plan.workspace, plan.variant.target, changelog)


def _setup(plan: Plan, run: Run, area: BuildArea) -> Parts:
    variant = {
        "id": plan.variant.id,
        "version": area.version.full,
        "clean": str(plan.request.clean_root),
        "cpu": plan.project.cpus.get(plan.variant.arch.name, ""),
        "tests": str(plan.runs_tests),
        "date": str(_source_date(plan)),
        "build-deps": ", ".join(apt.build_dependencies(plan.project, plan.variant)),
        "buildkit": toolkit_digest(),
    }
    found = surroundings(plan, area.root, distro_path(), _tools(plan), run.hashes)
    return {"the variant": variant, **found}


def _source_date(plan: Plan) -> int:
    """The formats' tools only clamp newer times to this one, so it must lie in the past."""
    date, now = plan.workspace.changelog_date, int(time.time())
    return date if date <= now else now - now % _DAY


def _environment(plan: Plan, area: BuildArea) -> dict[str, str]:
    root = area.root
    if not root.transparent:
        return base_environment(plan, root, distro_path(), area.jobs)
    path = f"{root.path(area.programs)}:{root.search_path(distro_path())}"
    return {
        "HOME": str(root.path(area.home)),  # an empty one keeps ~/.rpmmacros out
        **base_environment(plan, root, path, area.jobs),
        "GIT_CEILING_DIRECTORIES": str(root.path(area.folder).parent),
        "TZ": "UTC",
        "SOURCE_DATE_EPOCH": str(_source_date(plan)),
    }


def _from_cache(plan: Plan, run: Run, parts: Parts) -> Product | None:
    """Publishes the cached packages, or says why it cannot."""
    key, last_key = key_of(parts), plan.work / "last-key"
    if not (entry := store.read_entry(key)):
        last = read_record(last_key, dict[str, dict[str, str]])
        miss = (last and describe_changes(last, parts)) or "no entry for these sources"
        miss = "its entry is damaged" if store.entry_folder(key).exists() else miss
    elif changed := run.hashes.first_change(entry.outside):
        miss = f"{changed} changed"
    else:
        try:
            dist.publish(plan.workspace, plan.dist, store.entry_folder(key), entry.manifest)
            run.journal.notes += entry.notes
            return Product(entry.tests, entry.manifest, cached=True)
        except dist.Damaged:
            miss = "its entry is damaged"
    run.journal.say(f"not in the cache: {miss}")
    save_record(last_key, parts)
    return None


def _to_cache(run: Run, key: str, entry: store.Entry, packages: Path) -> None:
    try:
        store.add_entry(key, entry, packages)
    except OSError as error:
        run.journal.notes.append(f"not stored in the cache: {error}")
