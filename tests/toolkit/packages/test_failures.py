"""Each failure gives its exit code and its cause, leaves no package and loses no file."""

import os
import shutil

import pytest
from harness import DEB, RPM, files_in

pytestmark = pytest.mark.slow


def test_a_failing_test_withdraws_the_earlier_packages_and_keeps_the_users_files(tiny):
    tiny.buildkit("package")
    tiny.write(f"dist/{DEB}/notes.txt", "mine")
    tiny.edit("src/tiny.c", "+ 2", "+ 3")
    said = tiny.buildkit("package", code=1).stderr
    assert "1 test failed: " in said and "expected 42, got 43" in said and "package.log" in said
    assert tiny.dist() == {f"dist/{DEB}/notes.txt": b"mine"}
    assert "expected 42, got 43" in tiny.buildkit("test", code=1).stderr
    assert "not run" in tiny.buildkit("package", "--no-tests").stdout
    assert tiny.manifest(RPM)["tests"] is None
    tiny.buildkit("package", code=1)


def test_a_compile_error_names_its_line(tiny):
    tiny.edit("src/tiny.c", "+ 2", "+ oops")
    for verb in ("build", "package"):
        said = tiny.buildkit(verb, code=1).stderr
        assert "compile error at " in said and "src/tiny.c:3:" in said and "oops" in said
    assert not tiny.dist()


def test_a_run_in_which_no_test_executed_fails(tiny):
    tiny.write("tests/answer.c", "int main(void) { return 77; }\n")
    for verb in ("test", "package"):
        assert "no test was executed" in tiny.buildkit(verb, code=1).stderr
    assert not tiny.dist()


def test_the_ambient_environment_cannot_turn_the_tests_off(tiny):
    tiny.edit("src/tiny.c", "+ 2", "+ 3")
    env = {"DEB_BUILD_OPTIONS": "nocheck", "DEB_BUILD_PROFILES": "nocheck"}
    tiny.buildkit("package", "-t", "ubuntu", env=env, code=1)


def test_a_missing_tool_exits_with_4(tiny, tmp_path):
    (tmp_path / "bin").mkdir()
    for name in os.listdir("/usr/bin"):
        if name != "rpmbuild":
            (tmp_path / "bin" / name).symlink_to(f"/usr/bin/{name}")
    env = {"PATH": str(tmp_path / "bin")}
    said = tiny.buildkit("package", "-t", "tizen", env=env, code=4).stderr
    assert "rpmbuild (package rpm)" in said and "doctor --install" in said
    assert "missing: rpmbuild" in tiny.buildkit("doctor", env=env, code=4).stderr
    plan = tiny.buildkit("doctor", "--install", "--dry-run", env=env).stdout
    assert "apt-get" in plan and plan.endswith(" rpm\n")


def test_files_that_no_package_or_two_claim_and_idle_rules_are_named(tiny):
    tiny.append("meson.build", "install_data('LICENSE', install_dir: 'share/stray')")
    rules = 'extra-files = ["{includedir}/tiny/tiny.h"]'
    tiny.edit("buildkit.toml", "[packages.tools]", f"[packages.tools]\n{rules}")
    for variant in tiny.json("package", code=1)["variants"]:
        said = variant["error"]["detail"]
        assert "{datadir}/stray/LICENSE is installed, but no package claims it" in said
        assert "{includedir}/tiny/tiny.h is claimed by packages.dev and packages.tools" in said
    tiny.edit("buildkit.toml", "{includedir}/tiny/tiny.h", '{datadir}/stray", "{bindir}/gone')
    for variant in tiny.json("package", code=1)["variants"]:
        assert "extra-files[1]: {bindir}/gone matches no" in variant["error"]["message"]
    assert not tiny.dist()


def test_versions_that_disagree_are_refused(tiny):
    tiny.edit("buildkit.toml", '"1.0.0"', '"1.0.1"')
    assert "meson.build says 1.0.0" in tiny.buildkit("package", "-t", "tizen", code=2).stderr
    assert not tiny.dist()


def test_extra_sources_exclusions_and_the_debug_switch(tiny):
    shutil.make_archive(tiny / "vendor", "gztar", tiny / "include")
    shutil.rmtree(tiny / "include")
    tiny.write(".gitignore", "*.tar.gz\n")
    tiny.edit("buildkit.toml", "[options]", "debug-packages = false\n[options]")
    manual = 'exclude = ["{mandir}/man1/tiny.1"]\n[packages.doc]\nfiles = ["{mandir}/man1/tiny.1"]'
    tiny.edit("buildkit.toml", "[packages.tools]", f"[packages.tools]\n{manual}")
    tiny.append("buildkit.toml", '[[sources]]\npath = "vendor.tar.gz"\nunpack-to = "include"')
    tiny.commit()
    tiny.buildkit("package")
    for variant in (DEB, RPM):
        packages = tiny.packages(variant)
        assert len(packages) == 4
        holders = [n for n, p in packages.items() if "/usr/share/man/man1/tiny.1.gz" in files_in(p)]
        assert holders == ["tiny-doc"]
    assert "1 passed" in tiny.buildkit("test").stdout


def test_clean_removes_only_what_buildkit_made(tiny):
    tiny.buildkit("package", "-t", "tizen")
    tiny.write("dist/mine/notes.txt", "mine")
    tiny.buildkit("clean")
    assert tiny.dist() == {"dist/mine/notes.txt": b"mine"}
    assert not list(tiny.folder.glob(".buildkit/*/package"))
    tiny.buildkit("render", "--check")
