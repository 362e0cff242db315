"""A .src.rpm."""

import shutil
from pathlib import Path

from buildkit.formats.rpm.driver import REPRODUCIBLE
from buildkit.formats.rpm.repository import sign
from buildkit.formats.rpm.view import spec_path
from buildkit.formats.tarball import make_tarball
from buildkit.model.conditions import Target
from buildkit.model.project import Project
from buildkit.model.versions import Version
from buildkit.render.changelog import parse
from buildkit.roots.host import distro_tool
from buildkit.system.gpg import Key


class SourceRpm:
    def for_series(self, version: Version, target: Target) -> Version:
        return version

    def is_source(self, file: Path) -> bool:
        return file.name.endswith(".src.rpm")

    def holds_packaging(self) -> bool:
        return True

    def make(self, project: Project, changelog: str, tree: Path, key: Key | None) -> list[Path]:
        folder, date = tree.parent, parse(changelog)[0].date
        make_tarball(tree, f"{tree.name}.tar.gz", date)
        # A hand-kept spec may name further sources, which gbs takes from beside it.
        shutil.copytree(tree / "packaging", folder, symlinks=True, dirs_exist_ok=True)
        # The header holds the expanded spec, so our folder and our cores must not show in it.
        places = dict.fromkeys(("_topdir", "_sourcedir", "_srcrpmdir", "_dbpath"), "/proc/self/cwd")
        macros = {**REPRODUCIBLE, **places, "_smp_build_ncpus": "1"}
        defines = (f"--define={name} {value}" for name, value in macros.items())
        command = ["rpmbuild", "-bs", "--nodeps", *defines, f"{tree.name}/{spec_path(project)}"]
        distro_tool(command, cwd=folder, env={"SOURCE_DATE_EPOCH": str(int(date.timestamp()))})
        (package,) = folder.glob(f"{tree.name}-*.src.rpm")
        if key:
            sign(package, key)
        return [package]

    def upload_commands(self, project: Project, release: Path) -> list[list[str]]:
        return []
