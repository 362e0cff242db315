"""What a skip list leaves out is the same on every path, and is always counted."""

import platform
import re

import pytest
from harness import ARCH, DEB, RPM, Project, run

pytestmark = pytest.mark.slow
DOOMED = '[[tests.skip]]\ntest = "doom*"\nreason = "Needs a device"\n'
BROKEN = '[[tests.skip]]\ncase = "Broken.*"\nreason = "Known fault"\n'


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("skips") / "suite", "suite")
    return project, project.read("buildkit.toml")


@pytest.fixture
def suite(built):
    """One warm project, with its config as it was."""
    project, config = built
    project.write("buildkit.toml", config)
    return project


def result(project, *arguments, code=0):
    (variant,) = project.json("test", *arguments, code=code)["variants"]
    return variant


def test_without_a_skip_list_each_failure_is_named(suite):
    said = suite.buildkit("test", code=1).stderr
    assert "doomed" in said and "Broken.Crashes" in said and "[[tests.skip]]" in said


def test_skips_are_counted_with_their_reasons(suite):
    suite.append("buildkit.toml", DOOMED + BROKEN)
    said = suite.buildkit("test").stdout
    assert "3 passed, 3 skipped" in said
    assert "doomed: Needs a device" in said and "Broken.Fails: Known fault" in said


@pytest.mark.parametrize(
    ("when", "applies", "does_not"),
    [
        ('profile = "ci"', ["-p", "ci"], []),
        ('target = "tizen"', ["-t", "tizen"], []),
        (f'arch = "{ARCH.deb}", profile = "!ci"', [], ["-p", "ci"]),
    ],
)
def test_an_entry_holds_only_under_its_condition(suite, when, applies, does_not):
    suite.append("buildkit.toml", f"{BROKEN}{DOOMED}when = {{ {when} }}")
    assert result(suite, *applies)["tests"]["skipped"] == 3
    assert "doomed" in result(suite, *does_not, code=1)["error"]["message"]


def test_an_entry_that_matches_nothing_is_reported(suite):
    stale = '[[tests.skip]]\ncase = "Gone.Case"\nreason = "Old"\n'
    suite.append("buildkit.toml", DOOMED + BROKEN + stale)
    assert result(suite)["notes"] == ["the skip entry Gone.Case matches nothing"]


def test_skipping_everything_is_no_pass(suite):
    suite.append("buildkit.toml", '[[tests.skip]]\ntest = "*"\nreason = "All"')
    assert "no test was executed" in suite.buildkit("test", code=1).stderr


def test_lists_in_the_form_of_one_apply_by_their_file_names(suite):
    machine = platform.machine()
    lines = "\ufeff# as an editor on Windows saves it\r\nBroken.Crashes\r\n\r\nBroken.Fails \r\n"
    suite.write(f"lists/cases.skip.{machine}-linux", lines)
    suite.write(f"lists/cases.skip.{machine}-tizen", "Broken.Crashes\n")
    suite.write("lists/cases.skip.armv7l-linux", "Math.Adds\n")
    suite.append("buildkit.toml", f'{DOOMED}[[tests.skip]]\nfile = "lists/*"\nreason = "Listed"')
    skipped = {skip["name"] for skip in result(suite)["skips"] if skip["reason"] == "Listed"}
    assert skipped == {"Broken.Crashes", "Broken.Fails"}
    assert "Broken.Fails" in result(suite, "-t", "tizen", code=1)["error"]["message"]


def test_the_skipped_tests_can_be_tried_again(suite):
    mended = '[[tests.skip]]\ncase = "Math.Mended"\nreason = "Once broken"\n'
    suite.append("buildkit.toml", DOOMED + BROKEN + mended)
    assert set(result(suite, "--skipped")["notes"]) == {
        "now passes: Math.Mended",
        "still fails: Broken.Crashes",
        "still fails: Broken.Fails",
        "still fails: doomed",
    }


def test_commands_get_their_environment_and_their_timeout(suite):
    commands = """
[tests.env]
DATA = "{sourcedir}/cases.cpp"
[[tests.command]]
name = "greets"
run = 'test "$WORD" = "100% \\$HOME" && test -f "$DATA" && test -x "$BUILD_DIR/cases"'
env = { WORD = "100% $HOME" }
[[tests.command]]
name = "hangs"
run = "sleep 900"
timeout = 1
when = { profile = "ci" }
"""
    suite.append("buildkit.toml", DOOMED + BROKEN + commands)
    assert result(suite)["tests"]["passed"] == 4
    error = result(suite, "-p", "ci", code=1)["error"]
    assert error["message"] == "1 test failed: hangs" and "TIMEOUT" in error["detail"]


def test_packages_count_the_same_skips(suite):
    suite.append("buildkit.toml", DOOMED + BROKEN)
    suite.buildkit("package")
    for variant in (DEB, RPM):
        tests = suite.manifest(variant)["tests"]
        assert (tests["passed"], tests["skipped"]) == (3, 3)


@pytest.mark.parametrize("tool", ["dpkg-buildpackage", "rpmbuild"])
def test_the_rendered_files_skip_the_same_without_buildkit(tmp_path, tool):
    project = Project(tmp_path / "suite", "suite")
    project.append("buildkit.toml", f'{BROKEN}{DOOMED}when = {{ profile = "ci" }}')
    project.buildkit("render")
    command, ci = ["dpkg-buildpackage", "-b", "--no-sign"], "-Ppkg.suite.ci"
    if tool == "rpmbuild":
        command = ["rpmbuild", "-bb", "--nodeps", "--build-in-place", "packaging/suite.spec"]
        command, ci = [*command, f"-D_topdir {tmp_path}/rpm"], "-Dbuild_profile ci"
    options = {"cwd": project.folder, "env": {"CCACHE_DIR": str(tmp_path / "ccache")}}
    release = run(*command, check=False, **options)
    assert release.returncode and re.search("doomed +FAIL", release.stdout)
    assert "Skipped by the skip list: 3" in run(*command, ci, **options).stdout


def test_a_build_link_serves_the_build_systems_own_tests(tiny):
    tiny.append(
        "meson.build",
        "test('link', find_program('test'), args: ['-x', meson.current_source_dir() / 'out/tiny'])",
    )
    tiny.append("buildkit.toml", '\n[tests]\nbuild-link = "out"\n')
    tiny.buildkit("render")
    assert result(tiny)["tests"]["passed"] == 2 and not (tiny / "out").is_symlink()
    tiny.write("out/mine", "")
    assert "out is in the way" in tiny.buildkit("test", code=1).stderr
    assert (tiny / "out/mine").exists()
