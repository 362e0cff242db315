"""package --source: one for each series, the same every time, and rebuildable without buildkit."""

import os

import pytest
from harness import Project, field, run, unpack
from shipping import FOLDER

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("source") / FOLDER, "tiny")
    project.append("buildkit.toml", '[targets.jammy]\ndistro = "ubuntu"\nrelease = "22.04"')
    project.buildkit("package", "--source")
    return project


def _answer(packages, folder):
    tree = unpack(packages, folder)
    (library,) = tree.rglob("libtiny.so.1")
    return run(tree / "usr/bin/tiny", env={"LD_LIBRARY_PATH": str(library.parent)}).stdout


def test_each_series_has_its_own_version_and_all_share_the_tarball(project):
    for target, series, release in (("ubuntu", "noble", "24.04"), ("jammy", "jammy", "22.04")):
        text = project.read(f"dist/{target}-source/tiny_1.0.0-1+ubuntu{release}_source.changes")
        assert f"source\nVersion: 1.0.0-1+ubuntu{release}\nDistribution: {series}\n" in text
        assert "tiny_1.0.0.orig.tar.gz" in text
    first, second = project.folder.glob("dist/*/*.orig.tar.gz")
    assert first.read_bytes() == second.read_bytes()


def test_the_dsc_rebuilds(project, tmp_path):
    (dsc,) = project.folder.glob("dist/ubuntu-source/*.dsc")
    run("dpkg-source", "--require-strong-checksums", "--extract", dsc, tmp_path / "tree")
    run("dpkg-buildpackage", "--build=binary", "--no-sign", cwd=tmp_path / "tree")
    assert _answer(tmp_path.glob("*.deb"), tmp_path / "root") == "answer 42 checks 0\n"


def test_the_source_rpm_rebuilds(project, tmp_path):
    source = project / "dist/tizen-source/tiny-1.0.0-1.src.rpm"
    run("rpmbuild", "--rebuild", "--nodeps", f"--define=_topdir {tmp_path}", source)
    packages = list(tmp_path.glob("RPMS/*/*.rpm"))
    assert field(packages[0], "RELEASE") == "1"
    assert _answer(packages, tmp_path / "root") == "answer 42 checks 0\n"


def test_the_bytes_depend_on_no_time_or_umask_and_the_tarball_on_no_revision(project):
    before = project.dist()
    os.utime(project / "src/tiny.c", (0, 0))
    project.buildkit("package", "--source", umask=0o077, env={"TZ": "<+14>-14"})
    assert project.dist() == before
    revised = Project(project.folder.parent / "revised")
    run("cp", "-rT", project.folder, revised.folder)
    revised.edit("buildkit.toml", "[options]", "revision = 2\n[options]")
    revised.buildkit("package", "--source")
    tarball = "dist/ubuntu-source/tiny_1.0.0.orig.tar.gz"
    assert revised.dist()[tarball] == before[tarball]
