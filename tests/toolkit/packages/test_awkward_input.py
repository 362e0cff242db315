"""Input that breaks packaging generators, checked in the built packages."""

import shutil
from pathlib import Path

import pytest
from harness import ARCH, DEB, RPM, Project, field, files_in, run, unpack

pytestmark = pytest.mark.slow

VERSION = "1:1.0.0~rc1-2~host"
DESCRIPTION = [
    "100% of %name, %(id) and ${HOME}.",
    "",
    "# not a comment",
    "%files",
    ".dot",
    "ends with a backslash \\",
    "last line",
]
LIBDIR = {"deb": f"/usr/lib/{ARCH.multiarch}", "rpm": f"/usr/{ARCH.rpm_lib}"}


@pytest.fixture(scope="module")
def odd(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("odd") / "zoé's library", "awkward")
    # Neither target is the host's own distro, whichever that is.
    project.append("buildkit.toml", '[targets.ubuntu]\nrelease = "25.04"\n[targets.tizen]')
    project.buildkit("package", env={"LC_ALL": "cs_CZ"}, umask=0o077)
    yield project
    project.buildkit("clean")


@pytest.fixture(scope="module")
def deb(odd):
    return odd.packages(DEB)


@pytest.fixture(scope="module")
def rpm(odd):
    """Copies, since rpm splits a file's name at a space."""
    return {name: Path(shutil.copy(f, odd.folder.parent)) for name, f in odd.packages(RPM).items()}


def asked(package, question):
    return run("rpm", "-qp", question, package).stdout.splitlines()


def test_a_prerelease_with_revision_and_epoch(deb, rpm):
    assert field(deb["libodd3"], "Version") == field(rpm["odd"], "EVR") == VERSION


def test_siblings_are_pinned_with_the_epoch(deb, rpm):
    assert f"libodd3 (= {VERSION})" in field(deb["libodd-dev"], "Depends")
    assert f"odd-data (= {VERSION})" in field(deb["odd-all"], "Depends")
    assert f"odd = {VERSION}" in asked(rpm["odd-devel"], "--requires")


def test_ranges_and_alternatives(deb, rpm):
    depends = set(field(deb["odd-tools"], "Depends").split(", "))
    assert {"base (>= 1.0)", "base (<< 2.0)", "first | second"} <= depends
    requires = set(asked(rpm["odd-tools"], "--requires"))
    assert {"base >= 1.0", "base < 2.0", "(first or second)"} <= requires


def test_library_dependencies_are_computed(deb, rpm):
    assert "libc6 (>= " in field(deb["odd-tools"], "Depends")
    assert any(line.startswith("libodd.so.3") for line in asked(rpm["odd-tools"], "--requires"))


def test_the_other_relations(deb, rpm):
    names = ("Recommends", "Provides", "Conflicts", "Replaces", "Breaks")
    assert [field(deb["odd-tools"], name) for name in names] == [
        f"odd-plugin (= {VERSION})",
        "odd-command (= 1.0)",
        "rival",
        "odd-old (<< 0.9)",
        "odd-old (<< 0.9)",
    ]
    assert asked(rpm["odd-tools"], "--recommends") == [f"odd-plugin = {VERSION}"]
    assert "odd-command = 1.0" in asked(rpm["odd-tools"], "--provides")
    assert asked(rpm["odd-tools"], "--conflicts") == ["rival"]
    assert asked(rpm["odd-tools"], "--obsoletes") == ["odd-old < 0.9"]


def test_descriptions_stay_text(deb, rpm):
    summary, *lines = field(deb["libodd3"], "Description").split("\n")
    assert summary == field(rpm["odd"], "SUMMARY") == "100% of %name in ${HOME} - shared library"
    assert ["" if line == " ." else line.strip() for line in lines[:7]] == DESCRIPTION
    assert field(rpm["odd"], "DESCRIPTION").replace("\u200b", "").split("\n")[:7] == DESCRIPTION


def test_a_maintainer_with_an_accent_and_commas(deb, rpm):
    assert field(deb["libodd3"], "Maintainer") == '"Zoé, Acme, Inc." <a@example.org>'
    assert field(rpm["odd"], "PACKAGER") == "Zoé, Acme, Inc. <a@example.org>"


def test_awkward_file_names_are_packaged_as_they_are(deb, rpm):
    names = {"a [b].txt", "it's here.txt", "%name%.x"}
    for packages in (deb, rpm):
        files = files_in(packages["odd-data"])
        assert {f[15:] for f in files if f.startswith("/usr/share/odd/")} == names


