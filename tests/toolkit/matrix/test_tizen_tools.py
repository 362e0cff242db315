"""As near to Tizen as can be had without its archive: obs-build's parser, and a stand-in gbs."""

import json
import os

import pytest
from harness import ARCH, FIXTURES, RPM, Project, field, run

PARSE = """
use Build; use JSON::PP;
my ($arch, $macros, $spec) = @ARGV;
print encode_json(Build::parse(Build::read_config($arch, $macros), $spec));
"""


def as_gbs_reads(project, arch, **macros):
    defines = "".join(f"%{name} {value}\n" for name, value in macros.items())
    project.write("build.conf", f"Type: spec\nMacros:\n{defines}:Macros\n")
    arguments = (arch, project / "build.conf", *project.folder.glob("packaging/*.spec"))
    return json.loads(run("perl", "-I/usr/lib/obs-build", "-e", PARSE, *arguments).stdout)


@pytest.mark.parametrize("arch", ["x86_64", "aarch64", "armv7l"])
@pytest.mark.parametrize(
    "macros",
    [
        {"tizen_version_major": 6, "tizen_version_minor": 0},
        {"tizen_version_major": 9, "tizen_version_minor": 0, "_with_opencl": 1, "unit_test": 1},
    ],
)
def test_obs_build_reads_the_spec_as_rpm_does(tmp_path, arch, macros):
    project = Project(tmp_path / "trainer", "trainer")
    project.buildkit("render")
    read = as_gbs_reads(project, arch, **macros)
    query = ["rpmspec", "-q", "--target", arch, project / "packaging/trainer.spec"]
    query += [f"--define={name} {value}" for name, value in macros.items()]
    assert "error" not in read
    assert set(read["subpacks"]) == set(run(*query, "--qf", "%{name} ").stdout.split())
    assert set(read["deps"]) == set(run(*query, "--buildrequires").stdout.splitlines())
    identity = run(*query, "--srpm", "--qf", "%{name} %{version} %{release}").stdout
    assert [read["name"], read["version"], read["release"]] == identity.split()


def test_a_tizen_root_needs_gbs(tiny):
    said = tiny.buildkit("package", "-t", "tizen", "--root", "clean", code=4).stderr
    assert "gbs" in said and not tiny.dist()


@pytest.mark.slow
def test_gbs_gets_the_working_tree_and_its_results_are_collected(tiny):
    tiny.env["PATH"] = f"{FIXTURES / 'gbs'}:{os.environ['PATH']}"
    command = ("package", "-t", "tizen", "--root", "clean")
    tiny.buildkit(*command, "-p", "ci,release")
    for variant, revision in ((f"tizen-{ARCH.name}-ci", "1~ci"), (RPM, "1")):
        assert {field(file, "RELEASE") for file in tiny.packages(variant).values()} == {revision}
        assert tiny.manifest(variant)["tests"]["passed"] == 1
    tiny.write("tests/expected.txt", "41\n")
    assert "1 test failed: answer" in tiny.buildkit(*command, code=1).stderr
    assert not (tiny / "dist" / RPM).exists()
