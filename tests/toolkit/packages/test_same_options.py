"""A direct build, debian/rules and the spec hand meson the same options."""

import json
import os

import pytest
from harness import Project, run

pytestmark = pytest.mark.slow

RELEASE = {
    "debug-checks": False,
    "tolerant": True,
    "greeting": 'it\'s a "$HOME" #1 at 100% of %{name} \\ $(id)',
    "threads": 3,
    "kernels": ["a,b", "c d"],
    "blas": "enabled",
    "gpu": False,
}
CI = RELEASE | {"debug-checks": True, "tolerant": False, "threads": 1}
GPU = {"gpu": True, "kernels": [], "blas": "disabled"}
# buildkit's arguments, Debian's build profiles, rpmbuild's arguments, unit_test, the result.
CHOICES = {
    "default": ("", "", [], None, RELEASE),
    "unit_test=0": ("", "", [], "0", RELEASE),
    "unit_test=1": ("", "", [], "1", CI),
    "ci": ("-p ci", "pkg.echo.ci,noudeb", ["-D", "build_profile ci"], None, CI),
    "big_run": (
        "-p big_run",
        "pkg.echo.big-run",
        ["-D", "build_profile big_run"],
        "0",
        RELEASE | {"threads": 8, "greeting": ""},
    ),
    "features": (
        "--with gpu --without blas",
        "pkg.echo.gpu,pkg.echo.noblas",
        ["--with", "gpu", "--without", "blas"],
        None,
        RELEASE | GPU | {"threads": 4},
    ),
    "features under ci": (
        "--with gpu --without blas",
        "pkg.echo.gpu,pkg.echo.noblas",
        ["--with", "gpu", "--without", "blas"],
        "1",
        CI | GPU,
    ),
}


@pytest.fixture
def echo(echo, tmp_path, monkeypatch):
    """The plain tools cannot run buildkit, even where the system has one."""
    echo.buildkit("render")
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/buildkit").symlink_to("/bin/false")
    monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}:{os.environ['PATH']}")
    assert run("sh", "-c", "buildkit --version", check=False).returncode
    return echo


def configured(build):
    options = json.loads((build / "meson-info/intro-buildoptions.json").read_bytes())
    return {option["name"]: option["value"] for option in options if option["section"] == "user"}


def dpkg(project, profiles, env):
    command = ["dpkg-buildpackage", "--rules-target=build"]
    command += [f"-P{profiles}"] * bool(profiles)
    return run(*command, cwd=project.folder, env=env, check=False)


def rpmbuild(project, *arguments):
    command = ["rpmbuild", "-bc", "--build-in-place", "--nodeps", *arguments]
    command += ["-D", f"_topdir {project.folder.parent}/rpm", "packaging/echo.spec"]
    return run(*command, cwd=project.folder, check=False)


@pytest.mark.parametrize("choice", CHOICES)
def test_all_three_paths_agree(echo, choice):
    arguments, profiles, rpm_arguments, unit_test, expected = CHOICES[choice]
    env = {"unit_test": unit_test} if unit_test else {}
    (built,) = echo.json("build", *arguments.split(), env=env)["variants"]
    direct = echo / ".buildkit" / built["variant"] / "build"
    assert configured(direct) == expected | {"platform": "ubuntu"}
    assert dpkg(echo, profiles, env).returncode == 0
    assert configured(echo / "obj-deb") == expected | {"platform": "ubuntu"}
    switch = ["-D", f"unit_test {unit_test}"] * bool(unit_test)
    assert rpmbuild(echo, *rpm_arguments, *switch).returncode == 0
    assert configured(echo / "obj-rpm") == expected | {"platform": "tizen"}


def test_a_wrong_choice_stops_the_distros_tools(echo):
    refusals = {
        "unknown build profile pkg.echo.cii": dpkg(echo, "pkg.echo.cii", {}),
        "the profile is called pkg.echo.ci": dpkg(echo, "ci", {}),
        "two profiles at once: big-run ci": dpkg(echo, "pkg.echo.big-run", {"unit_test": "1"}),
        "unit_test must be 0 or 1": dpkg(echo, "", {"unit_test": "yes"}),
        "both on and off": dpkg(echo, "pkg.echo.gpu,pkg.echo.nogpu", {}),
        "unknown build profile cii": rpmbuild(echo, "-D", "build_profile cii"),
        "two profiles at once": rpmbuild(echo, "-D", "build_profile big_run", "-D", "unit_test 1"),
        "must be 0 or 1": rpmbuild(echo, "-D", "unit_test yes"),
    }
    for words, done in refusals.items():
        assert done.returncode and words in done.stderr
    assert not list(echo.folder.glob("obj-*"))


def test_a_define_lasts_for_one_run(echo):
    (built,) = echo.json("build", "-Dthreads=7", "-Dwerror=true")["variants"]
    build = echo / ".buildkit" / built["variant"] / "build"
    assert configured(build)["threads"] == 7
    echo.buildkit("build")
    assert configured(build)["threads"] == 3
    assert "werror" not in (build / "meson-private/cmd_line.txt").read_text()


def test_plain_tools_package_a_clone_without_buildkit(tmp_path):
    tiny = Project(tmp_path / "tiny-1.0.0", "tiny")
    tiny.buildkit("render")
    (tmp_path / "SOURCES").mkdir()
    run("tar", "-czf", "SOURCES/tiny-1.0.0.tar.gz", "tiny-1.0.0", cwd=tmp_path)
    debs = run("dpkg-buildpackage", "-b", "-uc", "-us", cwd=tiny.folder, env={"unit_test": "1"})
    defines = ("-D", f"_topdir {tmp_path}", "-D", "unit_test 1")
    defines += ("-D", "__brp_compress bash %{_rpmconfigdir}/brp-compress")
    rpms = run("rpmbuild", "-bb", "--nodeps", *defines, tiny / "packaging/tiny.spec")
    assert "answer OK" in " ".join(debs.stdout.split()) and "answer OK" in " ".join(
        rpms.stdout.split()
    )
    assert list(tmp_path.glob("libtiny1_1.0.0-1~ci_*.deb"))
    assert list(tmp_path.glob("RPMS/*/tiny-1.0.0-1~ci.*.rpm"))
