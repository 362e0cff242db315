"""`package`: from the cache, or by the distro's tool in a staged copy."""

import json
import re
import tempfile
import time
from pathlib import Path

from buildkit.build import cache, dist, mesondir, testlog
from buildkit.build.claims import Owners, check_claims
from buildkit.build.deb import Deb
from buildkit.build.diagnosis import diagnose
from buildkit.build.environment import base_environment
from buildkit.build.fingerprint import Parts, describe_changes, system_parts
from buildkit.build.gbs import Gbs
from buildkit.build.job import Job
from buildkit.build.manifest import artifacts_of, manifest_of
from buildkit.build.packager import Packager
from buildkit.build.rooting import build_dependencies, cross_file, enter_root
from buildkit.build.rpm import Rpm
from buildkit.build.shortcut import packed_state, take_shortcut
from buildkit.build.state import read_state, save_state
from buildkit.build.warmth import WarmTree
from buildkit.errors import MissingTool
from buildkit.model.conditions import RELEASE
from buildkit.model.results import Artifact, TestResult
from buildkit.render.changelog import with_version
from buildkit.roots import apt
from buildkit.roots.host import distro_path, require_tools
from buildkit.roots.sandbox import EMULATOR
from buildkit.system import process
from buildkit.system.files import digest, remove
from buildkit.workspace.staging import Snapshot, snapshot, stage
from buildkit.workspace.workspace import toolkit_digest

_DAY = 24 * 3600


def package(job: Job) -> None:
    with job.lock():
        job.stage("check", quiet=True)
        if not job.request.dry_run:
            dist.withdraw(job.workspace.folder, job.workspace.dist(job.variant))
        packager = _packager(job)
        version = job.project.version.built(RELEASE, packager.on_host)
        changelog = with_version(job.workspace.changelog, version.full)
        wanted = snapshot(job.workspace, job.run.sources(), job.variant.target, changelog)
        if job.request.dry_run:
            job.notes += [f"would run: {process.quote(c)}" for c in packager.commands({})]
        elif isinstance(packager, Gbs):
            _with_gbs(packager, wanted)
        else:
            _cached_or_built(packager, wanted)


def _packager(job: Job) -> Packager:
    folder, format = _work_folder(job), job.variant.target.format
    if job.request.clean_root and format == "rpm":
        return Gbs(job, folder)
    enter_root(job, {"build": folder})
    if not job.root.isolated:
        require_tools("build", format)
    return Deb(job, folder) if format == "deb" else Rpm(job, folder)


def _work_folder(job: Job) -> Path:
    """dpkg and rpm cannot work below a path with a space or the like, so then we link elsewhere."""
    folder = job.work / "package"
    if not folder.is_dir():
        remove(folder)
        if re.fullmatch(r"[\w/.+~-]+", str(job.work.resolve()), re.ASCII):
            folder.mkdir()
        else:
            folder.symlink_to(tempfile.mkdtemp(dir="/var/tmp", prefix="buildkit-"))
    return folder.resolve()


def _cached_or_built(packager: Packager, wanted: Snapshot) -> None:
    job = packager.job
    variant = {
        "id": job.variant.id,
        "version": packager.version.full,
        "root": f"{job.root.distro} {job.root.release} {job.root.folder.name}",
        "tests": str(job.runs_tests),
        "date": str(_source_date(job)),
        "build-deps": ", ".join(build_dependencies(job.project, job.variant)),
        "buildkit": toolkit_digest(),
    }
    setup = {"the variant": variant, **system_parts(job, distro_path())}
    parts = {"sources": wanted.entries, **setup}
    key = _key(parts)
    if job.request.cache:
        if not (miss := _restore(job, key)):
            return
        last = read_state(job.work / "last-key")
        changes = describe_changes(last, parts) if last and miss == _ABSENT else ""
        job.say(f"not in the cache: {changes or miss}")
    save_state(job.work / "last-key", parts)
    job.stage("wait", quiet=True)
    with job.run.budget.share(job.variant.id) as job.jobs:
        job.stage("stage")
        tree = WarmTree(packager, _key(setup))
        if not tree.refresh(wanted) and not job.root.isolated:
            _require_build_dependencies(job)
        env = _environment(packager, wanted)
        if (succeeded := take_shortcut(packager, tree, env)) is None:
            tree.forget_packing()
            succeeded = packager.run(env)
        try:
            owners = _check(packager, succeeded)
            files = _publish(packager)
            tree.packed = packed_state(packager, owners)
        finally:
            externals = tree.remember(env)
    if job.request.cache:
        entry = {"manifest": job.manifest, "tests": job.tests, "notes": job.notes}
        try:
            cache.store(key, {**entry, "externals": externals}, files)
        except OSError as error:
            job.notes.append(f"not stored in the cache: {error}")


