"""Drives dpkg-buildpackage."""

from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

from buildkit.build.environment import FLAG_VARIABLES
from buildkit.build.packager import Packager, Unchanged
from buildkit.build.rooting import timeout_argument
from buildkit.formats.deb.view import build_profile
from buildkit.model.conditions import RELEASE
from buildkit.system.files import remove

_STAGES = {
    "dh_auto_configure": "configure",
    "dh_auto_build": "compile",
    "meson": "test",
    "python3": "test",
    "dh_auto_install": "install",
    "dh_install": "pack",
}
# What dh_prep leaves of a package's last run. Old debug files would pile up in it.
_PACKAGE_STATE = (
    "debian/.debhelper/{}",
    "debian/.debhelper/generated/{}",
    "debian/{}.debhelper.log",
)


class Deb(Packager):
    def commands(self, env: dict[str, str]) -> list[list[str]]:
        job, variant = self.job, self.job.variant
        # Set directly, these would replace the distro's hardening and its prefix map.
        for name in FLAG_VARIABLES:
            if flags := env.pop(name, ""):
                env[f"DEB_{name}_APPEND"] = flags
        switches = [variant.profile] * (variant.profile != RELEASE)
        switches += [name if name in variant.features else f"no{name}" for name in variant.switched]
        profiles = [build_profile(job.project, switch) for switch in switches]
        env["DEB_BUILD_OPTIONS"] = f"parallel={job.jobs}" + " nocheck" * (not job.runs_tests)
        env["MESON_TEST_ARGS"] = timeout_argument(job)
        # The `binary` target alone: cleaning would cool the tree, and .changes is for uploads.
        command = ["dpkg-buildpackage", "--rules-target=binary", "--no-check-builddeps"]
        if job.is_cross:
            env["DH_MESON_CROSS_FILE"] = str(job.root.path(self.cross_file))
            command.append(f"--host-arch={variant.arch.deb}")
            profiles.append("cross")
        command += [f"--build-profiles={','.join(profiles)}"] * bool(profiles)
        patched = (job.workspace.folder / "debian/patches/series").exists()
        return [["dpkg-source", "--before-build", "."]] * patched + [command]

    def repack(self, env: dict[str, str], same: Unchanged) -> bool:
        """The last run's stamp makes dh skip the build, so the tests can run beside its steps."""
        job, kept = self.job, self.reused(same).packages
        *_, command = self.commands(env)
        # Not DH_OPTIONS, with which dh would run even the steps that have nothing to do.
        savings = {"DH_ARGS": " ".join(f"-N{name}" for name in sorted(kept))}
        if same.linkage:
            savings["MAKEFILES"] = self._reuse_dependencies(self._names - kept)
        for name in self._names - kept:
            for path in _PACKAGE_STATE:
                remove(self.tree / path.format(name))
        for file in self.output.iterdir():
            if _name_of(file).removesuffix("-dbgsym") in kept:
                file.rename(self.folder / file.name)
        check = [word.replace("=binary", "=override_dh_auto_test") for word in command]
        tests: list[Future[bool]] = []
        with ThreadPoolExecutor() as pool:

            def stage_of(line: str) -> str | None:
                # Only once meson has installed, since two of its commands cannot share a folder.
                if (stage := self.stage_of(line)) == "pack" and job.runs_tests and not tests:
                    tests.append(pool.submit(job.execute, check, self.tree, env))
                return stage

            packed = job.execute(command, self.tree, env | savings, stage_of)
            if tests:
                job.stage("test")
        return packed and all(test.result() for test in tests)

    def reused(self, same: Unchanged) -> Unchanged:
        # Left with no package, dh would not even install, and nothing could be checked.
        if same.packages == self._names:
            return same._replace(packages=same.packages - {min(same.packages)})
        return same

    def _reuse_dependencies(self, names: set[str]) -> str:
        """A makefile that puts the last results of dh_shlibdeps, the slowest step, in its place."""
        rules = ["override_dh_shlibdeps:"]
        for name in names:
            lines = (self.tree / f"debian/{name}.substvars").read_text().splitlines(keepends=True)
            (self.folder / f"{name}.shlibs").write_text(
                "".join(n for n in lines if n.startswith("shlibs:"))
            )
            rules.append(f"\tcat ../{name}.shlibs >> debian/{name}.substvars")
        (makefile := self.folder / "dependencies.mk").write_text("\n".join(rules) + "\n")
        return str(self.job.root.path(makefile))

    @property
    def _names(self) -> set[str]:
        return {package.names["deb"] for package in self.job.project.packages_for(self.job.variant)}

    def stage_of(self, line: str) -> str | None:
        return _STAGES.get(line.lstrip(" ").partition(" ")[0].rstrip())

    @property
    def destdir(self) -> Path:
        return self.tree / "debian/tmp"

    def packages(self) -> dict[Path, str]:
        files = [*self.folder.glob("*.deb"), *self.folder.glob("*.ddeb")]
        return {file: _name_of(file) for file in files}


def _name_of(file: Path) -> str:
    return file.name.partition("_")[0]
