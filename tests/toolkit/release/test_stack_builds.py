"""A stack's members are built in order, against each other's new packages."""

import os

import pytest
from harness import ARCH, RPM, field
from shipping import DEBIAN, WITH_GBS, findings
from stacking import by_member, stack_of

PACKAGE = ("package", "-t", "debian")
TWO = {"mid": ["low"], "low": []}


def in_roots(test):
    return pytest.mark.slow(pytest.mark.roots(test))


def test_show_prints_the_order(tmp_path):
    stack = stack_of(tmp_path)
    shown = stack.json("show", "variants")
    assert shown["order"] == ["low", "side", "mid", "top"]
    assert shown["needs"]["top"] == ["low", "mid"]
    assert "top    top     low, mid\n" in stack.buildkit("show").stdout


def test_a_cycle_is_shown(tmp_path):
    stack = stack_of(tmp_path, libraries={"one": ["two"], "two": ["six"], "six": ["one"]})
    said = stack.buildkit("package", code=2).stderr
    assert "one -> two -> six -> one" in said and "six needs libone-dev" in said


def test_what_a_dev_package_needs_at_run_time_is_below_too(tmp_path):
    stack = stack_of(tmp_path, libraries={"top": ["mid"], "mid": [], "zlow": []})
    stack.edit("mid/buildkit.toml", "depends = []", 'depends = ["libzlow-dev"]')
    assert stack.json("show", "variants")["needs"] == {
        "mid": [],
        "zlow": [],
        "top": ["mid", "zlow"],
    }


@pytest.mark.parametrize(
    ("file", "old", "new", "said"),
    [
        ("buildkit.toml", "'low'", "'lost'", "stack.members[1] names lost"),
        ("buildkit.toml", "'low'", "'low', './low'", "a second project called low"),
        ("buildkit.toml", "'low'", "'.'", "has no buildkit.toml of a project"),
        ("buildkit.toml", "members", "member", "did you mean members?"),
        ("low/buildkit.toml", "summary", "sumary", "low: buildkit.toml: project.sumary"),
        (
            "low/buildkit.toml",
            "[targets.debian]",
            '[targets.debian]\nrelease = "13"',
            "low has no target for debian 12",
        ),
        (
            "low/buildkit.toml",
            "[packages.dev]",
            '[packages.dev]\nname = "libmid1"',
            "both have the package libmid1",
        ),
    ],
)
def test_a_mistake_is_named(tmp_path, file, old, new, said):
    stack = stack_of(tmp_path, libraries=TWO)
    stack.edit(file, old, new)
    assert said in stack.buildkit("package", code=2).stderr


@pytest.fixture(scope="module")
def built(tmp_path_factory, root_cache):
    stack = stack_of(tmp_path_factory.mktemp("built"), root_cache)
    stack.buildkit(*PACKAGE, "--report", "report")
    return stack


@in_roots
def test_each_member_is_built_against_the_one_below_and_the_report_has_all(built):
    top = built.members["top"]
    assert "libmid1" in field(top.packages(DEBIAN)["libtop1"], "Depends")
    assert top.manifest(DEBIAN)["installed"][f"liblow-dev:{ARCH.deb}"] == "1.0.0-1"
    assert not os.path.exists("/usr/include/low.h")
    for report in ("report.html", "junit.xml"):
        assert all(f"{name}/{DEBIAN}" in built.read(f"report/{report}") for name in built.members)


@in_roots
def test_verify_installs_them_together(built):
    report = built.json("verify", "-t", "debian", "--only", "install")
    assert {check["status"] for check in report["checks"]} == {"passed"}
    assert report["checks"][-1]["scope"] == "low, mid, side, top together"


