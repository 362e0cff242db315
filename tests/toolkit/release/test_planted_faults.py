"""Each check passes sound packages, and catches the fault that it is there for."""

import shutil

import pytest
from harness import ARCH, FIXTURES, RPM, run
from shipping import DEBIAN, WITH_GBS, findings, library, set_version, statuses

pytestmark = [pytest.mark.slow, pytest.mark.roots]
both_formats = pytest.mark.parametrize("variant", [DEBIAN, RPM])

_FAULTY_BUILD = """
executable('soft', 'src/main.c', dependencies: tiny, install: true, install_rpath: '/opt/lib',
  c_args: ['-fno-stack-protector', '-O0'],
  link_args: ['-no-pie', '-Wl,-z,execstack,-z,norelro,-z,lazy'])
executable('counted', 'src/main.c', dependencies: tiny, install: true,
  c_args: '--coverage', link_args: '--coverage')
executable('checked', 'src/main.c', dependencies: tiny, install: true,
  c_args: '-fsanitize=undefined', link_args: '-fsanitize=undefined')
custom_target(output: 'day', command: ['date', '-u', '+%F'], capture: true,
  install: true, install_dir: 'share/tiny')
custom_target(output: 'place', command: ['echo', meson.current_source_dir()], capture: true,
  install: true, install_dir: 'share/tiny')
install_data('foreign', install_dir: 'share/tiny')
install_data('secret', install_dir: 'share/tiny', install_mode: 'rw-rw-rw-')
if get_option('libdir').contains('-linux-')
  install_headers('debian-only.h')
endif
"""
_FAULTY_TOOLS = """"{datadir}/tiny"]
scripts.post-install = '''
mkdir -p /var/lib/tiny
echo fresh > /etc/tiny.conf
'''"""
_OVERRIDING_RULES = """{% extends "buildkit/debian/rules.j2" %}
{% block variables %}
OPTIONS_release = -Dchecks=true
override_dh_fixperms:
override_dh_strip override_dh_shlibdeps:
\t$(@:override_%=%) -Xforeign
{% endblock %}
"""
_OLD_CONTROL = f"""Package: tiny-tools
Version: 0.9
Architecture: {ARCH.deb}
Maintainer: A <a@example.org>
Description: By hand
"""
_OLD_SPEC = """Name: tiny-tools
Version: 0.9
Release: 1
Summary: By hand
License: MIT
%description
By hand.
%install
cp -rT %{_topdir}/tree %{buildroot}
%files
/usr/lib/*
%config(noreplace) /etc/*
"""


@pytest.fixture(scope="module")
def previous(tmp_path_factory, root_cache):
    """The packages of a sound 1.0.0."""
    project = library(tmp_path_factory.mktemp("previous"), root_cache)
    project.buildkit("package")
    return project / "dist"


@pytest.fixture
def successor(tmp_path, root_cache):
    return _successor(tmp_path, root_cache)


def _successor(folder, cache):
    project = library(folder, cache)
    set_version(project, "1.1.0")
    return project


def _break_abi(project):
    project.edit("include/tiny/tiny.h", "int tiny_checks(void)", "double tiny_checks(void)")
    project.edit("src/tiny.c", "int tiny_checks(void)", "double tiny_checks(void)")
    project.edit("src/main.c", "tiny_checks()", "(int)tiny_checks()")


@pytest.fixture(scope="module")
def sound(tmp_path_factory, root_cache, previous):
    project = _successor(tmp_path_factory.mktemp("sound"), root_cache)
    project.append("include/tiny/tiny.h", "int tiny_added(void);")
    project.append("src/tiny.c", "int tiny_added(void) { return 1; }")
    project.append("tiny.conf", "added = 1")
    return project.json("verify", "--against", previous, "--reproducible")


@pytest.fixture(scope="module")
def faulty_project(tmp_path_factory, root_cache):
    project = _successor(tmp_path_factory.mktemp("faulty"), root_cache)
    _break_abi(project)
    project.append("meson.build", _FAULTY_BUILD)
    project.edit("meson.build", "generate(library)", "generate(library, requires: 'absent')")
    project.edit("buildkit.toml", 'tiny.conf"]', f'tiny.conf", {_FAULTY_TOOLS}')
    project.edit("buildkit.toml", "[options]", 'templates = "own"\n[options]')
    project.write("own/debian/rules.j2", _OVERRIDING_RULES)
    for name in ("debian-only.h", "secret"):
        project.write(name, "\n")
    sparc = b"\x7fELF\x02\x01\x01".ljust(16, b"\0") + b"\x03\x00\x2b\x00\x01"
    (project / "foreign").write_bytes(sparc.ljust(64, b"\0"))
    return project


