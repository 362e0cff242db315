"""buildkit, installed away from its checkout, packages another project."""

import shutil
import sys
import sysconfig

import pytest
from harness import DEB, REPOSITORY, RPM, Project, run

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def checkout(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("checkout") / "buildkit")
    for name in ("buildkit", "templates", "debian", "packaging"):
        shutil.copytree(REPOSITORY / name, project / name)
    for name in ("pyproject.toml", "README.md", "LICENSE", ".gitignore"):
        shutil.copy(REPOSITORY / name, project / name)
    project.commit()
    return project


@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_an_installed_copy_packages_another_project(checkout, tiny, tmp_path, origin):
    requirement = f"git+file://{checkout.folder}"
    if origin == "wheel":
        # By default, build makes the sdist and then the wheel from it.
        build = (sys.executable, "-m", "build", "--no-isolation", "--outdir", tmp_path / "out")
        run(*build, checkout.folder, cwd=tmp_path)
        (requirement,) = tmp_path.glob("out/*.whl")
    # The dependencies come from this environment, so that the test needs no index.
    run(sys.executable, "-m", "venv", "--without-pip", tmp_path / "venv")
    python, pip = tmp_path / "venv/bin/python", ("install", "--no-index", "--no-deps")
    (site,) = tmp_path.glob("venv/lib/*/site-packages")
    (site / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    alone = {"PYTHONPATH": ""}
    run(python, "-m", "pip", *pip, "--no-build-isolation", "-I", requirement, env=alone)
    found = run(python, "-c", "import buildkit; print(buildkit.__file__)", cwd=tmp_path, env=alone)
    assert found.stdout.startswith(str(site))
    tiny.command = (tmp_path / "venv/bin/buildkit",)
    tiny.buildkit("package", "--report", "report", env=alone)
    assert "libtiny1" in tiny.packages(DEB) and "tiny" in tiny.packages(RPM)
