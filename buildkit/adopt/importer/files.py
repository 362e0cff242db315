"""File lists: the two formats' merged, and long ones folded into globs."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from buildkit.adopt.audit.findings import listing
from buildkit.adopt.globs import NEUTRAL, covers, folds, overlap, parent
from buildkit.adopt.importer.conditions import Point, Term, learn, one_or_all
from buildkit.adopt.importer.context import Context
from buildkit.adopt.importer.options import Moved
from buildkit.adopt.legacy.model import Binary, Entry
from buildkit.adopt.legacy.paths import PYTHON_FOLDER, below, install_path, relocated
from buildkit.adopt.legacy.sources import read
from buildkit.facts.distros import Format
from buildkit.facts.folders import SYSTEM_FOLDERS
from buildkit.model.paths import InstallPath

Rules = dict[InstallPath, set[Point]]
Builds = Mapping[Point, Binary]


class Files:
    def __init__(self, context: Context, packages: Mapping[str, Builds], moved: Moved) -> None:
        self.context, self.packages, self.moved = context, packages, moved
        self.files: dict[str, Rules] = {key: {} for key in packages}
        self.excluded: dict[str, Rules] = {key: {} for key in packages}
        self.extras: dict[str, dict[str, Any]] = {key: {} for key in packages}
        self.too_wide: dict[str, list[InstallPath]] = {key: [] for key in packages}
        self.unshipped: Rules = {}
        self.macros = {  # for each path that the spec starts with one
            entry.path: entry.macro
            for builds in packages.values()
            for binary in builds.values()
            for entry in binary.entries
            if entry.macro and entry.path.folder != "pythondir"
        }
        for key in packages:
            self._collect(key)
        self._collect_unshipped()
        for key in packages:
            self._merge_formats(key)
        for key in packages:
            self._fold(key)

    def holds_library(self, key: str) -> bool:
        return any(
            p.folder == "libdir" and re.match(r"lib[^/]*\.so", p.rest) for p in self.files[key]
        )

    def write(self, key: str) -> None:
        table, among, files = ("packages", key), list(self.packages[key]), self.files[key]
        excluded = {
            path: points
            for path, points in self.excluded[key].items()
            if any(overlap(path, own) for own in files)
        }
        self.context.document.tables[table][("files",)] = self._items(files, among)
        self.context.document.set(
            table, {"exclude": self._items(excluded, among), **self.extras[key]}
        )
        if any(path.folder == "pythondir" for path in files):
            message = "the folder and dependencies of Python modules, which follow the interpreter"
            self.context.document.leave_out(message, self.packages[key][among[0]].quote.place)
        for path in self.too_wide[key]:
            quotes = (
                e.quote for b in self.packages[key].values() for e in b.entries if e.path == path
            )
            message = f"it took all of {str(path) or '/'}, which holds the distro's folders too; "
            message += "add the files that `buildkit package` reports as unclaimed"
            self.context.document.mark(table, ("files",), message, [q.place for q in quotes][:1])

    def write_unshipped(self) -> None:
        """A file that nobody ships is an error, unless the config says so."""
        claimed: Rules = {}
        for key, rules in self.files.items():
            for path, points in rules.items():
                for unshipped in filter(lambda one: overlap(one, path), self.unshipped):
                    out = [ps for one, ps in self.excluded[key].items() if covers(one, unshipped)]
                    claimed.setdefault(unshipped, set()).update(points.difference(*out))
        # What one build of a format left out, the others did too, if they installed it at all.
        rules = {
            path: self._of_formats(points) - claimed.get(path, set())
            for path, points in self.unshipped.items()
            if points - claimed.get(path, set())
        }
        self.context.document.set(
            ("project",), {"not-installed": self._items(rules, self.context.points)}
        )

    def _of_formats(self, points: set[Point]) -> set[Point]:
        formats = {point.format for point in points}
        debian = self.context.existing.debian
        if debian and not debian.fails_on_unshipped:
            formats.add("deb")
        return {point for point in self.context.points if point.format in formats}

    # What the packaging lists

    def _collect(self, key: str) -> None:
        builds = self.packages[key]
        by_hand = self._by_hand(key)
        for point, binary in builds.items():
            for entry in binary.entries:
                path = _past_system_folders(self._relocated(entry.path, point))
                if entry.path in by_hand:
                    continue
                if entry.kind == "excluded":
                    self.excluded[key].setdefault(path, set()).add(point)
                    self.unshipped.setdefault(path, set()).add(point)
                elif entry.kind != "folder" or _is_empty(entry, binary):
                    self.files[key].setdefault(path, set()).add(point)
                self._keep_attributes(key, path, entry)
                if entry.kind == "config" and path.folder != "sysconfdir" and not path.is_glob:
                    self.extras[key]["conffiles"] = sorted(
                        {*self.extras[key].get("conffiles", ()), self._text(path)}
                    )

    def _keep_attributes(self, key: str, path: InstallPath, entry: Entry) -> None:
        for name, value in (("modes", entry.mode), ("owners", entry.owner)):
            if not value or path.is_system_folder:
                continue
            if not re.fullmatch(r"[0-7]{4}|[a-z_][\w-]*:[a-z_][\w-]*", value):
                self.context.document.leave_out(f"{value} in %attr", entry.quote.place)
                continue
            self.extras[key].setdefault(name, {})[self._text(path)] = value
            in_deb = any(point.format == "deb" for point in self.packages[key])
            if in_deb and value not in ("0644", "0755"):
                message = f"only the spec gives {path.name} {value}; now the deb does too"
                self.context.document.mark(("packages", key), (name,), message, [entry.quote.place])

    def _by_hand(self, key: str) -> set[InstallPath]:
        """The files that the packaging itself adds, and meson does not install."""
        rpm = self.context.existing.sides.get("rpm")
        commands = rpm.usual.install_script if rpm else ""
        in_rpm = [e.path for b in rpm.usual.binaries.values() for e in b.entries] if rpm else []
        added = {e.path: e for b in self.packages[key].values() for e in b.entries if e.origin}
        paths = set()
        for path, entry in added.items():
            if path.name not in commands and any(overlap(path, other) for other in in_rpm):
                continue
            paths.add(path)
            if entry.kind == "link":
                link, to = map(self._link_text, (path, install_path(entry.origin)))
                self.extras[key].setdefault("links", {})[link] = to
            elif path.folder == "unitdir" and self.context.existing.inputs.exists(entry.origin):
                self.extras[key].setdefault("units", []).append(entry.origin)
            else:
                message = f"the copy of {entry.origin} to {path}; have meson install it"
                self.context.document.leave_out(message, entry.quote.place)
        return paths

    def _collect_unshipped(self) -> None:
        existing = self.context.existing
        listed = read(existing.inputs, "debian/not-installed")
        lenient = bool(existing.debian and not existing.debian.fails_on_unshipped)
        for point, evaluation in self.context.seen.items():
            removals = re.findall(r"(?m)^\s*rm\s.*", evaluation.install_script)
            texts = re.findall(r"RPM_BUILD_ROOT\}?\"?(/[^\s\";]+)", " ".join(removals))
            if point.format == "deb" and listed:
                texts = [
                    t.removeprefix("debian/tmp") for t in " ".join(listed.lines.values()).split()
                ]
            for text in texts:
                self.unshipped.setdefault(self._relocated(install_path(text), point), set()).add(
                    point
                )
        if lenient and existing.spec:
            debs = {point for point in self.context.points if point.format == "deb"}
            rules = [rule for own in self.files.values() for rule in own.items()]
            plain = self.context.points[0].on
            for path, points in rules:
                shipping = set().union(*(seen for other, seen in rules if overlap(path, other)))
                lacking = {point for point in debs - shipping if point.on == plain}
                if lacking and any(point.on == plain for point in points):
                    self.unshipped.setdefault(path, set()).update(lacking)

    def _relocated(self, path: InstallPath, point: Point) -> InstallPath:
        """From a side's own place of a moved folder to the config's one."""
        sides = self.context.existing.sides
        return relocated(path, sides[point.format].folders, next(iter(sides.values())).folders)

    def _text(self, path: InstallPath) -> str:
        """In a config, the name of a moved folder means its new place."""
        if macro := self.macros.get(path):
            folder = install_path(self.context.existing.macros[macro])
            return self.context.with_macros(f"%{{{macro}}}/{below(folder, path)}".rstrip("/"))
        text = str(path)
        for name, places in self.moved.items():
            chosen = next(iter(places.values()))
            if not chosen.is_system_folder and covers(chosen, path):
                text = str(InstallPath(name, below(chosen, path)))
                break
            if path.folder == name and chosen != InstallPath(name):
                text = path.on(NEUTRAL._replace(lib="lib/*"))
        return re.sub(r"\[[^\]/]+\]", "?", text)  # a config has no character classes

    def _link_text(self, path: InstallPath) -> str:
        if path.folder != "pythondir":
            return self._text(path)
        self.context.document.set(("macros",), {"python3_sitelib": PYTHON_FOLDER})
        return f"{{python3_sitelib}}/{path.rest}"

    # Making it short

    def _others(self, key: str) -> Iterator[tuple[InstallPath, set[Point]]]:
        for rules in (*(own for other, own in self.files.items() if other != key), self.unshipped):
            yield from rules.items()

    def _merge_formats(self, key: str) -> None:
        """Where one format has a glob and the other names what it matches, one rule is enough."""
        rules = self.files[key]
        for wide in list(rules):
            formats = {point.format for point in rules.get(wide, ())}
            narrow = [path for path in rules if path != wide and covers(wide, path)]
            if not formats or not (narrow or _takes_system_folders(wide)):
                continue
            if _takes_system_folders(wide):
                points = rules.pop(wide)
                elsewhere = [
                    r
                    for r in self._others(key)
                    if covers(wide, r[0]) and r[0] not in self.unshipped
                ]
                for path, seen in [*((path, rules[path]) for path in narrow), *elsewhere]:
                    if any(not p.on - next(iter(self.context.points)).on for p in seen):
                        rules.setdefault(path, set()).update(points)
                # Only the other format's list can say in full what that was.
                if {point.format for point in self.packages[key]} == formats:
                    self.too_wide[key].append(wide)
                continue
            gained = set().union(*(rules[path] for path in narrow)) - rules[wide]
            if not any(
                overlap(wide, path) and points & gained for path, points in self._others(key)
            ):
                rules[wide] |= gained
                for path in narrow:
                    del rules[path]

    def _fold(self, key: str) -> None:
        rules = self.files[key]

        def rivals(members: list[InstallPath]) -> Rules:
            points = set().union(*(rules[path] for path in members))
            found: Rules = {}
            for path, seen in self._others(key):
                if seen & points:
                    found.setdefault(path, set()).update(seen & points)
            return found

        for glob, members, excluded in folds(
            [p for p in rules if p not in self.macros], rivals, complete=False
        ):
            beside = rivals(members)
            self.excluded[key] |= {path: beside[path] for path in excluded}
            rules[glob] = set().union(*map(rules.pop, members))

    def _items(self, rules: Rules, among: Sequence[Point]) -> list[Any]:
        by_terms: dict[tuple[Term, ...], list[str]] = {(Term(),): []}
        for path, points in rules.items():
            by_terms.setdefault(tuple(learn(points, among)), []).append(self._text(path))
        return by_terms.pop((Term(),)) + [
            {"path": one_or_all(paths), "when": self.context.when(*terms)}
            for terms, paths in by_terms.items()
            if terms
        ]

    def mark_one_sided(self, key: str) -> None:
        entries = {(p.format, e.path) for p, b in self.packages[key].items() for e in b.entries}
        subjects = {f"{format}:{path}": path for format, path in entries}
        for format in self.context.existing.sides:
            found = [
                finding
                for finding in self.context.findings("one-sided-file")
                if finding.subject in subjects and finding.subject.startswith(format)
                if self._is_lacking(key, subjects[finding.subject], format)
            ]
            if found:
                paths = (subjects[finding.subject] for finding in found)
                files = listing((str(path) if path.is_glob else path.name for path in paths), 4)
                message = f"on some or all architectures only the {format} shipped {files}"
                message += "; without a `when`, both now do"
                self.context.document.mark(("packages", key), ("files",), message, found[0].places)

    def _is_lacking(self, key: str, path: InstallPath, format: Format) -> bool:
        """In the other format's package, and not just because that is not built."""
        builds = self.packages[key].items()
        arches = {
            p.arch for p, b in builds if p.format == format for e in b.entries if e.path == path
        }
        return any(
            point.format != format
            and point.arch in arches
            and not any(overlap(path, entry.path) for entry in binary.entries)
            for point, binary in builds
        )


def _is_empty(folder: Entry, binary: Binary) -> bool:
    return not any(e is not folder and overlap(folder.path, e.path) for e in binary.entries)


def _takes_system_folders(path: InstallPath) -> bool:
    """`usr` or `usr/lib/*`, which an rpm may not say."""
    folder = parent(path) if path.name == "*" else path
    return str(folder) in ("", "{prefix}", "{prefix}/lib", "{datadir}", "{libdir}")


def _past_system_folders(path: InstallPath) -> InstallPath:
    """A deb may take all of `gtk-doc`, but a config only what is in the distro's `gtk-doc/html`."""
    folder = parent(path) if path.name == "*" else path
    if path.folder in ("datadir", "localedir"):
        known = (InstallPath(path.folder, rest) for rest in SYSTEM_FOLDERS[path.folder].split())
        inner = [one for one in known if one != folder and covers(folder, one)]
        if inner and str(folder) != "{datadir}":
            return max(inner, key=lambda one: one.rest.count("/")).join("*")
    return path