@pytest.fixture(scope="module")
def faulty(faulty_project, previous):
    return faulty_project.json("verify", "--against", previous, "--reproducible", code=1)


@both_formats
def test_sound_packages_pass_every_check(sound, variant):
    own = {"lintian", "parity"} if variant == DEBIAN else {"rpmlint"}
    shared = {"reproducible", "install", "upgrade", "abi", "elf", "profile", "changes"}
    assert statuses(sound, variant) == dict.fromkeys(own | shared, "passed")
    scopes = {c["check"]: c["scope"] for c in sound["checks"] if c["variant"] == variant}
    assert "ran a consumer" in scopes["install"]
    assert "1 edited config file" in scopes["upgrade"]
    found = findings(sound, variant)
    assert [code for code in found if "lint" not in code] == ["changes/bytes"]
    assert "tiny-tools: /etc/tiny.conf" in found["changes/bytes"]


def test_every_finding_has_a_code_a_place_and_a_fix(faulty):
    found = [finding for check in faulty["checks"] for finding in check["findings"]]
    assert found
    assert all(f["code"] and f["place"] and f["message"] and f["fix"] for f in found)


def test_the_linters_catch_a_file_that_anyone_can_write(faulty):
    assert "usr/share/tiny/secret" in str(
        findings(faulty, DEBIAN)["lintian/non-standard-file-perm"]
    )
    assert "/usr/share/tiny/secret" in str(findings(faulty, RPM)["rpmlint/world-writable"])
    assert statuses(faulty, DEBIAN)["lintian"] == statuses(faulty, RPM)["rpmlint"] == "failed"


def test_parity_catches_a_file_and_an_option_of_one_format(faulty):
    assert findings(faulty, DEBIAN)["parity/file"] == ["{includedir}/debian-only.h"]
    assert findings(faulty, DEBIAN)["parity/option"] == ["checks"]
    assert findings(faulty, DEBIAN)["parity/bytes"] == ["{datadir}/tiny/place"]


def test_another_profile_under_a_release_version_is_caught(faulty):
    assert findings(faulty, DEBIAN)["profile/option"] == ["checks"]
    assert "that is the value of ci" in str(faulty)
    assert "profile/option" not in findings(faulty, RPM)


@both_formats
@pytest.mark.parametrize(
    ("code", "places"),
    [
        ("elf/architecture", ["/usr/share/tiny/foreign"]),
        ("elf/executable-stack", ["/usr/bin/soft"]),
        ("elf/no-relro", ["/usr/bin/soft"]),
        ("elf/no-pie", ["/usr/bin/soft"]),
        ("elf/lazy-binding", ["/usr/bin/soft"]),
        ("elf/no-stack-protector", ["/usr/bin/soft"]),
        ("elf/rpath", ["/usr/bin/soft"]),
        ("elf/build-path", ["/usr/bin/counted", "/usr/share/tiny/place"]),
        ("profile/not-a-release", ["/usr/bin/checked", "/usr/bin/counted", "/usr/bin/soft"]),
        ("install/consumer", ["tiny.pc"]),
        ("install/left-behind", ["/var/lib/tiny"]),
        ("upgrade/edit-lost", ["/etc/tiny.conf"]),
        ("abi/break", ["/libtiny.so.1.0.0"]),
    ],
)
def test_a_planted_fault_is_found_in_its_place(faulty, variant, code, places):
    found = findings(faulty, variant)[code]
    assert len(found) == len(places), found
    assert all(map(str.endswith, found, places)), found


@both_formats
def test_an_irreproducible_build_names_the_files_that_differ(faulty, variant):
    named = {*findings(faulty, variant)["reproducible/file"]}
    assert {"tiny-tools: /usr/share/tiny/day", "tiny-tools: /usr/share/tiny/place"} <= named
    assert "tiny-tools: /usr/bin/tiny" not in named