@in_roots
def test_an_edit_below_has_those_above_tested_again_and_a_failure_stops_only_those(built):
    assert all(by_member(built.json(*PACKAGE), "cached").values())
    built.edit("low/low.c", "return 1", "return 9")
    errors = by_member(built.json(*PACKAGE, code=1), "error")
    assert (errors["low"], errors["side"]) == (None, None)
    assert "small" in errors["mid"]["message"] and "mid failed" in errors["top"]["message"]
    assert [name for name, member in built.members.items() if member.dist()] == ["side", "low"]
    built.edit("low/low.c", "return 9", "return 2")
    assert by_member(built.json(*PACKAGE), "cached") == {
        "low": False,
        "side": True,
        "mid": False,
        "top": False,
    }
    warm = built.members["mid"].dist()
    built.members["mid"].buildkit(*PACKAGE, "--no-cache", "--extra-packages", "../low/dist")
    assert built.members["mid"].dist() == warm


@in_roots
def test_a_bound_that_the_member_below_misses_is_an_error(built, tmp_path, root_cache):
    mid = stack_of(tmp_path, root_cache, TWO).members["mid"]
    mid.edit("buildkit.toml", '"liblow-dev"', '"liblow-dev >= 1.1"')
    said = mid.buildkit("build", "--extra-packages", built / "low/dist", code=1).stderr
    assert "liblow-dev (>= 1.1) is needed, but liblow-dev_1.0.0-1" in said


@in_roots
def test_test_runs_against_the_new_packages(tmp_path, root_cache):
    stack = stack_of(tmp_path, root_cache, TWO)
    stack.edit("low/low.c", "return 1", "return 9")
    assert by_member(stack.json("test", code=1), "ok") == {"low": True, "mid": False}


@in_roots
def test_verify_names_a_member_that_was_built_against_other_packages(tmp_path, root_cache):
    stack = stack_of(tmp_path, root_cache, TWO)
    stack.buildkit(*PACKAGE)
    verify = ("verify", "-t", "debian", "--only", "abi", "--no-build")
    stack.buildkit(*verify)
    stack.edit("low/low.c", "return 1", "return 2")
    stack.members["low"].buildkit(*PACKAGE)
    assert findings(stack.json(*verify, code=1), f"mid/{DEBIAN}") == {"abi/stale": ["mid"]}


@in_roots
def test_rpms_for_arm_are_built_against_rpms(tmp_path, root_cache):
    stack = stack_of(tmp_path, root_cache, TWO)
    stack.buildkit("package", "-t", "tizen", "--arch", "aarch64")
    mid, variant = stack.members["mid"], "tizen-aarch64-release"
    assert mid.manifest(variant)["tests"]["passed"] == 1
    assert "liblow.so.1" in field(mid.packages(variant)["mid"], "REQUIRENAME")


@pytest.mark.thorough
@pytest.mark.roots
def test_the_whole_matrix_of_a_stack_verifies(tmp_path, root_cache):
    stack = stack_of(tmp_path, root_cache, TWO)
    stack.buildkit("verify", "--all", "--only", "install,elf,parity")


@in_roots
def test_two_members_that_ship_one_file_cannot_be_installed_together(tmp_path, root_cache):
    stack = stack_of(tmp_path, root_cache, {"low": [], "side": []})
    stack.write("side/low.h", "")
    stack.append("side/meson.build", "install_headers('low.h')")
    report = stack.json("verify", "-t", "debian", "--only", "install", code=1)
    assert findings(report, f"stack/{DEBIAN}") == {"install/together": ["low, side"]}


@pytest.mark.slow
def test_gbs_gets_the_packages_below_in_its_local_repository(tmp_path):
    stack = stack_of(tmp_path, tmp_path / "cache", {"mid": [], "low": []})
    # The stand-in installs nothing, so the dependency is only declared.
    stack.edit("mid/buildkit.toml", "build-deps = []", 'build-deps = [{ rpm = "low-devel" }]')
    stack.write(
        "../home/.gbs.conf",
        "[general]\nprofile = profile.my-own\n[profile.my-own]\nrepos = repo.own\n",
    )
    stack.buildkit(
        "package", "-t", "tizen", "--root", "clean", env=WITH_GBS | {"HOME": str(tmp_path / "home")}
    )
    offered = tmp_path.glob(f"cache/roots/gbs-mid-*/local/repos/my_own/{ARCH.name}/RPMS/*")
    assert {file.name.partition("-1")[0] for file in offered} >= {"low", "low-devel"}
    assert all(name.startswith("mid") for name in stack.members["mid"].packages(RPM))
