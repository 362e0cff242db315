"""Roots of three Debian releases, which also bring rpm 4.16, 4.18 and 4.20."""

import socket

import pytest
from harness import ARCH, Project, field, files_in, run

from buildkit.model.selection import Selection, select
from buildkit.roots.bootstrap import ensure_root
from buildkit.roots.bootstrapped import BootstrappedRoot
from buildkit.roots.bubblewrap import writable
from buildkit.roots.choice import root_recipe
from buildkit.workspace.workspace import open_workspace

pytestmark = [pytest.mark.slow, pytest.mark.roots]
RPM_OF = {"bullseye": "4.16", "bookworm": "4.18", "trixie": "4.20"}
RPM_TOOLS = '[{ deb = "rpm" }, { deb = "elfutils" }, { deb = "cpio" }]'


def project_for(release, tmp_path, root_cache):
    project = Project(tmp_path / "tiny", "tiny", root_cache)
    target = f'[targets.debian]\nrelease = "{release}"\nbuild-deps = {RPM_TOOLS}'
    project.edit("buildkit.toml", "[targets.ubuntu]", target)
    project.append("src/main.c", f"// {tmp_path}")  # so that the lasting cache has no package yet
    return project


@pytest.fixture
def bookworm(tmp_path, root_cache):
    return project_for("bookworm", tmp_path, root_cache)


def package(project, **options):
    return project.buildkit("package", "-t", "debian", "--root", "clean", **options)


@pytest.mark.parametrize("release", RPM_OF)
def test_a_clean_root_gives_the_distros_own_packages(tmp_path, root_cache, release):
    project = project_for(release, tmp_path, root_cache)
    where = f"test('where', find_program('grep'), args: ['{release}', '/etc/os-release'])"
    project.append("meson.build", where)
    package(project)
    variant = f"debian-{ARCH.name}-release"
    manifest = project.manifest(variant)
    assert (manifest["version"], manifest["host"], manifest["root"]) == ("1.0.0-1", None, "clean")
    assert manifest["tests"]["passed"] == 2
    assert "libc6" in field(project.packages(variant)["tiny-tools"], "Depends")


@pytest.mark.parametrize("release", RPM_OF)
def test_the_spec_builds_with_each_rpm(tmp_path, root_cache, release, monkeypatch):
    project = project_for(release, tmp_path, root_cache)
    project.buildkit("render")
    monkeypatch.setenv("BUILDKIT_CACHE_DIR", str(root_cache))
    workspace = open_workspace(project.folder)
    (variant,) = select(workspace.project, Selection(["debian"]), ARCH, {})
    recipe = root_recipe(workspace.project, workspace.folder, variant, clean=True)
    ensure_root(recipe, lambda: None, print)
    script = """
        rpmbuild --version
        mkdir -p rpm/SOURCES
        tar -czf rpm/SOURCES/tiny-1.0.0.tar.gz --transform s/tiny/tiny-1.0.0/ tiny
        rpmbuild -ba --nodeps -D '_topdir /build/rpm' -D 'unit_test 1' tiny/packaging/tiny.spec
    """
    inside = BootstrappedRoot(recipe, [writable(tmp_path, "/build")]).wrap(
        ["sh", "-ec", script], tmp_path
    )
    said = run(*inside, env={"HOME": "/tmp"}).stdout
    assert f"RPM version {RPM_OF[release]}" in said
    (devel,) = tmp_path.glob("rpm/RPMS/*/tiny-devel-1.0.0-1~ci.*.rpm")
    assert {"tiny.h", "libtiny.so", "tiny.pc"} <= {f.rpartition("/")[2] for f in files_in(devel)}


@pytest.mark.parametrize(
    ("file", "line", "name"),
    [
        ("meson.build", "dependency('jsoncpp')", "jsoncpp"),
        ("src/main.c", "#include <gtest/gtest.h>", "gtest/gtest.h"),
    ],
)
def test_an_undeclared_build_dependency_fails_by_name(bookworm, file, line, name):
    bookworm.append(file, line)
    said = package(bookworm, code=1).stderr
    assert f"{name} was not found" in said and "build-deps" in said


def test_a_build_cannot_reach_the_network_or_write_to_its_root(bookworm):
    with socket.create_server(("127.0.0.1", 0)) as server:
        reach = f"exec 3<>/dev/tcp/127.0.0.1/{server.getsockname()[1]}"
        run("bash", "-c", reach)
        for name, script in {"offline": reach, "read-only": "touch /usr/new"}.items():
            test = (
                f"test('{name}', find_program('bash'), args: ['-c', '{script}'], should_fail: true)"
            )
            bookworm.append("meson.build", test)
        assert "3 passed" in package(bookworm).stdout


def test_a_rebuild_in_a_root_is_incremental_and_gives_the_same_bytes(bookworm):
    package(bookworm)
    bookworm.edit("src/main.c", "answer %d", "the answer %d")
    package(bookworm)
    log = bookworm.read(f".buildkit/debian-{ARCH.name}-release/package.log")
    assert "-c ../src/main.c" in log and "-c ../src/tiny.c" not in log
    warm = bookworm.dist()
    assert "(cached)" in package(bookworm).stdout
    bookworm.buildkit("package", "-t", "debian", "--root", "clean", "--no-cache")
    assert bookworm.dist() == warm
