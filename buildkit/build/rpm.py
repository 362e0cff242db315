"""Drives rpmbuild on a Debian or Ubuntu system, which lacks much that an rpm distro sets up."""

import re
from pathlib import Path

from buildkit.build.packager import Packager, Unchanged
from buildkit.build.rooting import timeout_argument
from buildkit.formats.rpm.view import bcond, spec_path
from buildkit.model.versions import HOST_SUFFIX

_STAGES = {"%build": "configure", "%install": "install", "%check": "test"}
_CFLAGS = "-g -O2 -fstack-protector-strong -Wformat -Werror=format-security -D_FORTIFY_SOURCE=2"
_LDFLAGS = "-Wl,-z,relro -Wl,-z,now"
# Before rpm 4.20, each distro hooks its debug packages into %install like this.
_DEBUG_HOOK = "%{debug_package}\\\n%%install\\\n%{nil}"
REPRODUCIBLE = {
    "_buildhost": "buildkit",
    "use_source_date_epoch_as_buildtime": "1",
    "clamp_mtime_to_source_date_epoch": "1",
}


class Rpm(Packager):
    def commands(self, env: dict[str, str]) -> list[list[str]]:
        job, variant = self.job, self.job.variant
        self._set_flags(env)
        command = ["rpmbuild", "-bb", "--build-in-place", "--noclean", "--nodeps"]
        command += ["--target", variant.arch.name, *["--nocheck"] * (not job.runs_tests)]
        for name in variant.switched:
            command += ["--with" if name in variant.features else "--without", bcond(name)]
        command += [f"--define={name} {value}" for name, value in self._macros().items()]
        return [[*command, spec_path(job.project)]]

    def repack(self, env: dict[str, str], same: Unchanged) -> bool:
        """rpmbuild makes all packages or none, but its %build can be left out."""
        (command,) = self.commands(env)
        command.insert(1, "--define=__spec_build_pre exit 0")
        return self.job.execute(command, self.tree, env, self._stage_after_compiling)

    def _stage_after_compiling(self, line: str) -> str | None:
        return None if (stage := self.stage_of(line)) == "configure" else stage

    def _set_flags(self, env: dict[str, str]) -> None:
        # Mapping to where the debug package puts the sources lets find-debuginfo still find them.
        version, arch = self.version, self.job.variant.arch
        name = f"{self.job.project.name}-{version.upstream}-{version.revision}.{arch.rpm_family}"
        prefix_map = f"-ffile-prefix-map={self.job.root.path(self.tree)}=/usr/src/debug/{name}"
        for variable in ("CFLAGS", "CXXFLAGS"):
            env[variable] = f"{_CFLAGS} {prefix_map} {env.get(variable, '')}".strip()
        env["LDFLAGS"] = f"{_LDFLAGS} {env.get('LDFLAGS', '')}".strip()

    def _macros(self) -> dict[str, str]:
        job, inside = self.job, self.job.root.path(self.folder / "rpm")
        macros = {
            "build_profile": job.variant.profile,
            "meson_test_args": timeout_argument(job),
            "_topdir": str(inside),
            "_tmppath": str(inside),
            "_dbpath": f"{inside}/db",
            "_smp_mflags": f"-j{job.jobs}",
            "_smp_build_ncpus": str(job.jobs),
            "_binary_payload": "w6.gzdio",
            **REPRODUCIBLE,
            # Debian 12's copy of this script needs bash but asks for sh, and then does nothing.
            "__brp_compress": "bash %{_rpmconfigdir}/brp-compress",
            # Debian's takes the x bit from libraries, and rpm then makes no build-id link for them.
            "__brp_elfperms": "true",
            "_empty_manifest_terminate_build": "0",
        }
        if self.on_host:
            macros["host_suffix"] = HOST_SUFFIX
        binaries = any(not p.arch_independent for p in job.project.packages_for(job.variant))
        if job.project.debug_packages and binaries:
            # find-debuginfo has stripped already. In a path with a `+`, this script would go on to
            # strip the debug files too.
            macros["__brp_strip"] = "true"
            if self._rpm_version() < (4, 20):
                macros["install"] = _DEBUG_HOOK
        if job.is_cross:
            # The host's strip fails on foreign files, and still exits with 0.
            prefix = f"/usr/bin/{job.variant.arch.compiler_prefix}"
            macros |= {"__strip": f"{prefix}-strip", "__objdump": f"{prefix}-objdump"}
            macros["meson_cross_file"] = str(job.root.path(self.cross_file))
        return macros

    def _rpm_version(self) -> tuple[int, ...]:
        versions = (v for name, v in self.job.root.installed().items() if name.startswith("rpm:"))
        return tuple(map(int, re.findall(r"\d+", next(versions, ""))[:2]))

    def stage_of(self, line: str) -> str | None:
        if section := re.match(r"Executing\((%\w+)\)", line):
            return _STAGES.get(section[1])
        if line.startswith("+ ninja "):
            return "compile"
        return "pack" if line.startswith("Processing files:") else None

    @property
    def destdir(self) -> Path:
        """rpm 4.20 has moved it."""
        places = [*self.folder.glob("rpm/BUILDROOT/*"), *self.folder.glob("rpm/BUILD/*/BUILDROOT")]
        return next(iter(places), self.folder / "rpm/BUILDROOT")

    def packages(self) -> dict[Path, str]:
        return rpm_names(list(self.folder.glob("rpm/RPMS/*/*.rpm")))


def rpm_names(files: list[Path]) -> dict[Path, str]:
    return {file: file.name.rsplit("-", 2)[0] for file in files}
