"""One config for a library with Python bindings, in both formats and in other roots."""

import re
import sys

import pytest
from harness import ARCH, RPM, Project, field, files_in, run, unpack

from buildkit.system.elf import read_elf

pytestmark = pytest.mark.slow
DEB = f"debian-{ARCH.name}-release"
ASK = "import bound; print(bound.doubled())"


def system_minor():
    return int(run("python3", "-c", "import sys; print(sys.version_info[1])").stdout)


@pytest.fixture(scope="module")
def bound(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("python") / "bound", "bound")
    project.buildkit("package", "-t", "debian,tizen")
    return project


@pytest.mark.parametrize(
    ("variant", "folder"),
    [(DEB, "usr/lib/python3/dist-packages"), (RPM, "usr/lib*/python3.*/site-packages")],
)
def test_the_module_imports_from_the_distros_folder(bound, tmp_path, variant, folder):
    tree = unpack(bound.packages(variant).values(), tmp_path)
    (modules,), (library,) = tree.glob(folder), tree.glob("usr/lib*/**/libbound.so.1")
    env = {"PYTHONPATH": str(modules), "LD_LIBRARY_PATH": str(library.parent)}
    assert run("python3", "-c", ASK, env=env).stdout == "84\n"


def test_an_extension_needs_its_interpreter_and_its_library(bound):
    minor = system_minor()
    depends = field(bound.packages(DEB)["python3-bound"], "Depends").split(", ")
    assert {f"python3 (>= 3.{minor}~)", f"python3 (<< 3.{minor + 1})"} <= {*depends}
    assert any(clause.startswith("libbound1 (= ") for clause in depends)
    rpm = bound.packages(RPM)["python3-bound"]
    assert f"python(abi) = 3.{minor}" in field(rpm, "REQUIRENEVRS").splitlines()
    assert "_bound" not in field(rpm, "PROVIDENAME")
    assert all("site-packages/bound" in p or "licenses" in p for p in files_in(rpm))


def test_the_rendered_files_name_no_interpreter_version(bound):
    for path in ("debian/control", "debian/python3-bound.install", "packaging/bound.spec"):
        assert not re.search(rf"3\.?{sys.version_info[1]}|3\.?{system_minor()}", bound.read(path))


def test_a_symbols_file_reaches_the_deb_and_guards_it(tmp_path):
    project = Project(tmp_path / "bound", "bound")
    project.buildkit("package", "-t", "debian")
    symbols = "libbound.so.1 libbound1 #MINVER#\n answer@Base 0.5\n"
    project.write("debian/libbound1.symbols", symbols)
    project.write("debian/libbound0.symbols", symbols)
    said = project.buildkit("render").stderr
    assert "libbound0.symbols" in said and "libbound1.symbols" not in said
    (project / "debian/libbound0.symbols").unlink()
    project.append("answer.c", "int later(void) { return 1; }")
    project.buildkit("package", "-t", "debian")
    shipped = run("dpkg-deb", "--info", project.packages(DEB)["libbound1"], "symbols").stdout
    assert shipped == f"{symbols} later@Base 1.0.0\n"
    project.append("debian/libbound1.symbols", " gone@Base 0.5")
    assert "gone" in project.buildkit("package", "-t", "debian", code=1).stderr


@pytest.mark.thorough
@pytest.mark.roots
def test_the_same_config_serves_debian_13_and_aarch64(tmp_path, root_cache):
    project = Project(tmp_path / "bound", "bound", root_cache)
    project.buildkit("verify", "-t", "trixie", "--root", "clean", "--only", "install")
    assert "3.13" in field(
        project.packages(f"trixie-{ARCH.name}-release")["python3-bound"], "Depends"
    )
    project.buildkit("verify", "-t", "debian,tizen", "--arch", "aarch64", "--only", "install")
    for target in ("debian", "tizen"):
        package = project.packages(f"{target}-aarch64-release")["python3-bound"]
        (extension,) = unpack([package], tmp_path / target).rglob("*.so")
        assert extension.name.endswith("-aarch64-linux-gnu.so")
        assert read_elf(extension).machine == 183


@pytest.mark.thorough
def test_packing_only_what_changed_gives_the_bytes_of_a_fresh_build(tmp_path):
    project = Project(tmp_path / "bound", "bound")
    project.buildkit("package", "-t", "debian")
    edits = {"answer.c": "int later(void) { return 1; }", "module.c": "static int unused;"}
    for path, line in edits.items():  # the first changes the linkage, and the second does not
        project.append(path, line)
        project.buildkit("package", "-t", "debian")
    warm = project.manifest(DEB)["packages"]
    project.buildkit("package", "-t", "debian", "--no-cache")
    assert project.manifest(DEB)["packages"] == warm


@pytest.mark.roots
def test_verify_names_a_module_that_cannot_be_imported(tmp_path, root_cache):
    project = Project(tmp_path / "bound", "bound", root_cache)
    project.append("__init__.py", "import undeclared")
    (check,) = project.json("verify", "-t", "debian", "--only", "install", code=1)["checks"]
    assert [finding["code"] for finding in check["findings"]] == ["install/import"]
