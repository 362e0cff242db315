"""Packages live together, and an upgrade leaves what a fresh install does."""

import shutil

import pytest
from harness import ARCH, RPM, Project, field, run

DEB = f"debian-{ARCH.name}-release"
CONFIG = """
[project]
name = "kit"
version = "{}"
summary = "Files that move"
license = "MIT"
maintainer = "kit developers <kit@example.org>"
[targets.debian]
[targets.tizen]
[packages.data]
"""
OLD = """
install_data('m', 'gone', install_dir: 'share/kit/models')
install_data('m', install_dir: 'share/kit/v1')
install_symlink('current', pointing_to: 'v1', install_dir: 'share/kit')
install_data('m', 'gone', install_dir: '/etc/kit')
install_data('m', install_dir: 'share/moving')
install_data('m', install_dir: 'share/kit/secret')
"""
NEW = """
install_data('m', install_dir: 'share/kit/v2')
install_symlink('models', pointing_to: 'v2', install_dir: 'share/kit')
install_data('m', install_dir: 'share/kit/current')
install_data('m', rename: 'moved', install_dir: '/etc/kit')
install_data('m', install_dir: 'share/moving')
install_data('m', install_dir: 'share/kit/secret')
install_emptydir('share/kit/secret', install_mode: 'rwx------')
"""
KEYS = """
former-folders = { "{datadir}/kit/models" = "v2" }
former-links = { "{datadir}/kit/current" = "v1" }
removed-conffiles = ["/etc/kit/gone"]
moved-conffiles = { "/etc/kit/m" = "/etc/kit/moved" }
modes = { "{datadir}/kit/secret" = "0700" }
owners = { "{datadir}/kit/secret/*" = "root:adm" }
"""


def release(folder, version, build, config, cache=None):
    project = Project(folder / version, cache=cache)
    project.write("meson.build", f"project('kit', version: '{version}')\n{build}")
    project.write("buildkit.toml", CONFIG.format(version) + config)
    project.write("m", f"{version}\n")
    project.write("gone", "old\n")
    return project


@pytest.mark.slow
@pytest.mark.roots
def test_verify_names_each_path_that_an_upgrade_gets_wrong_and_keys_mend_them(tmp_path, root_cache):
    files = 'extra-files = ["/etc/kit", "{datadir}/moving"]'
    old = release(tmp_path, "1.0", OLD, files, root_cache)
    old.buildkit("package")
    before = shutil.copytree(old / "dist", tmp_path / "before")
    config = """extra-files = ["/etc/kit"]
[packages.extra]
files = ["{datadir}/moving"]
replaces = ["kit-data < 2.0"]"""
    new = release(tmp_path, "2.0", NEW, config, root_cache)
    verify = ("verify", "--against", before, "--only", "upgrade,changes")
    checks = new.json(*verify, "-t", "debian", code=1)["checks"]
    found = {(one["code"], one["place"]) for check in checks for one in check["findings"]}
    assert {place for code, place in found if code == "upgrade/differs"} >= {
        *("/etc/kit/gone", "/etc/kit/m", "/usr/share/kit/secret"),
        *("/usr/share/kit/models", "/usr/share/kit/current"),
    }
    assert ("changes/mode", "kit-data: /usr/share/kit/secret") in found
    assert ("changes/bytes", "kit-data: /usr/share/kit/secret/m") in found
    new.edit("buildkit.toml", "[packages.extra]", f"{KEYS}[packages.extra]")
    new.buildkit(*verify)
    rpm = new.packages(RPM)["kit-extra"]
    assert (field(rpm, "CONFLICTNEVRS"), field(rpm, "OBSOLETENEVRS")) == ("kit-data < 2.0", "")


@pytest.mark.parametrize("bound", ["<= 2.0", "< 2.1", "< 2.0-1"])
def test_a_bound_that_catches_a_sibling_of_this_build_is_an_error(tmp_path, bound):
    config = f'[packages.extra]\nfiles = ["/opt/kit"]\nconflicts = ["kit-data {bound}"]'
    said = release(tmp_path, "2.0", "", config).buildkit("package", "-t", "tizen", code=2).stderr
    assert "packages.extra.conflicts[0] also catches kit-data 2.0-1~host" in said


@pytest.mark.parametrize(
    ("written", "spelt"),
    [
        ("1.3.0-rc1", "1.3.0~rc1"),
        ("1:1.3.0-rc1-2", "1:1.3.0~rc1-2"),
        ("1.2-3", "1.2-3"),
        ("1.2-1ubuntu2", "1.2-1ubuntu2"),
    ],
)
def test_a_bound_is_spelt_as_our_own_versions_are(tmp_path, written, spelt):
    project = release(tmp_path, "2.0", "", f'pre-depends = ["other >= {written}"]')
    project.buildkit("render")
    assert f"Pre-Depends:\n other (>= {spelt})," in project.read("debian/control")
    needs = "[%{REQUIREFLAGS:deptype} %{REQUIRENEVRS}\n]"
    said = run("rpmspec", "-q", "--builtrpms", "--qf", needs, project / "packaging/kit.spec").stdout
    assert f"pre other >= {spelt}\n" in said


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ('modes = { "/opt/kit" = "rw-" }', "not an octal mode"),
        ('modes = { "{bindir}" = "0700" }', "belongs to the distro"),
        ('owners = { "/opt/kit" = "adm" }', "not of the form user:group"),
        ('users = ["a; id"]', "not the name of a user"),
        ('takes-files-from = ["other"]', "needs a bound"),
        ('former-links = { "{pythondir}/kit" = "v1" }', "varies with the interpreter"),
        ('multi-arch = "same"', "cannot be same"),
    ],
)
def test_a_key_that_cannot_work_is_refused(tmp_path, line, said):
    assert said in release(tmp_path, "2.0", "", line).buildkit("render", code=2).stderr
