"""Built packages, offered to a project's dependencies: which it takes, and the root with them."""

import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from buildkit.errors import Failure, UsageError
from buildkit.facts.arches import ARCH_BY_ANY_NAME
from buildkit.formats import FORMATS
from buildkit.formats.installer import Refused
from buildkit.model.binaries import BinaryPackage
from buildkit.model.conditions import Variant, holding
from buildkit.model.manifest import DEBUG_SUFFIXES, Listing, read_manifest
from buildkit.model.paths import Layout
from buildkit.model.project import Dependency, Package
from buildkit.model.stack import Extras, requirements
from buildkit.pipeline.bounds import is_within
from buildkit.pipeline.plan import Plan
from buildkit.roots import apt
from buildkit.roots.bootstrap import Recipe
from buildkit.roots.bootstrapped import BootstrappedRoot
from buildkit.roots.bubblewrap import Mount
from buildkit.roots.choice import choose_root, root_recipe
from buildkit.roots.host import Root
from buildkit.roots.layered import Addition, LayeredRoot
from buildkit.roots.overlay import Overlay


def extras_in(folders: Sequence[str], variant: Variant) -> Extras:
    """For --extra-packages. Each is a folder of packages, a dist/ or a release."""
    files: list[Path] = []
    readers = [format.reader for format in FORMATS.values()]
    for folder in map(Path, folders):
        if not any(reader.is_binary(file) for file in folder.rglob("*") for reader in readers):
            raise UsageError(f"{folder} is not a folder with packages")
        if any(read_manifest(inner, Listing) for inner in folder.iterdir()):
            names = (variant.id, f"{variant.target.name}-{variant.arch.name}-release")
            folder = next((folder / n for n in names if (folder / n).is_dir()), folder / names[0])
        files += filter(FORMATS[variant.target.format].reader.is_binary, sorted(folder.rglob("*")))
    return Extras([file.resolve() for file in files])


