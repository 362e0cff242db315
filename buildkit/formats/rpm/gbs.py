"""Drives gbs, which runs rpmbuild in a root of its own."""

import re
from collections.abc import Sequence
from pathlib import Path

from buildkit.errors import Failure
from buildkit.facts.distros import release_number
from buildkit.formats.driver import BuildArea
from buildkit.formats.rpm.driver import Rpmbuild
from buildkit.formats.rpm.reader import extract, query
from buildkit.model.manifest import DEBUG_SUFFIXES
from buildkit.model.ownership import InstalledTree
from buildkit.model.paths import Layout
from buildkit.roots.gbs import GbsRoot
from buildkit.roots.shell import Environment
from buildkit.system.files import list_tree

_MACROS = "root-macros"  # in the build's folder BUILD
_RELEASE = "%{?tizen_version_major:%{tizen_version_major}.%{?tizen_version_minor}}"


class Gbs(Rpmbuild):
    def __init__(self, area: BuildArea, root: GbsRoot) -> None:
        super().__init__(area)
        self._root = root
        self._defined: dict[str, str] = {}  # what the root's macros were in this run

    def commands(self) -> Sequence[Sequence[str]]:
        macros = self._choices() | {"__spec_prep_post": self._after_prep(), "record_install": "1"}
        if not self.area.runs_tests:
            macros["__spec_check_pre"] = "exit 0"
        return self._root.commands(macros, self.area.afresh)

    def _after_prep(self) -> str:
        """Notes the root's macros, and stops before the compile if it is another release.

        gbs passes this through two shells, so it can hold no quote and no dollar sign.
        """
        names = dict.fromkeys(name for name, _ in self.area.project.macro_paths.values())
        values = " ".join([f"release={_RELEASE}", *(f"{name}=%{{?{name}}}" for name in names)])
        major, minor = divmod(release_number(self._root.release), 100)
        fits = (
            f"test %{{tizen_version_major}} -eq {major} -a 0%{{?tizen_version_minor}} -eq {minor}"
        )
        return f"echo {values} >%{{_builddir}}/{_MACROS} %{{?tizen_version_major:&& {fits}}}"

    def _find_build(self, succeeded: bool, started: float) -> None:
        project = self.area.project
        name = f"{project.source_names['rpm']}-{project.version.upstream}"
        sources, noted = self._root.top / "BUILD" / name, self._root.top / "BUILD" / _MACROS
        # gbs may fail before it clears away an earlier build, with its test results.
        if succeeded or (sources.exists() and sources.stat().st_ctime >= started):
            self.build = sources / self.build.name
            text = noted.read_text(errors="replace") if noted.exists() else ""
            self._defined = dict(re.findall(r"(\w+)=(\S+)", text))
            self._check_release()

    def run(self, env: Environment) -> bool:
        succeeded = super().run(env)
        missing = re.findall(r"nothing provides ([^\s,]+)", self.area.shell.journal.text())
        if missing and not succeeded:
            hint = "correct its rpm name in build-deps, or add a repository that has it"
            raise Failure(f"the build dependency {missing[0]} was not found by gbs", hint)
        if self.destdir().exists():
            return succeeded
        # rpm has removed its build root, after it saw each file of it in some package.
        self.destdir().mkdir()
        for file, name in self.packages().items() if succeeded else ():
            if not name.endswith(DEBUG_SUFFIXES):
                extract(file, self.destdir())
        return succeeded

    def distro_flags(self) -> Sequence[str]:
        lines = (line for file in self._files()[:1] for line in query(file, "%{OPTFLAGS}"))
        return [flag for line in lines for flag in line.split() if flag.startswith("-m")]

    def _check_release(self) -> None:
        target = self.area.variant.target
        found = self._defined.get("release", "").rstrip(".") or self._root.stated_release()
        if not found:
            self.area.shell.journal.notes.append("gbs's root does not say which Tizen it is")
        elif release_number(found) != release_number(target.release):
            raise Failure(
                f"gbs's root is Tizen {found}, but the target {target.name} is {target.release}",
                f"in targets.{target.name}, set release, or the repositories or gbs-profile of "
                f"Tizen {target.release}",
            )

    def destdir(self) -> Path:
        return self.area.destdir

    def paths_to_split(self, destdir: Path) -> list[str]:
        """What lies below a macro is taken to where the config has that macro."""
        project, layout = self.area.project, Layout.of(self.area.variant)
        tree = InstalledTree(layout, paths := list_tree(destdir))
        moved = {
            path: project.macros[name] + path.removeprefix(self._defined[name])
            for name, rest in project.macro_paths.values()
            if name in self._defined
            for path in tree.under([layout.typed(f"{self._defined[name]}/{rest}")])
        }
        self.places = {renamed: path for path, renamed in moved.items()}
        emptied = {path[: end + 1] for path in moved for end in range(len(path))}
        return self._to_split(
            [moved.get(path, path) for path in paths if path in moved or path not in emptied]
        )

    def _files(self) -> list[Path]:
        return self._root.results()

    def _environment(self, given: Environment) -> dict[str, str]:
        return dict(given)
