"""A release builds against what its repositories hold now; other builds keep their root."""

import json
import os
import shutil
import time

import pytest
from harness import run
from shipping import DEBIAN, commit_rendered, library

from buildkit.model.conditions import Target
from buildkit.roots import archives
from buildkit.roots.host import host_arch

PACKAGE = ("package", "-t", "debian", "--root", "clean")


def _offer(repository, version):
    """A flat repository that holds `dependency` in this version alone."""
    tree = repository.parent / "tree"
    (tree / "DEBIAN").mkdir(parents=True, exist_ok=True)
    fields = f"Package: dependency\nVersion: {version}\nArchitecture: all\n"
    (tree / "DEBIAN/control").write_text(f"{fields}Maintainer: x <x@example.org>\nDescription: x\n")
    shutil.rmtree(repository, ignore_errors=True)
    repository.mkdir()
    run("dpkg-deb", "--build", tree, repository)
    (repository / "Packages").write_text(
        run("apt-ftparchive", "packages", ".", cwd=repository).stdout
    )


def test_the_archives_have_the_pockets_that_exist_and_change_with_any_index(tmp_path, capsys):
    def publish(folder, text):
        (tmp_path / folder).mkdir(parents=True, exist_ok=True)
        (tmp_path / folder / "Release").write_text(text)

    def look():
        flat = f"deb [trusted=yes] file:{tmp_path}/flat ./"
        target = Target("debian", "debian", "12", (), f"file:{tmp_path}/debian", (flat,))
        return archives.look_up(target, host_arch())

    publish("debian/dists/bookworm", "1")
    publish("debian-security/dists/bookworm-security", "1")
    _offer(tmp_path / "flat", "1.1.0")
    first = look()
    assert [line.split()[3] for line in first.lines] == ["bookworm", "bookworm-security", "./"]
    assert "has no bookworm-updates" in capsys.readouterr().err
    assert look() == first
    publish("debian-security/dists/bookworm-security", "2")
    second = look()
    _offer(tmp_path / "flat", "1.2.0")
    assert len({first.state, second.state, look().state}) == 3


@pytest.mark.thorough
@pytest.mark.roots
def test_a_release_follows_a_file_repository_and_other_builds_keep_their_root(tmp_path):
    def version(manifest):
        return manifest["installed"]["dependency:all"]

    project, repository = library(tmp_path), tmp_path / "repository"
    line = f'repositories = ["deb [trusted=yes] file:{repository} ./"]'
    target = f'[targets.debian]\n{line}\nbuild-deps = ["dependency"]'
    project.edit("buildkit.toml", "[targets.debian]", target)
    commit_rendered(project)
    _offer(repository, "1.1.0")
    project.buildkit(*PACKAGE)
    _offer(repository, "1.2.0")
    (root,) = tmp_path.glob("cache/roots/*/")
    os.utime(root, (time.time() - 8.5 * 24 * 3600,) * 2)
    assert "8 days old; --refresh-root" in project.buildkit(*PACKAGE).stderr
    assert version(project.manifest(DEBIAN)) == "1.1.0"
    project.buildkit("release", "-t", "debian", "--unsigned", "--skip", "lintian")
    assert version(json.loads(project.read(f"releases/1.0.0-1/{DEBIAN}/manifest.json"))) == "1.2.0"
    assert "days old" not in project.buildkit(*PACKAGE, "--refresh-root").stderr
    assert len([one for one in tmp_path.glob("cache/roots/*/") if not one.is_symlink()]) == 2
    project.buildkit("clean", "--roots")
    assert not [one for one in tmp_path.glob("cache/roots/*") if one.is_dir()]
