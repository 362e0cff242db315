"""Packages: their file lists, their siblings and what each rpm must have."""

import posixpath
import re
from collections.abc import Iterable, Iterator

from buildkit.adopt.audit.findings import Finding, listing, when
from buildkit.adopt.globs import covers, overlap
from buildkit.adopt.legacy.existing import Existing, Side
from buildkit.adopt.legacy.model import SIDES, Binary, Entry, Evaluation
from buildkit.adopt.legacy.pairing import OTHER, pair_packages, shipped, stem
from buildkit.adopt.legacy.paths import relocated
from buildkit.adopt.legacy.sources import Place
from buildkit.errors import nearest
from buildkit.facts.arches import ARCHES
from buildkit.model.paths import InstallPath

_LICENSE = re.compile(r"LICEN[CS]E|COPYING|/licenses?/", re.IGNORECASE)


def check_controls(existing: Existing) -> Iterator[Finding]:
    if not existing.debian:
        return
    committed = existing.debian.control
    for target, used in existing.debian.copied_controls.items():
        origin = "another file" if used.path == committed.path else used.path
        message = f"for {target}, debian/rules puts {origin} in the place of {committed.path}"
        own, other = (_words(file.lines.values()) for file in (used, committed))
        for label, words in (("adds", own - other), ("lacks", other - own)):
            message += f"; it {label} {listing(sorted(words))}" if words else ""
        name = re.escape(posixpath.basename(used.path))
        places = (existing.debian.source.find(name, r"\bcontrol\b"), Place(used.path))
        yield Finding("copied-control", target, message, places)


def _words(lines: Iterable[str]) -> set[str]:
    """A control file's packages and build dependencies."""
    text = "\n".join(lines)
    fields = re.findall(r"(?im)^(?:package|build-depends\S*):(.*(?:\n .*)*)", text)
    return {" ".join(clause.split()) for field in fields for clause in field.split(",")} - {""}


def check_install_files(existing: Existing) -> Iterator[Finding]:
    if not existing.debian:
        return
    names = existing.debian.names
    for path in existing.inputs.glob("debian/*.install"):
        if (name := posixpath.basename(path).removesuffix(".install")) not in names:
            meant = [one for one in names if stem(one) == stem(name) or _is_slip(name, one)]
            message = f"debian/control has no package {name}, so this list is never read"
            message += f"; did you mean {meant[0]}?" if meant else ""
            yield Finding("orphan-install", name, message, (Place(path),))


def check_siblings(existing: Existing) -> Iterator[Finding]:
    for side in existing.sides.values():
        ever, seen = shipped(side), set()
        source = stem(side.usual.fields["source" if side.format == "deb" else "name"])
        for scenario, evaluation in side.evaluations.items():
            there = {*evaluation.binaries, *_provided(evaluation)}
            for need in evaluation.needs:
                names = [name.partition("(")[0].partition(":")[0] for name, _ in need.alternatives]
                if not need.is_required or there & {*names} or (name := names[0]) in seen:
                    continue
                if name in ever:
                    problem = "is not built" if need.pinned else ""
                else:
                    seen.add(name)
                    meant = [one for one in ever if source in name and _is_slip(name, one)]
                    problem = "is no package here" if meant or need.pinned else ""
                    hint = nearest(name, meant or ever)
                    problem += f"; {hint}" if problem and hint.endswith("?") else ""
                if problem:
                    seen.add(name)
                    message = f"{name} is required{when(side.describe(scenario))}, but {problem}"
                    subject = f"{side.format}:{name}"
                    yield Finding("missing-sibling", subject, message, (need.quote.place,))


def _provided(evaluation: Evaluation) -> set[str]:
    return {need.alternatives[0][0] for need in evaluation.needs if need.relation == "provides"}


def _is_slip(typed: str, meant: str) -> bool:
    """One letter off, two swapped, or the other format's word for development files."""
    if re.sub("-devel$", "-dev", typed) == re.sub("-devel$", "-dev", meant):
        return True
    start = len(posixpath.commonprefix([typed, meant]))
    end = len(posixpath.commonprefix([typed[start:][::-1], meant[start:][::-1]]))
    ours, theirs = typed[start : len(typed) - end], meant[start : len(meant) - end]
    close = max(len(ours), len(theirs)) == 1 or (len(ours) == 2 and ours == theirs[::-1])
    return close and not re.search(r"\d", ours + theirs)  # libx1 and libx2 are both meant


