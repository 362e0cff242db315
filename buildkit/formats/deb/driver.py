"""Drives dpkg-buildpackage. An add-on to dh's sequence chooses the steps of each call."""

import re
import shutil
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path

from buildkit.facts import variables
from buildkit.formats.deb.view import HELPER, build_profile
from buildkit.formats.driver import Driver, LastPacking
from buildkit.model.conditions import RELEASE
from buildkit.model.project import Project
from buildkit.roots.host import distro_tool
from buildkit.roots.shell import Environment
from buildkit.system.files import write_atomically

_STAGES = {
    "dh_auto_configure": "configure",
    "dh_auto_build": "compile",
    "dh_auto_install": "install",
    "dh_install": "pack",
    "dh_auto_test": "test",
}
_STEP = re.compile(r"   (?:debian/rules override_)?(dh_\w+)")
# debhelper would test before it installs, and so package what the tests wrote.
_TESTS_LAST = 'remove_command("dh_auto_test"); insert_after("dh_builddeb", "dh_auto_test");'
# The pipeline has installed, and has checked that every file has its package.
_DONE_BEFORE_PACKING = ("dh_prep", "dh_auto_install", "dh_missing")
# These name no file that debhelper would then fetch.
_SELF_CONTAINED = re.compile(
    r"debian/(changelog|copyright|watch|(patches|source|upstream)/.*|.*\.symbols(\.[\w-]+)?)"
)
_HOLDS_NO_FILES = re.compile(rf"{_SELF_CONTAINED.pattern}|debian/(control|copyright|script)(\.j2)?")


def leftovers(project: Project) -> str:
    staging = "|".join(re.escape(p.names.get("deb", "tmp")) for p in project.packages.values())
    state = r"\.debhelper|tmp|files|debhelper-build-stamp|[^/]*\.(substvars|debhelper(\.log)?)"
    return rf"obj-deb|debian/({state}|{staging})"


class DpkgBuildpackage(Driver):
    @property
    def is_as_rendered(self) -> bool:
        return self._renders("debian/rules", "debian/rules.j2")

    def commands(self) -> Sequence[Sequence[str]]:
        # The `binary` target alone: the tree is clean, and .changes is for uploads.
        return [self._command("binary")]

    def run(self, env: Environment) -> bool:
        return self._call("binary", env, _TESTS_LAST, timeline=True)

    def destdir(self) -> Path:
        return self.area.tree / "debian/tmp"

    def move_python(self, env: Environment) -> bool:
        area = self.area
        return area.shell.run([HELPER, "move_python", area.root.path(area.destdir)], area.tree, env)

    def decides_contents(self, path: str) -> bool:
        return path.startswith("debian/") and not _HOLDS_NO_FILES.fullmatch(path)

    def configure(self, env: Environment) -> bool:
        succeeded = self._call("build", env, _without(["dh_auto_test"]))
        for log in self.area.tree.glob("debian/*.debhelper.log"):  # each later step rewrites it
            log.unlink()
        return succeeded

    def pack(self, env: Environment, last: LastPacking) -> bool:
        """The stamp that `configure` left makes dh skip the build."""
        debian, skipped = self.area.tree / "debian", list(_DONE_BEFORE_PACKING)
        (debian / "tmp").symlink_to(self.area.root.path(self.area.destdir))
        for file, name in last.files.items():
            if name.removesuffix("-dbgsym") in last.unchanged:
                shutil.copyfile(file, self.area.folder / file.name)
            if name in last.unchanged and not last.dependencies:  # dh_shlibdeps looks into it
                distro_tool(["dpkg-deb", "--raw-extract", file, debian / name])
        if last.dependencies:
            skipped.append("dh_shlibdeps")  # the slowest step
            for name, lines in last.dependencies.items():
                (debian / f"{name}.substvars").write_text(lines)
        return self._call("binary", env, _without(skipped), others=sorted(last.unchanged))

    def packages(self) -> dict[Path, str]:
        files = [*self.area.folder.glob("*.deb"), *self.area.folder.glob("*.ddeb")]
        return {file: file.name.partition("_")[0] for file in files}

    def packs_separately(self, hand_written: Collection[str]) -> bool:
        ours = (path for path in hand_written if path.startswith("debian/"))
        return all(map(_SELF_CONTAINED.fullmatch, ours))

    def computed_dependencies(self) -> dict[str, str]:
        files = {
            name: self.area.tree / f"debian/{name}.substvars" for name in self.packages().values()
        }
        texts = {name: file.read_text() for name, file in files.items() if file.exists()}
        return {
            name: "".join(re.findall(r"(?m)^shlibs:.*\n", text)) for name, text in texts.items()
        }

    def _call(
        self,
        target: str,
        env: Environment,
        add_on: str,
        others: Sequence[str] = (),
        timeline: bool = False,
    ) -> bool:
        """dh leaves the packages in `others` alone."""
        area, modules = self.area, self.area.folder / "perl"
        write_atomically(modules / "Debian/Debhelper/Sequence/buildkit.pm", f"{add_on}\n1;\n")
        # Not DH_OPTIONS, with which dh would run even the steps that have nothing to do.
        options = " ".join(["--with=buildkit", *(f"-N{name}" for name in others)])
        with area.in_place_of("dh", f'PERL5LIB={area.inside(modules)} exec "$real" "$@" {options}'):
            command, env = self._command(target), self._environment(env)
            return area.shell.run(command, area.tree, env, _stage_of if timeline else None)

    def _command(self, target: str) -> list[str]:
        variant = self.area.variant
        switches = [] if variant.profile == RELEASE else [variant.profile]
        switches += [name if name in variant.features else f"no{name}" for name in variant.switched]
        profiles = [build_profile(self.area.project, switch) for switch in switches]
        command = ["dpkg-buildpackage", f"--rules-target={target}", "--no-check-builddeps"]
        if self.area.cross_file:
            command.append(f"--host-arch={variant.arch.deb}")
            profiles.append("cross")
        if profiles:
            command.append(f"--build-profiles={','.join(profiles)}")
        return command

    def _environment(self, given: Environment) -> dict[str, str]:
        area, env, system = self.area, dict(given), self.area.system.name.upper()
        # Set directly, these would replace the distro's hardening and its prefix map.
        for name in variables.FLAGS:
            if flags := env.pop(name, ""):
                env[f"DEB_{name}_APPEND"] = flags
        env["DEB_BUILD_OPTIONS"] = f"parallel={area.jobs}{'' if area.runs_tests else ' nocheck'}"
        env[f"{system}_TEST_ARGS"] = area.system.timeout_for(area.project, area.variant)
        if area.cross_file:
            env[f"DH_{system}_CROSS_FILE"] = str(area.root.path(area.cross_file))
        return env


def _without(steps: Iterable[str]) -> str:
    return " ".join(f'remove_command("{step}");' for step in steps)


def _stage_of(line: str) -> str:
    step = _STEP.match(line)
    return _STAGES.get(step[1], "") if step else ""
