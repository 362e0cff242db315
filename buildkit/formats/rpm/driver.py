"""Drives rpmbuild on a Debian or Ubuntu system, which lacks much that an rpm distro sets up."""

import re
import time
from collections.abc import Sequence
from pathlib import Path

from buildkit.formats.driver import Driver, LastPacking
from buildkit.formats.rpm.reader import query
from buildkit.formats.rpm.view import HELPER, INSTALL_RECORD, bcond, python_base, spec_path
from buildkit.model.manifest import DEBUG_SUFFIXES
from buildkit.model.ownership import InstalledTree
from buildkit.model.paths import Layout
from buildkit.model.versions import HOST_SUFFIX
from buildkit.render.debug_info import source_maps
from buildkit.roots.host import distro_tool
from buildkit.roots.shell import Environment
from buildkit.system.files import list_tree

_STAGES = {"%build": "configure", "%install": "install", "%check": "test"}
# Before rpm 4.20, each distro hooks its debug packages into %install like this.
_DEBUG_HOOK = "%{debug_package}\\\n%%install\\\n%{nil}"
_ADDED_BY_RPM = re.compile(r"/usr/(lib/debug|lib/\.build-id|src/debug)/")
REPRODUCIBLE = {
    "_buildhost": "buildkit",
    "use_source_date_epoch_as_buildtime": "1",
    "clamp_mtime_to_source_date_epoch": "1",
}


def _is_empty_debug(file: Path, name: str) -> bool:
    if not name.endswith(DEBUG_SUFFIXES):
        return False
    return not any(line.startswith("-") for line in query(file, "[%{FILEMODES:perms}\n]"))