_ABSENT = "no entry for these sources"


def _key(parts: Parts) -> str:
    return digest(json.dumps(parts, sort_keys=True))


def _restore(job: Job, key: str) -> str:
    """Publishes the cached packages, or says why it cannot."""
    if not (entry := cache.read_entry(key)):
        return "its entry is damaged" if cache.entry_folder(key).exists() else _ABSENT
    for path, sha in entry["externals"].items():
        if job.run.hashes.of(path) != sha:
            return f"{path} changed"
    artifacts = [Artifact(**package) for package in entry["manifest"]["packages"]]
    try:
        folder = job.workspace.dist(job.variant)
        dist.publish(
            job.workspace.folder, folder, cache.entry_folder(key), artifacts, entry["manifest"]
        )
    except dist.Damaged:
        return "its entry is damaged"
    job.cached, job.artifacts, job.manifest = True, artifacts, entry["manifest"]
    job.tests = None if entry["tests"] is None else [TestResult(*row) for row in entry["tests"]]
    job.notes += entry["notes"]
    return ""


def _with_gbs(packager: Gbs, wanted: Snapshot) -> None:
    """Never cached: what Tizen's repositories hold is known only to gbs."""
    job = packager.job
    job.stage("wait", quiet=True)
    with job.run.budget.share(job.variant.id) as job.jobs, packager.exclusive():
        job.stage("stage")
        remove(packager.folder / "state")
        remove(packager.tree)
        stage(wanted, packager.tree)
        _check(packager, packager.run(base_environment(job, distro_path())))
        _publish(packager)


def _require_build_dependencies(job: Job) -> None:
    if missing := apt.unmet(build_dependencies(job.project, job.variant)):
        flags = f"-t {job.variant.target.name} -p {job.variant.profile}"
        flags += "".join(
            f" --with {name}" for name in job.variant.switched if name in job.variant.features
        )
        hint = f"run: buildkit doctor --install {flags}"
        raise MissingTool(f"missing build dependencies: {', '.join(missing)}", hint)


def _source_date(job: Job) -> int:
    """dpkg and rpm only clamp newer times to this one, so it must lie in the past."""
    date, now = job.workspace.changelog_date, int(time.time())
    return date if date <= now else now - now % _DAY


def _environment(packager: Packager, wanted: Snapshot) -> dict[str, str]:
    job, folder = packager.job, packager.folder
    env = base_environment(job, distro_path())
    # An empty home keeps ~/.rpmmacros out; an empty .git keeps the checkout's history out.
    for name in ("home", ".git"):
        (folder / name).mkdir()
    env["HOME"] = str(job.root.path(folder / "home"))
    env["GIT_CEILING_DIRECTORIES"] = str(job.root.path(folder).parent)
    env.update(TZ="UTC", SOURCE_DATE_EPOCH=str(_source_date(job)))
    # ccache's direct mode misses a new header that hides another. It hashes this variable, which
    # C and C++ compilers ignore, so a new file name makes it check with the preprocessor.
    env["OBJCPLUS_INCLUDE_PATH"] = f"/nonexistent/{digest(chr(0).join(sorted(wanted.entries)))}"
    if job.is_cross:
        packager.cross_file.write_text(cross_file(job))
        env["EXE_WRAPPER"] = EMULATOR
    return env


def _check(packager: Packager, succeeded: bool) -> Owners:
    job, build = packager.job, packager.build
    if job.runs_tests and (succeeded or job.reached("test")):
        job.tests = testlog.read_results(job, build)
        testlog.raise_for_failures(job.tests)
    # The distro's tools miss a file that two packages claim, and word the other faults poorly.
    installed = job.reached("pack") and packager.destdir.is_dir()
    owners = check_claims(job, packager.destdir) if installed else {}
    if not succeeded:
        raise diagnose(job, "packaging failed")
    if job.runs_tests:
        testlog.judge(job, build)
    mesondir.check_version(job, build)
    return owners


def _publish(packager: Packager) -> list[Path]:
    job, output, packages = packager.job, packager.output, packager.packages()
    artifacts = artifacts_of(packager, packages)
    manifest = manifest_of(packager, artifacts)
    remove(output)
    output.mkdir()
    files = [file.rename(output / file.name) for file in packages]
    dist.publish(job.workspace.folder, job.workspace.dist(job.variant), output, artifacts, manifest)
    job.artifacts, job.manifest = artifacts, manifest
    return files