class Offer:
    def __init__(self, plan: Plan) -> None:
        self._plan, self._extras = plan, plan.request.extras or Extras()
        self.packages: list[BinaryPackage] = []
        self._by_name: dict[str, tuple[BinaryPackage, str]] = {}  # with the version of that name
        for package in map(plan.format.reader.read, filter(_is_no_debug, self._extras.files)):
            if (
                package.is_arch_independent
                or ARCH_BY_ANY_NAME.get(package.arch) == plan.variant.arch
            ):
                self._add(package)
        for package in self.packages:
            for clause in package.relations.get("Provides", ()):
                version = clause.partition("= ")[2].rstrip(")")
                self._by_name.setdefault(clause.split()[0], (package, version))

    def _add(self, package: BinaryPackage) -> None:
        first, version = self._by_name.setdefault(package.name, (package, package.version))
        if first is package:
            self.packages.append(package)
        elif version != package.version:
            hint = "offer one version of each package"
            raise UsageError(f"{first.file} and {package.file} are both {package.name}", hint)

    def meeting(self, dependency: Dependency) -> BinaryPackage | None:
        """An offered package of the wrong version is an error: the distro's must not slip in."""
        aliases, refusal = self._extras.aliases, ""
        wanted = [*dependency.get(self._plan.variant.target.format, ())]
        wanted += [
            r._replace(name=aliases[r.name])
            for r in dependency.get(apt.NAMES, ())
            if r.name in aliases
        ]
        for requirement in (one for one in wanted if one.name in self._by_name):
            package, version = self._by_name[requirement.name]
            if all(is_within(version or package.version, bound) for bound in requirement.bounds):
                return package
            refusal = refusal or ", ".join(apt.clauses((requirement,)))
        if refusal:
            raise Failure(f"{refusal} is needed, but {package.file.name} is what was built")
        return None

    def with_dependencies(
        self, wanted: Iterable[BinaryPackage]
    ) -> tuple[list[BinaryPackage], list[str]]:
        """And the clauses that no offered package meets."""
        taken, others = {package.name: package for package in wanted}, list[str]()
        for package in (pending := list(taken.values())):
            for clause in package.requirements:
                names = (choice.split()[0] for choice in clause.split("|"))
                if not (found := next(filter(None, map(self._by_name.get, names)), None)):
                    others.append(clause)
                elif found[0].name not in taken:
                    taken[found[0].name] = found[0]
                    pending.append(found[0])
        return list(taken.values()), others

    def root_to_build_in(self, mounts: Sequence[Mount]) -> Root:
        plan = self._plan
        if plan.request.clean_root and not plan.variant.target.distro.is_bootstrapped:
            files = [package.file for package in self.with_dependencies(self._build_deps())[0]]
            return choose_root(
                plan.project, plan.workspace.folder, plan.variant, True, (), False, files
            )
        return self._root(self._recipe(builds=True), self._build_deps(), mounts)

    def root_to_install_into(
        self, packages: Sequence[Package], tools: Sequence[str]
    ) -> BootstrappedRoot:
        """It has these tools too, and what these of the project's packages need at run time."""
        variant, recipe = self._plan.variant, self._recipe(builds=False)
        wanted, met = self._build_deps(), set[str]()
        for package in packages:
            for dependency in requirements(package, variant):
                if offered := self.meeting(dependency):
                    wanted.append(offered)
                    met |= {*apt.clauses(dependency.get(apt.NAMES, ()))}
        others = (one for one in apt.runtime_dependencies(packages, variant) if one not in met)
        libraries = tuple(dict.fromkeys([*recipe.libraries, *others]))
        present = {clause.split()[0] for clause in recipe.tools}
        tools = (*recipe.tools, *(tool for tool in tools if tool not in present))
        return self._root(recipe._replace(tools=tuple(tools), libraries=libraries), wanted, ())

    def root_with_all(self) -> BootstrappedRoot:
        return self._root(self._recipe(builds=False), self.packages, ())

    def _build_deps(self) -> list[BinaryPackage]:
        items = holding(self._plan.project.build_deps, self._plan.variant)
        return [package for item in items if (package := self.meeting(item.value))]

    def _recipe(self, builds: bool) -> Recipe:
        """Without the build dependencies that are met here."""
        plan = self._plan
        items = holding(plan.project.build_deps, plan.variant)
        project = plan.project._replace(
            build_deps=tuple(i for i in items if not self.meeting(i.value))
        )
        folder, clean = plan.workspace.folder, plan.request.clean_root
        return root_recipe(project, folder, plan.variant, clean, builds)

    def _root(
        self, recipe: Recipe, wanted: Sequence[BinaryPackage], mounts: Sequence[Mount]
    ) -> BootstrappedRoot:
        plan, refresh = self._plan, self._plan.request.refresh_root
        packages, others = self.with_dependencies(wanted)
        if not packages:
            return BootstrappedRoot(recipe, mounts, refresh)
        is_native = recipe.target.format == plan.format.name

        def install(root: Overlay) -> None:
            try:
                plan.format.installer(root).install(packages)
            except Refused as refusal:
                names = ", ".join(package.name for package in packages)
                hint = "they must be built for this distro; --refresh-root updates the root"
                problem = f"{names} cannot be installed on {recipe.system}"
                raise Failure(problem, hint, str(refusal)) from None
            if not is_native:
                _link_libraries(root.upper, Layout.of(plan.variant).folder("libdir"), plan.variant)

        addition = Addition(packages, others if is_native else self._extras.clauses, install)
        return LayeredRoot(recipe, mounts, refresh, addition)


def _is_no_debug(file: Path) -> bool:
    return not re.search(rf"({'|'.join(DEBUG_SUFFIXES)})[-_]\d", file.name)


def _link_libraries(layer: Path, libdir: str, variant: Variant) -> None:
    """From where another distro has them to where Debian's tools look."""
    source, own = Path(f"{layer}{libdir}"), layer / "usr/lib" / variant.arch.multiarch
    # A CMake package finds its prefix by counting the folders above it.
    for pattern, folder in (("lib*", own), ("pkgconfig/*", own), ("cmake/*", layer / "usr/lib")):
        for file in sorted(source.glob(pattern)):
            if not os.path.lexists(link := folder / file.relative_to(source)):
                link.parent.mkdir(parents=True, exist_ok=True)
                link.symlink_to(f"/{file.relative_to(layer)}")
