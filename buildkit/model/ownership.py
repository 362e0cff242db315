"""Which package the config gives each installed file to."""

import re
from collections.abc import Iterable, Iterator
from pathlib import PurePosixPath

from buildkit.errors import Failure
from buildkit.model.conditions import Variant, holding
from buildkit.model.paths import InstallPath, Layout
from buildkit.model.project import Package, Project


class InstalledTree:
    """Looks a glob up without reading all paths. A folder's path ends with a slash."""

    def __init__(self, layout: Layout, paths: Iterable[str]) -> None:
        self.layout = layout
        self.children: dict[str, set[str]] = {"": set()}
        for path in paths:
            if path.endswith("/"):
                self.children.setdefault(path := path[:-1], set())
            while path:
                parent = path.rpartition("/")[0]
                self.children.setdefault(parent, set()).add(path)
                path = parent

    def matches(self, glob: InstallPath) -> list[str]:
        found = [""]
        for pattern in glob.regexes(self.layout):
            children = (child for folder in found for child in self.children.get(folder, ()))
            found = [child for child in children if _fits(pattern, child, glob)]
        return sorted(found)

    def files(self, paths: Iterable[str]) -> set[str]:
        """An empty folder counts as one."""
        return {
            file
            for path in paths
            for file in (self.files(self.children[path]) if self.children.get(path) else [path])
        }

    def under(self, globs: Iterable[InstallPath]) -> set[str]:
        return self.files(path for glob in globs for path in self.matches(glob))

    def files_of(self, package: Package, variant: Variant) -> set[str]:
        taken = self.under(glob for rule in holding(package.files, variant) for glob in rule.value)
        return taken - self.under(item.value for item in holding(package.exclude, variant))

    def left_out(self, project: Project, variant: Variant) -> set[str]:
        return self.under(item.value for item in holding(project.not_installed, variant))


def _fits(pattern: re.Pattern[str], path: str, glob: InstallPath) -> bool:
    """A page that the packaging has compressed still answers to its name."""
    name = path.rpartition("/")[2]
    plain = name.removesuffix(".gz") if glob.folder in ("mandir", "infodir") else name
    return bool(pattern.fullmatch(name) or pattern.fullmatch(plain))


def owners_of(project: Project, variant: Variant, path: InstallPath) -> list[str]:
    """The keys of the packages that would ship this path."""
    tree = InstalledTree(Layout.of(variant), [path.on(Layout.of(variant))])
    if tree.left_out(project, variant):
        return []
    return [
        package.key
        for package in project.packages_for(variant)
        if tree.files_of(package, variant) or tree.under(package.added_paths)
    ]


def split_install(project: Project, variant: Variant, paths: Iterable[str]) -> dict[str, list[str]]:
    """Each package's name and files. A file has exactly one package, and each rule a match."""
    tree = InstalledTree(Layout.of(variant), paths)
    owners: dict[str, list[str]] = {file: [] for file in tree.files(tree.children[""])}
    problems: list[str] = []
    contents = {}
    for package in project.packages_for(variant):
        files = contents[package.names[variant.target.format]] = sorted(
            tree.files_of(package, variant)
        )
        problems += [*_faulty_rules(tree, package, variant), *_wrong_soversion(package, files)]
        for file in files:
            owners[file].append(package.key)
    for folder in _incidental_folders(tree, project, variant):
        if not owners.get(folder):
            owners.pop(folder, None)
    problems += _faulty_owners(tree, owners, tree.left_out(project, variant))
    if problems:
        hint = "adjust files, extra-files or exclude of a package, or project.not-installed"
        if others := problems[1:]:
            raise Failure(f"{problems[0]} (and {len(others)} more)", hint, "\n".join(problems[:30]))
        raise Failure(problems[0], hint)
    return contents


def _incidental_folders(tree: InstalledTree, project: Project, variant: Variant) -> set[str]:
    """Empty ones that need no package: the distro's, and those emptied or filled by the config."""
    paths = [item.value for item in holding(project.not_installed, variant)]
    paths += [path for package in project.packages_for(variant) for path in package.added_paths]
    above = {found for path in paths for folder in path.parents for found in tree.matches(folder)}
    empty = {folder for folder, children in tree.children.items() if not children}
    return {one for one in empty if one in above or tree.layout.typed(one).is_system_folder}


def _faulty_rules(tree: InstalledTree, package: Package, variant: Variant) -> Iterator[str]:
    for rule in holding(package.files, variant):
        matches = [path for glob in rule.value for path in tree.matches(glob)]
        if not matches:
            yield f"{rule.origin}: {' or '.join(map(str, rule.value))} matches no installed file"
        for path in matches:
            if path in tree.children and (typed := tree.layout.typed(path)).is_system_folder:
                yield f"{rule.origin}: it would take the distro's folder {typed}"


def _wrong_soversion(package: Package, files: list[str]) -> Iterator[str]:
    names = [PurePosixPath(file).name for file in files if ".so." in file]
    ending = f".so.{package.soversion}"
    if package.soversion and names and not any(name.endswith(ending) for name in names):
        key = f"packages.{package.key}.soversion"
        yield f"{key} is {package.soversion}, but the library is {names[0]}"


def _faulty_owners(
    tree: InstalledTree, owners: dict[str, list[str]], left_out: set[str]
) -> Iterator[str]:
    unowned = []
    for file, keys in sorted(owners.items()):
        if len(keys) > 1:
            packages = " and ".join(f"packages.{key}" for key in keys)
            yield f"{tree.layout.typed(file)} is claimed by {packages}"
        elif keys and file in left_out:
            name = tree.layout.typed(file)
            yield f"{name} is claimed by packages.{keys[0]} and by project.not-installed"
        elif not keys and file not in left_out:
            unowned.append(tree.layout.typed(file))
    if unowned:
        owned = [tree.layout.typed(file) for file, keys in owners.items() if keys]
        yield from (f"{n} is installed, but no package claims it" for n in _folded(unowned, owned))


def _folded(unowned: list[InstallPath], owned: list[InstallPath]) -> list[InstallPath]:
    """A folder stands for its files where it has several, and no package takes any of them."""
    shared = {folder for path in owned for folder in path.parents}
    groups: dict[InstallPath, list[InstallPath]] = {}
    for path in unowned:
        own = (f for f in path.parents if f not in shared and not f.is_system_folder)
        groups.setdefault(next(own, path), []).append(path)
    return [folder if paths[1:] else paths[0] for folder, paths in groups.items()]
