"""A .dsc with its tarballs and its .changes."""

import os
from pathlib import Path

from buildkit.formats.tarball import make_tarball
from buildkit.model.conditions import Target
from buildkit.model.project import Project
from buildkit.model.versions import Version
from buildkit.render.changelog import parse
from buildkit.roots.host import distro_tool
from buildkit.system.gpg import Key


class Dsc:
    def for_series(self, version: Version, target: Target) -> Version:
        """An archive takes a version only once, so each series has its own."""
        return version._replace(revision=f"{version.revision}+{target.distro_name}{target.release}")

    def is_source(self, file: Path) -> bool:
        return file.name.endswith((".orig.tar.gz", ".debian.tar.xz", ".dsc", ".changes"))

    def holds_packaging(self) -> bool:
        """That changes with the revision, and every revision must have the same tarball."""
        return False

    def make(self, project: Project, changelog: str, tree: Path, key: Key | None) -> list[Path]:
        version = project.version
        upstream, stem = version.full.rpartition("-")[0], f"{project.name}_{version.upstream}"
        first = [e for e in parse(changelog) if e.version.rpartition("-")[0] == upstream][-1]
        without_debian = ("--anchored", f"--exclude={tree.name}/debian")
        orig = make_tarball(tree, f"{stem}.orig.tar.gz", first.date, *without_debian)
        distro_tool(["dpkg-source", "--build", tree.name], cwd=tree.parent)
        debian, dsc, changes = (
            tree.parent / f"{stem}-{version.revision}{ending}"
            for ending in (".debian.tar.xz", ".dsc", "_source.changes")
        )
        if key:
            key.clearsign(dsc)  # first, since the .changes holds its checksum
        distro_tool(["dpkg-genchanges", "--build=source", "-sa", f"-O{changes}"], cwd=tree)
        if key:
            key.clearsign(changes)
        return [orig, debian, dsc, changes]

    def upload_commands(self, project: Project, release: Path) -> list[list[str]]:
        ppa = project.releasing.ppa or "ppa:OWNER/NAME"
        uploads = sorted(release.glob("*/*+ubuntu*_source.changes"))
        return [["dput", ppa, os.path.relpath(file)] for file in uploads]
