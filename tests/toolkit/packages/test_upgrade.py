"""What the first release left in a project opens whole: its config, its lock and its manifests."""

import sys

import pytest
from harness import BUILDKIT, DEB, REPOSITORY, RPM, Project, run

pytestmark = pytest.mark.slow
FIRST_RELEASE = "ca00562"


@pytest.fixture(scope="module")
def first_release(tmp_path_factory):
    """Its code and its fixtures, from this repository's history."""
    folder = tmp_path_factory.mktemp("first")
    paths = ("buildkit", "templates", "tests/toolkit/fixtures")
    export = ("git", "archive", "--output", folder / "code.tar", FIRST_RELEASE, *paths)
    if run(*export, cwd=REPOSITORY, check=False).returncode:
        pytest.skip("this copy lacks the history")
    run("tar", "-xf", "code.tar", cwd=folder)
    return folder


def project_of(first_release, name, cache):
    project = Project(first_release / "tests/toolkit/fixtures" / name, cache=cache)
    start = f"import sys; sys.path.insert(0, {str(first_release)!r}); import buildkit.__main__"
    project.command = (sys.executable, "-c", start)
    return project


@pytest.mark.parametrize("name", ["awkward", "echo", "suite", "trainer"])
def test_its_configs_render_over_its_files_without_force(first_release, name, tmp_path):
    project = project_of(first_release, name, tmp_path)
    project.buildkit("render")
    project.command = BUILDKIT
    assert "run: buildkit render" in project.buildkit("render", "--check", code=3).stderr
    project.buildkit("render")
    project.buildkit("render", "--check")


def test_its_packages_are_verified_and_replaced(first_release, tmp_path):
    project = project_of(first_release, "tiny", tmp_path)
    project.buildkit("package")
    assert "build_system" not in project.manifest(DEB)
    project.command = BUILDKIT
    checks = project.json("verify", "--no-build", "--only", "profile")["checks"]
    assert [check["status"] for check in checks] == ["passed", "passed"]
    project.buildkit("package")
    assert project.manifest(RPM)["tests"]["passed"] == 1
    assert not (project / ".buildkit/backups").exists()