def test_a_finding_is_accepted_only_by_its_code_and_place(faulty, faulty_project):
    accept = '[[verify.accept]]\ncode = "parity/*"\nplace = "{}"\nreason = "Known"'
    check = ("verify", "--no-build", "--only", "parity")
    faulty_project.append("buildkit.toml", accept.format("checks"))
    said = faulty_project.buildkit(*check, code=1).stdout
    assert "[parity/file]\n  at {includedir}/debian-only.h\n  fix: " in said
    assert "parity/option" not in said
    faulty_project.append("buildkit.toml", accept.format("*.h"))
    faulty_project.append("buildkit.toml", accept.format("*/place"))
    assert faulty_project.buildkit(*check, "-v").stdout.count("reason: Known") == 3


def test_a_break_with_a_new_soversion_passes(successor, previous):
    _break_abi(successor)
    successor.edit("meson.build", "'1.0.0', soversion: '1'", "'2.0.0', soversion: '2'")
    successor.edit("buildkit.toml", "soversion = 1", "soversion = 2")
    checks = ("--only", "abi,upgrade,changes")
    report = successor.json("verify", "-t", "debian", "--against", previous, *checks)
    assert findings(report, DEBIAN)["changes/package-added"] == ["libtiny2"]


def test_an_abi_without_debug_info_is_not_checked(faulty_project, faulty, previous, tmp_path):
    shutil.copytree(previous / DEBIAN, tmp_path / "old", ignore=shutil.ignore_patterns("*dbgsym*"))
    arguments = ("--no-build", "-t", "debian", "--only", "abi", "--against", tmp_path / "old")
    report = faulty_project.json("verify", *arguments, code=4)
    assert statuses(report, DEBIAN) == {"abi": "not checked"}


def test_hand_made_packages_serve_as_the_previous_release(faulty_project, faulty, tmp_path):
    tree, old, sources = tmp_path / "tree", tmp_path / "old [é]", FIXTURES / "tiny"
    for folder in (tree / "usr/lib", tree / "etc", old):
        folder.mkdir(parents=True)
    flags = ("-g", "-shared", "-fPIC", "-DTINY_CHECKS=0", "-Wl,-soname,libtiny.so.1")
    library = tree / "usr/lib/libtiny.so.1"
    run("gcc", *flags, f"-I{sources}/include", sources / "src/tiny.c", "-o", library)
    (tree / "etc/tiny.conf").write_text("old\n")
    (tmp_path / "old.spec").write_text(_OLD_SPEC)
    macros = (f"--define=_topdir {tmp_path}", "--define=__os_install_post true")
    run("rpmbuild", "-bb", *macros, tmp_path / "old.spec")
    next(tmp_path.glob("RPMS/*/*.rpm")).rename(old / "tiny (1).rpm")
    (tree / "DEBIAN").mkdir()
    (tree / "DEBIAN/control").write_text(_OLD_CONTROL)
    run("dpkg-deb", "--build", "--root-owner-group", tree, old / "tiny (1).deb")
    arguments = ("--no-build", "--only", "abi,upgrade", "--against", old)
    report = faulty_project.json("verify", *arguments, code=1)
    for variant in (DEBIAN, RPM):
        assert {"abi/break", "upgrade/edit-lost"} <= findings(report, variant).keys()


def test_a_failing_script_stops_the_installation(successor, previous):
    successor.edit("buildkit.toml", 'tiny.conf"]', 'tiny.conf"]\nscripts.post-install = "false"')
    report = successor.json("verify", "--against", previous, "--only", "install,upgrade", code=1)
    for variant in (DEBIAN, RPM):
        assert findings(report, variant).keys() == {"install/refused", "upgrade/refused"}


def test_the_projects_own_consumer_is_run_and_must_pass_for_packages_from_gbs(successor):
    successor.write(
        "use.cpp", 'extern "C" int tiny_answer();\nint main() { return tiny_answer(); }'
    )
    successor.append("buildkit.toml", '[verify]\nconsumer = "use.cpp"')
    arguments = ("-t", "tizen", "--root", "clean", "--only", "install")
    (check,) = successor.json("verify", *arguments, env=WITH_GBS, code=1)["checks"]
    (finding,) = check["findings"]
    assert (finding["code"], finding["detail"]) == (
        "install/consumer-outside-tizen",
        "exit code 42",
    )
