"""The tarball of a source package, with the same bytes wherever it is made."""

from datetime import datetime
from pathlib import Path

from buildkit.roots.host import distro_tool


def make_tarball(tree: Path, name: str, date: datetime, *options: str) -> Path:
    stamp = int(date.timestamp())
    fixed = ["--sort=name", f"--mtime=@{stamp}", "--owner=0", "--group=0", "--numeric-owner"]
    tar = ["tar", "--create", "--format=gnu", "--use-compress-program=gzip -n", *fixed, *options]
    distro_tool([*tar, "--file", name, tree.name], cwd=tree.parent)
    return tree.parent / name
