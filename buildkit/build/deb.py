"""Drives dpkg-buildpackage."""

from pathlib import Path

from buildkit.build.environment import FLAG_VARIABLES
from buildkit.build.packager import Packager
from buildkit.build.rooting import timeout_argument
from buildkit.model.conditions import RELEASE
from buildkit.render.debian import build_profile

_STAGES = {
    "dh_auto_configure": "configure",
    "dh_auto_build": "compile",
    "meson": "test",
    "python3": "test",
    "dh_auto_install": "install",
    "dh_install": "pack",
}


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

    def stage_of(self, line: str) -> str | None:
        return _STAGES.get(line.lstrip(" ").partition(" ")[0].rstrip())

    @property
    def destdir(self) -> Path:
        return self.tree / "debian/tmp"

    def packages(self) -> dict[Path, str]:
        files = [*self.folder.glob("*.deb"), *self.folder.glob("*.ddeb")]
        return {file: file.name.partition("_")[0] for file in files}
