"""ARM packages, with their tests run under qemu."""

import re

import pytest
from harness import ARCH, Project, field, run, unpack

pytestmark = [
    pytest.mark.slow,
    pytest.mark.roots,
    pytest.mark.skipif(ARCH.name != "x86_64", reason="crosses from x86_64"),
]
MACHINES = {"x86_64": "Advanced Micro Devices X86-64", "aarch64": "AArch64", "armv7l": "ARM"}
# A long has 32 bits there.
ONLY_ON_ARMV7 = "int main(void) { return sizeof(long) != 8; }\n"


@pytest.fixture(scope="module")
def matrix(tmp_path_factory, root_cache):
    """The project after a run without a skip entry and a run with one, and both results."""
    project = Project(tmp_path_factory.mktemp("cross") / "tiny", "tiny", root_cache)
    project.write("tests/wide.c", ONLY_ON_ARMV7)
    project.write("neon.h", "#pragma once\n")
    project.append(
        "meson.build",
        "test('wide', executable('wide', 'tests/wide.c'))\n"
        "if host_machine.cpu_family() == 'aarch64'\n  install_headers('neon.h')\nendif",
    )
    foreign = run("dpkg", "--print-foreign-architectures").stdout
    command = ("package", "--all", "--profile", "release")
    before = project.buildkit(*command, "--no-cache", code=1)
    made = {path.split("/")[1] for path in project.dist()}
    skip = '[[tests.skip]]\ntest = "wide"\nwhen = { arch = "armhf" }\nreason = "32 bits"'
    project.append("buildkit.toml", skip)
    project.buildkit(*command)
    assert run("dpkg", "--print-foreign-architectures").stdout == foreign
    return project, before, made


def test_a_test_that_fails_on_one_architecture_fails_that_one_alone(matrix):
    _, before, made = matrix
    assert "1 test failed: wide" in before.stderr
    assert made == {f"{t}-{a}-release" for t in ("ubuntu", "tizen") for a in ("x86_64", "aarch64")}
    assert re.search(r"^tizen release +ok +ok +failed", before.stdout, re.M)


@pytest.mark.parametrize("arch", MACHINES)
@pytest.mark.parametrize("target", ["ubuntu", "tizen"])
def test_each_variant_is_tested_and_holds_its_own_machine_code(matrix, tmp_path, target, arch):
    project, variant = matrix[0], f"{target}-{arch}-release"
    manifest, packages = project.manifest(variant), project.packages(variant).values()
    skipped = int(arch == "armv7l")
    assert (manifest["tests"]["executed"], manifest["tests"]["skipped"]) == (2 - skipped, skipped)
    assert "~host" in manifest["version"] and manifest["host"]
    files = [f for f in unpack(packages, tmp_path).rglob("*") if f.is_file() and not f.is_symlink()]
    elves = [file for file in files if file.read_bytes().startswith(b"\x7fELF")]
    assert len(elves) == 4  # the library, the program and the debug file of each
    for file in elves:
        said = run("readelf", "--file-header", "--sections", file).stdout
        assert re.search("Machine: +(.*)", said)[1] == MACHINES[arch]
        assert (".debug_info" in said) == ("/debug/" in str(file.relative_to(tmp_path)))
    assert any(file.name == "neon.h" for file in files) == (arch == "aarch64")


def test_armv7l_has_each_formats_own_name_and_dependencies(matrix):
    deb = matrix[0].packages("ubuntu-armv7l-release")["tiny-tools"]
    rpm = matrix[0].packages("tizen-armv7l-release")["tiny-tools"]
    assert (field(deb, "Architecture"), field(rpm, "ARCH")) == ("armhf", "armv7l")
    assert "libc6 (>=" in field(deb, "Depends")
    assert "libtiny.so.1" in field(rpm, "REQUIRENAME").splitlines()


def test_the_test_verb_runs_under_qemu_too(matrix):
    assert "1 passed, 1 skipped" in matrix[0].buildkit("test", "--arch", "armhf").stdout


def test_verify_passes_32_bit_packages(matrix):
    report = matrix[0].json("verify", "--arch", "armhf", "--only", "lintian,rpmlint,elf,parity")
    assert {check["status"] for check in report["checks"]} == {"passed"}
