"""Drives gbs, which builds in a root made from Tizen's own repositories."""

import contextlib
import shutil
from collections.abc import Iterator
from pathlib import Path

from buildkit.build.job import Job
from buildkit.build.rooting import timeout_argument
from buildkit.build.rpm import Rpm, rpm_names
from buildkit.errors import MissingTool
from buildkit.formats.rpm.view import bcond
from buildkit.roots.host import distro_path
from buildkit.system.files import cache_folder, locked, remove


class Gbs(Rpm):
    def __init__(self, job: Job, folder: Path) -> None:
        super().__init__(job, folder)
        if not shutil.which("gbs", path=distro_path()):
            hint = "it comes from Tizen's tools repository; or build with --root host"
            raise MissingTool("gbs, which makes Tizen's clean root, is not installed", hint)
        project, target, arch = job.project, job.variant.target, job.variant.arch.name
        self.root = cache_folder() / "roots" / f"gbs-{project.name}-{target.name}-{arch}"
        self._rpmbuild = self.root / f"local/BUILD-ROOTS/scratch.{arch}.0/home/abuild/rpmbuild"
        sources = f"{project.name}-{project.version.upstream}"
        self.build = self._rpmbuild / "BUILD" / sources / self.build.name

    @property
    def on_host(self) -> bool:
        return False

    @contextlib.contextmanager
    def exclusive(self) -> Iterator[None]:
        """Profiles share the root. Its local repository must not pass old packages off as new."""
        with locked(Path(f"{self.root}.lock")):
            remove(self.root / "local/repos")
            yield

    def commands(self, env: dict[str, str]) -> list[list[str]]:
        job, variant, target = self.job, self.job.variant, self.job.variant.target
        macros = {
            "build_profile": variant.profile,
            "meson_test_args": timeout_argument(job),
            "_smp_mflags": f"-j{job.jobs}",
        }
        for name in variant.switched:
            macros[f"_{'with' if name in variant.features else 'without'}_{bcond(name)}"] = "1"
        if not job.runs_tests:
            macros["__spec_check_pre"] = "exit 0"
        gbs = ["gbs", "build", "--arch", variant.arch.name, "--buildroot", str(self.root)]
        gbs += ["--overwrite", *["--clean"] * (not job.request.cache)]
        gbs += ["--profile", target.gbs_profile] * bool(target.gbs_profile)
        gbs += [word for url in target.repositories for word in ("--repository", url)]
        gbs += [word for name, value in macros.items() for word in ("--define", f"{name} {value}")]
        # gbs builds only what is committed.
        who = ["-c", "user.name=buildkit", "-c", "user.email=buildkit@localhost"]
        commit = ["commit", "--quiet", "--no-verify", "--no-gpg-sign", "--message=Staged copy"]
        return [
            ["git", "init", "--quiet"],
            ["git", "add", "--force", "."],
            ["git", *who, *commit],
            gbs,
        ]

    def stage_of(self, line: str) -> str | None:
        return super().stage_of(line.partition("] ")[2] or line)  # after its time stamp

    @property
    def destdir(self) -> Path:
        return self.folder / "none"  # rpm has removed it, after checking it itself

    def packages(self) -> dict[Path, str]:
        arch = self.job.variant.arch.name
        found = self.root.glob(f"local/repos/*/{arch}/RPMS/*.rpm")
        return rpm_names([Path(shutil.copy(file, self.folder)) for file in found])
