"""Each installed file belongs to exactly one package, and each rule matches something."""

import re
from collections.abc import Iterable
from pathlib import Path

from buildkit.build.job import Job
from buildkit.errors import Failure
from buildkit.formats.rpm.view import as_packaged
from buildkit.model.conditions import holding
from buildkit.model.paths import InstallPath, Layout
from buildkit.model.project import Package
from buildkit.system.files import walk

Owners = dict[str, list[str]]  # each package's name, with its installed files

# What rpm itself adds to the build root.
_RPM_OWN = re.compile(r"/usr/(lib/debug|lib/\.build-id|src/debug)(/|$)")


class _Installed:
    """The installed tree, in which a glob is looked up without reading all of it."""

    def __init__(self, job: Job, destdir: Path) -> None:
        self.layout, self.is_rpm = Layout.of(job.variant), job.variant.target.format == "rpm"
        self.children: dict[str, list[str]] = {"": []}
        for path, entry in walk(destdir, "/"):
            if not (self.is_rpm and _RPM_OWN.match(path)):
                self.children[path.rpartition("/")[0]].append(path)
                if entry.is_dir(follow_symlinks=False):
                    self.children[path] = []

    def matches(self, glob: InstallPath) -> list[str]:
        glob = as_packaged(glob) if self.is_rpm else glob
        found = [""]
        for pattern in glob.regexes(self.layout):
            children = (child for folder in found for child in self.children.get(folder, ()))
            found = [child for child in children if pattern.fullmatch(child.rpartition("/")[2])]
        return found

    def files(self, paths: Iterable[str]) -> set[str]:
        return {
            file
            for path in paths
            for file in (self.files(self.children[path]) if path in self.children else [path])
        }

    def under(self, globs: Iterable[InstallPath]) -> set[str]:
        return self.files(path for glob in globs for path in self.matches(glob))


def check_claims(job: Job, destdir: Path) -> Owners:
    installed = _Installed(job, destdir)
    owners: dict[str, list[str]] = {file: [] for file in installed.files([""])}
    problems: list[str] = []
    contents: Owners = {}
    for package in job.project.packages_for(job.variant):
        files = sorted(_claimed(job, package, installed, problems))
        contents[package.names[job.variant.target.format]] = files
        for file in files:
            owners[file].append(package.key)
    left_out = installed.under(i.value for i in holding(job.project.not_installed, job.variant))
    unclaimed = []
    for file, keys in sorted(owners.items()):
        name = installed.layout.typed(file)
        if len(keys) > 1:
            problems.append(f"{name} is claimed by {' and '.join(f'packages.{k}' for k in keys)}")
        elif keys and file in left_out:
            problems.append(f"{name} is claimed by packages.{keys[0]} and by project.not-installed")
        elif not keys and file not in left_out and not _is_rpm_license(job, file):
            unclaimed.append(name)
    if unclaimed:
        claimed = [installed.layout.typed(file) for file, keys in owners.items() if keys]
        stray = _folded(unclaimed, claimed)
        problems += [f"{name} is installed, but no package claims it" for name in stray]
    if problems:
        more = f" (and {len(problems) - 1} more)" if problems[1:] else ""
        hint = "adjust files, extra-files or exclude of a package, or project.not-installed"
        raise Failure(problems[0] + more, hint, "\n".join(problems[:30] * bool(more)))
    return contents


def _folded(unclaimed: list[InstallPath], claimed: list[InstallPath]) -> list[InstallPath]:
    """A folder stands for its files where it has several, and no package takes any of them."""
    shared = {folder for path in claimed for folder in path.parents}
    groups: dict[InstallPath, list[InstallPath]] = {}
    for path in unclaimed:
        own = (f for f in path.parents if f not in shared and not f.is_system_folder)
        groups.setdefault(next(own, path), []).append(path)
    return [folder if paths[1:] else paths[0] for folder, paths in groups.items()]


def _claimed(job: Job, package: Package, installed: _Installed, problems: list[str]) -> set[str]:
    files: set[str] = set()
    for rule in holding(package.files, job.variant):
        matches = [path for glob in rule.value for path in installed.matches(glob)]
        if not matches:
            globs = " or ".join(map(str, rule.value))
            problems.append(f"{rule.origin}: {globs} matches no installed file")
        for path in matches:
            if (
                path in installed.children
                and (typed := installed.layout.typed(path)).is_system_folder
            ):
                problems.append(f"{rule.origin}: it would take the distro's folder {typed}")
        files |= installed.files(matches)
    files -= installed.under(item.value for item in holding(package.exclude, job.variant))
    if package.soversion and files:
        names = [file.rpartition("/")[2] for file in sorted(files) if ".so." in file]
        if names and not any(name.endswith(f".so.{package.soversion}") for name in names):
            key = f"packages.{package.key}.soversion"
            problems.append(f"{key} is {package.soversion}, but the library is {names[0]}")
    if installed.is_rpm:  # there the spec has put these in the build root too
        units = (InstallPath("unitdir", Path(file).name) for file in package.unit_files)
        files |= installed.under([*units, *(link for link, _ in package.links)])
    return files


def _is_rpm_license(job: Job, file: str) -> bool:
    name = Path(job.project.license_file or "copyright").name
    in_place = re.fullmatch(rf"/usr/share/licenses/[^/]+/{re.escape(name)}", file)
    return job.variant.target.format == "rpm" and bool(in_place)