class Rpmbuild(Driver):
    @property
    def is_as_rendered(self) -> bool:
        return self._renders(spec_path(self.area.project), "rpm/spec.j2")

    def commands(self) -> Sequence[Sequence[str]]:
        """%check comes in a second call: in the first, %doc would package what the tests wrote."""
        pack = self._command("-bb", "--nocheck", "--define=record_install 1")
        check = self._command("-bi", "--short-circuit", "--define=__spec_install_pre exit 0")
        return [pack, check] if self.area.runs_tests else [pack]

    def run(self, env: Environment) -> bool:
        area, env = self.area, self._environment(env)
        started = time.time()
        succeeded = all(area.shell.run(c, area.tree, env, self._stage_of) for c in self.commands())
        self._find_build(succeeded, started)
        if (record := self.build / INSTALL_RECORD).exists():
            area.destdir.mkdir()
            distro_tool(
                ["tar", "--extract", "--same-permissions", "--file", record], cwd=area.destdir
            )
            record.unlink()
        elif succeeded:
            area.shell.journal.notes.append(
                "the rpms are not compared with the install: the spec lacks the rendered "
                "line with record_install"
            )
        return succeeded

    def _find_build(self, succeeded: bool, started: float) -> None:
        """It is in the tree."""

    def move_python(self, env: Environment) -> bool:
        area, layout = self.area, Layout.of(self.area.variant)
        destdir, libdir = area.root.path(area.destdir), python_base(area.project).on(layout)
        return area.shell.run([HELPER, "move_python", destdir, libdir], area.tree, env)

    def decides_contents(self, path: str) -> bool:
        return path in (
            spec_path(self.area.project),
            HELPER,
            "rpm/spec.j2",
            "rpm/install-helper.j2",
        )

    def destdir(self) -> Path:
        """The record of the install, from before rpm changed the build root."""
        if self.area.destdir.exists():
            return self.area.destdir
        top = self.area.folder / "rpm"
        places = [*top.glob("BUILDROOT/*"), *top.glob("BUILD/*/BUILDROOT")]  # 4.20 has moved it
        return next(iter(places), top / "BUILDROOT")

    def configure(self, env: Environment) -> bool:
        return self.area.shell.run(self._command("-bc"), self.area.tree, self._environment(env))

    def pack(self, env: Environment, last: LastPacking) -> bool:
        """rpmbuild makes all packages or none."""
        area = self.area
        command = self._command("-bb", "--nocheck", "--define=__spec_build_pre exit 0")
        copy = f'mkdir -p "$DESTDIR" && cp -a {area.inside(area.destdir)}/. "$DESTDIR"'
        with area.in_place_of(area.system.name, copy):
            return area.shell.run(command, area.tree, env)

    def packages(self) -> dict[Path, str]:
        """Without debug packages that found no binary to describe."""
        names = {file: file.name.rsplit("-", 2)[0] for file in self._files()}
        return {file: name for file, name in names.items() if not _is_empty_debug(file, name)}

    def _files(self) -> list[Path]:
        return list(self.area.folder.glob("rpm/RPMS/*/*.rpm"))

    def paths_to_split(self, destdir: Path) -> list[str]:
        return self._to_split(list_tree(destdir))

    def _to_split(self, paths: list[str]) -> list[str]:
        """Without what rpm and the spec add to the build root, and what the spec removes."""
        project, variant = self.area.project, self.area.variant
        packages, layout = project.packages_for(variant), Layout.of(variant)
        added = {path.on(layout) for package in packages for path in package.added_paths}
        licenses = (Path(project.license_file).name, "copyright", "")
        for name in (package.names["rpm"] for package in packages):
            folders = (name, f"{name}-{self.area.version.upstream}")
            added |= {f"/usr/share/licenses/{f}/{end}" for f in folders for end in licenses}
        others = added | InstalledTree(layout, paths).left_out(project, variant)
        return [path for path in paths if path not in others and not _ADDED_BY_RPM.match(path)]

    def _command(self, *options: str) -> list[str]:
        variant = self.area.variant
        command = ["rpmbuild", *options, "--build-in-place", "--noclean", "--nodeps"]
        command += ["--target", variant.arch.name]
        macros = self._choices() | self._as_on_an_rpm_distro()
        command += [f"--define={name} {value}" for name, value in macros.items()]
        return [*command, spec_path(self.area.project)]

    def _environment(self, given: Environment) -> dict[str, str]:
        """With the flags that a deb gets here, so that ccache serves one from the other."""
        area, env = self.area, dict(given)
        question = {
            "DEB_BUILD_MAINT_OPTIONS": "hardening=+all",
            "DEB_HOST_ARCH": area.variant.arch.deb,
        }
        lines = area.shell.ask(["dpkg-buildflags"], area.tree, {**env, **question}).splitlines()
        flags = dict(line.split("=", 1) for line in lines)
        maps = source_maps(area.project, str(area.root.path(area.tree)), self.build.name)
        for name, ours in {"CPPFLAGS": "", "CFLAGS": maps, "CXXFLAGS": maps}.items():
            env[name] = " ".join(filter(None, [flags[name], env.get(name), ours]))
        if area.cross_file and area.project.has_python:
            env["_PYTHON_SYSCONFIGDATA_NAME"] = f"_sysconfigdata__{area.variant.arch.multiarch}"
        return env

    def _choices(self) -> dict[str, str]:
        """The macros that select the variant."""
        area, variant = self.area, self.area.variant
        macros = {
            "build_profile": variant.profile,
            f"{area.system.name}_test_args": area.system.timeout_for(area.project, variant),
            "_smp_mflags": f"-j{area.jobs}",
        }
        # The root may define a feature's switch, and the variant's id must stay true.
        with_switch = (name for name, feature in area.project.features.items() if feature.switch)
        for name in (*variant.switched, *with_switch):
            macros[f"_{'with' if name in variant.features else 'without'}_{bcond(name)}"] = "1"
        return macros

    def _as_on_an_rpm_distro(self) -> dict[str, str]:
        area, inside = self.area, self.area.root.path(self.area.folder / "rpm")
        macros = {
            "_topdir": str(inside),
            "_tmppath": str(inside),
            "_dbpath": f"{inside}/db",
            "_smp_build_ncpus": str(area.jobs),
            "_binary_payload": "w6.gzdio",
            **REPRODUCIBLE,
            # Debian 12's copy of this script needs bash but asks for sh, and then does nothing.
            "__brp_compress": "bash %{_rpmconfigdir}/brp-compress",
            # Debian's takes the x bit from libraries, and rpm then makes no build-id link for them.
            "__brp_elfperms": "true",
            "_empty_manifest_terminate_build": "0",
            "_find_debuginfo_opts": f"--unique-debug-src-base {area.project.name}",
        }
        if area.on_host:
            macros["host_suffix"] = HOST_SUFFIX
        binaries = any(not p.arch_independent for p in area.project.packages_for(area.variant))
        if area.project.debug_packages and binaries:
            # find-debuginfo has stripped already. In a path with a `+`, this script would go on to
            # strip the debug files too.
            macros["__brp_strip"] = "true"
            if self._rpm_version() < (4, 20):
                macros["install"] = _DEBUG_HOOK
        if area.cross_file:
            # The host's strip fails on foreign files, and still exits with 0.
            prefix = f"/usr/bin/{area.variant.arch.compiler_prefix}"
            macros |= {"__strip": f"{prefix}-strip", "__objdump": f"{prefix}-objdump"}
            macros[f"{area.system.name}_cross_file"] = str(area.root.path(area.cross_file))
        return macros

    def _rpm_version(self) -> tuple[int, ...]:
        versions = (v for name, v in self.area.root.installed().items() if name.startswith("rpm:"))
        return tuple(map(int, re.findall(r"\d+", next(versions, ""))[:2]))

    def _stage_of(self, line: str) -> str:
        if section := re.match(r"Executing\((%\w+)\)", line):
            return _STAGES.get(section[1], "")
        return "pack" if line.startswith("Processing files:") else ""
