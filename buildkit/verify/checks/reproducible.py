"""Built again from nothing, elsewhere and at another time, the packages are the same bytes."""

import os
import pickle
import sys
from collections.abc import Iterator
from pathlib import Path

from buildkit.build.dist import read_manifest
from buildkit.build.job import Request
from buildkit.errors import Failure
from buildkit.roots.host import host_arch
from buildkit.system import process, ui
from buildkit.system.files import file_digest, walk
from buildkit.verify.findings import Finding, Verdict
from buildkit.verify.packages import Package, read_package, unpack
from buildkit.verify.subject import Subject
from buildkit.workspace.hashes import Hashes
from buildkit.workspace.sources import list_sources
from buildkit.workspace.staging import Snapshot, stage

_DAYS_AHEAD = 400  # another year, month, day and weekday
_SURROUNDINGS = {"TZ": "<+14>-14", "LANG": "et_EE.UTF-8", "LC_ALL": "et_EE.UTF-8"}
_FIX = "take dates from SOURCE_DATE_EPOCH, and keep paths, host names and chance out of the build"


def check(subject: Subject) -> Verdict:
    folder, findings = _rebuild(subject), list[Finding]()
    again = {package["file"]: package["sha256"] for package in read_manifest(folder)["packages"]}
    for package in subject.packages.all:
        name = package.file.name
        if name not in again:
            message = f"the second build made no {name}, but {', '.join(again)}"
            fix = "verify the packages of the present sources, without --no-build"
            findings.append(Finding("error", "reproducible/missing", package.name, message, fix))
        elif again[name] != file_digest(package.file):
            findings += _differences(subject, package, read_package(folder / name))
    packages = ui.count(len(again), "package")
    in_root = subject.in_clean_root or subject.variant.arch != host_arch()
    path = "path, " * (not in_root)  # in a root, it is always the same
    return Verdict(findings, f"{packages}, under another {path}date, locale and umask")


def _rebuild(subject: Subject) -> Path:
    workspace, folder = subject.workspace, subject.new_folder()
    copy = workspace._replace(folder=folder / "another/place")
    sources = list_sources(workspace, Hashes(workspace.work() / "hashes.json"))
    stage(Snapshot(workspace.folder, sources, {}), copy.folder)
    request = Request(
        "package",
        len(os.sched_getaffinity(0)),
        tests=False,
        cache=False,
        clean_root=subject.in_clean_root,
        days_ahead=_DAYS_AHEAD,
    )
    (order := folder / "order").write_bytes(pickle.dumps((copy, subject.variant, request)))
    python = [sys.executable, "-m", "buildkit.verify.rebuild", str(order)]
    done = process.capture(
        ["sh", "-c", 'umask 077 && exec "$@"', "sh", *python],
        cwd=folder,
        env={**os.environ, **_SURROUNDINGS},
        check=False,
    )
    if done.returncode:
        raise Failure("the second build failed", detail=done.stdout or done.stderr)
    return copy.dist(subject.variant)


def _differences(subject: Subject, first: Package, second: Package) -> Iterator[Finding]:
    ours, theirs = _contents(subject, first), _contents(subject, second)
    paths = sorted({path for path, _ in ours.items() ^ theirs.items()})
    for path in paths:
        message = "it differs in the second build"
        yield Finding("error", "reproducible/file", f"{first.name}: {path}", message, _FIX)
    if not paths:
        message = "its files are the same in the second build, but their times or its header differ"
        yield Finding("error", "reproducible/archive", first.name, message, _FIX)


def _contents(subject: Subject, package: Package) -> dict[str, str]:
    tree = subject.new_folder()
    list(unpack(package, tree))
    return {
        path: os.readlink(entry)
        if entry.is_symlink()
        else f"{entry.stat().st_mode} {file_digest(entry.path)}"
        for path, entry in walk(tree, "/")
        if not entry.is_dir(follow_symlinks=False) and path != "/DEBIAN/md5sums"
    }