@pytest.mark.parametrize("format", ["deb", "rpm"])
def test_the_link_is_a_dev_file_and_bare_libraries_are_runtime_files(format, deb, rpm, tmp_path):
    packages, names = {"deb": (deb, "libodd3 libodd-dev"), "rpm": (rpm, "odd odd-devel")}[format]
    (runtime, dev), libdir = (packages[name] for name in names.split()), LIBDIR[format]
    assert str((unpack([dev], tmp_path) / f".{libdir}/libodd.so").readlink()) == "libodd.so.3"
    assert {f"{libdir}/libodd.so.3", f"{libdir}/liboddbare.so"} <= files_in(runtime)
    assert f"{libdir}/odd/libplug.so" in files_in(packages["odd-plugin"])


def test_an_rpm_owns_its_folders_and_none_of_the_system(rpm):
    owned = set().union(*(files_in(file) for name, file in rpm.items() if "debug" not in name))
    assert {"/usr/include/odd", "/usr/share/odd", f"{LIBDIR['rpm']}/odd"} <= owned
    assert not owned & {"/etc", "/usr", "/usr/bin", "/usr/include", "/var/lib", LIBDIR["rpm"]}
    assert "/usr/share/odd/unwanted" not in owned


def test_config_files_are_marked(deb, rpm):
    paths = {"/etc/odd.conf", "/var/lib/odd/odd.conf"}
    assert set(run("dpkg-deb", "--info", deb["odd-tools"], "conffiles").stdout.split()) == paths
    flags = asked(rpm["odd-tools"], "--qf=[%{FILEFLAGS:fflags} %{FILENAMES}\n]")
    assert {line[3:] for line in flags if line.startswith("cn ")} == paths


def test_links_and_units_are_installed(deb, rpm, tmp_path):
    for name, package in {"deb": deb["odd-tools"], "rpm": rpm["odd-tools"]}.items():
        tree = unpack([package], tmp_path / name)
        assert (tree / "usr/bin/odd-alias").readlink().name == "odd"
        assert list(tree.glob("**/systemd/system/odd.service"))
    assert "systemctl enable odd.service" in field(rpm["odd-tools"], "POSTIN")


def test_a_meta_package_is_built_without_files(deb, rpm):
    assert not files_in(rpm["odd-all"])
    assert all(file.startswith("/usr/share/doc/") for file in files_in(deb["odd-all"]))


def test_data_is_architecture_independent(deb, rpm):
    assert field(deb["odd-data"], "Architecture") == "all"
    assert field(rpm["odd-data"], "ARCH") == "noarch"


def test_rpms_with_files_have_a_license_and_on_tizen_a_manifest(odd, rpm):
    with_files = [file for name, file in rpm.items() if files_in(file) and "debug" not in name]
    assert all(asked(file, "--licensefiles") for file in with_files)
    # Stock rpm would refuse the line, so it must appear only under Tizen's macro.
    command = ("rpmspec", "--parse", "-D", "tizen_version_major 9", odd / "packaging/odd.spec")
    assert run(*command).stdout.count("%manifest packaging/odd.manifest") == len(with_files)
    assert '<domain name="_"/>' in odd.read("packaging/odd.manifest").replace(" />", "/>")


def test_ldconfig_runs_only_where_the_library_is(deb, rpm):
    assert [name for name in rpm if "ldconfig" in str(asked(rpm[name], "--scripts"))] == ["odd"]
    assert "ldconfig" in run("dpkg-deb", "--info", deb["libodd3"], "triggers").stdout


def test_scripts_run_unchanged_and_removal_scripts_not_on_an_upgrade(odd, deb, rpm, tmp_path):
    newer = Project(tmp_path / "newer", "awkward")
    newer.edit("buildkit.toml", "revision = 2", "revision = 3")
    newer.buildkit("package")
    dpkg = ("dpkg", f"--root={tmp_path}/root", "--force-not-root", "--force-script-chrootless")
    dpkg += ("--force-bad-path", f"--log={tmp_path}/dpkg.log")
    (tmp_path / "root/var/lib/dpkg").mkdir(parents=True)
    rpm_tool = ("rpm", "--dbpath", tmp_path / "rpmdb", "--nodeps")
    histories = {
        "deb": [(*dpkg, "-i", p["odd-hooks"]) for p in (deb, newer.packages(DEB))],
        "rpm": [(*rpm_tool, "-U", p["odd-hooks"]) for p in (rpm, newer.packages(RPM))],
    }
    histories["deb"].append((*dpkg, "--purge", "odd-hooks"))
    histories["rpm"].append((*rpm_tool, "-e", "odd-hooks"))
    install = ["pre-install", "post-install a 07", "%files #DEBHELPER#"]
    for format, commands in histories.items():
        log = tmp_path / f"{format}.log"
        for command in commands:
            run(*command, env={"SCRIPT_LOG": str(log)})
        assert log.read_text().splitlines() == [*install, *install, "pre-remove", "post-remove"]
