"""Built again from nothing, elsewhere and at another time, the packages are the same bytes."""

import os
import sys
from collections.abc import Iterator
from pathlib import Path

from buildkit.errors import Failure
from buildkit.model.binaries import BinaryPackage
from buildkit.model.findings import Finding, Verdict
from buildkit.model.manifest import Listing, read_manifest
from buildkit.pipeline.plan import Plan, Request
from buildkit.roots.choice import runs_in_root
from buildkit.system import process, ui
from buildkit.system.files import file_digest, walk
from buildkit.system.records import save_record
from buildkit.verify.packages import read_package
from buildkit.verify.subject import Subject
from buildkit.workspace.sources import list_sources
from buildkit.workspace.staging import stage

_DAYS_AHEAD = 400  # another year, month, day and weekday
_SURROUNDINGS = {"TZ": "<+14>-14", "LANG": "et_EE.UTF-8", "LC_ALL": "et_EE.UTF-8"}
_FIX = "take dates from SOURCE_DATE_EPOCH, and keep paths, host names and chance out of the build"


def check(subject: Subject) -> Verdict:
    folder, findings = _rebuild(subject), list[Finding]()
    listing = read_manifest(folder, Listing)
    again = {artifact.file: artifact.sha256 for artifact in listing.packages} if listing else {}
    for package in subject.packages.all:
        name = package.file.name
        if name not in again:
            message = f"the second build made no {name}, but {', '.join(again)}"
            fix = "verify the packages of the present sources, without --no-build"
            findings.append(Finding("error", "reproducible/missing", package.name, message, fix))
        elif again[name] != file_digest(package.file):
            second = read_package(subject.format.reader, folder / name)
            findings += _differences(subject, package, second)
    packages = ui.count(len(again), "package")
    # In a root, the path is always the same.
    in_root = subject.plan.request.extras or runs_in_root(subject.variant, subject.in_clean_root)
    path = "" if in_root else "path, "
    return Verdict(findings, f"{packages}, under another {path}date, locale and umask")


def _rebuild(subject: Subject) -> Path:
    workspace, folder = subject.workspace, subject.new_folder()
    copy = workspace._replace(folder=folder / "another/place")
    stage(list_sources(workspace, workspace.hashes(), subject.plan.request.public), copy.folder)
    request = Request(
        "package",
        tests=False,
        cache=False,
        clean_root=subject.in_clean_root,
        days_ahead=_DAYS_AHEAD,
        extras=subject.plan.request.extras,
    )
    save_record(order := folder / "plan", Plan(copy, subject.variant, request))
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


def _differences(
    subject: Subject, first: BinaryPackage, second: BinaryPackage
) -> Iterator[Finding]:
    ours, theirs = _contents(subject, first), _contents(subject, second)
    paths = sorted({path for path, _ in ours.items() ^ theirs.items()})
    for path in paths:
        message = "it differs in the second build"
        yield Finding("error", "reproducible/file", f"{first.name}: {path}", message, _FIX)
    if not paths:
        message = "its files are the same in the second build, but their times or its header differ"
        yield Finding("error", "reproducible/archive", first.name, message, _FIX)


def _contents(subject: Subject, package: BinaryPackage) -> dict[str, str]:
    tree = subject.new_folder()
    list(subject.format.reader.unpack(package, tree))
    return {
        path: os.readlink(entry)
        if entry.is_symlink()
        else f"{entry.stat().st_mode} {file_digest(entry.path)}"
        for path, entry in walk(tree, "/")
        if not entry.is_dir(follow_symlinks=False) and path != "/DEBIAN/md5sums"
    }