def check_rpm_marks(existing: Existing) -> Iterator[Finding]:
    if not existing.spec:
        return
    seen = set()
    for evaluation in existing.sides["rpm"].evaluations.values():
        for name, binary in evaluation.binaries.items():
            if name in seen or not (binary.entries or "list" in binary.marks):
                continue
            seen.add(name)
            section = binary.entries[0].quote.after if binary.entries else binary.quote
            places = (binary.quote.place if isinstance(section, int) else section.place,)
            if existing.spec.is_for_tizen and "manifest" not in binary.marks:
                yield Finding("no-manifest", name, f"{name} has no %manifest", places)
            if "license" in binary.marks:
                continue
            if lender := next(filter(_has_license, _with_siblings(binary, evaluation)), None):
                how = "as a plain file" if lender is binary else f"through {lender.name}"
                message = f"{name} has no %license, and has the licence only {how}"
                yield Finding("borrowed-license", name, message, places)
            else:
                message = f"{name} has no %license, and requires no package here that has"
                yield Finding("no-license", name, message, places)


def _with_siblings(binary: Binary, evaluation: Evaluation) -> list[Binary]:
    names = [binary.name]
    for name in names:
        needs = (need for need in evaluation.binaries[name].needs if need.is_required)
        required = (need.alternatives[0][0].partition("(")[0] for need in needs)
        names += [one for one in required if one in evaluation.binaries and one not in names]
    return [evaluation.binaries[name] for name in names]


def _has_license(binary: Binary) -> bool:
    texts = [binary.marks.get("doc", ""), *(str(entry.path) for entry in binary.entries)]
    return "license" in binary.marks or any(map(_LICENSE.search, texts))


def compare_packages(existing: Existing) -> Iterator[Finding]:
    for pair in pair_packages(existing.sides):
        for format, name in pair.items():
            side, other = existing.sides[format], existing.sides[OTHER[format]]
            if len(pair) == 2:
                yield from _compare_files(side, other, name, pair[other.format])
            # A metapackage may have the name that the other format gives to what it requires.
            elif (binary := side.usual.binaries.get(name)) and name not in other.usual.binaries:
                message = f"only {SIDES[format]} has the package {name}"
                if lone := [str(e.path) for e in _lone_entries(binary, side, other, other.usual)]:
                    message += f", and only it ships {listing(lone, 3)}"
                subject = f"{format}:{name}"
                yield Finding("one-sided-package", subject, message, (binary.quote.place,))


def _compare_files(side: Side, other: Side, name: str, partner: str) -> Iterator[Finding]:
    compared = [(a, one, two) for a in ARCHES if (one := side.at(a)) and (two := other.at(a))]
    if not any(partner in others.binaries for _, _, others in compared):
        # The other side builds it only under a switch, so that is the build to compare with.
        switched = (one for one in other.evaluations.values() if partner in one.binaries)
        compared = [(side.usual.scenario.arch, side.usual, next(switched))]
    lone: dict[InstallPath, tuple[Entry, list[str]]] = {}
    for arch, own, others in compared:
        if name in own.binaries:
            for entry in _lone_entries(own.binaries[name], side, other, others):
                lone.setdefault(entry.path, (entry, []))[1].append(arch)
    for path, (entry, arches) in lone.items():
        where = when(listing(arches)) if len({*arches}) < len(compared) else ""
        message = f"{name} ships it, and no {other.format} does{where}"
        yield Finding("one-sided-file", f"{side.format}:{path}", message, (entry.quote.place,))


def _lone_entries(binary: Binary, side: Side, other: Side, others: Evaluation) -> list[Entry]:
    def is_in(package: Binary, path: InstallPath) -> bool:
        excluded = (covers(e.path, path) for e in package.entries if e.kind == "excluded")
        listed = (overlap(e.path, path) for e in package.entries if e.is_shipped)
        return any(listed) and not any(excluded)

    literal = {e.path for one in others.binaries.values() for e in one.entries if e.is_shipped}
    return [
        entry
        for entry in binary.entries
        if entry.is_shipped and entry.path not in literal and entry.path.folder != "docdir"
        if is_in(binary, entry.path)
        and not any(
            is_in(package, path)
            for path in {entry.path, relocated(entry.path, side.folders, other.folders)}
            for package in others.binaries.values()
        )
    ]
