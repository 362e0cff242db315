"""Findings that need a build of their own to fire. No code in the manual goes without a test."""

import json
import re
import shutil
from pathlib import Path

import pytest
from harness import REPOSITORY, RPM
from shipping import DEBIAN, WITH_GBS, findings, library, set_version

_TEXT_RELOCATION = r"""
int target;
asm(".text; .global address; address: .dc.a target");
"""
_SCRIPTS = """tiny.conf"]
depends = ["sed"]
scripts.post-install = "mkdir -p /var/lib/tiny"
"""
_STAMPED_SPEC = """{% extends "buildkit/rpm/spec.j2" %}
{% block preamble %}
Vendor: %(date +%%Y)
{% endblock %}
"""


def test_every_code_in_the_manual_is_expected_by_a_test():
    manual = "".join(page.read_text() for page in REPOSITORY.glob("docs/*.md"))
    checks = "parity|install|upgrade|abi|reproducible|elf|profile|changes"
    codes = []
    for cell in re.findall(rf"^\| (`(?:{checks})/.*?) \|", manual, re.MULTILINE):
        for check, name in re.findall(r"`(\w*)/([a-z-]+)`", cell):
            codes.append(f"{check or codes[-1].partition('/')[0]}/{name}")
    tests = "".join(file.read_text() for file in Path(__file__).parents[1].glob("*/test_*.py"))
    assert len(codes) > 20
    assert [code for code in codes if f'"{code}"' not in tests] == []


@pytest.fixture(scope="module")
def project(tmp_path_factory, root_cache):
    """With its sound packages as the previous ones."""
    project = library(tmp_path_factory.mktemp("rarer"), root_cache)
    project.append("src/main.c", f"// {project.folder}")  # new to the lasting cache
    project.buildkit("package")
    shutil.copytree(project / "dist", project.folder.parent / "previous")
    project.edit("buildkit.toml", 'tiny.conf"]', _SCRIPTS)
    project.append("src/tiny.c", _TEXT_RELOCATION)
    project.edit("meson.build", "c_args: flags,", "c_args: flags, link_args: '-Wl,-z,notext',")
    return project


def verify(project, checks, *arguments):
    previous = ("--against", project.folder.parent / "previous")
    return project.json("verify", "--only", checks, *previous, *arguments, code=1)


@pytest.mark.slow
@pytest.mark.roots
def test_faults_of_an_upgrade_and_of_a_removal(project):
    report = verify(project, "upgrade,elf,changes")
    for variant in (DEBIAN, RPM):
        found = findings(report, variant)
        assert found["upgrade/left-behind"] == ["/var/lib/tiny"] and "upgrade/not-newer" in found
        assert found["elf/text-relocations"][0].endswith("/libtiny.so.1.0.0")
        assert any(place.endswith(" sed") for place in found["changes/dependency-added"])
    project.edit("buildkit.toml", "scripts.", 'scripts.pre-remove = "false"\nscripts.')
    report = verify(project, "install,upgrade")
    for variant in (DEBIAN, RPM):
        assert {"install/removal", "upgrade/removal"} <= findings(report, variant).keys()


@pytest.mark.slow
def test_a_header_that_differs_and_a_package_that_is_not_made_again(tmp_path):
    project = library(tmp_path)
    project.edit("buildkit.toml", "[options]", 'templates = "own"\n[options]')
    project.write("own/rpm/spec.j2", _STAMPED_SPEC)
    arguments = ("verify", "-t", "tizen", "--only", "reproducible")
    assert "tiny" in findings(project.json(*arguments, code=1), RPM)["reproducible/archive"]
    set_version(project, "1.1.0")
    report = project.json(*arguments, "--no-build", code=1)
    assert "tiny" in findings(report, RPM)["reproducible/missing"]


@pytest.mark.slow
def test_a_ci_build_does_not_pass_as_a_release_nor_a_missing_option_as_right(tmp_path):
    project = library(tmp_path)
    project.buildkit("package", "-t", "tizen", "-p", "ci")
    (project / "dist" / RPM.replace("release", "ci")).rename(project / "dist" / RPM)
    manifest = project.manifest(RPM)
    del manifest["meson"]["options"]["checks"]
    project.write(f"dist/{RPM}/manifest.json", json.dumps(manifest))
    report = project.json("verify", "-t", "tizen", "--no-build", "--only", "profile", code=1)
    assert "tiny" in findings(report, RPM)["profile/version"]
    assert findings(report, RPM)["profile/option"] == ["checks"]


@pytest.mark.slow
def test_packages_from_gbs_are_checked_for_a_file_that_two_claim(tiny):
    rule = 'extra-files = ["{includedir}/tiny/tiny.h"]'
    tiny.edit("buildkit.toml", "[packages.tools]", f"[packages.tools]\n{rule}")
    said = tiny.buildkit("package", "-t", "tizen", "--root", "clean", env=WITH_GBS, code=1).stderr
    assert "tiny.h is claimed by packages.dev and packages.tools" in said and not tiny.dist()
