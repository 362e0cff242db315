"""One allow-list decides what reaches a build and its tests, and what the cache's key holds."""

import pytest
from harness import RPM

pytestmark = pytest.mark.slow
TIZEN = ("package", "-t", "tizen")


def with_test(project, script, passed="[]"):
    project.write("check", f"#!/bin/sh\n{script}\n")
    project.append("meson.build", "test('own', find_program('check'))")
    project.edit("buildkit.toml", "[options]", f"pass-env = {passed}\n[options]")


@pytest.mark.parametrize("verb", [("test",), TIZEN])
def test_a_failure_names_the_variable_that_was_withheld(tiny, verb):
    with_test(tiny, 'test "$TINY_BACKEND" = cpu')
    said = tiny.buildkit(*verb, env={"TINY_BACKEND": "cpu", "TINY_UNUSED": "1"}, code=1).stderr
    assert "not passed on from your environment: TINY_BACKEND;" in said and "pass-env" in said


def test_a_passed_variable_and_the_files_that_it_names_are_in_the_key(tiny, tmp_path):
    with_test(tiny, 'test "$TINY_MODE" = on && grep good "$TINY_DATA/deep/file"', '["TINY_*"]')
    (file := tmp_path / "data/deep/file").parent.mkdir(parents=True)
    file.write_text("good")
    tiny.env |= {"TINY_MODE": "on", "TINY_DATA": str(tmp_path / "data")}
    tiny.buildkit(*TIZEN)
    servers = {"UNLISTED": "1", "DISTCC_HOSTS": "localhost"}
    assert tiny.json(*TIZEN, env=servers)["variants"][0]["cached"]
    assert "(TINY_MODE)" in tiny.buildkit(*TIZEN, env={"TINY_MODE": "off"}, code=1).stderr
    file.write_text("evil")
    assert "1 test failed: own" in tiny.buildkit(*TIZEN, code=1).stderr


@pytest.mark.roots
def test_a_root_sees_the_folder_that_a_passed_variable_names(tiny, tmp_path, root_cache):
    with_test(tiny, 'grep good "$TINY_DATA/file"', '["TINY_DATA"]')
    tiny.edit("buildkit.toml", "[targets.ubuntu]", "[targets.debian]")
    (tmp_path / "data").mkdir()
    (tmp_path / "data/file").write_text("good")
    env = {"TINY_DATA": str(tmp_path / "data"), "BUILDKIT_CACHE_DIR": str(root_cache)}
    assert "2 passed" in tiny.buildkit("test", "--root", "clean", env=env).stdout


def test_only_the_values_of_compilers_and_flags_are_recorded(tiny, tmp_path):
    with_test(tiny, "true", '["TOKEN"]')
    tiny.buildkit(*TIZEN, env={"CFLAGS": "-O1", "TOKEN": "s3cr3t", "PYTHONPATH": "/s3cr3t"})
    recorded = {"CFLAGS": "-O1", "PYTHONPATH": None, "TOKEN": None}
    assert tiny.manifest(RPM)["environment"] == recorded
    for entry in tmp_path.glob("cache/packages/*/entry"):
        assert "s3cr3t" not in entry.read_text()
