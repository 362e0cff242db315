"""nncore's own packages, in the order ci, release, ci."""

import json
import shutil

import pytest
from harness import ARCH, REPOSITORY, Project, field, run, unpack

pytestmark = pytest.mark.slow

EXPECTED = {"release": (False, 1e-4), "ci": (True, 1e-5)}
LIBDIR = {"ubuntu": f"usr/lib/{ARCH.multiarch}", "tizen": f"usr/{ARCH.rpm_lib}"}
CONSUMER = """#include <nncore/nncore.h>
#include <iostream>
int main() { std::cout << nncore::build_info().version; }
"""


def packages(nncore, target, profile):
    return nncore.packages(f"{target}-{ARCH.name}-{profile}")


def info(nncore, target, profile, folder):
    tree = unpack(packages(nncore, target, profile).values(), folder)
    env = {"LD_LIBRARY_PATH": str(tree / LIBDIR[target])}
    return json.loads(run(tree / "usr/bin/nncore", "info", "--json", env=env).stdout)


@pytest.fixture(scope="module")
def nncore(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("nncore") / "nncore")
    for name in ("native", "debian", "packaging", ".github"):
        shutil.copytree(REPOSITORY / name, project / name)
    for name in ("buildkit.toml", "buildkit.lock", "LICENSE"):
        shutil.copy(REPOSITORY / name, project / name)
    project.buildkit("package", "--frozen", "-p", "ci")
    project.buildkit("package", "--frozen")
    # An edit, so that the second ci build cannot come from the cache.
    project.append("native/cli/main.cpp", "// edited")
    project.buildkit("package", "--frozen", env={"unit_test": "1"})
    return project


@pytest.mark.parametrize("profile", EXPECTED)
@pytest.mark.parametrize("target", LIBDIR)
def test_the_packaged_command_reports_its_profile(nncore, target, profile, tmp_path):
    said = info(nncore, target, profile, tmp_path)
    assert (said["debug"], said["tolerance"]) == EXPECTED[profile]
    tests = nncore.manifest(f"{target}-{ARCH.name}-{profile}")["tests"]
    assert tests["executed"] > 20 and not tests["failed"]


def test_each_format_has_runtime_dev_tools_and_debug_packages(nncore):
    debs = "libnncore0 libnncore0-dbgsym libnncore-dev nncore-tools nncore-tools-dbgsym"
    debs += " python3-nncore python3-nncore-dbgsym"
    assert packages(nncore, "ubuntu", "release").keys() == set(debs.split())
    rpms = "nncore nncore-debuginfo nncore-devel nncore-tools"
    assert packages(nncore, "tizen", "release").keys() >= set(rpms.split())


def test_ci_packages_sort_below_the_release(nncore):
    debs = [field(packages(nncore, "ubuntu", p)["libnncore0"], "Version") for p in EXPECTED]
    run("dpkg", "--compare-versions", debs[0], "gt", debs[1])
    release, ci = (field(packages(nncore, "tizen", p)["nncore"], "EVR") for p in EXPECTED)
    assert run("rpm", "--eval", f"%{{lua:print(rpm.vercmp('{release}', '{ci}'))}}").stdout == "1\n"


@pytest.mark.parametrize("profile", EXPECTED)
def test_apt_installs_a_profiles_debs_together(nncore, profile):
    debs = packages(nncore, "ubuntu", profile)
    plan = run("apt-get", "install", "--simulate", *debs.values()).stdout
    assert all(f"Conf {name} " in plan for name in debs)


@pytest.mark.parametrize("target", LIBDIR)
def test_a_program_builds_and_runs_through_pkg_config(nncore, target, tmp_path):
    tree = unpack(packages(nncore, target, "release").values(), tmp_path / "root")
    libdir = tree / LIBDIR[target]
    env = {"PKG_CONFIG_PATH": f"{libdir}/pkgconfig", "LD_LIBRARY_PATH": str(libdir)}
    query = ("pkg-config", f"--define-variable=prefix={tree}/usr", "--cflags", "--libs", "nncore")
    (tmp_path / "main.cpp").write_text(CONSUMER)
    run("c++", "-std=c++17", "main.cpp", *run(*query, env=env).stdout.split(), cwd=tmp_path)
    assert run(tmp_path / "a.out", env=env).stdout == nncore.read("native/VERSION").strip()


def test_lintian_finds_no_error(nncore):
    run("lintian", "--fail-on", "error", *packages(nncore, "ubuntu", "release").values())
